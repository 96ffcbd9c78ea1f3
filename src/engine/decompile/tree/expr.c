/* C's types and conversions, and the bounds that show when a cast would change nothing. */
#include "engine/decompile/tree/expr.h"

#include "engine/decompile/simplify/rules.h"

Expr *expr_with_operands(Tree *tree, ExprKind kind, const Type *type, uint32_t count) {
    ssa_spend(tree->ssa, 2);
    Expr *expr = arena_new(tree->arena, Expr, 1);
    expr->kind = kind;
    expr->type = type;
    expr->count = count;
    expr->in = count <= COUNT_OF(expr->room) ? expr->room : arena_new(tree->arena, Expr *, count);
    expr->may_be_negative = type->is_signed;
    expr->bits = type->kind == TYPE_BOOL ? 1 : 8 * MIN(type->size, 8) - type->is_signed;
    return expr;
}

Expr *expr_new(Tree *tree, ExprKind kind, const Type *type, Expr *a, Expr *b) {
    Expr *expr = expr_with_operands(tree, kind, type, b ? 2 : a != NULL);
    expr->in[0] = a;
    expr->in[1] = b;
    return expr;
}

Expr *expr_variable(Tree *tree, Variable *variable) {
    Expr *expr = expr_new(tree, EXPR_VARIABLE, variable->type, NULL, NULL);
    expr->variable = variable;
    variable->is_settled = true;
    return expr;
}

/* Its type is the one that C gives the literal, which is hexadecimal from 2^31 up. */
Expr *expr_number(Tree *tree, uint64_t number, unsigned size, bool is_signed) {
    number = is_signed ? (uint64_t)ir_signed(number, size) : number & ir_mask(size);
    bool is_negative = is_signed && (int64_t)number < 0;
    uint64_t magnitude = is_negative ? -number : number;
    const Type *type = magnitude <= INT32_MAX ? type_integer(4, true)
                       : is_negative
                           ? type_integer(8, true)
                           : type_integer(number >> 32 ? 8 : 4, number >> 32 && !(number >> 63));
    Expr *expr = expr_new(tree, EXPR_NUMBER, type, NULL, NULL);
    expr->number = number;
    expr->may_be_negative = is_negative;
    expr->bits = rules_bit_count(is_negative ? ~number : number);
    return expr;
}

bool expr_is_exact(const Expr *expr, unsigned size, bool is_signed) {
    return is_signed ? expr->bits < 8 * size : !expr->may_be_negative && expr->bits <= 8 * size;
}

Expr *expr_cast(Tree *tree, const Type *type, Expr *operand) {
    bool are_pointers = type->kind == TYPE_POINTER && operand->type->kind == TYPE_POINTER;
    bool are_integers = type->kind == TYPE_INTEGER && operand->type->kind == TYPE_INTEGER;
    if (operand->kind == EXPR_CAST &&
        (are_pointers || (are_integers && type->size <= operand->type->size)) &&
        operand->in[0]->type->kind != TYPE_FLOAT &&
        (are_pointers || !expr_is_pointer(operand->in[0]) || type->size == operand->type->size)) {
        operand = operand->in[0];
    }
    Expr *cast = expr_new(tree, EXPR_CAST, type, operand, NULL);
    if (type->kind == TYPE_INTEGER && type_is_integral(operand->type) &&
        expr_is_exact(operand, type->size, type->is_signed)) {
        cast->bits = operand->bits;
        cast->may_be_negative = operand->may_be_negative;
    }
    return cast;
}

Expr *expr_helper(Tree *tree, const char *name, unsigned bits, const Type *type, Expr *a, Expr *b) {
    Expr *expr = expr_new(tree, EXPR_HELPER, type, a, b);
    expr->text = name;
    expr->number = bits;
    return expr;
}

Expr *expr_binary(Tree *tree, const char *sign, const Type *type, Expr *a, Expr *b) {
    Expr *expr = expr_new(tree, EXPR_BINARY, type, a, b);
    expr->text = sign;
    return expr;
}

Expr *expr_prefix(Tree *tree, const char *sign, const Type *type, Expr *operand) {
    Expr *expr = expr_new(tree, EXPR_PREFIX, type, operand, NULL);
    expr->text = sign;
    return expr;
}

Expr *expr_choice(Tree *tree, const Type *type, Expr *test, Expr *if_true, Expr *if_false) {
    Expr *choice = expr_with_operands(tree, EXPR_CHOICE, type, 3);
    bool is_negated = expr_is_sign(test, EXPR_PREFIX, "!");
    choice->in[0] = is_negated ? test->in[0] : test;
    choice->in[1] = is_negated ? if_false : if_true;
    choice->in[2] = is_negated ? if_true : if_false;
    return choice;
}

Expr *expr_not(Tree *tree, Expr *condition) {
    static const char *const opposites[] = {"==", "!=", "&&", "||", "<", ">=", ">", "<="};
    if (expr_is_sign(condition, EXPR_PREFIX, "!")) return condition->in[0];
    for (unsigned i = 0; condition->kind == EXPR_BINARY && i < COUNT_OF(opposites); i++) {
        if (!text_equal(condition->text, opposites[i])) continue;
        Expr *a = condition->in[0], *b = condition->in[1];
        if (i >= 4 && a->type->kind == TYPE_FLOAT) break; /* Neither holds for a NaN. */
        if (i / 2 == 1) {
            a = expr_not(tree, a);
            b = expr_not(tree, b);
        }
        return expr_binary(tree, opposites[i ^ 1], &type_bool, a, b);
    }
    return expr_prefix(tree, "!", &type_bool, condition);
}

