/* Decodes Thumb's instructions of 32 bits. */
#include "engine/arch/arm/lift.h"

#define RN arm_field(a, 16, 4)
#define RT arm_field(a, 12, 4)
#define RD arm_field(a, 8, 4)
#define RM arm_field(a, 0, 4)

static unsigned shift_amount(const ArmLifter *a) {
    return arm_field(a, 12, 3) << 2 | arm_field(a, 6, 2);
}

static uint32_t twelve_bits(const ArmLifter *a) {
    return arm_bit(a, 26) << 11 | arm_field(a, 12, 3) << 8 | arm_field(a, 0, 8);
}

static bool lift_data(ArmLifter *a, ArmOperand operand) {
    enum { NO = 0xff };
    static const uint8_t operations[] = {ARM_AND, ARM_BIC, ARM_ORR, ARM_ORN, ARM_EOR, NO,
                                         NO,      NO,      ARM_ADD, NO,      ARM_ADC, ARM_SBC,
                                         NO,      ARM_SUB, ARM_RSB, NO};
    static const uint8_t tests[ARM_ORN + 1] = {
        [ARM_AND] = ARM_TST, [ARM_EOR] = ARM_TEQ, [ARM_ADD] = ARM_CMN, [ARM_SUB] = ARM_CMP};
    unsigned operation = operations[arm_field(a, 21, 4)];
    if (operation == NO) return false;
    if (RD == ARM_PC) {
        if (!tests[operation] || !arm_bit(a, 20)) return false;
        operation = tests[operation];
    }
    if (RN == ARM_PC && operation != ARM_ORR && operation != ARM_ORN) return false;
    if (RN == ARM_PC) operation = operation == ARM_ORR ? ARM_MOV : ARM_MVN;
    if (operation == ARM_SUB && RD == ARM_SP && RN == ARM_SP) a->ir->traits |= SCAN_PROLOGUE;
    arm_compute(a, operation, RD, RN, operand, arm_bit(a, 20));
    return true;
}

static ArmOperand modified_immediate(ArmLifter *a) {
    static const uint32_t patterns[] = {1, 0x00010001, 0x01000100, 0x01010101};
    uint32_t bits = twelve_bits(a);
    if (bits >> 10) return arm_rotated(a, 0x80 | (bits & 0x7f), bits >> 7);
    return arm_plain(arm_const(a, (bits & 0xff) * patterns[bits >> 8]));
}

static bool lift_plain_immediate(ArmLifter *a) {
    unsigned op = arm_field(a, 20, 5), low = shift_amount(a), field = arm_field(a, 0, 5);
    uint32_t bits = twelve_bits(a);
    switch (op) {
    case 0x00:
    case 0x0a:
        arm_put(a, RD, ir_with_const(a->ir, IR_ADD, arm_get_base(a, RN), op ? -bits : bits));
        break;
    case 0x04: arm_put(a, RD, arm_const(a, RN << 12 | bits)); break;
    case 0x0c: arm_set_upper_half(a, RD, RN << 12 | bits); break;
    case 0x10:
    case 0x12:
    case 0x18:
    case 0x1a:
        if (op & 2 && !low) return arm_opaque(a, RD, RN, NO_REGISTER);
        arm_saturate(a, RD, arm_shifted(a, RN, op & 2, low).value, field, op < 0x18);
        break;
    case 0x14:
    case 0x1c: return arm_extract_bits(a, RD, RN, low, field + 1, op == 0x14);
    case 0x16: return arm_insert_bits(a, RD, RN, low, field);
    default: return false;
    }
    return RD != ARM_PC;
}

static bool lift_control(ArmLifter *a) {
    uint32_t sign = arm_bit(a, 26), first = arm_bit(a, 13), second = arm_bit(a, 11);
    uint32_t low = arm_field(a, 0, 11) << 1, condition = arm_field(a, 22, 4);
    uint32_t far = word_signed(sign << 24 | (first == sign) << 23 | (second == sign) << 22 |
                                   arm_field(a, 16, 10) << 12 | low,
                               25);
    if (arm_bit(a, 14)) {
        arm_call(a, far, !arm_bit(a, 12));
        return arm_bit(a, 12) || !arm_bit(a, 0);
    }
    if (arm_bit(a, 12)) {
        arm_jump(a, far);
    } else if (condition < ARM_ALWAYS) {
        uint32_t near = sign << 20 | second << 19 | first << 18 | arm_field(a, 16, 6) << 12 | low;
        arm_branch(a, nzcv_condition(a->ir, ARM_FLAGS, condition), word_signed(near, 21));
    } else if (arm_matches(a, 0xfff0f000, 0xf7f0a000)) {
        a->transfer = IR_TRAP;
    } else if (a->word == 0xf3af8000) {
        a->ir->traits |= SCAN_PADDING;
    } else if (!arm_matches(a, 0xffefd000, 0xf3af8000)) { /* Which are hints and barriers. */
        bool reads = arm_matches(a, 0xffe00000, 0xf3e00000);
        return !sign && arm_opaque(a, reads ? RD : NO_REGISTER, RN, NO_REGISTER);
    }
    return true;
}

