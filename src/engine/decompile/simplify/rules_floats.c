/* Floating point. Only identities that hold bit for bit are used. */
#include "engine/decompile/simplify/rules.h"

#include "engine/ir/evaluate_float.h"

/* The float that a double is the exact widening of, or NULL. */
static Value *as_single(Ssa *ssa, Value *value) {
    if (value->size != 8) return NULL;
    if (ssa_is(value, IR_FRESIZE)) return value->in[0];
    if (!ssa_is_const(value)) return NULL;
    uint64_t single = ir_float_bits(ir_float_value(value->immediate, 8), 4);
    bool is_exact = ir_float_bits(ir_float_value(single, 4), 8) == value->immediate;
    return is_exact ? ssa_const(ssa, 4, single) : NULL;
}

/* The x87 computes floats at a higher precision. For one operation that makes no difference. */
static Value *on_singles(Ssa *ssa, const Value *operation) {
    Value *a = as_single(ssa, operation->in[0]);
    Value *b = a && operation->count > 1 ? as_single(ssa, operation->in[1]) : NULL;
    return a && (b || operation->count == 1) ? ssa_binary(ssa, operation->op, a, b) : NULL;
}

static Value *narrowed(Ssa *ssa, Value *a) {
    if (a->lane) return NULL;
    switch (a->op) {
    case IR_FRESIZE: return a->in[0];
    case IR_FADD:
    case IR_FSUB:
    case IR_FMUL:
    case IR_FDIV:
    case IR_FNEG:
    case IR_FABS:
    case IR_FSQRT: return on_singles(ssa, a);
    case IR_SINT_TO_FLOAT:
        return a->in[0]->possible <= UINT32_MAX ? ssa_convert(ssa, a->op, 4, a->in[0], 0) : NULL;
    default: return NULL;
    }
}

Value *rules_floats(Ssa *ssa, Value *value) {
    Value *a = value->in[0], *b = value->in[1];
    switch ((IrOp)value->op) {
    case IR_FRESIZE: return value->size == 4 ? narrowed(ssa, a) : NULL;
    case IR_FNEG: return ssa_is(a, IR_FNEG) ? a->in[0] : NULL;
    case IR_FEQ:
    case IR_FLT:
    case IR_FLE:
    case IR_FUNORDERED: return on_singles(ssa, value);
    case IR_FLOAT_TO_SINT:
        if (!ssa_is(a, IR_FROUND) || a->immediate != IR_ROUND_TO_ZERO) return NULL;
        return ssa_convert(ssa, value->op, value->size, a->in[0], value->immediate);
    case IR_SINT_TO_FLOAT:
        if (a->op != IR_ZEXT && a->op != IR_SEXT) return NULL;
        return ssa_convert(ssa, a->op == IR_ZEXT ? IR_UINT_TO_FLOAT : value->op, value->size,
                           a->in[0], 0);
    case IR_FROM_EXTENDED:
        return a->op == IR_EXTENDED_SIGNIFICAND && b->op == IR_EXTENDED_EXPONENT &&
                       a->in[0] == b->in[0]
                   ? a->in[0]
                   : NULL;
    default: return NULL;
    }
}
