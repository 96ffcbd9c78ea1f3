/* Makes expressions. The one for a value of N bytes keeps this promise: if it is an integer, what C
 * computes equals the value modulo 2^(8N); otherwise it has the same bits. So extensions and
 * truncations cost nothing until an operation needs the exact number, and only then is a cast made.
 */
#pragma once

#include "engine/decompile/tree/tree.h"

/* expr.c: C's own rules. */

Expr *expr_new(Tree *tree, ExprKind kind, const Type *type, Expr *a, Expr *b);
Expr *expr_with_operands(Tree *tree, ExprKind kind, const Type *type, uint32_t count);
Expr *expr_variable(Tree *tree, Variable *variable);
Expr *expr_number(Tree *tree, uint64_t number, unsigned size, bool is_signed);
Expr *expr_cast(Tree *tree, const Type *type, Expr *operand);
Expr *expr_helper(Tree *tree, const char *name, unsigned bits, const Type *type, Expr *a, Expr *b);
Expr *expr_binary(Tree *tree, const char *sign, const Type *type, Expr *a, Expr *b);
Expr *expr_prefix(Tree *tree, const char *sign, const Type *type, Expr *operand);
Expr *expr_choice(Tree *tree, const Type *type, Expr *test, Expr *if_true, Expr *if_false);
/* Only the truth of the result counts: it may be any number or pointer. */
Expr *expr_not(Tree *tree, Expr *condition);

Expr *expr_as_integer(Tree *tree, Expr *expr);
/* The number itself, and not just its remainder. */
Expr *expr_exact(Tree *tree, Expr *expr, unsigned size, bool is_signed);
bool expr_is_exact(const Expr *expr, unsigned size, bool is_signed);
/* Two exact numbers, such that C's conversion of one to the other's type changes neither. */
void expr_reconcile(Tree *tree, Expr **a, Expr **b, unsigned size);
const Type *expr_common_type(const Expr *a, const Expr *b);
/* + - * & | ^ */
Expr *expr_wrapping(Tree *tree, char sign, unsigned size, Expr *a, Expr *b);
Expr *expr_widen(Tree *tree, Expr *expr, unsigned size);
/* Fit to be assigned to this type. */
Expr *expr_convert(Tree *tree, Expr *expr, const Type *type);

bool expr_equal(const Expr *a, const Expr *b);
unsigned expr_count_reads(const Expr *expr, const Variable *variable);

static inline bool expr_is_pointer(const Expr *expr) {
    return expr->type->kind == TYPE_POINTER || expr->type->kind == TYPE_ARRAY;
}

static inline bool expr_is_sign(const Expr *expr, ExprKind kind, const char *sign) {
    return expr->kind == kind && text_equal(expr->text, sign);
}

/* operations.c: values. */

/* A value where it is used, and where it is defined. */
Expr *expr_of(Tree *tree, Value *value);
Expr *expr_define(Tree *tree, Value *value);
/* As this type, which is what names a constant. */
Expr *expr_as(Tree *tree, Value *value, const Type *type);
Expr *expr_condition(Tree *tree, Value *value);
Expr *expr_integer(Tree *tree, Value *value);

/* comparisons.c, constants.c, calls.c. */

Expr *expr_comparison(Tree *tree, const Value *value);
Expr *expr_constant(Tree *tree, uint64_t number, const Type *type);
/* A call, an opaque instruction, or an operation on a block of memory. */
Expr *expr_call(Tree *tree, Value *value);

/* aggregates.c: structs that are passed by value. */

/* Whether a port is a member of its struct, and not just one of its words. */
bool expr_is_member(const Port *port);
/* The part of a struct that goes through a port. */
Expr *expr_part(Tree *tree, Expr *whole, const Port *port);
/* The struct that `count` values go through as many ports as. */
Expr *expr_aggregate(Tree *tree, const Port *ports, Value **values, uint32_t count);

/* places.c: memory. */

/* The scalar at an address. It has the size of `wanted`, and that type if nothing says better. */
Expr *expr_place(Tree *tree, Value *address, const Type *wanted);
/* The integer field that starts so many bytes past an address which a variable leads to; or NULL.
 */
Expr *expr_field_within(Tree *tree, Value *address, unsigned offset);
/* The struct at an address. */
Expr *expr_object(Tree *tree, Value *address, const Type *type);
/* An array stands for the address of its first element. */
Expr *expr_address(Tree *tree, Expr *place);
/* A pointer to letters of this type, where only that type shows that it is a string. */
Expr *expr_as_text(Tree *tree, Expr *pointer, const Type *letter);
/* A frame or image address, or a sum with a pointer in it; NULL if the sum has none. */
Expr *expr_pointer(Tree *tree, Value *value);
