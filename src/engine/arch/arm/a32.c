/* Decodes A32, apart from the condition. */
#include "engine/arch/arm/lift.h"

#define RN arm_field(a, 16, 4)
#define RD arm_field(a, 12, 4)
#define RS arm_field(a, 8, 4)
#define RM arm_field(a, 0, 4)

static ArmOperand shifted(ArmLifter *a) {
    return arm_shifted(a, RM, arm_field(a, 5, 2), arm_field(a, 7, 5));
}

static ArmAddress address_with(ArmLifter *a, IrValue offset) {
    return (ArmAddress){RN, offset, !arm_bit(a, 23), !arm_bit(a, 24),
                        !arm_bit(a, 24) || arm_bit(a, 21)};
}

static bool lift_multiply(ArmLifter *a) {
    enum { MUL, MLA, UMAAL, MLS };
    unsigned op = arm_field(a, 21, 3);
    IrValue x = arm_get(a, RM), y = arm_get(a, RS);
    if (op == MUL || op == MLA || op == MLS) {
        arm_multiply(a, RN, x, y, op == MUL ? ARM_PC : RD, op == MLS, arm_bit(a, 20));
    } else if (arm_bit(a, 20)) {
        return arm_opaque(a, RN, RM, RS);
    } else {
        arm_multiply_long(a, RD, RN, x, y, op >= 6, op == UMAAL ? ARM_ADDS_EACH : op % 2);
    }
    return true;
}

/* One thread runs, so an exclusive store succeeds. */
static bool lift_exclusive(ArmLifter *a) {
    static const uint8_t sizes[] = {4, 8, 1, 2};
    bool loads = arm_bit(a, 20);
    if (!arm_bit(a, 23)) { /* swp */
        unsigned size = arm_bit(a, 22) ? 1 : 4;
        IrValue at = arm_get(a, RN), old = ir_load(a->ir, at, size);
        ir_store(a->ir, at, ir_extract(a->ir, arm_get(a, RM), 0, size));
        arm_put(a, RD, ir_resize(a->ir, old, 4, false));
        return !arm_field(a, 20, 2) && !RS;
    }
    unsigned size = sizes[arm_field(a, 21, 2)], rt = loads ? RD : RM;
    if (size == 8) arm_access_pair(a, loads, rt, rt | 1, arm_offset(a, RN, 0));
    if (size < 8) arm_access(a, loads, rt, arm_offset(a, RN, 0), size, false);
    if (!loads && arm_bit(a, 9)) arm_put(a, RD, arm_const(a, 0));
    return RS >= 12;
}

static bool lift_extra_access(ArmLifter *a) {
    unsigned op = arm_field(a, 5, 2);
    ArmAddress address =
        address_with(a, arm_bit(a, 22) ? arm_const(a, RS << 4 | RM) : arm_get(a, RM));
    if (op == 1 || arm_bit(a, 20)) {
        arm_access(a, arm_bit(a, 20), RD, address, op == 2 ? 1 : 2, op > 1);
        return true;
    }
    arm_access_pair(a, op == 2, RD, RD | 1, address);
    return RD % 2 == 0;
}

static bool lift_miscellaneous(ArmLifter *a) {
    unsigned op = arm_field(a, 21, 2);
    if (arm_matches(a, 0x0fffffd0, 0x012fff10)) {
        arm_exchange(a, RM, arm_bit(a, 5));
    } else if (arm_matches(a, 0x0fff0ff0, 0x016f0f10)) {
        arm_put(a, RD, ir_unary(a->ir, IR_CLZ, arm_get(a, RM)));
    } else if (arm_matches(a, 0x0ff000f0, 0x01200070)) { /* bkpt */
        a->transfer = IR_TRAP;
    } else if (arm_matches(a, 0x0fd00ff0, 0x01000050)) {
        arm_add_saturating(a, RD, RM, RN, op);
    } else if (!arm_bit(a, 7)) { /* mrs, msr, qdadd... */
        return arm_opaque(a, RD, RM, NO_REGISTER);
    } else if (op == 1) {
        return arm_opaque(a, RN, RM, RS);
    } else {
        IrValue x = arm_get_half(a, RM, arm_bit(a, 5)), y = arm_get_half(a, RS, arm_bit(a, 6));
        if (op == 2) arm_multiply_long(a, RD, RN, x, y, true, ARM_ADDS_PAIR);
        if (op != 2) arm_multiply(a, RN, x, y, op ? ARM_PC : RD, false, false);
    }
    return true;
}

static bool lift_data(ArmLifter *a) {
    bool is_immediate = arm_bit(a, 25), is_special = arm_matches(a, 0x01900000, 0x01000000);
    if (!is_immediate && arm_matches(a, 0x90, 0x90)) {
        if (arm_field(a, 5, 2)) return lift_extra_access(a);
        return arm_bit(a, 24) ? lift_exclusive(a) : lift_multiply(a);
    }
    if (is_special && !is_immediate) return lift_miscellaneous(a);
    if (arm_matches(a, 0x0fffffff, 0x0320f000) || a->word == 0xe1a00000) {
        a->ir->traits |= SCAN_PADDING;
    } else if (is_special && arm_bit(a, 21)) { /* Hints, and msr. */
        return arm_matches(a, 0x0fffff00, 0x0320f000) ||
               arm_opaque(a, NO_REGISTER, NO_REGISTER, NO_REGISTER);
    } else if (is_special) {
        uint32_t half = RN << 12 | arm_field(a, 0, 12);
        if (arm_bit(a, 22)) arm_set_upper_half(a, RD, half);
        if (!arm_bit(a, 22)) arm_put(a, RD, arm_const(a, half));
    } else {
        ArmOperand operand = is_immediate    ? arm_rotated(a, arm_field(a, 0, 8), 2 * RS)
                             : arm_bit(a, 4) ? arm_shifted_by(a, RM, arm_field(a, 5, 2), RS)
                                             : shifted(a);
        ArmOperation operation = arm_field(a, 21, 4);
        arm_compute(a, operation, RD, RN, operand, arm_bit(a, 20));
        if (operation == ARM_SUB && RD == ARM_SP && RN == ARM_SP) a->ir->traits |= SCAN_PROLOGUE;
        /* Small numbers and addresses among the code read as `andeq`. */
        if (a->word >> 22 == 0 && (a->word >> 20 || !RN || RN != RD)) a->ir->traits |= SCAN_UNUSUAL;
    }
    return true;
}

