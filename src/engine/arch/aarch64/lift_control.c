/* AArch64 branches, calls and system instructions. */
#include "engine/arch/aarch64/lift.h"

static IrValue target(A64Lifter *a, unsigned low, unsigned width) {
    return ir_address(a->ir, 8, a->ir->address + (a64_signed_field(a, low, width) << 2));
}

static void branch(A64Lifter *a, IrValue condition, bool when, unsigned width) {
    if (!when) condition = ir_not(a->ir, condition);
    ir_binary(a->ir, IR_BRANCH, condition, target(a, 5, width));
}

static void transfer(A64Lifter *a, IrValue to, bool links) {
    if (links) ir_put(a->ir, A64_LINK, ir_address(a->ir, 8, a->ir->address + 4));
    ir_unary(a->ir, links ? IR_CALL : IR_JUMP, to);
}

/* br, blr and ret, with or without pointer authentication. */
static bool lift_indirect(A64Lifter *a) {
    unsigned opc = a64_field(a, 21, 3);
    if (opc < 2) transfer(a, a64_get(a, a->rn, 8), opc == 1);
    if (opc == 2) ir_unary(a->ir, IR_RETURN, a64_get(a, a64_bit(a, 11) ? A64_LINK : a->rn, 8));
    return opc <= 2;
}

/* Linux and macOS pass the arguments in x0 to x5, and the call's number in x8 or x16. */
static void lift_system_call(A64Lifter *a) {
    ir_unary(a->ir, IR_OPAQUE_INPUT, a64_get(a, a64_field(a, 5, 16) == 0x80 ? 16 : 8, 8));
    for (unsigned i = 0; i < 6; i++) ir_unary(a->ir, IR_OPAQUE_INPUT, a64_get(a, i, 8));
    ir_opaque(a->ir, "syscall");
    a64_put(a, 0, ir_opaque_result(a->ir, 8, 0));
}

bool a64_lift_control(A64Lifter *a) {
    IrInstruction *ir = a->ir;
    if (a64_matches(a, 0x7c000000, 0x14000000)) {
        transfer(a, target(a, 0, 26), a64_bit(a, 31));
    } else if (a64_matches(a, 0xff000000, 0x54000000)) {
        branch(a, a64_condition(a, a64_field(a, 0, 4)), true, 19);
    } else if (a64_matches(a, 0x7e000000, 0x34000000)) {
        branch(a, ir_with_const(ir, IR_NE, a64_get(a, a->rd, a64_size(a)), 0), a64_bit(a, 24), 19);
    } else if (a64_matches(a, 0x7e000000, 0x36000000)) {
        unsigned bit = a64_bit(a, 31) << 5 | a64_field(a, 19, 5);
        branch(a, ir_bit(ir, a64_get(a, a->rd, a64_size(a)), bit), a64_bit(a, 24), 14);
    } else if (a64_matches(a, 0xfe1ff000, 0xd61f0000)) {
        return lift_indirect(a);
    } else if (a64_matches(a, 0xffe0001f, 0xd4000001)) {
        lift_system_call(a);
    } else if (a64_matches(a, 0xffe0001f, 0xd4200000) || a64_matches(a, 0xffe0001f, 0xd4400000)) {
        ir_emit(ir, (IrNode){IR_TRAP});
    } else if (a64_matches(a, 0xffffffe0, 0xd53bd040)) {
        a64_put(a, a->rd, ir_get(ir, A64_THREAD, 8));
    } else if (a64_matches(a, 0xffffffe0, 0xd51bd040)) {
        ir_put(ir, A64_THREAD, a64_get(a, a->rd, 8));
    } else {
        /* Hints (nop, bti, paciasp...) and barriers change nothing that one thread can see. */
        return a64_matches(a, 0xffffe01f, 0xd503201f);
    }
    return true;
}
