/* How a number is written when the type that it meets is known: as a float, a character, NULL, or
 * by the names that an API gives its values. */
#include "engine/decompile/tree/expr.h"

#include <math.h>

#include "engine/ir/evaluate_float.h"

static Expr *named(Tree *tree, const Constant *constant, const Type *type) {
    Expr *expr = expr_number(tree, constant->value, type->size, type->is_signed);
    expr->text = constant->name;
    return expr;
}

static Expr *from_set(Tree *tree, uint64_t number, const Type *type) {
    uint64_t mask = ir_mask(type->size);
    vec_each (constant, &type->constants->constants) {
        if ((constant->value & mask) == number) return named(tree, constant, type);
    }
    Expr *joined = NULL;
    while (type->constants->are_flags && number) {
        const Constant *best = NULL;
        vec_each (constant, &type->constants->constants) {
            uint64_t bits = constant->value & mask;
            if (bits && !(bits & ~number) &&
                (!best || __builtin_popcountll(bits) > __builtin_popcountll(best->value & mask))) {
                best = constant;
            }
        }
        if (!best && !joined) break;
        Expr *part =
            best ? named(tree, best, type) : expr_number(tree, number, type->size, type->is_signed);
        part->is_pattern = true;
        joined = joined ? expr_wrapping(tree, '|', type->size, joined, part) : part;
        number &= best ? ~best->value : 0;
    }
    return joined;
}

Expr *expr_constant(Tree *tree, uint64_t number, const Type *type) {
    number &= ir_mask(type->size);
    Expr *expr = type->constants && type->kind != TYPE_FLOAT ? from_set(tree, number, type) : NULL;
    if (type->kind == TYPE_FLOAT && !isfinite(ir_float_value(number, type->size))) {
        return expr_helper(tree, "as_float$", 8 * type->size, type,
                           expr_number(tree, number, type->size, false), NULL);
    }
    if (type->kind == TYPE_FLOAT || (type->kind == TYPE_POINTER && !number && !expr)) {
        expr = expr_new(tree, EXPR_NUMBER, type, NULL, NULL);
        expr->number = number;
        return expr;
    }
    /* -1 reads better than a row of f's, and means the same once it is converted. */
    int64_t as_signed = ir_signed(number, type->size);
    bool is_signed =
        as_signed < 0 && (type->size < 4 ? type->is_signed
                                         : as_signed >= (number & 0xf ? -0x800000 : -0x10000) ||
                                               (type->size == 8 && as_signed >= INT32_MIN));
    if (!expr) expr = expr_number(tree, number, type->size, is_signed);
    bool is_letter =
        (number >= ' ' && number <= '~') || number == '\n' || number == '\t' || number == '\r';
    if (type->is_character && is_letter && !expr->text) expr->type = &type_char;
    if (type->kind == TYPE_BOOL && number <= 1) expr->type = &type_bool;
    return type->kind == TYPE_POINTER ? expr_cast(tree, type, expr) : expr;
}
