/* The expression for each operation. What C has no sign for becomes a helper: the names are those
 * of data/decompiler-helpers.tsv, with $ for the width in bits. */
#include "engine/decompile/simplify/rules.h"
#include "engine/decompile/tree/expr.h"

enum { MAX_STEPS = 5 };

Expr *expr_integer(Tree *tree, Value *value) {
    return expr_as_integer(tree, expr_of(tree, value));
}

Expr *expr_as(Tree *tree, Value *value, const Type *type) {
    if (ssa_is_const(value) && type->size == value->size)
        return expr_constant(tree, value->immediate, type);
    return expr_convert(tree, expr_of(tree, value), type);
}

Expr *expr_condition(Tree *tree, Value *value) {
    Expr *expr = expr_of(tree, value);
    /* Where only its truth counts, `p != NULL` is `p`. */
    if (expr_is_sign(expr, EXPR_PREFIX, "!") && expr_is_sign(expr->in[0], EXPR_PREFIX, "!"))
        return expr->in[0]->in[0];
    return expr_exact(tree, expr, 1, false);
}

static Expr *exact(Tree *tree, Value *value, bool is_signed) {
    Expr *expr = expr_integer(tree, value);
    /* Without a sign bit, the two readings are one number. */
    if (!(value->possible & ir_sign_bit(value->size)) &&
        expr_is_exact(expr, value->size, !is_signed)) {
        expr->bits = MIN(expr->bits, rules_bit_count(value->possible));
        expr->may_be_negative = false;
    }
    return expr_exact(tree, expr, value->size, is_signed);
}

static const char *const roundings[] = {"nearbyint", "floor", "ceil", "trunc", "round"};

static Expr *helper(Tree *tree, const Value *value) {
    const IrOpInfo *info = &ir_ops[value->op];
    bool is_scalar_float = !value->lane && info->operand_class == IR_CLASS_FLOAT;
    const Type *type = value->lane                            ? type_integer(8, false)
                       : info->result_class == IR_CLASS_BOOL  ? &type_bool
                       : info->result_class == IR_CLASS_FLOAT ? type_float(value->size)
                                                              : type_integer(value->size, false);
    Expr *expr = expr_with_operands(tree, EXPR_HELPER, type, value->count);
    expr->text = arena_format(tree->arena, "%s$", info->name);
    expr->number = 8 * (uint64_t)(value->lane ? value->lane : value->in[0]->size);
    expr->lane = value->lane;
    expr->op = value->op;
    if (value->op == IR_FROUND)
        expr->text = arena_format(tree->arena, "%s$", roundings[value->immediate]);
    for (uint32_t i = 0; i < value->count; i++) {
        Value *operand = value->in[i];
        if (i && ir_is_shift(value->op)) {
            expr->in[i] = exact(tree, operand, false);
        } else {
            expr->in[i] = expr_as(tree, operand,
                                  is_scalar_float ? type_float(operand->size)
                                                  : type_integer(operand->size, false));
            expr->in[i]->is_pattern = value->lane || value->op == IR_SHUFFLE;
        }
    }
    return expr;
}

/* sqrt or sqrtf. */
static Expr *library_function(Tree *tree, const Value *value) {
    const char *name = value->op == IR_FROUND  ? roundings[value->immediate]
                       : value->op == IR_FSQRT ? "sqrt"
                                               : ir_ops[value->op].name;
    Expr *expr = helper(tree, value);
    expr->text = arena_format(tree->arena, "%s@", name);
    return expr;
}

/* The pointer that was cast to make a number, or else the expression itself. */
static Expr *uncast(Expr *expr, unsigned size) {
    return expr->kind == EXPR_CAST && expr->type->size >= size && expr_is_pointer(expr->in[0])
               ? expr->in[0]
               : expr;
}

static Expr *sum(Tree *tree, Value *value) {
    Value *left = value->in[0], *right = value->in[1];
    Expr *pointer = value->size == tree->ssa->word_size ? expr_pointer(tree, value) : NULL;
    if (pointer) return pointer;
    Expr *a = expr_of(tree, left), *b = expr_of(tree, right);
    if (value->op == IR_SUB && expr_is_pointer(uncast(a, value->size)) &&
        expr_is_pointer(uncast(b, value->size))) {
        a = uncast(a, value->size);
        b = uncast(b, value->size);
        const Type *bytes = type_pointer(tree->arena, &type_char, tree->ssa->word_size);
        bool are_alike = a->type->target->size == 1 && type_equal(a->type->target, b->type->target);
        if (!are_alike && !type_equal(a->type->target, &type_char)) a = expr_cast(tree, bytes, a);
        if (!are_alike && !type_equal(b->type->target, &type_char)) b = expr_cast(tree, bytes, b);
        return expr_binary(tree, "-", type_integer(tree->ssa->word_size, true), a, b);
    }
    char sign = value->op == IR_ADD ? '+' : '-';
    if (sign == '+' && ssa_is_const(right) && ssa_signed(right) < 0 &&
        ssa_signed(right) > -0x1000000) {
        b = expr_number(tree, -right->immediate, right->size, false);
        sign = '-';
    }
    return expr_wrapping(tree, sign, value->size, expr_as_integer(tree, a),
                         expr_as_integer(tree, b));
}

