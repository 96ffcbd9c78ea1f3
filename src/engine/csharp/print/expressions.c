/* Operators, with no more parentheses than C# and a reader need. */
#include "engine/csharp/print/printer.h"

static const struct {
    const char *text;
    unsigned binding;
} signs[] = {{"", BINDS_ANY},      {"+", BINDS_SUM},     {"-", BINDS_SUM},     {"*", BINDS_PRODUCT},
             {"/", BINDS_PRODUCT}, {"%", BINDS_PRODUCT}, {"&", BINDS_BIT_AND}, {"|", BINDS_BIT_OR},
             {"^", BINDS_XOR},     {"<<", BINDS_SHIFT},  {">>", BINDS_SHIFT},  {"==", BINDS_EQUAL},
             {"!=", BINDS_EQUAL},  {"<", BINDS_ORDER},   {">=", BINDS_ORDER},  {">", BINDS_ORDER},
             {"<=", BINDS_ORDER}};

static IlSign sign_of_operator(const Expr *call) {
    const char *text = call->kind == CS_CALL && call->count == 2 ? cs_operator(call->member) : NULL;
    for (unsigned i = 1; text && i < COUNT_OF(signs); i++) {
        if (text_equal(signs[i].text, text)) return i;
    }
    return IL_NO_SIGN;
}

static bool is_step(const Expr *expr) {
    return expr->kind == CS_ASSIGN && (expr->sign == IL_ADD || expr->sign == IL_SUBTRACT) &&
           cs_is_number(expr->in[1], 1) && expr->type->kind != ELEMENT_STRING;
}

/* !(a == b) of strings */
static bool is_turned(const Expr *expr) {
    IlSign sign = expr->kind == CS_NOT ? sign_of_operator(expr->in[0]) : IL_NO_SIGN;
    return (sign == IL_EQUAL || sign == IL_UNEQUAL) &&
           expr->in[0]->member->owner->kind == ELEMENT_STRING;
}

static bool is_indexed(const Expr *target) {
    return cs_is_binary(target->in[0], IL_ADD) &&
           target->in[0]->in[0]->type->kind == ELEMENT_POINTER;
}

static unsigned binding_of(const Expr *expr) {
    switch (expr->kind) {
    case CS_NUMBER:
        return expr->number < 0 || expr->type->kind > ELEMENT_U8 ||
                       (expr->type->kind >= ELEMENT_I1 && expr->type->kind < ELEMENT_I4)
                   ? BINDS_PREFIX
                   : BINDS_POSTFIX;
    case CS_REAL: return __builtin_signbit(expr->real) ? BINDS_PREFIX : BINDS_POSTFIX;
    case CS_LITERAL: return *expr->text == '-' ? BINDS_PREFIX : BINDS_POSTFIX;
    case CS_TARGET:
        return expr->in[0]->type->kind == ELEMENT_REFERENCE ? binding_of(expr->in[0])
               : is_indexed(expr)                           ? BINDS_POSTFIX
                                                            : BINDS_PREFIX;
    case CS_ADDRESS:
        return expr->type->kind == ELEMENT_POINTER ? BINDS_PREFIX : binding_of(expr->in[0]);
    case CS_ASSIGN:
        return !is_step(expr) ? BINDS_ANY : expr->is_postfix ? BINDS_POSTFIX : BINDS_PREFIX;
    case CS_CALL:
        return !cs_operator(expr->member) ? BINDS_POSTFIX
               : expr->count == 2         ? signs[sign_of_operator(expr)].binding
                                          : BINDS_PREFIX;
    case CS_BINARY: return signs[expr->sign].binding;
    case CS_NOT: return is_turned(expr) ? BINDS_EQUAL : BINDS_PREFIX;
    case CS_NEW_ARRAY:
    case CS_NEGATE:
    case CS_COMPLEMENT:
    case CS_CAST:
    case CS_MAYBE:
    case CS_AWAIT: return BINDS_PREFIX;
    case CS_AS:
    case CS_IS: return BINDS_ORDER;
    case CS_CONCAT: return BINDS_SUM;
    case CS_AND: return BINDS_AND;
    case CS_OR: return BINDS_OR;
    case CS_COALESCE: return BINDS_COALESCE;
    case CS_CHOICE: return BINDS_CHOICE;
    case CS_LAMBDA: return BINDS_ANY;
    default: return BINDS_POSTFIX;
    }
}

