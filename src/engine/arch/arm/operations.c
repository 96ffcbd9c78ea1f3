/* Registers, the shifter, and arithmetic. */
#include <stdio.h>

#include "engine/arch/arm/lift.h"

IrValue arm_get(ArmLifter *a, unsigned reg) {
    return reg == ARM_PC ? ir_address(a->ir, 4, arm_pc(a)) : ir_get(a->ir, reg, 4);
}

IrValue arm_get_base(ArmLifter *a, unsigned reg) {
    return reg == ARM_PC ? ir_address(a->ir, 4, arm_pc(a) & ~3u) : arm_get(a, reg);
}

void arm_put(ArmLifter *a, unsigned reg, IrValue value) {
    IrInstruction *ir = a->ir;
    if (reg == ARM_PC) {
        bool is_link = ir->nodes[value].op == IR_GET && ir->nodes[value].immediate == ARM_LINK;
        a->transfer = is_link ? IR_RETURN : a->follows_link ? IR_CALL : IR_JUMP;
        a->target = value;
        return;
    }
    ir_put(ir, reg, value);
}

static IrValue flag(ArmLifter *a, unsigned which) {
    return ir_get(a->ir, ARM_FLAGS + which, 1);
}

static void put_flags(ArmLifter *a, Nzcv flags) {
    nzcv_put(a->ir, ARM_FLAGS, flags);
    a->has_set_flags = true;
}

static Nzcv flags_of_result(ArmLifter *a, IrValue result, IrValue carry, IrValue overflow) {
    IrValue n = ir_with_const(a->ir, IR_SLT, result, 0), z = ir_with_const(a->ir, IR_EQ, result, 0);
    if (carry == ARM_NO_VALUE) carry = flag(a, NZCV_C);
    return nzcv_of(a->ir, n, z, carry, overflow == ARM_NO_VALUE ? flag(a, NZCV_V) : overflow);
}

ArmOperand arm_plain(IrValue value) {
    return (ArmOperand){value, ARM_NO_VALUE};
}

ArmOperand arm_rotated(ArmLifter *a, uint32_t value, unsigned by) {
    if (!by) return arm_plain(arm_const(a, value));
    value = value >> by | value << (32 - by);
    return (ArmOperand){arm_const(a, value), ir_const(a->ir, 1, value >> 31)};
}

static const IrOp shifts[] = {IR_SHL, IR_SHR, IR_SAR, IR_ROR};

ArmOperand arm_shifted(ArmLifter *a, unsigned reg, ArmShift shift, unsigned amount) {
    IrInstruction *ir = a->ir;
    IrValue value = arm_get(a, reg);
    if (!amount && shift == ARM_LSL) return arm_plain(value);
    if (!amount && shift == ARM_ROR) {
        IrValue top = ir_with_const(ir, IR_SHL, ir_resize(ir, flag(a, NZCV_C), 4, false), 31);
        IrValue rest = ir_with_const(ir, IR_SHR, value, 1);
        return (ArmOperand){ir_binary(ir, IR_OR, top, rest), ir_bit(ir, value, 0)};
    }
    if (!amount) amount = 32;
    IrValue result =
        ir_with_const(ir, shifts[shift], value, shift == ARM_ASR ? MIN(amount, 31) : amount);
    return (ArmOperand){result, ir_bit(ir, value, shift == ARM_LSL ? 32 - amount : amount - 1)};
}

ArmOperand arm_shifted_by(ArmLifter *a, unsigned reg, ArmShift shift, unsigned amount_register) {
    IrInstruction *ir = a->ir;
    IrValue value = arm_get(a, reg), amount = ir_extract(ir, arm_get(a, amount_register), 0, 1);
    IrValue almost = ir_binary(ir, shifts[shift], value, ir_with_const(ir, IR_SUB, amount, 1));
    IrValue last_out = ir_bit(ir, almost, shift == ARM_LSL ? 31 : 0);
    IrValue stays = ir_with_const(ir, IR_EQ, amount, 0);
    IrValue carry = ir_select(ir, stays, flag(a, NZCV_C), last_out);
    return (ArmOperand){ir_binary(ir, shifts[shift], value, amount), carry};
}

static IrValue add(ArmLifter *a, bool subtracts, IrValue x, IrValue y, bool sets_flags,
                   bool compares) {
    IrValue result = ir_binary(a->ir, subtracts ? IR_SUB : IR_ADD, x, y);
    if (!sets_flags) return result;
    Nzcv flags = nzcv_of_sum(a->ir, subtracts, x, y);
    if (!compares) flags.values[NZCV_Z] = ir_with_const(a->ir, IR_EQ, result, 0);
    put_flags(a, flags);
    return result;
}