static Expr *bitwise(Tree *tree, const Value *value, char sign) {
    Value *right = value->in[1];
    Expr *a = expr_of(tree, value->in[0]), *b;
    uint64_t top = ir_sign_bit(value->size);
    if (a->type->kind == TYPE_FLOAT && a->type->size == value->size) {
        if (sign == '^' && ssa_is_number(right, top)) return expr_prefix(tree, "-", a->type, a);
        if (sign == '&' && ssa_is_number(right, ~top))
            return expr_helper(tree, "fabs@", 8 * value->size, a->type, a, NULL);
    }
    if (ssa_is_const(right) && sign == '&' && value->size >= 4 && ssa_signed(right) < 0 &&
        ssa_signed(right) >= -0x10000) {
        Expr *cleared = expr_number(tree, ~right->immediate, right->size, false);
        cleared->is_pattern = true;
        b = expr_prefix(tree, "~", cleared->type, cleared);
        b->bits = cleared->bits;
    } else if (ssa_is_const(right)) {
        bool has_names =
            a->type->constants && a->type->constants->are_flags && a->type->size == right->size;
        b = has_names ? expr_constant(tree, right->immediate, a->type)
                      : expr_number(tree, right->immediate, right->size, false);
        b->is_pattern = true;
    } else {
        b = expr_of(tree, right);
    }
    return expr_wrapping(tree, sign, value->size, expr_as_integer(tree, a),
                         expr_as_integer(tree, b));
}

static Expr *division(Tree *tree, const Value *value) {
    bool is_signed = value->op == IR_SDIV || value->op == IR_SREM,
         is_remainder = value->op >= IR_UREM;
    Expr *a = exact(tree, value->in[0], is_signed), *b = exact(tree, value->in[1], is_signed);
    expr_reconcile(tree, &a, &b, value->size);
    /* The most negative int over -1 overflows an int, and not what it was extended to. */
    if (a->may_be_negative && b->may_be_negative && expr_common_type(a, b)->size < value->size)
        a = expr_widen(tree, a, value->size);
    Expr *result = expr_binary(tree, is_remainder ? "%" : "/", expr_common_type(a, b), a, b);
    if (!b->may_be_negative) {
        result->bits = is_remainder ? MIN(a->bits, b->bits) : a->bits;
        result->may_be_negative = a->may_be_negative;
    }
    return result;
}

static Expr *shifted(Tree *tree, IrOp op, unsigned size, Expr *a, Expr *count, unsigned least,
                     unsigned most) {
    bool stays_exact = op != IR_SHL || (a->bits + most < 32 && !a->may_be_negative);
    if (most >= 32 || !stays_exact) a = expr_widen(tree, a, size);
    Expr *result = expr_binary(tree, op == IR_SHL ? "<<" : ">>", expr_common_type(a, a), a, count);
    Expr bounds = {.bits = op == IR_SHL ? a->bits + most : a->bits - MIN(least, a->bits),
                   .may_be_negative = a->may_be_negative};
    if (expr_is_exact(&bounds, result->type->size, result->type->is_signed)) {
        result->bits = bounds.bits;
        result->may_be_negative = bounds.may_be_negative;
    }
    return result;
}

static Expr *shift(Tree *tree, const Value *value) {
    Value *count = value->in[1];
    if (count->possible >= 8 * (uint64_t)MAX(value->size, 4)) return helper(tree, value);
    Expr *a = value->op == IR_SHL ? expr_integer(tree, value->in[0])
                                  : exact(tree, value->in[0], value->op == IR_SAR);
    unsigned most = (unsigned)count->possible;
    return shifted(tree, value->op, value->size, a, exact(tree, count, false),
                   ssa_is_const(count) ? most : 0, most);
}

static Expr *by_bytes(Tree *tree, IrOp op, unsigned size, Expr *a, unsigned bytes) {
    return bytes ? shifted(tree, op, size, a, expr_number(tree, 8 * (uint64_t)bytes, 4, false),
                           8 * bytes, 8 * bytes)
                 : a;
}

