/* An opaque predicate, such as x * (x + 1) % 2 == 0, depends on few bits of few values. So it is
 * computed for all that those bits can be. */
#include "engine/decompile/unravel/unravel.h"

enum { MOST_TERMS = 32, MOST_BITS = 10, WIDEST_MODULUS = 5 };

/* Operands come before their users. */
typedef struct {
    struct {
        const Value *value;
        uint8_t operands[2];
        bool is_unknown;
        uint64_t wanted, result;
    } terms[MOST_TERMS];
    unsigned count;
} Formula;

/* Operations whose low bits depend on no higher ones, or that only move bits. */
static bool is_followed(const Value *value) {
    if (!ssa_is_pure(value) || value->lane) return false;
    return value->op == IR_ADD || value->op == IR_SUB || value->op == IR_MUL ||
           (value->op >= IR_NEG && value->op <= IR_XOR) ||
           (value->op >= IR_ZEXT && value->op <= IR_EXTRACT) || ssa_is_by_const(value, IR_SHL) ||
           ssa_is_by_const(value, IR_SHR);
}

/* Gives its index; MOST_TERMS if there is no room. */
static unsigned add_term(Formula *formula, const Value *value, bool is_opened, unsigned depth) {
    for (unsigned i = 0; i < formula->count; i++) {
        if (unravel_is_same(formula->terms[i].value, value)) return i;
    }
    uint8_t operands[2] = {0};
    is_opened |= is_followed(value) && depth < MOST_TERMS / 4;
    for (uint32_t i = 0; is_opened && i < value->count; i++) {
        operands[i] = (uint8_t)add_term(formula, value->in[i], false, depth + 1);
        if (operands[i] == MOST_TERMS) return MOST_TERMS;
    }
    if (formula->count == MOST_TERMS) return MOST_TERMS;
    formula->terms[formula->count].value = value;
    formula->terms[formula->count].is_unknown = !is_opened && !ssa_is_const(value);
    memcpy(formula->terms[formula->count].operands, operands, sizeof operands);
    return formula->count++;
}

static uint64_t wanted_of_operand(const Value *value, uint64_t wanted) {
    if (!wanted) return 0;
    uint64_t constant = value->in[value->count - 1]->immediate;
    switch (value->op) {
    case IR_AND: return ssa_is_const(value->in[1]) ? wanted & constant : wanted;
    case IR_NOT:
    case IR_OR:
    case IR_XOR:
    case IR_ZEXT: return wanted;
    case IR_SEXT:
        return wanted |
               (wanted & ~ir_mask(value->in[0]->size) ? ir_sign_bit(value->in[0]->size) : 0);
    case IR_EXTRACT: return wanted << 8 * value->immediate;
    case IR_SHL: return constant < 64 ? wanted >> constant : 0;
    case IR_SHR: return constant < 64 ? wanted << constant : 0;
    default: return UINT64_MAX >> __builtin_clzll(wanted);
    }
}

/* Finds which bits of each term those of the last one's operands depend on. Gives how many of them
 * are unknown. */
static unsigned want(Formula *formula, uint64_t bits) {
    unsigned unknown = 0, last = formula->count - 1;
    for (unsigned i = 0; i < formula->count; i++) formula->terms[i].wanted = 0;
    for (unsigned i = formula->count; i--;) {
        const Value *value = formula->terms[i].value;
        uint64_t wanted = formula->terms[i].wanted &= ir_mask(value->size);
        if (formula->terms[i].is_unknown) unknown += (unsigned)__builtin_popcountll(wanted);
        for (uint32_t k = 0; !formula->terms[i].is_unknown && k < value->count; k++)
            formula->terms[formula->terms[i].operands[k]].wanted |=
                i == last ? bits : wanted_of_operand(value, wanted);
    }
    return unknown;
}

/* The bits of `choice` go to the wanted bits of the unknown terms, in turn. */
static void compute(Formula *formula, uint64_t choice) {
    for (unsigned i = 0; i < formula->count; i++) {
        __auto_type term = &formula->terms[i];
        const Value *value = term->value;
        term->result = ssa_is_const(value) ? value->immediate : 0;
        for (uint64_t bits = term->is_unknown ? term->wanted : 0; bits;
             bits &= bits - 1, choice >>= 1)
            term->result |= choice & 1 ? bits & -bits : 0;
        if (term->is_unknown || ssa_is_const(value)) continue;
        IrOperand operands[3] = {0};
        for (uint32_t k = 0; k < value->count; k++)
            operands[k] = (IrOperand){formula->terms[term->operands[k]].result, value->in[k]->size};
        term->result =
            ir_evaluate(&(IrNode){value->op, value->size, .immediate = value->immediate}, operands);
    }
}

typedef enum { IS_CONSTANT, OPERANDS_DIFFER, FIRST_IS_ZERO } Claim;

/* Whether it holds for all inputs, where only these bits of the last term's operands count. */
static bool always(Ssa *ssa, Formula *formula, uint64_t bits, Claim claim) {
    unsigned unknown = want(formula, bits);
    __auto_type last = &formula->terms[formula->count - 1];
    uint64_t first = 0;
    for (uint64_t choice = 0; unknown <= MOST_BITS && !(choice >> unknown); choice++) {
        ssa_spend(ssa, 1);
        /* Any order will do, and one that changes all bits soon finds a counterexample. */
        compute(formula, choice * 0x9e3779b1);
        uint64_t a = formula->terms[last->operands[0]].result,
                 b = formula->terms[last->operands[1]].result;
        if (!choice) first = last->result;
        if (claim == IS_CONSTANT       ? last->result != first
            : claim == OPERANDS_DIFFER ? !((a ^ b) & bits)
                                       : a & bits)
            return false;
    }
    return unknown <= MOST_BITS;
}

Value *unravel_predicate(Ssa *ssa, Value *value) {
    Formula formula;
    formula.count = 0;
    if (add_term(&formula, value, true, 0) == MOST_TERMS) return NULL;
    uint64_t constant = ssa_is_const(value->in[1]) ? value->in[1]->immediate : 0;
    if (value->op == IR_SREM)
        return constant > 1 && !(constant & (constant - 1)) &&
                       always(ssa, &formula, constant - 1, FIRST_IS_ZERO)
                   ? ssa_const(ssa, value->size, 0)
                   : NULL;
    if (always(ssa, &formula, value->op == IR_AND ? constant : UINT64_MAX, IS_CONSTANT))
        return ssa_const(ssa, value->size, formula.terms[formula.count - 1].result);
    /* Numbers that differ in their low bits differ. */
    for (unsigned width = 1; (value->op == IR_EQ || value->op == IR_NE) && width <= WIDEST_MODULUS;
         width++) {
        if (always(ssa, &formula, (1u << width) - 1, OPERANDS_DIFFER))
            return ssa_const(ssa, 1, value->op == IR_NE);
    }
    return NULL;
}
