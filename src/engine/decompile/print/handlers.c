/* try and its handlers: as C++ and Microsoft's C have them, and as macros for a unit. */
#include <inttypes.h>

#include "engine/decompile/exceptions/exceptions.h"
#include "engine/decompile/print/unit.h"
#include "engine/runtime/cpp/thrown.h"

static const Landing *landing_of(const Statement *handler) {
    return handler->zone->clause->landing;
}

static void print_word(Printer *printer, const char *before, const char *word, const char *after) {
    print_text(printer, before);
    print_token(printer, TOKEN_KEYWORD, word, printer->writer.address);
    print_text(printer, after);
}

static void print_call_at(Printer *printer, uint64_t address) {
    uint32_t function = program_function_at(printer->decompiler->program, address);
    if (function != NONE) print_function_name(printer, function);
    if (function == NONE) print_global(printer, address);
    print_text(printer, "()");
}

/* `filter` is the handler before it, if that is one. */
static void print_filter(Printer *printer, const Landing *landing, const Statement *filter) {
    const Statement *only = filter && filter->body.count == 1 ? filter->body.items[0] : NULL;
    const Expr *verdict =
        only && only->form == FORM_VERDICT && only->value->count ? only->value->in[0] : NULL;
    bool accepts = verdict && verdict->kind == EXPR_NUMBER && verdict->number == 1;
    if (landing->filter) {
        print_call_at(printer, landing->filter);
    } else if (!filter || accepts) {
        print_token(printer, TOKEN_CONSTANT, "EXCEPTION_EXECUTE_HANDLER", printer->writer.address);
    } else if (verdict) {
        print_expr(printer, verdict, BINDS_ANY);
    } else {
        print_text(printer, "[&] ");
        print_block(printer, &filter->body);
        print_text(printer, "()");
    }
}

/* The compiler has put a copy on each way out that is no exception. */
static void print_finally(Printer *printer, const Statement *handler) {
    print_word(printer, " ", "__finally", " {");
    printer->writer.depth++;
    print_newline(printer);
    print_word(printer, "", "if", " (");
    print_token(printer, TOKEN_HELPER, "AbnormalTermination", printer->writer.address);
    print_text(printer, "()) ");
    if (landing_of(handler)->entry == NONE) {
        print_call_at(printer, landing_of(handler)->clause.code);
        print_text(printer, ";");
    } else {
        print_block(printer, &handler->body);
    }
    printer->writer.depth--;
    print_newline(printer);
    print_text(printer, "}");
}

static void print_caught_type(Printer *printer, const Statement *handler) {
    const Clause *clause = &landing_of(handler)->clause;
    const char *name = thrown_type_name(printer->decompiler->image, clause, printer->tree->arena);
    if (!name) {
        print_text(printer, "...");
        return;
    }
    print_shortened(printer, TOKEN_TYPE, name, printer->writer.address);
    bool is_pointer = text_ends_with(name, "*");
    if (!text_ends_with(name, " *") &&
        (is_pointer ? handler->place != NULL : clause->is_reference || handler->place))
        print_text(printer, " ");
    if (clause->is_reference && !is_pointer) print_text(printer, "&");
    if (handler->place) print_variable(printer, handler->place->variable);
}

static void print_compilable_try(Printer *printer, const Statement *whole) {
    const Image *image = printer->decompiler->image;
    bool is_microsoft = printer->tree->ssa->exceptions->regions.kind != TABLE_ITANIUM;
    helpers_define(printer->unit, is_microsoft ? "microsoft_exceptions" : "exceptions", 0);
    print_text(printer, "TRY ");
    print_block(printer, &whole->body);
    vec_each (handler, &whole->other) {
        const Clause *clause = &landing_of(*handler)->clause;
        uint64_t type = clause->kind <= CLAUSE_CATCH ? clause->type : 0;
        if (type && !is_microsoft) unit_use_data(printer->unit, type, 0);
        if (is_microsoft && image->bits == 64 && clause->kind <= CLAUSE_CATCH) {
            text_format(&printer->writer.out, " CATCH_MICROSOFT(0x%" PRIx64 ", 0x%" PRIx64 ", %d) ",
                        image->base, type ? type - image->base : 0, clause->is_reference);
        } else if (is_microsoft) {
            print_text(printer, " else if (0) ");
        } else if (type) {
            text_format(&printer->writer.out, " CATCH(%sIMAGE(0x%" PRIx64 ")) ",
                        clause->is_indirect ? "*(void **)" : "", type);
        } else {
            print_text(printer, " CATCH(0) ");
        }
        print_block(printer, &(*handler)->body);
    }
    print_text(printer, " END_TRY");
}

void print_try(Printer *printer, const Statement *whole) {
    if (printer->unit) {
        print_compilable_try(printer, whole);
        return;
    }
    bool is_structured = landing_of(whole->other.items[0])->clause.kind >= CLAUSE_FILTER;
    print_word(printer, "", is_structured ? "__try" : "try", " ");
    print_block(printer, &whole->body);
    const Statement *filter = NULL;
    vec_each (item, &whole->other) {
        const Statement *handler = *item;
        ClauseKind kind = landing_of(handler)->clause.kind;
        printer->writer.address = handler->address;
        if (kind == CLAUSE_FILTER && handler != vec_last(&whole->other)) {
            filter = handler;
        } else if (kind == CLAUSE_FINALLY) {
            print_finally(printer, handler);
        } else {
            print_word(printer, " ", is_structured ? "__except" : "catch", " (");
            if (is_structured) print_filter(printer, landing_of(handler), filter);
            if (!is_structured) print_caught_type(printer, handler);
            print_text(printer, ") ");
            printer->writer.address = handler->address;
            print_block(printer, &handler->body);
        }
    }
}
