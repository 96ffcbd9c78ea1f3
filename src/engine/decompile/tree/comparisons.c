/* Comparisons, with the constant last and as few casts as their meaning allows. */
#include "engine/decompile/tree/expr.h"

static const char *sign_of(IrOp op, bool is_swapped) {
    if (op == IR_EQ || op == IR_FEQ) return "==";
    if (op == IR_NE) return "!=";
    bool is_strict = op == IR_ULT || op == IR_SLT || op == IR_FLT;
    return is_swapped ? (is_strict ? ">" : ">=") : (is_strict ? "<" : "<=");
}

static Expr *negation(Tree *tree, Expr *operand) {
    return expr_prefix(tree, "!", &type_bool, operand);
}

static bool is_truth(const Expr *expr, unsigned size) {
    return expr_is_pointer(expr) ||
           (type_is_integral(expr->type) &&
            (expr_is_exact(expr, size, true) || expr_is_exact(expr, size, false)));
}

static Expr *like(Tree *tree, Value *value, const Expr *other) {
    bool is_named = other->type->constants || other->type->is_character;
    bool fits = other->type->size == value->size && other->type->kind == TYPE_INTEGER;
    if (ssa_is_const(value) && is_named && fits)
        return expr_constant(tree, value->immediate, other->type);
    if (other->type->kind == TYPE_POINTER && ssa_is_number(value, UINT64_MAX))
        return expr_constant(tree, UINT64_MAX, other->type);
    Expr *expr = expr_of(tree, value);
    bool is_letter = ssa_is_const(value) && value->size == 1 && value->immediate >= ' ' &&
                     value->immediate <= '~';
    return is_letter && other->kind != EXPR_BINARY
               ? expr_constant(tree, value->immediate, &type_char)
               : expr;
}

static void make_comparable(Tree *tree, IrOp op, unsigned size, Expr **a, Expr **b) {
    *a = expr_as_integer(tree, *a);
    *b = expr_as_integer(tree, *b);
    bool is_signed = op >= IR_SLT;
    if (op <= IR_NE) {
        bool is_constant = (*b)->kind == EXPR_NUMBER;
        is_signed =
            !expr_is_exact(*a, size, false) &&
            (expr_is_exact(*a, size, true) || is_constant || !expr_is_exact(*b, size, false));
        if (expr_common_type(*a, *b)->size == size && !is_constant) return;
        /* (int)x == -1 says no more than x == -1. */
        if (is_constant && (*a)->type->size == size && size >= 4 && !(*b)->text) {
            *b = expr_constant(tree, (*b)->number, type_integer(size, false));
            return;
        }
    }
    *a = expr_exact(tree, *a, size, is_signed);
    *b = expr_exact(tree, *b, size, is_signed);
    expr_reconcile(tree, a, b, size);
}

/* Whether a value is what the loop around a node goes by. */
static bool is_counting(const Value *value, const Node *node) {
    for (unsigned depth = 0;
         depth < 3 && ssa_is_pure(value) && (value->count == 1 || ssa_is_by_const(value, IR_ADD));
         depth++) {
        value = value->in[0];
    }
    return value->op == SSA_PHI && value->node == node->loop;
}

static Expr *against(Tree *tree, Expr *x, const char *sign, uint64_t number, bool is_letter) {
    return expr_binary(tree, sign, &type_bool, x,
                       expr_constant(tree, number, is_letter ? &type_char : type_integer(8, true)));
}

/* x - low <= high - low is how compilers test a range. NULL if this is no such test. */
static Expr *range_test(Tree *tree, const Value *value) {
    bool is_negated = ssa_is_const(value->in[0]);
    const Value *sum = value->in[is_negated], *limit = value->in[!is_negated];
    unsigned size = sum->size;
    if (sum->op == IR_EXTRACT && !sum->immediate && tree->is_inlined[sum->id]) sum = sum->in[0];
    if (!ssa_is_const(limit) || !ssa_is_by_const(sum, IR_ADD) || !tree->is_inlined[sum->id])
        return NULL;
    Value *x = sum->in[0];
    while (tree->is_inlined[x->id] && (x->op == IR_ZEXT || x->op == IR_SEXT) &&
           x->in[0]->size >= size)
        x = x->in[0];
    if (!tree->variable_of[x->id]) return NULL;
    uint64_t low = -sum->in[1]->immediate & ir_mask(size);
    uint64_t high = low + limit->immediate - ((value->op == IR_ULT) != is_negated);
    Expr *tested = expr_of(tree, x), *test;
    if (low == 1 && high == ir_mask(size) - 1 && tested->type->size == size &&
        tested->type->kind == TYPE_POINTER) {
        test = expr_binary(tree, "&&", &type_bool, tested,
                           expr_binary(tree, "!=", &type_bool, expr_of(tree, x),
                                       expr_constant(tree, UINT64_MAX, tested->type)));
    } else if (low < high && high < ir_sign_bit(size) && tested->type->kind == TYPE_INTEGER &&
               tested->type->size == size) {
        bool is_letter =
            low >= '0' && high <= 'z' && (size == 1 || low == '0' || low == 'A' || low == 'a');
        test = expr_binary(tree, "&&", &type_bool, against(tree, tested, ">=", low, is_letter),
                           against(tree, expr_of(tree, x), "<=", high, is_letter));
    } else {
        return NULL;
    }
    return is_negated ? expr_not(tree, test) : test;
}

Expr *expr_comparison(Tree *tree, const Value *value) {
    Expr *range = value->op == IR_ULT || value->op == IR_ULE ? range_test(tree, value) : NULL;
    if (range) return range;
    IrOp op = value->op;
    bool is_swapped = ssa_is_const(value->in[0]) || (is_counting(value->in[1], value->node) &&
                                                     !is_counting(value->in[0], value->node));
    Value *left = value->in[is_swapped], *right = value->in[!is_swapped];
    unsigned size = left->size;
    if (op >= IR_FEQ) {
        Expr *a = expr_as(tree, left, type_float(size));
        return expr_binary(tree, sign_of(op, is_swapped), &type_bool, a,
                           expr_as(tree, right, a->type));
    }
    Expr *a = expr_of(tree, left), *b = like(tree, right, a);
    if (op <= IR_NE && ssa_is_number(right, 0) && !b->text && is_truth(a, size)) {
        bool is_flag = expr_is_pointer(a) || a->type->kind == TYPE_BOOL || a->type->is_character ||
                       a->kind == EXPR_CALL || expr_is_sign(a, EXPR_BINARY, "&");
        if (is_flag) return op == IR_EQ ? negation(tree, a) : negation(tree, negation(tree, a));
    }
    /* x <= 9 is how compilers write x < 10, and x > 9 is x >= 10. */
    bool is_inclusive = (op == IR_ULE || op == IR_SLE) != is_swapped;
    uint64_t next = right->immediate + 1;
    if (op > IR_NE && is_inclusive && ssa_is_const(right) && !b->text && b->type != &type_char &&
        next > 2 && next < ir_sign_bit(size) && (next % 4 == 0 || next % 10 == 0)) {
        b = expr_number(tree, next, size, false);
        op = is_swapped ? op + 1 : op - 1;
    }
    if (!expr_is_pointer(a) || !expr_is_pointer(b) || op >= IR_SLT)
        make_comparable(tree, op, size, &a, &b);
    return expr_binary(tree, sign_of(op, is_swapped), &type_bool, a, b);
}