/* tbb and tbh. */
static void lift_table_jump(ArmLifter *a) {
    IrInstruction *ir = a->ir;
    IrValue index = ir_with_const(ir, IR_SHL, arm_get(a, RM), arm_bit(a, 4));
    IrValue entry = ir_load(ir, ir_binary(ir, IR_ADD, arm_get(a, RN), index), 1 + arm_bit(a, 4));
    IrValue distance = ir_with_const(ir, IR_SHL, ir_resize(ir, entry, 4, false), 1);
    arm_put(a, ARM_PC, ir_binary(ir, IR_ADD, distance, arm_get(a, ARM_PC)));
}

/* One thread runs, so an exclusive store succeeds. */
static bool lift_pair_or_exclusive(ArmLifter *a) {
    bool loads = arm_bit(a, 20);
    ArmAddress address = arm_offset(a, RN, 4 * arm_field(a, 0, 8));
    unsigned op = arm_field(a, 4, 4);
    if (arm_bit(a, 24) || arm_bit(a, 21)) {
        address =
            (ArmAddress){RN, address.offset, !arm_bit(a, 23), !arm_bit(a, 24), arm_bit(a, 21)};
        arm_access_pair(a, loads, RT, RD, address);
        return RT != ARM_PC && RD != ARM_PC;
    }
    if (!arm_bit(a, 23)) {
        arm_access(a, loads, RT, address, 4, false);
        if (!loads) arm_put(a, RD, arm_const(a, 0));
    } else if (op < 4) {
        lift_table_jump(a);
        return loads && op < 2 && arm_field(a, 8, 8) == 0xf0;
    } else {
        if (op % 4 == 3) arm_access_pair(a, loads, RT, RD, arm_offset(a, RN, 0));
        if (op % 4 != 3) arm_access(a, loads, RT, arm_offset(a, RN, 0), 1u << op % 4, false);
        if (!loads && op & 4) arm_put(a, RM, arm_const(a, 0));
    }
    return a->transfer == IR_CONST;
}

static bool lift_access(ArmLifter *a) {
    unsigned size = 1u << arm_field(a, 21, 2);
    bool loads = arm_bit(a, 20), is_signed = arm_bit(a, 24);
    if (is_signed && !loads)
        return arm_opaque(a, RM == ARM_PC ? NO_REGISTER : RN, RN, NO_REGISTER); /* NEON */
    if (size == 8 || (size == 4 && is_signed) || (!loads && (RN == ARM_PC || RT == ARM_PC)))
        return false;
    ArmAddress address = arm_offset(a, RN, arm_field(a, 0, 12));
    if (RN == ARM_PC || arm_bit(a, 23)) {
        address.subtracts = !arm_bit(a, 23);
    } else if (arm_bit(a, 11) && (arm_bit(a, 10) || arm_bit(a, 8))) {
        address = (ArmAddress){RN, arm_const(a, arm_field(a, 0, 8)), !arm_bit(a, 9),
                               !arm_bit(a, 10), arm_bit(a, 8)};
    } else if (!arm_field(a, 6, 6)) {
        address.offset = arm_shifted(a, RM, ARM_LSL, arm_field(a, 4, 2)).value;
    } else {
        return false;
    }
    bool is_preload = RT == ARM_PC && size < 4;
    if (!is_preload) arm_access(a, loads, RT, address, size, is_signed);
    return true;
}