static IrValue add_with_carry(ArmLifter *a, bool subtracts, IrValue x, IrValue y, bool sets_flags) {
    IrInstruction *ir = a->ir;
    IrValue carry = subtracts ? ir_not(ir, flag(a, NZCV_C)) : flag(a, NZCV_C);
    IrSum sum = (subtracts ? ir_subtract_with_borrow : ir_add_with_carry)(ir, x, y, carry);
    if (!sets_flags) return sum.value;
    Nzcv flags = flags_of_result(a, sum.value, subtracts ? ir_not(ir, sum.carries) : sum.carries,
                                 sum.overflows);
    /* The second half of a comparison of 64-bit numbers. */
    if (subtracts) {
        IrValue ties = ir_binary(ir, IR_BOOL_AND, ir_binary(ir, IR_EQ, x, y), carry);
        flags.values[NZCV_LESS] = ir_binary(ir, IR_BOOL_OR, ir_binary(ir, IR_SLT, x, y), ties);
    }
    put_flags(a, flags);
    return sum.value;
}

void arm_compute(ArmLifter *a, ArmOperation operation, unsigned rd, unsigned rn, ArmOperand operand,
                 bool sets_flags) {
    IrInstruction *ir = a->ir;
    bool compares = operation >= ARM_TST && operation <= ARM_CMN;
    bool is_move = operation == ARM_MOV || operation == ARM_MVN;
    IrValue y = operand.value, x = is_move ? y : arm_get(a, rn), result;
    if (operation >= ARM_BIC) y = ir_unary(ir, IR_NOT, y);
    switch (operation) {
    case ARM_SUB:
    case ARM_CMP:
        /* The difference from the program counter is an address, as the sum is. */
        result = rn == ARM_PC && !sets_flags ? ir_binary(ir, IR_ADD, x, ir_unary(ir, IR_NEG, y))
                                             : add(a, true, x, y, sets_flags, compares);
        break;
    case ARM_RSB: result = add(a, true, y, x, sets_flags, false); break;
    case ARM_ADD:
    case ARM_CMN: result = add(a, false, x, y, sets_flags, compares); break;
    case ARM_ADC:
    case ARM_SBC: result = add_with_carry(a, operation == ARM_SBC, x, y, sets_flags); break;
    case ARM_RSC: result = add_with_carry(a, true, y, x, sets_flags); break;
    default: {
        IrOp op = operation == ARM_EOR || operation == ARM_TEQ   ? IR_XOR
                  : operation == ARM_ORR || operation == ARM_ORN ? IR_OR
                                                                 : IR_AND;
        result = is_move ? y : ir_binary(ir, op, x, y);
        if (sets_flags) put_flags(a, flags_of_result(a, result, operand.carry, ARM_NO_VALUE));
    }
    }
    if (!compares) arm_put(a, rd, result);
}

void arm_set_upper_half(ArmLifter *a, unsigned rd, uint32_t half) {
    IrValue low = ir_with_const(a->ir, IR_AND, arm_get(a, rd), 0xffff);
    arm_put(a, rd, ir_with_const(a->ir, IR_OR, low, half << 16));
}

void arm_multiply(ArmLifter *a, unsigned rd, IrValue x, IrValue y, unsigned ra, bool subtracts,
                  bool sets_flags) {
    IrValue result = ir_binary(a->ir, IR_MUL, x, y);
    if (ra != ARM_PC)
        result = ir_binary(a->ir, subtracts ? IR_SUB : IR_ADD, arm_get(a, ra), result);
    if (sets_flags) put_flags(a, flags_of_result(a, result, ARM_NO_VALUE, ARM_NO_VALUE));
    arm_put(a, rd, result);
}

void arm_multiply_long(ArmLifter *a, unsigned low, unsigned high, IrValue x, IrValue y,
                       bool is_signed, ArmAddend addend) {
    IrInstruction *ir = a->ir;
    if (addend == ARM_ADDS_NOTHING) {
        arm_put(a, low, ir_binary(ir, IR_MUL, x, y));
        arm_put(a, high, ir_binary(ir, is_signed ? IR_SMUL_HIGH : IR_UMUL_HIGH, x, y));
        return;
    }
    IrValue first = arm_get(a, low), second = arm_get(a, high);
    x = ir_resize(ir, x, 8, is_signed);
    IrValue sum = ir_binary(ir, IR_MUL, x, ir_resize(ir, y, 8, is_signed));
    if (addend == ARM_ADDS_PAIR) {
        sum = ir_binary(ir, IR_ADD, sum, ir_concat(ir, first, second));
    } else {
        sum = ir_binary(ir, IR_ADD, sum, ir_resize(ir, first, 8, false));
        sum = ir_binary(ir, IR_ADD, sum, ir_resize(ir, second, 8, false));
    }
    arm_put(a, low, ir_extract(ir, sum, 0, 4));
    arm_put(a, high, ir_extract(ir, sum, 4, 4));
}