void cs_print_value(Printer *printer, const Expr *expr) {
    if (expr->type->kind == ELEMENT_REFERENCE) cs_keyword(printer, "ref", " ");
    cs_print_expr(printer, expr, BINDS_ANY);
}

void cs_print_list(Printer *printer, const char *open, Expr *const *items, uint32_t count,
                   const char *close) {
    cs_text(printer, open);
    for (uint32_t i = 0; i < count; i++) {
        if (i) cs_text(printer, ", ");
        cs_print_value(printer, items[i]);
    }
    cs_text(printer, close);
}

static void print_operand(Printer *printer, const Expr *operand, unsigned least, bool is_pattern) {
    if (operand->kind == CS_NUMBER) {
        cs_print_number(printer, operand->number, operand->type, is_pattern);
    } else {
        cs_print_expr(printer, operand, least);
    }
}

static void print_pair(Printer *printer, const Expr *expr, IlSign sign) {
    unsigned binding = signs[sign].binding, left = binding, right = binding + 1;
    bool is_bitwise = sign >= IL_AND && sign <= IL_XOR;
    if (is_bitwise || binding == BINDS_SHIFT) {
        right = BINDS_PREFIX;
        left = cs_is_binary(expr->in[0], sign) ? binding : BINDS_PREFIX;
    }
    if (binding == BINDS_EQUAL || binding == BINDS_ORDER) left = right = BINDS_SHIFT;
    print_operand(printer, expr->in[0], left, is_bitwise);
    text_format(&printer->writer.out, " %s ", signs[sign].text);
    print_operand(printer, expr->in[1], right, is_bitwise);
}

static void print_chain(Printer *printer, const Expr *expr, const char *sign, unsigned binding) {
    for (uint32_t i = 0; i < expr->count; i++) {
        const Expr *operand = expr->in[i];
        if (i) cs_text(printer, sign);
        if (i) write_gap(&printer->writer);
        bool is_same = operand->kind == expr->kind && (expr->kind != CS_COALESCE || i);
        cs_print_expr(printer, operand,
                      is_same                ? binding
                      : binding == BINDS_SUM ? BINDS_PRODUCT
                                             : BINDS_EQUAL);
    }
}

static void print_assignment(Printer *printer, const Expr *expr) {
    const char *sign = signs[expr->sign].text;
    if (is_step(expr)) {
        if (!expr->is_postfix) cs_text(printer, *sign == '+' ? "++" : "--");
        cs_print_expr(printer, expr->in[0], BINDS_POSTFIX);
        if (expr->is_postfix) cs_text(printer, *sign == '+' ? "++" : "--");
        return;
    }
    cs_print_expr(printer, expr->in[0], BINDS_PREFIX);
    text_format(&printer->writer.out, " %s= ", sign);
    if (expr->sign >= IL_AND && expr->sign <= IL_XOR) {
        print_operand(printer, expr->in[1], BINDS_ANY, true);
    } else {
        cs_print_value(printer, expr->in[1]);
    }
}

static void print_with_type(Printer *printer, const char *word, const CilType *type) {
    if (*word) cs_keyword(printer, word, "");
    cs_text(printer, "(");
    cs_print_type(printer, type);
    cs_text(printer, ")");
}

static void print_cast(Printer *printer, const Expr *cast) {
    const Expr *value = cast->in[0];
    if (!cs_is_anonymous(printer, cast->type)) print_with_type(printer, "", cast->type);
    /* After the name of a type, these would read as operators of two operands. */
    bool starts_with_sign =
        value->kind != CS_CAST && value->kind != CS_AWAIT && value->kind != CS_NEW_ARRAY;
    cs_print_expr(printer, value,
                  starts_with_sign &&
                          (cast->type->kind > ELEMENT_STRING || value->kind == CS_NUMBER)
                      ? BINDS_POSTFIX
                      : BINDS_PREFIX);
}