static bool lift_registers(ArmLifter *a) {
    if (RT != 15 || RD == ARM_PC) return false;
    if (arm_matches(a, 0x008000f0, 0)) {
        arm_compute(a, ARM_MOV, RD, 0, arm_shifted_by(a, RN, arm_field(a, 21, 2), RM),
                    arm_bit(a, 20));
    } else if (arm_matches(a, 0x00a000c0, 0x80)) {
        arm_extend(a, RD, RN, RM, arm_field(a, 4, 2), 2 - arm_bit(a, 22), !arm_bit(a, 20));
    } else if (arm_matches(a, 0x00ff00c0, 0x003f0080)) {
        arm_extend_bytes(a, RD, RM, arm_field(a, 4, 2));
    } else if (arm_matches(a, 0x00f000c0, 0x00900080)) {
        arm_reverse(a, arm_field(a, 4, 2), RD, RM);
    } else if (arm_matches(a, 0x00f000d0, 0x00800080)) {
        arm_add_saturating(a, RD, RM, RN, arm_bit(a, 5));
    } else if (arm_matches(a, 0x00f000f0, 0x00b00080)) {
        arm_put(a, RD, ir_unary(a->ir, IR_CLZ, arm_get(a, RM)));
    } else {
        arm_opaque(a, RD, RN, RM);
    }
    return true;
}

static bool lift_multiply(ArmLifter *a) {
    unsigned op = arm_field(a, 20, 4), form = arm_field(a, 4, 4);
    bool takes_halves = (op == 1 && form < 4) || (op == 12 && form >> 2 == 2);
    IrValue x = takes_halves ? arm_get_half(a, RN, arm_bit(a, 5)) : arm_get(a, RN);
    IrValue y = takes_halves ? arm_get_half(a, RM, arm_bit(a, 4)) : arm_get(a, RM);
    if ((!op && form < 2) || (op == 1 && takes_halves)) {
        arm_multiply(a, RD, x, y, RT, !op && form, false);
    } else if (op == 5 && !form) {
        arm_multiply_high(a, RD, x, y, RT);
    } else if ((op == 9 || op == 11) && form == 15) {
        arm_put(a, RD, ir_binary(a->ir, op == 9 ? IR_SDIV : IR_UDIV, x, y));
    } else if (op >= 8 && op % 2 == 0 && (!form || takes_halves)) {
        arm_multiply_long(a, RT, RD, x, y, !(op & 2), op >= 12);
    } else if (op == 14 && form == 6) {
        arm_multiply_long(a, RT, RD, x, y, false, ARM_ADDS_EACH);
    } else {
        arm_opaque(a, RD, RN, RM);
    }
    return RD != ARM_PC && a->transfer == IR_CONST;
}

bool arm_lift_thumb_long(ArmLifter *a) {
    if (arm_matches(a, 0xfe400000, 0xe8000000)) {
        bool goes_down = arm_bit(a, 24);
        return goes_down != arm_bit(a, 23) && !arm_bit(a, ARM_SP) &&
               arm_access_many(a, arm_bit(a, 20), RN, arm_field(a, 0, 16), goes_down, goes_down,
                               arm_bit(a, 21));
    }
    if (arm_matches(a, 0xfe400000, 0xe8400000)) return lift_pair_or_exclusive(a);
    if (arm_matches(a, 0xfe000000, 0xea000000)) {
        ArmOperand operand = arm_shifted(a, RM, arm_field(a, 4, 2), shift_amount(a));
        if (arm_bit(a, 15) || RM == ARM_PC) return false;
        if (!arm_matches(a, 0xfff00010, 0xeac00000)) return lift_data(a, operand);
        arm_pack(a, RD, RN, operand.value, arm_bit(a, 5));
        return RD != ARM_PC;
    }
    if (arm_matches(a, 0xef000000, 0xef000000)) /* NEON */
        return a->word >> 16 != 0xffff && arm_opaque(a, NO_REGISTER, NO_REGISTER, NO_REGISTER);
    if (arm_matches(a, 0xec000000, 0xec000000)) return arm_lift_coprocessor(a);
    if (arm_matches(a, 0xf8008000, 0xf0008000)) return lift_control(a);
    if (arm_matches(a, 0xfa000000, 0xf0000000)) return lift_data(a, modified_immediate(a));
    if (arm_matches(a, 0xfa000000, 0xf2000000)) return lift_plain_immediate(a);
    if (arm_matches(a, 0xfe000000, 0xf8000000)) return lift_access(a);
    return arm_bit(a, 24) ? lift_multiply(a) : lift_registers(a);
}
