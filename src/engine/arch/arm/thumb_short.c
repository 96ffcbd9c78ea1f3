/* Decodes Thumb's instructions of 16 bits, apart from IT. */
#include "engine/arch/arm/lift.h"

#define LOW(bit) arm_field(a, bit, 3)

static void compute(ArmLifter *a, ArmOperation operation, unsigned rd, unsigned rn,
                    ArmOperand operand) {
    bool compares = operation >= ARM_TST && operation <= ARM_CMN;
    arm_compute(a, operation, rd, rn, operand, compares || !a->is_in_block);
}

static void lift_arithmetic(ArmLifter *a) {
    static const ArmOperation with_byte[] = {ARM_MOV, ARM_CMP, ARM_ADD, ARM_SUB};
    unsigned op = arm_field(a, 11, 2);
    if (arm_bit(a, 13)) {
        compute(a, with_byte[op], LOW(8), LOW(8), arm_plain(arm_const(a, arm_field(a, 0, 8))));
    } else if (op < 3) {
        compute(a, ARM_MOV, LOW(0), 0, arm_shifted(a, LOW(3), op, arm_field(a, 6, 5)));
        if (!a->word) a->ir->traits |= SCAN_UNUSUAL;
    } else {
        IrValue operand = arm_bit(a, 10) ? arm_const(a, LOW(6)) : arm_get(a, LOW(6));
        compute(a, arm_bit(a, 9) ? ARM_SUB : ARM_ADD, LOW(0), LOW(3), arm_plain(operand));
    }
}

static void lift_two_registers(ArmLifter *a) {
    enum { LSL = 2, ASR = 4, ROR = 7, NEG = 9, MUL = 13 };
    unsigned op = arm_field(a, 6, 4), rd = LOW(0), rm = LOW(3);
    if ((op >= LSL && op <= ASR) || op == ROR) {
        compute(a, ARM_MOV, rd, 0, arm_shifted_by(a, rd, op == ROR ? ARM_ROR : op - LSL, rm));
    } else if (op == NEG) {
        compute(a, ARM_RSB, rd, rm, arm_plain(arm_const(a, 0)));
    } else if (op == MUL) {
        arm_multiply(a, rd, arm_get(a, rd), arm_get(a, rm), ARM_PC, false, !a->is_in_block);
    } else { /* The rest have A32's opcodes. */
        compute(a, op, rd, rd, arm_plain(arm_get(a, rm)));
    }
}

static bool lift_high_registers(ArmLifter *a) {
    static const ArmOperation operations[] = {ARM_ADD, ARM_CMP, ARM_MOV};
    unsigned op = arm_field(a, 8, 2), rd = arm_bit(a, 7) << 3 | LOW(0), rm = arm_field(a, 3, 4);
    if (a->word == 0x46c0) {
        a->ir->traits |= SCAN_PADDING;
    } else if (op < 3) {
        arm_compute(a, operations[op], rd, rd, arm_plain(arm_get(a, rm)), op == 1);
    } else {
        arm_exchange(a, rm, arm_bit(a, 7));
        return !LOW(0);
    }
    return true;
}

static void add_to(ArmLifter *a, unsigned rd, unsigned rn, uint32_t amount) {
    arm_put(a, rd, ir_with_const(a->ir, IR_ADD, arm_get_base(a, rn), amount));
}

static bool lift_miscellaneous(ArmLifter *a) {
    if (arm_matches(a, 0xff00, 0xb000)) {
        uint32_t amount = 4 * arm_field(a, 0, 7);
        add_to(a, ARM_SP, ARM_SP, arm_bit(a, 7) ? -amount : amount);
        if (arm_bit(a, 7)) a->ir->traits |= SCAN_PROLOGUE;
    } else if (arm_matches(a, 0xf500, 0xb100)) {
        IrValue test = ir_with_const(a->ir, arm_bit(a, 11) ? IR_NE : IR_EQ, arm_get(a, LOW(0)), 0);
        arm_branch(a, test, arm_bit(a, 9) << 6 | arm_field(a, 3, 5) << 1);
    } else if (arm_matches(a, 0xff00, 0xb200)) {
        arm_extend(a, LOW(0), ARM_PC, LOW(3), 0, 2 - arm_bit(a, 6), !arm_bit(a, 7));
    } else if (arm_matches(a, 0xf600, 0xb400)) {
        bool pops = arm_bit(a, 11);
        uint32_t list = arm_field(a, 0, 8) | arm_bit(a, 8) << (pops ? ARM_PC : ARM_LINK);
        return arm_access_many(a, pops, ARM_SP, list, !pops, !pops, true);
    } else if (arm_matches(a, 0xff00, 0xba00) && arm_field(a, 6, 2) != ARM_RBIT) {
        arm_reverse(a, arm_field(a, 6, 2), LOW(0), LOW(3));
    } else if (arm_matches(a, 0xff00, 0xbe00)) {
        a->transfer = IR_TRAP;
    } else if (arm_matches(a, 0xff0f, 0xbf00)) {
        if (a->word == 0xbf00) a->ir->traits |= SCAN_PADDING;
    } else { /* cps and setend. */
        return arm_matches(a, 0xffc0, 0xb640) &&
               arm_opaque(a, NO_REGISTER, NO_REGISTER, NO_REGISTER);
    }
    return true;
}

static void lift_conditional(ArmLifter *a) {
    unsigned condition = arm_field(a, 8, 4);
    if (condition == ARM_ALWAYS) {
        a->transfer = IR_TRAP;
    } else if (condition > ARM_ALWAYS) {
        arm_system_call(a, arm_field(a, 0, 8));
    } else {
        arm_branch(a, nzcv_condition(a->ir, ARM_FLAGS, condition),
                   word_signed(arm_field(a, 0, 8), 8) << 1);
    }
}

bool arm_lift_thumb_short(ArmLifter *a) {
    static const uint8_t indexed_sizes[] = {4, 2, 1, 1, 4, 2, 1, 2};
    unsigned group = a->word >> 12, words = 4 * arm_field(a, 0, 8);
    bool loads = arm_bit(a, 11);
    switch (group) {
    case 4:
        if (loads) {
            arm_access(a, true, LOW(8), arm_offset(a, ARM_PC, words), 4, false);
        } else if (arm_bit(a, 10)) {
            return lift_high_registers(a);
        } else {
            lift_two_registers(a);
        }
        break;
    case 5:
        arm_access(a, LOW(9) >= 3, LOW(0), (ArmAddress){LOW(3), arm_get(a, LOW(6))},
                   indexed_sizes[LOW(9)], LOW(9) % 4 == 3);
        break;
    case 6:
    case 7:
    case 8: {
        unsigned size = group == 6 ? 4 : group - 6;
        arm_access(a, loads, LOW(0), arm_offset(a, LOW(3), size * arm_field(a, 6, 5)), size, false);
        break;
    }
    case 9: arm_access(a, loads, LOW(8), arm_offset(a, ARM_SP, words), 4, false); break;
    case 10: add_to(a, LOW(8), arm_bit(a, 11) ? ARM_SP : ARM_PC, words); break;
    case 11: return lift_miscellaneous(a);
    case 12: return arm_access_many(a, loads, LOW(8), arm_field(a, 0, 8), false, false, true);
    case 13: lift_conditional(a); break;
    case 14: arm_jump(a, word_signed(arm_field(a, 0, 11), 11) << 1); break;
    default: lift_arithmetic(a);
    }
    return true;
}