Expr *expr_as_integer(Tree *tree, Expr *expr) {
    unsigned size = expr->type->size;
    if (expr_is_pointer(expr))
        return expr_cast(tree, type_integer(tree->ssa->word_size, false), expr);
    if (expr->type->kind != TYPE_FLOAT) return expr;
    if (expr->kind == EXPR_NUMBER) return expr_number(tree, expr->number, size, false);
    if (expr_is_sign(expr, EXPR_HELPER, "as_float$"))
        return expr_exact(tree, expr->in[0], size, false);
    return expr_helper(tree, "float$_bits", 8 * size, type_integer(size, false), expr, NULL);
}

Expr *expr_exact(Tree *tree, Expr *expr, unsigned size, bool is_signed) {
    expr = expr_as_integer(tree, expr);
    if (expr_is_exact(expr, size, is_signed)) return expr;
    if (expr->kind == EXPR_NUMBER) return expr_number(tree, expr->number, size, is_signed);
    return expr_cast(tree, size == 1 && is_signed ? &type_char : type_integer(size, is_signed),
                     expr);
}

static const Type *promoted(const Expr *expr) {
    return expr->type->size < 4 ? type_integer(4, true)
                                : type_integer(expr->type->size, expr->type->is_signed);
}

const Type *expr_common_type(const Expr *a, const Expr *b) {
    const Type *left = promoted(a), *right = promoted(b);
    if (left->size != right->size) return left->size > right->size ? left : right;
    return left->is_signed ? right : left;
}

void expr_reconcile(Tree *tree, Expr **a, Expr **b, unsigned size) {
    if (!(*a)->may_be_negative && !(*b)->may_be_negative) return;
    while (!expr_common_type(*a, *b)->is_signed) {
        Expr **side = promoted(*a)->is_signed ? b : a;
        *side = expr_cast(tree, type_integer(MAX(size, 4), true), *side);
    }
}

Expr *expr_widen(Tree *tree, Expr *expr, unsigned size) {
    return promoted(expr)->size >= size
               ? expr
               : expr_cast(tree, type_integer(size, expr->may_be_negative), expr);
}

/* The bounds that the result would have if C's numbers had no limit. */
static Expr unlimited(char sign, const Expr *a, const Expr *b) {
    Expr result = {.may_be_negative = a->may_be_negative || b->may_be_negative || sign == '-'};
    result.bits = sign == '*' ? a->bits + b->bits + (a->may_be_negative && b->may_be_negative)
                              : MAX(a->bits, b->bits);
    if (sign == '+' || (sign == '-' && (a->may_be_negative || b->may_be_negative))) result.bits++;
    if (sign == '&' && !(a->may_be_negative && b->may_be_negative)) {
        result.bits = MIN(a->may_be_negative ? 64 : a->bits, b->may_be_negative ? 64 : b->bits);
        result.may_be_negative = false;
    }
    return result;
}

Expr *expr_wrapping(Tree *tree, char sign, unsigned size, Expr *a, Expr *b) {
    static const char signs[] = "+\0-\0*\0&\0|\0^";
    Expr bounds = unlimited(sign, a, b);
    const Type *type = expr_common_type(a, b);
    if (type->size < size && !expr_is_exact(&bounds, type->size, type->is_signed)) {
        Expr **widened = a->kind == EXPR_NUMBER ? &b : &a;
        *widened = expr_widen(tree, *widened, size);
        type = expr_common_type(a, b);
    }
    Expr *result = expr_binary(tree, memchr(signs, sign, sizeof signs), type, a, b);
    if (expr_is_exact(&bounds, type->size, type->is_signed)) {
        result->bits = bounds.bits;
        result->may_be_negative = bounds.may_be_negative;
    }
    return result;
}

Expr *expr_convert(Tree *tree, Expr *expr, const Type *type) {
    if (type->kind == TYPE_STRUCT) return expr;
    if (type->kind == TYPE_POINTER && expr_is_pointer(expr))
        return expr_as_text(tree, expr, type->target);
    if (type->kind == TYPE_FLOAT && expr->type->kind == TYPE_FLOAT &&
        expr->type->size == type->size)
        return expr;
    expr = expr_as_integer(tree, expr);
    if (expr->kind == EXPR_NUMBER) {
        Expr *constant = expr_constant(tree, expr->number, type);
        if (!constant->text && !expr->number) constant->text = expr->text; /* UNDEFINED stays so. */
        return constant;
    }
    if (type->kind == TYPE_FLOAT)
        return expr_helper(tree, "as_float$", 8 * type->size, type, expr, NULL);
    if (type->kind == TYPE_POINTER) return expr_cast(tree, type, expr);
    if (type->kind == TYPE_BOOL) return expr_exact(tree, expr, 1, false);
    /* An assignment truncates by itself. */
    while (expr->kind == EXPR_CAST && expr->type->size >= type->size &&
           type_is_integral(expr->in[0]->type)) {
        expr = expr->in[0];
    }
    return expr;
}

bool expr_equal(const Expr *a, const Expr *b) {
    if (a->kind != b->kind || a->count != b->count || a->number != b->number || a->lane != b->lane)
        return false;
    if (a->kind == EXPR_CALL || a->kind == EXPR_OPAQUE || a->variable != b->variable) return false;
    if (!type_equal(a->type, b->type) ||
        !text_equal(a->text ? a->text : "", b->text ? b->text : ""))
        return false;
    for (uint32_t i = 0; i < a->count; i++) {
        if (!expr_equal(a->in[i], b->in[i])) return false;
    }
    return true;
}

unsigned expr_count_reads(const Expr *expr, const Variable *variable) {
    unsigned count = expr->kind == EXPR_VARIABLE && expr->variable == variable;
    for (uint32_t i = 0; i < expr->count; i++) count += expr_count_reads(expr->in[i], variable);
    return count;
}
