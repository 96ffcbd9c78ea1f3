/* Expressions, with the parentheses that C needs and those that people do. */
#include "engine/decompile/print/unit.h"
#include "engine/decompile/tree/expr.h"

enum {
    BINDS_OR = 4,
    BINDS_AND,
    BINDS_BIT_OR,
    BINDS_XOR,
    BINDS_BIT_AND,
    BINDS_EQUAL,
    BINDS_LESS,
    BINDS_SHIFT,
    BINDS_SUM,
    BINDS_PRODUCT
};

static unsigned binding_of_sign(const char *sign) {
    switch (sign[0]) {
    case '|': return sign[1] ? BINDS_OR : BINDS_BIT_OR;
    case '&': return sign[1] ? BINDS_AND : BINDS_BIT_AND;
    case '^': return BINDS_XOR;
    case '=':
    case '!': return BINDS_EQUAL;
    case '<':
    case '>': return sign[1] == sign[0] ? BINDS_SHIFT : BINDS_LESS;
    case '+':
    case '-': return BINDS_SUM;
    default: return BINDS_PRODUCT;
    }
}

static bool is_in_memory(const Expr *expr) {
    return expr->kind >= EXPR_TARGET || expr->kind == EXPR_GLOBAL ||
           (expr->kind == EXPR_VARIABLE && expr->variable->object);
}

/* The variable behind an import of data, such as stdout. */
static bool is_imported_datum(const Printer *printer, const Expr *expr) {
    return !printer->unit && expr->kind == EXPR_TARGET && expr->in[0]->kind == EXPR_CAST &&
           expr->in[0]->in[0]->kind == EXPR_IMPORT;
}

static bool is_narrow_pointer(const Printer *printer, const Expr *expr) {
    return print_is_guest(printer) && expr->type->kind == TYPE_POINTER && is_in_memory(expr);
}

/* A compiler may assume that an index stays within its array, and the sample's need not. */
static bool is_spelled_as_sum(const Printer *printer, const Expr *element) {
    return print_is_guest(printer) || (printer->unit && element->in[0]->type->kind == TYPE_ARRAY);
}

static unsigned binding_of(const Printer *printer, const Expr *expr) {
    if (is_narrow_pointer(printer, expr)) return BINDS_PREFIX;
    switch (expr->kind) {
    case EXPR_BINARY: return binding_of_sign(expr->text);
    case EXPR_CHOICE: return BINDS_CHOICE;
    case EXPR_TARGET: return is_imported_datum(printer, expr) ? BINDS_POSTFIX : BINDS_PREFIX;
    case EXPR_ELEMENT: return is_spelled_as_sum(printer, expr) ? BINDS_PREFIX : BINDS_POSTFIX;
    case EXPR_NUMBER:
    case EXPR_IMPORT:
    case EXPR_PREFIX:
    case EXPR_CAST:
    case EXPR_ADDRESS: return BINDS_PREFIX;
    default: return BINDS_POSTFIX;
    }
}

static void print_operand(Printer *printer, const Expr *parent, unsigned side) {
    const Expr *operand = parent->in[side];
    unsigned binding = binding_of_sign(parent->text), own = binding_of(printer, operand);
    bool is_logical = binding <= BINDS_AND,
         is_bitwise =
             (binding >= BINDS_BIT_OR && binding <= BINDS_BIT_AND) || binding == BINDS_SHIFT;
    bool is_chain = own == binding && binding != BINDS_SHIFT && (!side || is_logical);
    unsigned least = is_chain && binding != BINDS_EQUAL && binding != BINDS_LESS ? binding
                     : is_logical                                                ? BINDS_EQUAL
                     : is_bitwise                                                ? BINDS_PREFIX
                     : binding <= BINDS_LESS                                     ? BINDS_SHIFT
                                                                                 : binding + 1;
    /* Two pointers of a 32-bit sample may differ in their upper halves, and be the same. */
    if (print_is_guest(printer) && expr_is_pointer(parent->in[0]) &&
        expr_is_pointer(parent->in[1]) && !is_logical) {
        print_text(printer, binding == BINDS_SUM ? "(int)(uintptr_t)" : "(uint32_t)(uintptr_t)");
        least = BINDS_PREFIX;
    }
    printer->writer.nesting -= is_chain;
    print_expr(printer, operand, least);
    printer->writer.nesting += is_chain;
}

static void print_binary(Printer *printer, const Expr *expr) {
    print_operand(printer, expr, 0);
    print_text(printer, " ");
    print_text(printer, expr->text);
    print_gap(printer);
    print_operand(printer, expr, 1);
}