static Expr *insertion(Tree *tree, const Value *value) {
    Value *whole = value->in[0], *part = value->in[1];
    uint64_t mask = ir_mask(part->size) << 8 * value->immediate;
    Expr *kept = expr_integer(tree, whole);
    Expr *moved =
        by_bytes(tree, IR_SHL, value->size, exact(tree, part, false), (unsigned)value->immediate);
    if (!(whole->possible & ~mask)) return moved;
    if (whole->possible & mask) {
        Expr *others = expr_number(tree, ~mask, value->size, false);
        others->is_pattern = true;
        kept = expr_wrapping(tree, '&', value->size, kept, others);
    }
    return expr_wrapping(tree, '|', value->size, value->immediate ? moved : kept,
                         value->immediate ? kept : moved);
}

static Expr *with_either_bounds(Expr *result, const Expr *a, const Expr *b) {
    Expr bounds = {.bits = MAX(a->bits, b->bits),
                   .may_be_negative = a->may_be_negative || b->may_be_negative};
    if (expr_is_exact(&bounds, result->type->size, result->type->is_signed)) {
        result->bits = bounds.bits;
        result->may_be_negative = bounds.may_be_negative;
    }
    return result;
}

static Expr *extreme(Tree *tree, const Value *value) {
    bool is_signed = value->op >= IR_SMIN;
    Expr *a = exact(tree, value->in[0], is_signed), *b = exact(tree, value->in[1], is_signed);
    expr_reconcile(tree, &a, &b, value->size);
    const char *name = value->op == IR_UMIN || value->op == IR_SMIN ? "min" : "max";
    return with_either_bounds(expr_helper(tree, name, 0, expr_common_type(a, b), a, b), a, b);
}

static Expr *choice(Tree *tree, const Value *value) {
    const Type *type = types_of(tree->types, value);
    Expr *test = expr_condition(tree, value->in[0]);
    Expr *a = expr_as(tree, value->in[1], type), *b = expr_as(tree, value->in[2], type);
    if (type->kind == TYPE_POINTER && !type_equal(a->type->target, b->type->target))
        type = tree->ssa->decompiler->void_pointer;
    if (type->kind == TYPE_POINTER && type_equal(a->type->target, b->type->target))
        type = type_pointer(tree->arena, a->type->target, value->size);
    if (type_is_integral(type)) {
        if (value->size == 8) expr_reconcile(tree, &a, &b, 8);
        type = expr_common_type(a, b);
    }
    Expr *result = expr_choice(tree, type, test, a, b);
    return type_is_integral(type) ? with_either_bounds(result, a, b) : result;
}

/* The comparison that a value is worked out from by constants alone, or NULL. `numbers` gets what
 * the value is when that fails, and when it holds. */
static Value *deciding_test(const Tree *tree, Value *value, uint64_t numbers[2], unsigned depth) {
    if (ssa_is_pure(value) && !value->lane && ir_ops[value->op].result_class == IR_CLASS_BOOL) {
        numbers[0] = 0;
        numbers[1] = 1;
        return value;
    }
    bool is_step = ssa_is_pure(value) && !value->lane && value->op < IR_FADD &&
                   (value->count == 1 || (value->count == 2 && ssa_is_const(value->in[1])));
    if (!is_step || depth > MAX_STEPS || (depth && !tree->is_inlined[value->id])) return NULL;
    Value *test = deciding_test(tree, value->in[0], numbers, depth + 1);
    const Value *last = value->in[value->count - 1];
    for (unsigned i = 0; test && i < 2; i++) {
        IrOperand operands[3] = {{numbers[i], value->in[0]->size}, {last->immediate, last->size}};
        numbers[i] =
            ir_evaluate(&(IrNode){value->op, value->size, .immediate = value->immediate}, operands);
    }
    return test;
}

/* (a != b) * 5 - 5 is how compilers choose between two numbers. NULL if this is no such choice. */
static Expr *computed_choice(Tree *tree, Value *value) {
    uint64_t numbers[2];
    Value *test = deciding_test(tree, value, numbers, 0);
    if (!test || (numbers[0] | numbers[1]) <= 1) return NULL;
    const Type *type = type_integer(value->size, false);
    Expr *a = expr_constant(tree, numbers[1], type), *b = expr_constant(tree, numbers[0], type);
    if (value->size == 8) expr_reconcile(tree, &a, &b, 8);
    return with_either_bounds(
        expr_choice(tree, expr_common_type(a, b), expr_condition(tree, test), a, b), a, b);
}