static void print_prefix(Printer *printer, const char *sign, const Expr *operand) {
    cs_text(printer, sign);
    bool may_merge = (*sign == '-' || *sign == '+') && operand->kind != CS_CAST;
    cs_print_expr(printer, operand, may_merge ? BINDS_POSTFIX : BINDS_PREFIX);
}

static void print_operator(Printer *printer, const Expr *call) {
    const char *sign = cs_operator(call->member);
    if (call->count == 2) {
        print_pair(printer, call, sign_of_operator(call));
    } else if (*sign == 't' || *sign == 'f') {
        cs_text(printer, "(");
        cs_print_expr(printer, call->in[0], BINDS_COALESCE);
        cs_text(printer, *sign == 't' ? " ? true : false)" : " ? false : true)");
    } else if (sign[1] && !call->member->definition) {
        cs_text(printer, "(");
        cs_print_expr(printer, call->in[0], BINDS_SUM);
        cs_text(printer, *sign == '+' ? " + 1)" : " - 1)");
    } else {
        print_prefix(printer, sign, call->in[0]);
    }
}

static void print_target(Printer *printer, const Expr *target) {
    const Expr *address = target->in[0];
    if (address->type->kind == ELEMENT_REFERENCE) {
        cs_print_expr(printer, address, BINDS_ANY);
    } else if (is_indexed(target)) {
        cs_print_expr(printer, address->in[0], BINDS_POSTFIX);
        cs_print_list(printer, "[", address->in + 1, 1, "]");
    } else {
        print_prefix(printer, "*", address);
    }
}

static void print_choice(Printer *printer, const Expr *choice) {
    cs_print_expr(printer, choice->in[0], choice->in[0]->kind == CS_IS ? BINDS_SHIFT : BINDS_OR);
    for (unsigned i = 1; i < 3; i++) {
        cs_text(printer, i == 1 ? " ? " : " : ");
        if (choice->type->kind == ELEMENT_REFERENCE) cs_keyword(printer, "ref", " ");
        cs_print_expr(printer, choice->in[i], i == 1 ? BINDS_SHIFT : BINDS_CHOICE);
    }
}

static void print_word(Printer *printer, const char *word, const Expr *expr, unsigned least) {
    cs_keyword(printer, word, expr->count ? " " : "");
    if (expr->is_postfix) {
        cs_text(printer, "(");
        cs_print_known_type(printer, "System", "Exception");
        cs_text(printer, ")");
    }
    if (expr->count) cs_print_expr(printer, expr->in[0], expr->is_postfix ? BINDS_PREFIX : least);
}

static void print_intrinsic(Printer *printer, const Expr *expr) {
    write_token(&printer->writer, TOKEN_HELPER,
                expr->kind == CS_INTRINSIC ? expr->text : "__unknown", printer->writer.address);
    if (expr->kind != CS_INTRINSIC || !text_equal(expr->text, "__refvalue")) {
        cs_print_list(printer, "(", expr->in, expr->count, ")");
        return;
    }
    cs_print_list(printer, "(", expr->in, 1, ", ");
    cs_print_type(printer, expr->type);
    cs_text(printer, ")");
}