/* A pointer that is about to be followed. */
static void print_followed(Printer *printer, const Expr *pointer, const Expr *index,
                           unsigned least) {
    if (!print_is_guest(printer) && !index) {
        print_expr(printer, pointer, least);
        return;
    }
    print_text(printer, print_is_guest(printer) ? "HOST(" : "(");
    print_expr(printer, pointer, BINDS_SUM);
    if (index) {
        print_text(printer, " + ");
        print_expr(printer, index, BINDS_PRODUCT);
    }
    print_text(printer, ")");
}

static void print_place(Printer *printer, const Expr *expr) {
    const Expr *whole = expr->in[0];
    if (expr->kind == EXPR_FIELD) {
        bool is_arrow = whole->kind == EXPR_TARGET;
        if (is_arrow) print_followed(printer, whole->in[0], NULL, BINDS_POSTFIX);
        if (!is_arrow) print_expr(printer, whole, BINDS_POSTFIX);
        print_text(printer, is_arrow ? "->" : ".");
        print_field(printer, whole->type, expr->text);
    } else if (is_imported_datum(printer, expr)) {
        print_import_name(printer, (uint32_t)whole->in[0]->number);
    } else if (expr->kind == EXPR_TARGET ||
               (expr->kind == EXPR_ELEMENT && is_spelled_as_sum(printer, expr))) {
        print_text(printer, "*");
        print_followed(printer, whole, expr->count > 1 ? expr->in[1] : NULL, BINDS_PREFIX);
    } else if (expr->kind == EXPR_ELEMENT) {
        print_expr(printer, whole, BINDS_POSTFIX);
        print_text(printer, "[");
        print_expr(printer, expr->in[1], BINDS_ANY);
        print_text(printer, "]");
    } else {
        /* In a unit, what is in memory is reached through a pointer of that name. */
        bool is_indirect = printer->unit && is_in_memory(expr);
        if (is_indirect) print_text(printer, "(*");
        if (expr->kind == EXPR_GLOBAL) print_global(printer, expr->number);
        if (expr->kind == EXPR_VARIABLE) print_variable(printer, expr->variable);
        if (is_indirect) print_text(printer, ")");
    }
}

static void print_import(Printer *printer, uint32_t index) {
    if (printer->unit) print_text(printer, print_is_guest(printer) ? "from_host(" : "(void *)(");
    if (!printer->unit && printer->decompiler->image->imports.items[index].is_data)
        print_text(printer, "&");
    print_import_name(printer, index);
    if (printer->unit) print_text(printer, ")");
}

static void print_designator(Printer *printer, const Port *port) {
    const Type *type = port->whole;
    for (uint32_t position = port->position; !type_is_scalar(type);
         type_step_into(&type, &position)) {
        const Member *member = type_member_at(type, position);
        if (member) {
            print_text(printer, ".");
            print_token(printer, TOKEN_FIELD, member->name, printer->writer.address);
        } else {
            text_format(&printer->writer.out, "[%u]", position / type->target->size);
        }
    }
    print_text(printer, " = ");
}

static void print_members(Printer *printer, const Expr *expr) {
    print_text(printer, "{");
    for (uint32_t i = 0; i < expr->count; i++) {
        if (i) print_text(printer, ", ");
        if (expr->type->kind == TYPE_STRUCT)
            text_format(&printer->writer.out, ".%s = ", expr->type->members[i].name);
        bool is_nested = expr->in[i]->kind == EXPR_TUPLE && !expr->in[i]->ports;
        if (is_nested) print_members(printer, expr->in[i]);
        if (!is_nested) print_expr(printer, expr->in[i], BINDS_CHOICE);
    }
    print_text(printer, "}");
}

static void print_tuple(Printer *printer, const Expr *expr) {
    bool has_members = true;
    for (uint32_t i = 0; i < expr->count; i++) has_members &= expr_is_member(&expr->ports[i]);
    if (has_members) {
        print_cast(printer, expr->type);
    } else {
        if (printer->unit) helpers_define(printer->unit, "from_words", 0);
        print_token(printer, TOKEN_HELPER, "from_words", printer->writer.address);
        print_text(printer, "(");
        print_type(printer, expr->type);
    }
    for (uint32_t i = 0; i < expr->count; i++) {
        print_text(printer, i || !has_members ? "," : "{");
        if (i || !has_members) print_gap(printer);
        if (has_members && !print_is_tuple(expr->type)) print_designator(printer, &expr->ports[i]);
        print_expr(printer, expr->in[i], BINDS_CHOICE);
    }
    print_text(printer, has_members ? "}" : ")");
}