static bool lift_media(ArmLifter *a) {
    unsigned low = arm_field(a, 7, 5), high = arm_field(a, 16, 5);
    if (arm_matches(a, 0x0ff000f0, 0x07f000f0)) { /* udf */
        a->transfer = IR_TRAP;
    } else if (arm_matches(a, 0x0fa00070, 0x07a00050)) {
        return arm_extract_bits(a, RD, RM, low, high + 1, !arm_bit(a, 22));
    } else if (arm_matches(a, 0x0fe00070, 0x07c00010)) {
        return arm_insert_bits(a, RD, RM, low, high);
    } else if (arm_matches(a, 0x0fd0f0f0, 0x0710f010)) {
        IrValue x = arm_get(a, RM), y = arm_get(a, RS);
        arm_put(a, RN, ir_binary(a->ir, arm_bit(a, 21) ? IR_UDIV : IR_SDIV, x, y));
    } else if (arm_matches(a, 0x0ff000f0, 0x07500010)) {
        arm_multiply_high(a, RN, arm_get(a, RM), arm_get(a, RS), RD);
    } else if (arm_matches(a, 0x0fa003f0, 0x06a00070)) {
        arm_extend(a, RD, RN, RM, arm_field(a, 10, 2), 1 + arm_bit(a, 20), !arm_bit(a, 22));
    } else if (arm_matches(a, 0x0fff03f0, 0x06cf0070)) {
        arm_extend_bytes(a, RD, RM, arm_field(a, 10, 2));
    } else if (arm_matches(a, 0x0fbf0f70, 0x06bf0f30)) {
        arm_reverse(a, 2 * arm_bit(a, 22) + arm_bit(a, 7), RD, RM);
    } else if (arm_matches(a, 0x0fa00030, 0x06a00010)) {
        arm_saturate(a, RD, shifted(a).value, high, !arm_bit(a, 22));
    } else if (arm_matches(a, 0x0ff00030, 0x06800010)) {
        arm_pack(a, RD, RN, shifted(a).value, arm_bit(a, 6));
    } else {
        return arm_bit(a, 24) ? arm_opaque(a, RN, RM, RS) : arm_opaque(a, RD, RN, RM);
    }
    return true;
}

static uint32_t branch_offset(const ArmLifter *a) {
    return word_signed(arm_field(a, 0, 24), 24) << 2;
}

static bool lift_unconditional(ArmLifter *a) {
    if (arm_matches(a, 0xfe000000, 0xfa000000)) {
        arm_call(a, branch_offset(a) + 2 * arm_bit(a, 24), true);
        return true;
    }
    /* Preloads and barriers change nothing that one thread can see. */
    if (arm_matches(a, 0xfc30f000, 0xf410f000) || arm_matches(a, 0xffffff80, 0xf57ff000))
        return true;
    if (arm_matches(a, 0xff100000, 0xf4000000))
        return arm_opaque(a, RM == ARM_PC ? NO_REGISTER : RN, RN, NO_REGISTER); /* NEON */
    bool exists = arm_matches(a, 0xfc000000, 0xf0000000) || arm_matches(a, 0xff000e00, 0xfe000a00);
    return exists && arm_opaque(a, NO_REGISTER, NO_REGISTER, NO_REGISTER);
}

bool arm_lift_a32(ArmLifter *a) {
    unsigned condition = a->word >> 28, group = arm_field(a, 25, 3);
    if (condition > ARM_ALWAYS) return lift_unconditional(a);
    if (group < 2) return lift_data(a);
    if (group == 3 && arm_bit(a, 4)) return lift_media(a);
    if (group < 4) {
        IrValue offset = group == 3 ? shifted(a).value : arm_const(a, arm_field(a, 0, 12));
        arm_access(a, arm_bit(a, 20), RD, address_with(a, offset), arm_bit(a, 22) ? 1 : 4, false);
    } else if (group == 4) {
        if (arm_bit(a, 22)) a->ir->traits |= SCAN_UNUSUAL; /* It is for the kernel. */
        return arm_access_many(a, arm_bit(a, 20), RN, arm_field(a, 0, 16), !arm_bit(a, 23),
                               arm_bit(a, 24), arm_bit(a, 21));
    } else if (group == 5 && arm_bit(a, 24)) {
        arm_call(a, branch_offset(a), false);
    } else if (group == 5 && condition == ARM_ALWAYS) {
        arm_jump(a, branch_offset(a));
    } else if (group == 5) {
        arm_branch(a, nzcv_condition(a->ir, ARM_FLAGS, condition), branch_offset(a));
    } else if (arm_field(a, 24, 4) == 15) {
        arm_system_call(a, arm_field(a, 0, 24));
    } else {
        return arm_lift_coprocessor(a);
    }
    return true;
}