static void print_bare(Printer *printer, const Expr *expr) {
    switch (expr->kind) {
    case CS_NUMBER: cs_print_number(printer, expr->number, expr->type, false); break;
    case CS_REAL: cs_print_real(printer, expr->real, expr->type->kind == ELEMENT_R4); break;
    case CS_STRING: cs_print_string(printer, expr->units, (size_t)expr->number); break;
    case CS_NULL: cs_keyword(printer, "null", ""); break;
    case CS_DEFAULT: print_with_type(printer, "default", expr->type); break;
    case CS_LITERAL:
        write_token(&printer->writer, TOKEN_NUMBER, expr->text, printer->writer.address);
        break;
    case CS_TYPE_HANDLE:
    case CS_TYPEOF:
        print_with_type(printer, "typeof", expr->subject);
        if (expr->kind == CS_TYPE_HANDLE) cs_text(printer, ".TypeHandle");
        break;
    case CS_SIZEOF: print_with_type(printer, "sizeof", expr->subject); break;
    case CS_LOCAL: cs_print_local(printer, cs_local(expr)); break;
    case CS_CALL: (cs_operator(expr->member) ? print_operator : cs_print_use)(printer, expr); break;
    case CS_TOKEN:
    case CS_METHOD:
    case CS_FIELD:
    case CS_PROPERTY: cs_print_use(printer, expr); break;
    case CS_ELEMENT:
        cs_print_expr(printer, expr->in[0], BINDS_POSTFIX);
        cs_print_list(printer, "[", expr->in + 1, expr->count - 1, "]");
        break;
    case CS_LENGTH:
        cs_print_expr(printer, expr->in[0], BINDS_POSTFIX);
        cs_text(printer, ".Length");
        break;
    case CS_TARGET: print_target(printer, expr); break;
    case CS_ADDRESS:
        print_prefix(printer, expr->type->kind == ELEMENT_POINTER ? "&" : "", expr->in[0]);
        break;
    case CS_ASSIGN: print_assignment(printer, expr); break;
    case CS_HOLE: break;
    case CS_BINARY: print_pair(printer, expr, expr->sign); break;
    case CS_NEGATE: print_prefix(printer, "-", expr->in[0]); break;
    case CS_COMPLEMENT: print_prefix(printer, "~", expr->in[0]); break;
    case CS_NOT:
        if (is_turned(expr))
            print_pair(printer, expr->in[0], IL_EQUAL + IL_UNEQUAL - sign_of_operator(expr->in[0]));
        else
            print_prefix(printer, "!", expr->in[0]);
        break;
    case CS_CAST: print_cast(printer, expr); break;
    case CS_AS:
    case CS_IS:
        cs_print_expr(printer, expr->in[0], BINDS_PREFIX);
        cs_text(printer, " ");
        cs_keyword(printer, expr->kind == CS_AS ? "as" : "is", " ");
        cs_print_type(printer, expr->subject);
        if (expr->is_postfix) cs_text(printer, "?");
        break;
    case CS_CONCAT: print_chain(printer, expr, " +", BINDS_SUM); break;
    case CS_AND: print_chain(printer, expr, " &&", BINDS_AND); break;
    case CS_OR: print_chain(printer, expr, " ||", BINDS_OR); break;
    case CS_COALESCE: print_chain(printer, expr, " ??", BINDS_COALESCE); break;
    case CS_CHOICE: print_choice(printer, expr); break;
    case CS_MAYBE:
        cs_print_expr(printer, expr->in[0], BINDS_POSTFIX);
        cs_text(printer, "?");
        cs_print_expr(printer, expr->in[1], BINDS_ANY);
        break;
    case CS_AWAIT: print_word(printer, "await", expr, BINDS_PREFIX); break;
    case CS_THROW: print_word(printer, "throw", expr, BINDS_ANY); break;
    case CS_YIELD: print_word(printer, "yield return", expr, BINDS_ANY); break;
    case CS_NEW:
    case CS_NEW_ARRAY:
    case CS_ARRAY:
    case CS_DATA:
    case CS_INITIALIZER:
    case CS_DELEGATE:
    case CS_LAMBDA:
    case CS_STACKALLOC: cs_print_creation(printer, expr); break;
    default: print_intrinsic(printer, expr);
    }
}

static bool may_overflow(const Expr *expr) {
    if (!cs_is_integer(expr->type->kind) && !expr->type->named) return false;
    if (expr->kind == CS_CAST)
        return !expr->is_implicit && !expr->member && !cs_is_object(expr->type) &&
               !cs_is_object(expr->in[0]->type);
    return expr->kind == CS_NEGATE || ((expr->kind == CS_BINARY || expr->kind == CS_ASSIGN) &&
                                       expr->sign && expr->sign <= IL_MULTIPLY);
}

void cs_print_expr(Printer *printer, const Expr *expr, unsigned least) {
    bool changes_checking = expr->is_checked != printer->is_checked && may_overflow(expr);
    bool has_parentheses = changes_checking || binding_of(expr) < least;
    if (changes_checking) cs_keyword(printer, expr->is_checked ? "checked" : "unchecked", "");
    if (has_parentheses) cs_text(printer, "(");
    printer->is_checked ^= changes_checking;
    printer->writer.nesting++;
    print_bare(printer, expr);
    printer->writer.nesting--;
    printer->is_checked ^= changes_checking;
    if (has_parentheses) cs_text(printer, ")");
}