void arm_multiply_high(ArmLifter *a, unsigned rd, IrValue x, IrValue y, unsigned ra) {
    IrValue high = ir_binary(a->ir, IR_SMUL_HIGH, x, y);
    arm_put(a, rd, ra == ARM_PC ? high : ir_binary(a->ir, IR_ADD, high, arm_get(a, ra)));
}

IrValue arm_get_half(ArmLifter *a, unsigned reg, bool is_upper) {
    return ir_resize(a->ir, ir_extract(a->ir, arm_get(a, reg), is_upper ? 2 : 0, 2), 4, true);
}

void arm_extend(ArmLifter *a, unsigned rd, unsigned rn, unsigned rm, unsigned rotation,
                unsigned size, bool is_signed) {
    IrInstruction *ir = a->ir;
    IrValue value = arm_get(a, rm);
    value = ir_with_const(ir, rotation + size > 4 ? IR_ROR : IR_SHR, value, 8 * rotation);
    value = ir_resize(ir, ir_extract(ir, value, 0, size), 4, is_signed);
    arm_put(a, rd, rn == ARM_PC ? value : ir_binary(ir, IR_ADD, arm_get(a, rn), value));
}

void arm_extend_bytes(ArmLifter *a, unsigned rd, unsigned rm, unsigned rotation) {
    IrValue value = ir_with_const(a->ir, IR_ROR, arm_get(a, rm), 8 * rotation);
    arm_put(a, rd, ir_with_const(a->ir, IR_AND, value, 0x00ff00ff));
}

bool arm_extract_bits(ArmLifter *a, unsigned rd, unsigned rn, unsigned low, unsigned width,
                      bool is_signed) {
    if (low + width > 32) return false;
    arm_put(a, rd, ir_extract_bits(a->ir, arm_get(a, rn), low, width, is_signed));
    return true;
}

bool arm_insert_bits(ArmLifter *a, unsigned rd, unsigned rn, unsigned low, unsigned high) {
    if (high < low) return false;
    IrValue part = rn == ARM_PC ? arm_const(a, 0) : arm_get(a, rn);
    arm_put(a, rd, ir_insert_bits(a->ir, arm_get(a, rd), low, high - low + 1, part));
    return true;
}

void arm_saturate(ArmLifter *a, unsigned rd, IrValue value, unsigned field, bool is_signed) {
    uint32_t highest = (1u << field) - 1;
    value = ir_with_const(a->ir, IR_SMAX, value, is_signed ? ~highest : 0);
    arm_put(a, rd, ir_with_const(a->ir, IR_SMIN, value, highest));
}

void arm_add_saturating(ArmLifter *a, unsigned rd, unsigned rm, unsigned rn, bool subtracts) {
    IrInstruction *ir = a->ir;
    IrValue x = ir_resize(ir, arm_get(a, rm), 8, true), y = ir_resize(ir, arm_get(a, rn), 8, true);
    IrValue sum = ir_binary(ir, subtracts ? IR_SUB : IR_ADD, x, y);
    sum =
        ir_with_const(ir, IR_SMIN, ir_with_const(ir, IR_SMAX, sum, (uint64_t)INT32_MIN), INT32_MAX);
    arm_put(a, rd, ir_extract(ir, sum, 0, 4));
}

void arm_pack(ArmLifter *a, unsigned rd, unsigned rn, IrValue shifted, bool keeps_upper) {
    uint32_t kept = keeps_upper ? 0xffff0000 : 0xffff;
    IrValue own = ir_with_const(a->ir, IR_AND, arm_get(a, rn), kept);
    arm_put(a, rd, ir_binary(a->ir, IR_OR, own, ir_with_const(a->ir, IR_AND, shifted, ~kept)));
}

void arm_reverse(ArmLifter *a, ArmReversal kind, unsigned rd, unsigned rm) {
    IrInstruction *ir = a->ir;
    IrValue value = arm_get(a, rm);
    if (kind == ARM_REVSH) value = ir_extract(ir, value, 0, 2);
    value = kind == ARM_REV16 ? ir_swap_in_halves(ir, value)
                              : ir_unary(ir, kind == ARM_RBIT ? IR_BIT_REVERSE : IR_BSWAP, value);
    arm_put(a, rd, ir_resize(ir, value, 4, true));
}

bool arm_opaque(ArmLifter *a, unsigned result, unsigned first, unsigned second) {
    IrInstruction *ir = a->ir;
    if (first < ARM_PC) ir_unary(ir, IR_OPAQUE_INPUT, arm_get(a, first));
    if (second < ARM_PC) ir_unary(ir, IR_OPAQUE_INPUT, arm_get(a, second));
    char name[sizeof ir->opaque_name];
    snprintf(name, sizeof name, "inst_%08x", a->word);
    ir_opaque(ir, name);
    if (result < ARM_PC) arm_put(a, result, ir_opaque_result(ir, 4, 0));
    return true;
}
