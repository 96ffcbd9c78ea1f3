/* What starts with `new`, and lambdas. */
#include "engine/csharp/print/printer.h"

enum { MOST_ON_A_LINE = 2 };

static void print_new(Printer *printer, const CilType *type) {
    cs_keyword(printer, "new", " ");
    cs_print_type(printer, type);
}

/* The lengths go in the first brackets. */
static void print_new_array(Printer *printer, const Expr *array) {
    const CilType *innermost = array->type->element, *type = innermost;
    while (innermost->kind == ELEMENT_VECTOR || innermost->kind == ELEMENT_ARRAY)
        innermost = innermost->element;
    print_new(printer, innermost);
    cs_print_list(printer, "[", array->in, array->count, "]");
    for (; type != innermost; type = type->element) {
        cs_text(printer, "[");
        for (uint32_t i = 1; i < type->number; i++) cs_text(printer, ",");
        cs_text(printer, "]");
    }
}

static void print_data(Printer *printer, const Expr *array, uint32_t dimension, Reader *data) {
    const CilType *element = array->type->element;
    cs_text(printer, "{");
    for (int64_t i = 0; i < array->in[dimension]->number; i++) {
        if (i) cs_text(printer, ",");
        unsigned nesting = printer->writer.nesting;
        printer->writer.nesting = 0;
        write_gap(&printer->writer);
        printer->writer.nesting = nesting;
        if (dimension + 1 < array->count) {
            print_data(printer, array, dimension + 1, data);
        } else {
            cs_print_stored(printer, data, element,
                            element->kind == ELEMENT_U1 || element->kind == ELEMENT_U4 ||
                                element->kind == ELEMENT_U8);
        }
    }
    cs_text(printer, " }");
}

static void print_entry(Printer *printer, const Expr *whole, const Expr *entry, uint32_t index) {
    const CilMember *maker = whole->kind == CS_NEW ? whole->member->definition : NULL;
    if (maker && index < maker->parameters.count && maker->details[index + 1].name) {
        write_token(&printer->writer, TOKEN_FIELD,
                    cs_identifier(cs_arena(printer), maker->details[index + 1].name, "Property"),
                    0);
        cs_text(printer, " = ");
    }
    if (whole->kind != CS_INITIALIZER) {
        cs_print_expr(printer, entry, BINDS_ANY);
    } else if (entry->kind == CS_ASSIGN) {
        cs_print_member_name(printer, entry->in[0]->member);
        cs_text(printer, " = ");
        cs_print_expr(printer, entry->in[1], BINDS_ANY);
    } else {
        bool is_bare = entry->count == 2 && entry->in[1]->kind != CS_ASSIGN;
        cs_print_arguments(printer, entry, 1, is_bare ? "" : "{ ", is_bare ? "" : " }");
    }
}

static void print_entries(Printer *printer, const Expr *whole, uint32_t first) {
    bool is_tall = whole->kind == CS_INITIALIZER ? whole->count - first > MOST_ON_A_LINE &&
                                                       (whole->in[1]->kind == CS_ASSIGN ||
                                                        whole->depth > 2 || whole->in[1]->count > 2)
                                                 : whole->depth > 4 && whole->count > 1;
    uint64_t address = printer->writer.address;
    if (is_tall)
        cs_open_block(printer);
    else
        cs_text(printer, " {");
    for (uint32_t i = first; i < whole->count; i++) {
        if (i > first) cs_text(printer, ",");
        (is_tall ? write_newline : write_gap)(&printer->writer);
        print_entry(printer, whole, whole->in[i], i);
    }
    if (is_tall)
        cs_close_block(printer);
    else
        cs_text(printer, " }");
    printer->writer.address = address;
}

/* The type is a token of the constructor, for a reader to follow. */
static void print_object(Printer *printer, const Expr *made, bool has_entries) {
    if (made->kind == CS_NEW && cs_origin(printer->csharp, made->type) == MADE_ANONYMOUS &&
        !printer->is_to_compile) {
        cs_keyword(printer, "new", "");
        print_entries(printer, made, 0);
        return;
    }
    const CilMember *own = made->kind == CS_NEW ? made->member->definition : NULL;
    uint64_t address =
        own ? assembly_entity(printer->csharp->catalog->assembly, own->token).address : 0;
    write_token(&printer->writer, address ? TOKEN_FUNCTION : TOKEN_KEYWORD, "new",
                address ? address : printer->writer.address);
    cs_text(printer, " ");
    cs_print_type(printer, made->type);
    if (made->kind == CS_NEW && (made->count || !has_entries))
        cs_print_arguments(printer, made, 0, "(", ")");
}

static void print_lambda(Printer *printer, const Routine *lambda) {
    const Routine *outer = printer->routine;
    uint64_t address = printer->writer.address;
    bool needs_types = printer->is_to_compile;
    vec_each (parameter, &lambda->parameters)
        needs_types |= (*parameter)->type->kind == ELEMENT_REFERENCE;
    printer->routine = lambda;
    if (lambda->is_async) cs_keyword(printer, "async", " ");
    bool is_bare = !needs_types && lambda->parameters.count == 1;
    if (!is_bare) cs_text(printer, "(");
    if (needs_types) cs_print_parameters(printer, lambda->method, lambda, lambda->parameters.count);
    for (uint32_t i = 0; !needs_types && i < lambda->parameters.count; i++) {
        if (i) cs_text(printer, ", ");
        cs_print_local(printer, lambda->parameters.items[i]);
    }
    cs_text(printer, is_bare ? " =>" : ") =>");
    const Statement *only = lambda->statements.count == 1 ? lambda->statements.items[0] : NULL;
    bool is_expression =
        only && only->value && !only->form &&
        (only->kind == STATEMENT_RETURN || (only->kind == STATEMENT_DO && !only->ends_flow));
    if (is_expression && !printer->writer.remarks.count) {
        cs_text(printer, " ");
        cs_print_value(printer, only->value);
    } else {
        unsigned nesting = printer->writer.nesting;
        printer->writer.nesting = 0;
        cs_print_block(printer, &lambda->statements);
        printer->writer.nesting = nesting;
    }
    printer->routine = outer;
    printer->writer.address = address;
}

void cs_print_creation(Printer *printer, const Expr *expr) {
    switch (expr->kind) {
    case CS_NEW: print_object(printer, expr, false); break;
    case CS_NEW_ARRAY: print_new_array(printer, expr); break;
    case CS_ARRAY:
        if (cs_is_anonymous(printer, expr->type))
            cs_keyword(printer, "new", "[]");
        else
            print_new(printer, expr->type);
        print_entries(printer, expr, 0);
        break;
    case CS_DATA:
        print_new_array(printer, expr);
        cs_text(printer, " ");
        print_data(printer, expr, 0, &(Reader){expr->member->data});
        break;
    case CS_INITIALIZER: {
        const Expr *made = expr->in[0];
        print_object(printer, made->kind == CS_NEW ? made : &(Expr){CS_DEFAULT, .type = expr->type},
                     true);
        print_entries(printer, expr, 1);
        break;
    }
    case CS_DELEGATE:
        print_new(printer, expr->type);
        cs_text(printer, "(");
        cs_print_use(printer, expr);
        cs_text(printer, ")");
        break;
    case CS_LAMBDA: print_lambda(printer, expr->routine); break;
    default:
        cs_keyword(printer, "stackalloc", " ");
        cs_print_type(printer,
                      expr->type->element ? expr->type->element : expr->type->arguments.items[0]);
        cs_print_list(printer, "[", expr->in, 1, "]");
    }
}
