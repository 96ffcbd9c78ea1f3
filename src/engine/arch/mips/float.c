/* The floating-point unit, with 32-bit registers that pair up as o32 has them. */
#include "engine/arch/mips/lift.h"

enum { SINGLE = 16, DOUBLE, WORD = 20, LONG };

static IrValue get(MipsLifter *m, unsigned reg, unsigned size) {
    IrValue whole = ir_get(m->ir, MIPS_DOUBLES + reg / 2, 8);
    return ir_extract(m->ir, whole, reg % 2 * 4, size);
}

static void put(MipsLifter *m, unsigned reg, IrValue value) {
    if (ir_size(m->ir, value) < 8) value = ir_insert(m->ir, get(m, reg, 8), reg % 2 * 4, value);
    ir_put(m->ir, MIPS_DOUBLES + reg / 2, value);
}

IrValue mips_float_test(MipsLifter *m) {
    IrValue flag = ir_get(m->ir, MIPS_FLOAT_FLAGS + m->rt / 4, 1);
    return m->rt & 1 ? flag : ir_not(m->ir, flag);
}

void mips_access_float(MipsLifter *m, bool loads, unsigned reg, IrValue address, unsigned size) {
    if (loads) put(m, reg, ir_load(m->ir, address, size));
    if (!loads) ir_store(m->ir, address, get(m, reg, size));
}

/* The low bits of the function say which outcomes make it true: unordered, equal and less. */
static IrValue compare(MipsLifter *m, IrValue x, IrValue y) {
    IrInstruction *ir = m->ir;
    switch (m->function % 8) {
    case 0: return ir_const(ir, 1, 0);
    case 1: return ir_binary(ir, IR_FUNORDERED, x, y);
    case 2: return ir_binary(ir, IR_FEQ, x, y);
    case 3: {
        IrValue unordered = ir_binary(ir, IR_FUNORDERED, x, y);
        return ir_binary(ir, IR_BOOL_OR, unordered, ir_binary(ir, IR_FEQ, x, y));
    }
    case 4: return ir_binary(ir, IR_FLT, x, y);
    case 5: return ir_not(ir, ir_binary(ir, IR_FLE, y, x));
    case 6: return ir_binary(ir, IR_FLE, x, y);
    default: return ir_not(ir, ir_binary(ir, IR_FLT, y, x));
    }
}

static IrValue to_integer(MipsLifter *m, IrValue x, IrRounding rounding, unsigned size) {
    if (rounding != IR_ROUND_TO_ZERO)
        x = ir_convert(m->ir, IR_FROUND, ir_size(m->ir, x), x, rounding);
    return ir_convert(m->ir, IR_FLOAT_TO_SINT, size, x, 0);
}

static bool lift_arithmetic(MipsLifter *m) {
    enum { MOV = 6, ROUND_L = 8, ROUND_W = 12, MOVCF = 17, MOVZ, MOVN, RECIP = 21, RSQRT };
    enum { CVT_S = 32, CVT_D, CVT_W = 36, CVT_L, COMPARISON = 48 };
    static const IrOp ops[] = {IR_FADD,  IR_FSUB, IR_FMUL,  IR_FDIV,
                               IR_FSQRT, IR_FABS, IR_CONST, IR_FNEG};
    static const IrRounding roundings[] = {IR_ROUND_EVEN, IR_ROUND_TO_ZERO, IR_ROUND_UP,
                                           IR_ROUND_DOWN};
    IrInstruction *ir = m->ir;
    unsigned size = m->rs % 2 ? 8 : 4, function = m->function;
    IrValue x = get(m, m->rd, size), result;
    if (function == CVT_S || function == CVT_D) {
        if (m->rs - SINGLE == function - CVT_S) return false;
        result = ir_convert(ir, m->rs >= WORD ? IR_SINT_TO_FLOAT : IR_FRESIZE,
                            function == CVT_S ? 4 : 8, x, 0);
    } else if (m->rs >= WORD) {
        return false;
    } else if (function >= COMPARISON) {
        ir_put(ir, MIPS_FLOAT_FLAGS + m->shift / 4, compare(m, x, get(m, m->rt, size)));
        return m->shift % 4 == 0;
    } else if (function < ROUND_L) {
        result = function == MOV ? x
                 : function < 4  ? ir_binary(ir, ops[function], x, get(m, m->rt, size))
                                 : ir_unary(ir, ops[function], x);
    } else if (function < 16) {
        result = to_integer(m, x, roundings[function % 4], function < ROUND_W ? 8 : 4);
    } else if (function == CVT_W || function == CVT_L) {
        result = to_integer(m, x, IR_ROUND_EVEN, function == CVT_L ? 8 : 4);
    } else if (function >= MOVCF && function <= MOVN) {
        IrValue moves = function == MOVCF ? mips_float_test(m)
                                          : ir_with_const(ir, function == MOVZ ? IR_EQ : IR_NE,
                                                          mips_get(m, m->rt), 0);
        result = ir_select(ir, moves, x, get(m, m->shift, size));
    } else if (function == RECIP || function == RSQRT) {
        if (function == RSQRT) x = ir_unary(ir, IR_FSQRT, x);
        IrValue one = ir_convert(ir, IR_SINT_TO_FLOAT, size, ir_const(ir, 4, 1), 0);
        result = ir_binary(ir, IR_FDIV, one, x);
    } else {
        return false;
    }
    put(m, m->shift, result);
    return true;
}

bool mips_lift_float(MipsLifter *m) {
    enum { MFC1, CFC1 = 2, MFHC1, MTC1, CTC1 = 6, MTHC1 };
    switch (m->rs) {
    case MFC1:
    case MFHC1: mips_put(m, m->rt, get(m, m->rd | (m->rs == MFHC1), 4)); break;
    case MTC1:
    case MTHC1: put(m, m->rd | (m->rs == MTHC1), mips_get(m, m->rt)); break;
    case CFC1: mips_opaque(m, m->rt, 0, 0); break;
    case CTC1: mips_opaque(m, 0, m->rt, 0); break;
    case SINGLE:
    case DOUBLE:
    case WORD:
    case LONG: return lift_arithmetic(m);
    default: return false;
    }
    return !m->shift && !m->function;
}

bool mips_lift_indexed_float(MipsLifter *m) {
    enum { PREFX = 15, MADD = 32, SUBTRACTS = 8, NEGATES = 16 };
    IrInstruction *ir = m->ir;
    unsigned size = m->function % 2 ? 8 : 4;
    if (m->function & 6) return m->function == PREFX;
    if (m->function < 16) {
        bool loads = m->function < 8;
        IrValue base = mips_get(m, m->rs);
        mips_access_float(m, loads, loads ? m->shift : m->rd,
                          ir_binary(ir, IR_ADD, base, mips_get(m, m->rt)), size);
        return true;
    }
    IrValue x = get(m, m->rd, size), product = ir_binary(ir, IR_FMUL, x, get(m, m->rt, size));
    IrValue sum =
        ir_binary(ir, m->function & SUBTRACTS ? IR_FSUB : IR_FADD, product, get(m, m->rs, size));
    put(m, m->shift, m->function & NEGATES ? ir_unary(ir, IR_FNEG, sum) : sum);
    return m->function >= MADD;
}