static Expr *on_floats(Tree *tree, const Value *value) {
    static const char *const signs[] = {"+", "-", "*", "/"};
    Value *operand = value->in[0];
    const Type *type = type_float(value->size);
    switch (value->op) {
    case IR_SINT_TO_FLOAT:
    case IR_UINT_TO_FLOAT:
        return expr_cast(tree, type, exact(tree, operand, value->op == IR_SINT_TO_FLOAT));
    case IR_FLOAT_TO_SINT:
    case IR_FLOAT_TO_UINT:
        type = type_integer(value->size, value->op == IR_FLOAT_TO_SINT); /* fallthrough */
    case IR_FRESIZE:
        return expr_cast(tree, type, expr_as(tree, operand, type_float(operand->size)));
    case IR_FNEG: return expr_prefix(tree, "-", type, expr_as(tree, operand, type));
    case IR_FEQ:
    case IR_FLT:
    case IR_FLE: return expr_comparison(tree, value);
    default: break;
    }
    if (value->op > IR_FROUND) return helper(tree, value);
    if (value->op > IR_FDIV) return library_function(tree, value);
    Expr *a = expr_as(tree, operand, type);
    return expr_binary(tree, signs[value->op - IR_FADD], type, a,
                       expr_as(tree, value->in[1], type));
}

static Expr *operation(Tree *tree, Value *value) {
    Value *a = value->in[0], *b = value->in[value->count > 1];
    Expr *operand = computed_choice(tree, value);
    if (operand) return operand;
    switch ((IrOp)value->op) {
    case IR_ADD:
    case IR_SUB: return sum(tree, value);
    case IR_MUL:
        operand = expr_integer(tree, a);
        return expr_wrapping(tree, '*', value->size, operand, expr_integer(tree, b));
    case IR_UDIV:
    case IR_SDIV:
    case IR_UREM:
    case IR_SREM: return division(tree, value);
    case IR_NEG:
    case IR_NOT:
        operand = expr_integer(tree, a);
        if (operand->bits >= 31 || !expr_common_type(operand, operand)->is_signed)
            operand = expr_widen(tree, operand, value->size);
        return expr_prefix(tree, value->op == IR_NEG ? "-" : "~",
                           expr_common_type(operand, operand), operand);
    case IR_AND: return bitwise(tree, value, '&');
    case IR_OR: return bitwise(tree, value, '|');
    case IR_XOR: return bitwise(tree, value, '^');
    case IR_SHL:
    case IR_SHR:
    case IR_SAR: return shift(tree, value);
    case IR_UMIN:
    case IR_UMAX:
    case IR_SMIN:
    case IR_SMAX: return extreme(tree, value);
    case IR_ZEXT:
    case IR_SEXT: return exact(tree, a, value->op == IR_SEXT);
    case IR_EXTRACT:
        operand = expr_integer(tree, a);
        /* Any reading of the bits will do, as long as the upper ones are there. */
        return by_bytes(tree, IR_SHR, a->size, operand, (unsigned)value->immediate);
    case IR_INSERT: return insertion(tree, value);
    case IR_EQ:
    case IR_NE:
    case IR_ULT:
    case IR_ULE:
    case IR_SLT:
    case IR_SLE: return expr_comparison(tree, value);
    case IR_BOOL_NOT: operand = expr_not(tree, expr_condition(tree, a)); break;
    case IR_BOOL_AND:
    case IR_BOOL_OR:
        operand = expr_condition(tree, a);
        return expr_binary(tree, value->op == IR_BOOL_AND ? "&&" : "||", &type_bool, operand,
                           expr_condition(tree, b));
    case IR_SELECT: return choice(tree, value);
    default: return value->op >= IR_FADD ? on_floats(tree, value) : helper(tree, value);
    }
    return operand->type->kind == TYPE_BOOL
               ? operand
               : expr_prefix(tree, "!", &type_bool, expr_prefix(tree, "!", &type_bool, operand));
}

Expr *expr_define(Tree *tree, Value *value) {
    if (value->op == IR_LOAD) return expr_place(tree, value->in[0], types_of(tree->types, value));
    if (!ssa_is_pure(value)) return expr_call(tree, value);
    return value->lane ? helper(tree, value) : operation(tree, value);
}

Expr *expr_of(Tree *tree, Value *value) {
    Variable *variable = tree->variable_of[value->id];
    if (variable) return expr_variable(tree, variable);
    if (ssa_is_const(value))
        return expr_constant(tree, value->immediate, type_integer(value->size, false));
    if (types_is_place(value) || value->op == SSA_IMPORT) return expr_pointer(tree, value);
    if (!ssa_is_leaf(value)) return expr_define(tree, value);
    if (value->op == SSA_PARAMETER)
        return expr_address(tree, expr_variable(tree, tree_parameter(tree, value)));
    Expr *unknown = expr_number(tree, 0, value->size, false);
    unknown->text = value->op == SSA_CANARY ? "STACK_CANARY" : "UNDEFINED";
    return unknown;
}
