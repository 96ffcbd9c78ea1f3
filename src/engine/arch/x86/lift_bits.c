/* x86 shifts, rotations, and instructions on single bits and flags. */
#include "engine/arch/x86/lift.h"

static IrValue read_count(X86Lifter *x, unsigned index) {
    IrValue count = ir_extract(x->ir, x86_read(x, index), 0, 1);
    return ir_with_const(x->ir, IR_AND, count, x->size == 8 ? 63 : 31);
}

static IrValue count_from(X86Lifter *x, unsigned total, IrValue count) {
    return ir_binary(x->ir, IR_SUB, ir_const(x->ir, 1, total), count);
}

/* The last bit that a shift moves out. */
static IrValue shifted_out(X86Lifter *x, IrOp op, IrValue value, IrValue count) {
    IrInstruction *ir = x->ir;
    IrValue nearly = ir_binary(ir, op, value, ir_with_const(ir, IR_SUB, count, 1));
    return ir_bit(ir, nearly, op == IR_SHL ? 8 * x->size - 1 : 0);
}

/* A count of zero leaves every flag as it was. */
static void finish_shift(X86Lifter *x, IrValue value, IrValue count, IrValue result, IrValue carry,
                         bool sets_result_flags) {
    IrInstruction *ir = x->ir;
    IrValue old[X86_DF], is_zero = ir_with_const(ir, IR_EQ, count, 0);
    for (unsigned flag = X86_CF; flag < X86_DF; flag++) old[flag] = ir_get(ir, flag, 1);
    IrValue overflow = ir_with_const(ir, IR_SLT, ir_binary(ir, IR_XOR, value, result), 0);
    if (sets_result_flags) {
        x86_set_flags(x, result, carry, overflow);
    } else {
        ir_put(ir, X86_CF, carry);
        ir_put(ir, X86_OF, overflow);
        x86_combine_flags(x);
    }
    for (unsigned flag = X86_CF; flag < X86_DF; flag++) {
        ir_put(ir, flag, ir_select(ir, is_zero, old[flag], ir_get(ir, flag, 1)));
    }
    x86_write(x, 0, result);
}

static void lift_shift(X86Lifter *x, IrOp op) {
    IrValue value = x86_read(x, 0), count = read_count(x, 1);
    IrValue result = ir_binary(x->ir, op, value, count);
    bool rotates = op == IR_ROL || op == IR_ROR;
    IrValue carry = rotates ? ir_bit(x->ir, result, op == IR_ROL ? 0 : 8 * x->size - 1)
                            : shifted_out(x, op, value, count);
    finish_shift(x, value, count, result, carry, !rotates);
}

/* shld and shrd. */
static void lift_double_shift(X86Lifter *x, IrOp op) {
    IrInstruction *ir = x->ir;
    IrValue value = x86_read(x, 0), filler = x86_read(x, 1), count = read_count(x, 2);
    IrOp back = op == IR_SHL ? IR_SHR : IR_SHL;
    IrValue entering = ir_binary(ir, back, filler, count_from(x, 8 * x->size, count));
    IrValue result = ir_binary(ir, IR_OR, ir_binary(ir, op, value, count), entering);
    finish_shift(x, value, count, result, shifted_out(x, op, value, count), true);
}

/* rcl and rcr by one, which is how compilers use them. */
static bool lift_rotate_through_carry(X86Lifter *x, IrOp op) {
    IrInstruction *ir = x->ir;
    if (!x86_is_immediate(x, 1) || x->operands[1].imm.value.u != 1) return false;
    IrValue value = x86_read(x, 0), one = ir_const(ir, 1, 1);
    IrValue entering = ir_resize(ir, ir_get(ir, X86_CF, 1), x->size, false);
    entering = ir_with_const(ir, IR_SHL, entering, op == IR_SHL ? 0 : 8 * x->size - 1);
    IrValue result = ir_binary(ir, IR_OR, ir_binary(ir, op, value, one), entering);
    finish_shift(x, value, one, result, shifted_out(x, op, value, one), false);
    return true;
}

