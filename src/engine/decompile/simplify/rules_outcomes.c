/* Two numbers can compare in only a few ways. If a condition is built from nothing but comparisons
 * of one pair, trying each of those ways gives its truth table, and the table names the comparison
 * that the source had. This undoes parity tests of the x87's status word, `seta; sbb`, and every
 * other way of combining flags, with no rule for any of them. */
#include "engine/decompile/simplify/rules.h"

#include <math.h>

#include "engine/ir/evaluate_float.h"

enum { OUTCOMES = 5, MAX_VISITS = 40 };

typedef struct {
    Value *a, *b;
    bool is_float;
    unsigned visits;
} Pair;

typedef struct {
    uint64_t values[OUTCOMES];
} Outcomes;

/* A stand-in for one side of the pair in one outcome. */
static IrOperand stand_in(bool is_float, unsigned outcome, bool is_second) {
    static const int64_t integers[OUTCOMES][2] = {{0, 0}, {0, 1}, {1, 0}, {-1, 0}, {0, -1}};
    static const double floats[OUTCOMES][2] = {{0, 0}, {0, 1}, {1, 0}, {NAN, 0}, {0, NAN}};
    return (IrOperand){is_float ? ir_float_bits(floats[outcome][is_second], 8)
                                : (uint64_t)integers[outcome][is_second],
                       8};
}

static Outcomes compared(IrOp op, bool is_float, bool is_swapped) {
    Outcomes result;
    for (unsigned i = 0; i < OUTCOMES; i++) {
        IrOperand operands[3] = {stand_in(is_float, i, is_swapped),
                                 stand_in(is_float, i, !is_swapped)};
        result.values[i] = ir_evaluate(&(IrNode){op, 1}, operands);
    }
    return result;
}

/* Whether a value is small enough to be made of flags, rather than of the program's data. */
static bool may_be_flags(const Value *value) {
    return ssa_is_pure(value) && value->op < IR_FADD && value->size <= 2 && value->op != IR_EXTRACT;
}

static bool evaluate(Pair *pair, const Value *value, Outcomes *result) {
    if (pair->visits++ > MAX_VISITS || !ssa_is_pure(value) || value->lane) return false;
    bool is_float = value->op >= IR_FEQ && value->op <= IR_FUNORDERED;
    bool is_integer = value->op >= IR_EQ && value->op <= IR_SLE &&
                      !(may_be_flags(value->in[0]) && may_be_flags(value->in[1]));
    if (is_float || is_integer) {
        if (!pair->a) *pair = (Pair){value->in[0], value->in[1], is_float, pair->visits};
        bool is_swapped = value->in[0] != pair->a;
        if (value->in[is_swapped] != pair->a || value->in[!is_swapped] != pair->b) return false;
        *result = compared(value->op, is_float, is_swapped);
        return is_float == pair->is_float;
    }
    Outcomes inputs[3];
    for (uint32_t k = 0; k < value->count; k++) {
        if (!evaluate(pair, value->in[k], &inputs[k])) return false;
    }
    IrNode node = {value->op, value->size, .immediate = value->immediate};
    for (unsigned i = 0; i < OUTCOMES; i++) {
        IrOperand operands[3] = {0};
        for (uint32_t k = 0; k < value->count; k++) {
            operands[k] = (IrOperand){inputs[k].values[i], value->in[k]->size};
        }
        result->values[i] = ir_evaluate(&node, operands);
    }
    return true;
}

Value *rules_outcomes(Ssa *ssa, Value *value) {
    if (!may_be_flags(value->in[0]) && !ssa_is_bool(value->in[0])) return NULL;
    Pair pair = {0};
    Outcomes table;
    if (!evaluate(&pair, value, &table) || !pair.a || pair.visits == 1) return NULL;
    unsigned true_count = 0;
    for (unsigned i = 0; i < OUTCOMES; i++) true_count += (unsigned)table.values[i];
    if (true_count % OUTCOMES == 0) return ssa_const(ssa, 1, true_count != 0);
    for (IrOp op = pair.is_float ? IR_FEQ : IR_EQ; op <= (pair.is_float ? IR_FUNORDERED : IR_SLE);
         op++) {
        for (unsigned is_swapped = 0; is_swapped < 2; is_swapped++) {
            Outcomes candidate = compared(op, pair.is_float, is_swapped);
            unsigned agreeing = 0;
            for (unsigned i = 0; i < OUTCOMES; i++)
                agreeing += candidate.values[i] == table.values[i];
            if (agreeing % OUTCOMES) continue;
            Value *test =
                ssa_binary(ssa, op, is_swapped ? pair.b : pair.a, is_swapped ? pair.a : pair.b);
            return agreeing ? test : ssa_not(ssa, test);
        }
    }
    return NULL;
}