static void print_choice(Printer *printer, const Expr *expr) {
    print_expr(printer, expr->in[0], BINDS_OR);
    print_gap(printer);
    print_text(printer, "? ");
    print_expr(printer, expr->in[1], BINDS_OR);
    print_gap(printer);
    print_text(printer, ": ");
    print_expr(printer, expr->in[2], BINDS_CHOICE);
}

static void print_prefixed(Printer *printer, const Expr *expr) {
    const Expr *operand = expr->in[0];
    print_text(printer, expr->text);
    bool doubles_sign = expr->text[0] == '-' &&
                        (operand->kind == EXPR_NUMBER || expr_is_sign(operand, EXPR_PREFIX, "-"));
    print_expr(printer, operand, doubles_sign ? BINDS_POSTFIX : BINDS_PREFIX);
}

static void print_bare(Printer *printer, const Expr *expr) {
    switch ((ExprKind)expr->kind) {
    case EXPR_NUMBER: print_number(printer, expr); break;
    case EXPR_STRING: print_string(printer, expr); break;
    case EXPR_FUNCTION:
        if (printer->unit) print_text(printer, "((void *)");
        print_function_address(printer, (uint32_t)expr->number);
        if (printer->unit) print_text(printer, ")");
        break;
    case EXPR_IMPORT: print_import(printer, (uint32_t)expr->number); break;
    case EXPR_PREFIX: print_prefixed(printer, expr); break;
    case EXPR_BINARY: print_binary(printer, expr); break;
    case EXPR_CHOICE: print_choice(printer, expr); break;
    case EXPR_CAST:
        print_cast(printer, expr->type);
        print_expr(printer, expr->in[0], BINDS_PREFIX);
        break;
    case EXPR_CALL: print_call(printer, expr); break;
    case EXPR_HELPER:
    case EXPR_OPAQUE: print_helper(printer, expr); break;
    case EXPR_TUPLE:
        if (!expr->ports) print_cast(printer, expr->type);
        (expr->ports ? print_tuple : print_members)(printer, expr);
        break;
    case EXPR_ADDRESS:
        print_text(printer, "&");
        print_place(printer, expr->in[0]);
        break;
    default:
        if (is_narrow_pointer(printer, expr)) print_cast(printer, expr->type);
        print_place(printer, expr);
    }
}

/* With no declaration in sight, data_4010 would read as a load. In sums it is plain enough. */
static bool needs_ampersand(const Printer *printer, const Expr *expr, unsigned least) {
    return !printer->unit && least <= BINDS_SHIFT && expr->kind == EXPR_GLOBAL &&
           expr->type->kind == TYPE_ARRAY &&
           !image_symbol_at(printer->decompiler->image, expr->number) &&
           !printer->decompiler->image->literals.count &&
           !context_opinion(printer->decompiler, expr->number).name;
}

void print_expr(Printer *printer, const Expr *expr, unsigned least) {
    const Language *language = print_language(printer);
    if (language->print_expr && language->print_expr(printer, expr, least)) return;
    if (needs_ampersand(printer, expr, least)) print_text(printer, "&");
    bool is_wrapped = binding_of(printer, expr) < least;
    if (is_wrapped) print_text(printer, "(");
    printer->writer.nesting++;
    print_bare(printer, expr);
    printer->writer.nesting--;
    if (is_wrapped) print_text(printer, ")");
}

void print_assignment(Printer *printer, const Expr *place, const Expr *value) {
    unsigned binding = value->kind == EXPR_BINARY ? binding_of_sign(value->text) : BINDS_ANY;
    bool can_shorten = binding >= BINDS_BIT_OR && binding != BINDS_EQUAL && binding != BINDS_LESS &&
                       !is_narrow_pointer(printer, place) && !expr_is_pointer(value->in[1]) &&
                       place->type->kind != TYPE_BOOL;
    bool commutes = can_shorten && strchr("+*&|^", value->text[0]);
    const Expr *other = can_shorten && expr_equal(place, value->in[0]) ? value->in[1]
                        : commutes && expr_equal(place, value->in[1])  ? value->in[0]
                                                                       : NULL;
    bool is_step = other && binding == BINDS_SUM && other->kind == EXPR_NUMBER &&
                   other->number == 1 && type_is_integral(other->type);
    bool is_wrapped = is_step && binding_of(printer, place) < BINDS_POSTFIX;
    if (is_wrapped) print_text(printer, "(");
    print_place(printer, place);
    if (is_wrapped) print_text(printer, ")");
    if (is_step) {
        print_text(printer, value->text[0] == '+' ? "++" : "--");
        return;
    }
    print_text(printer, " ");
    if (other) print_text(printer, value->text);
    print_text(printer, "= ");
    print_expr(printer, other ? other : value, BINDS_CHOICE);
}