/* bt, bts, btr and btc. `change` is OR, AND or XOR, or CONST for none. */
static void lift_bit_test(X86Lifter *x, IrOp change) {
    IrInstruction *ir = x->ir;
    IrValue index = x86_read(x, 1);
    if (x86_is_memory(x, 0) && !x86_is_immediate(x, 1)) {
        /* A register's index may reach beyond the operand, in either direction. */
        IrValue wide = ir_resize(ir, index, x->word_size, true);
        IrValue words = ir_with_const(ir, IR_SAR, wide, (unsigned)__builtin_ctz(8 * x->size));
        IrValue offset = ir_with_const(ir, IR_MUL, words, x->size);
        x->address = ir_binary(ir, IR_ADD, x86_address(x, 0), offset);
    }
    index = ir_with_const(ir, IR_AND, index, 8 * x->size - 1);
    IrValue value = x86_read(x, 0), mask = ir_binary(ir, IR_SHL, ir_const(ir, x->size, 1), index);
    ir_put(ir, X86_CF, ir_bit(ir, ir_binary(ir, IR_SHR, value, index), 0));
    x86_combine_flags(x);
    if (change == IR_AND) mask = ir_unary(ir, IR_NOT, mask);
    if (change != IR_CONST) x86_write(x, 0, ir_binary(ir, change, value, mask));
}

/* bsf and bsr leave the destination as it was if the source is zero. */
static void lift_bit_scan(X86Lifter *x, IrOp op) {
    IrInstruction *ir = x->ir;
    IrValue value = x86_read(x, 1), is_zero = ir_with_const(ir, IR_EQ, value, 0);
    IrValue found = ir_unary(ir, op, value);
    if (op == IR_CLZ) found = ir_with_const(ir, IR_XOR, found, 8 * x->size - 1);
    x86_set_carry_and_zero(x, ir_const(ir, 1, 0), is_zero);
    x86_write(x, 0, ir_select(ir, is_zero, x86_read(x, 0), found));
}

static void lift_bit_count(X86Lifter *x, IrOp op) {
    IrInstruction *ir = x->ir;
    IrValue value = x86_read(x, 1), count = ir_unary(ir, op, value);
    IrValue carry = op == IR_POPCOUNT ? ir_const(ir, 1, 0) : ir_with_const(ir, IR_EQ, value, 0);
    x86_set_carry_and_zero(x, carry, ir_with_const(ir, IR_EQ, count, 0));
    x86_write(x, 0, count);
}

static void finish_manipulation(X86Lifter *x, IrValue result, IrValue carry) {
    x86_set_flags(x, result, carry, ir_const(x->ir, 1, 0));
    x86_write(x, 0, result);
}

static IrValue keep_low_bits(X86Lifter *x, IrValue value, IrValue count) {
    IrInstruction *ir = x->ir;
    IrValue limit = ir_binary(ir, IR_SHL, ir_const(ir, x->size, 1), count);
    return ir_binary(ir, IR_AND, value, ir_with_const(ir, IR_SUB, limit, 1));
}

static bool lift_manipulation(X86Lifter *x) {
    IrInstruction *ir = x->ir;
    ZydisMnemonic mnemonic = x->decoded.mnemonic;
    IrValue value = x86_read(x, 1), clear = ir_const(ir, 1, 0);
    IrValue is_zero = ir_with_const(ir, IR_EQ, value, 0);
    switch (mnemonic) {
    case MNEMONIC(ANDN):
        value = ir_unary(ir, IR_NOT, value);
        finish_manipulation(x, ir_binary(ir, IR_AND, value, x86_read(x, 2)), clear);
        break;
    case MNEMONIC(BLSR):
    case MNEMONIC(BLSMSK): {
        IrOp op = mnemonic == MNEMONIC(BLSR) ? IR_AND : IR_XOR;
        IrValue result = ir_binary(ir, op, value, ir_with_const(ir, IR_SUB, value, 1));
        finish_manipulation(x, result, is_zero);
        break;
    }
    case MNEMONIC(BLSI):
        value = ir_binary(ir, IR_AND, value, ir_unary(ir, IR_NEG, value));
        finish_manipulation(x, value, ir_not(ir, is_zero));
        break;
    case MNEMONIC(BZHI): {
        IrValue count = ir_extract(ir, x86_read(x, 2), 0, 1);
        IrValue is_beyond = ir_not(ir, ir_with_const(ir, IR_ULT, count, 8 * x->size));
        finish_manipulation(x, keep_low_bits(x, value, count), is_beyond);
        break;
    }
    case MNEMONIC(BEXTR): {
        IrValue control = x86_read(x, 2);
        value = ir_binary(ir, IR_SHR, value, ir_extract(ir, control, 0, 1));
        finish_manipulation(x, keep_low_bits(x, value, ir_extract(ir, control, 1, 1)), clear);
        break;
    }
    case MNEMONIC(SHLX): x86_write(x, 0, ir_binary(ir, IR_SHL, value, read_count(x, 2))); break;
    case MNEMONIC(SHRX): x86_write(x, 0, ir_binary(ir, IR_SHR, value, read_count(x, 2))); break;
    case MNEMONIC(SARX): x86_write(x, 0, ir_binary(ir, IR_SAR, value, read_count(x, 2))); break;
    case MNEMONIC(RORX): x86_write(x, 0, ir_binary(ir, IR_ROR, value, read_count(x, 2))); break;
    default: return false;
    }
    return true;
}

