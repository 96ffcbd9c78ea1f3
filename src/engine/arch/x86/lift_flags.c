/* The x86's condition flags. AF, which only decimal arithmetic reads, is not modelled. */
#include "engine/arch/x86/lift.h"

static void set_result_flags(IrInstruction *ir, IrValue result, IrValue zero) {
    IrValue ones = ir_unary(ir, IR_POPCOUNT, ir_extract(ir, result, 0, 1));
    ir_put(ir, X86_PF, ir_with_const(ir, IR_EQ, ir_with_const(ir, IR_AND, ones, 1), 0));
    ir_put(ir, X86_ZF, zero);
    ir_put(ir, X86_SF, ir_with_const(ir, IR_SLT, result, 0));
}

void x86_combine_flags(X86Lifter *x) {
    IrInstruction *ir = x->ir;
    IrValue zero = ir_get(ir, X86_ZF, 1), sign = ir_get(ir, X86_SF, 1);
    IrValue less = ir_binary(ir, IR_NE, sign, ir_get(ir, X86_OF, 1));
    ir_put(ir, X86_BELOW_EQUAL, ir_binary(ir, IR_BOOL_OR, ir_get(ir, X86_CF, 1), zero));
    ir_put(ir, X86_LESS, less);
    ir_put(ir, X86_LESS_EQUAL, ir_binary(ir, IR_BOOL_OR, less, zero));
}

void x86_set_flags(X86Lifter *x, IrValue result, IrValue carry, IrValue overflow) {
    set_result_flags(x->ir, result, ir_with_const(x->ir, IR_EQ, result, 0));
    ir_put(x->ir, X86_CF, carry);
    ir_put(x->ir, X86_OF, overflow);
    x86_combine_flags(x);
}

void x86_set_logic_flags(X86Lifter *x, IrValue result) {
    IrInstruction *ir = x->ir;
    IrValue zero = ir_with_const(ir, IR_EQ, result, 0), clear = ir_const(ir, 1, 0);
    set_result_flags(ir, result, zero);
    ir_put(ir, X86_CF, clear);
    ir_put(ir, X86_OF, clear);
    ir_put(ir, X86_BELOW_EQUAL, zero);
    ir_put(ir, X86_LESS, ir_with_const(ir, IR_SLT, result, 0));
    ir_put(ir, X86_LESS_EQUAL, ir_with_const(ir, IR_SLE, result, 0));
}

IrValue x86_compare(X86Lifter *x, IrValue a, IrValue b) {
    IrInstruction *ir = x->ir;
    IrValue difference = ir_binary(ir, IR_SUB, a, b);
    set_result_flags(ir, difference, ir_binary(ir, IR_EQ, a, b));
    ir_put(ir, X86_CF, ir_binary(ir, IR_ULT, a, b));
    ir_put(ir, X86_OF, ir_binary(ir, IR_SUB_OVERFLOWS, a, b));
    ir_put(ir, X86_BELOW_EQUAL, ir_binary(ir, IR_ULE, a, b));
    ir_put(ir, X86_LESS, ir_binary(ir, IR_SLT, a, b));
    ir_put(ir, X86_LESS_EQUAL, ir_binary(ir, IR_SLE, a, b));
    return difference;
}

void x86_set_carry_and_zero(X86Lifter *x, IrValue carry, IrValue zero) {
    IrValue clear = ir_const(x->ir, 1, 0);
    ir_put(x->ir, X86_CF, carry);
    ir_put(x->ir, X86_ZF, zero);
    ir_put(x->ir, X86_PF, clear);
    ir_put(x->ir, X86_SF, clear);
    ir_put(x->ir, X86_OF, clear);
    x86_combine_flags(x);
}

void x86_compare_floats(X86Lifter *x, IrValue a, IrValue b) {
    IrInstruction *ir = x->ir;
    IrValue unordered = ir_binary(ir, IR_FUNORDERED, a, b);
    IrValue zero = ir_binary(ir, IR_BOOL_OR, ir_binary(ir, IR_FEQ, a, b), unordered);
    x86_set_carry_and_zero(x, ir_not(ir, ir_binary(ir, IR_FLE, b, a)), zero);
    ir_put(ir, X86_PF, unordered);
    ir_put(ir, X86_BELOW_EQUAL, ir_not(ir, ir_binary(ir, IR_FLT, b, a)));
}

IrValue x86_condition(X86Lifter *x, unsigned code) {
    static const uint8_t flags[8] = {X86_OF, X86_CF, X86_ZF,   X86_BELOW_EQUAL,
                                     X86_SF, X86_PF, X86_LESS, X86_LESS_EQUAL};
    IrValue flag = ir_get(x->ir, flags[code / 2 % 8], 1);
    return code % 2 ? ir_not(x->ir, flag) : flag;
}
