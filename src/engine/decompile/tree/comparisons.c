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

Expr *expr_comparison(Tree *tree, const Value *value) {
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