static void set_carry(X86Lifter *x, IrValue carry) {
    ir_put(x->ir, X86_CF, carry);
    x86_combine_flags(x);
}

bool x86_lift_bits(X86Lifter *x) {
    IrInstruction *ir = x->ir;
    switch (x->decoded.mnemonic) {
    case MNEMONIC(SHL): lift_shift(x, IR_SHL); break;
    case MNEMONIC(SHR): lift_shift(x, IR_SHR); break;
    case MNEMONIC(SAR): lift_shift(x, IR_SAR); break;
    case MNEMONIC(ROL): lift_shift(x, IR_ROL); break;
    case MNEMONIC(ROR): lift_shift(x, IR_ROR); break;
    case MNEMONIC(RCL): return lift_rotate_through_carry(x, IR_SHL);
    case MNEMONIC(RCR): return lift_rotate_through_carry(x, IR_SHR);
    case MNEMONIC(SHLD): lift_double_shift(x, IR_SHL); break;
    case MNEMONIC(SHRD): lift_double_shift(x, IR_SHR); break;
    case MNEMONIC(BT): lift_bit_test(x, IR_CONST); break;
    case MNEMONIC(BTS): lift_bit_test(x, IR_OR); break;
    case MNEMONIC(BTR): lift_bit_test(x, IR_AND); break;
    case MNEMONIC(BTC): lift_bit_test(x, IR_XOR); break;
    case MNEMONIC(BSF): lift_bit_scan(x, IR_CTZ); break;
    case MNEMONIC(BSR): lift_bit_scan(x, IR_CLZ); break;
    case MNEMONIC(TZCNT): lift_bit_count(x, IR_CTZ); break;
    case MNEMONIC(LZCNT): lift_bit_count(x, IR_CLZ); break;
    case MNEMONIC(POPCNT): lift_bit_count(x, IR_POPCOUNT); break;
    case MNEMONIC(BSWAP): x86_write(x, 0, ir_unary(ir, IR_BSWAP, x86_read(x, 0))); break;
    case MNEMONIC(CLC): set_carry(x, ir_const(ir, 1, 0)); break;
    case MNEMONIC(STC): set_carry(x, ir_const(ir, 1, 1)); break;
    case MNEMONIC(CMC): set_carry(x, ir_not(ir, ir_get(ir, X86_CF, 1))); break;
    case MNEMONIC(CLD): ir_put(ir, X86_DF, ir_const(ir, 1, 0)); break;
    case MNEMONIC(STD): ir_put(ir, X86_DF, ir_const(ir, 1, 1)); break;
    case MNEMONIC(SAHF): {
        IrValue flags = ir_extract(ir, x86_get(x, X86_AX, 2), 1, 1);
        ir_put(ir, X86_PF, ir_bit(ir, flags, 2));
        ir_put(ir, X86_ZF, ir_bit(ir, flags, 6));
        ir_put(ir, X86_SF, ir_bit(ir, flags, 7));
        set_carry(x, ir_bit(ir, flags, 0));
        break;
    }
    default:
        return (x->decoded.meta.isa_ext == ZYDIS_ISA_EXT_BMI1 ||
                x->decoded.meta.isa_ext == ZYDIS_ISA_EXT_BMI2) &&
               lift_manipulation(x);
    }
    return true;
}
