/* Statements, with each brace on a line of its own. */
#include <inttypes.h>

#include "engine/csharp/print/printer.h"

static void print_declarator(Printer *printer, const Local *local) {
    if (cs_is_anonymous(printer, local->type)) {
        cs_keyword(printer, "var", "");
    } else {
        cs_print_type(printer, local->type);
    }
    cs_text(printer, " ");
    cs_print_local(printer, local);
}

static void print_simple(Printer *printer, const Statement *statement) {
    const Expr *value = statement->value;
    if (statement->form == FORM_DECLARATION) {
        print_declarator(printer, cs_local(value->count ? value->in[0] : value));
        if (value->count) cs_text(printer, " = ");
        if (value->count) cs_print_value(printer, value->in[1]);
        return;
    }
    Expr copy = *value;
    copy.is_postfix |= copy.kind == CS_ASSIGN;
    cs_print_expr(printer, &copy, BINDS_ANY);
}

void cs_print_block(Printer *printer, const StatementVec *list) {
    cs_open_block(printer);
    cs_print_statements(printer, list);
    cs_close_block(printer);
}

static void print_head(Printer *printer, const char *word, const Expr *value) {
    cs_keyword(printer, word, " (");
    if (value)
        cs_print_expr(printer, value, BINDS_ANY);
    else
        cs_keyword(printer, "true", "");
    cs_text(printer, ")");
}

static void print_if(Printer *printer, const Statement *statement) {
    for (;; statement = statement->other.items[0]) {
        printer->writer.address = statement->address;
        print_head(printer, "if", statement->value);
        cs_print_block(printer, &statement->body);
        if (!statement->other.count) return;
        write_newline(&printer->writer);
        bool goes_on =
            statement->other.count == 1 && statement->other.items[0]->kind == STATEMENT_IF;
        cs_keyword(printer, "else", goes_on ? " " : "");
        if (!goes_on) break;
    }
    cs_print_block(printer, &statement->other);
}

static void print_loop(Printer *printer, const Statement *loop) {
    if (loop->start || loop->steps.count) {
        cs_keyword(printer, "for", " (");
        if (loop->start) print_simple(printer, loop->start);
        cs_text(printer, loop->value ? "; " : ";");
        if (loop->value) cs_print_expr(printer, loop->value, BINDS_ANY);
        for (uint32_t i = 0; i < loop->steps.count; i++) {
            cs_text(printer, i ? ", " : "; ");
            print_simple(printer, loop->steps.items[i]);
        }
        cs_text(printer, ")");
    } else if (loop->kind == STATEMENT_WHILE) {
        print_head(printer, "while", loop->value);
    } else {
        cs_keyword(printer, "do", "");
    }
    cs_print_block(printer, &loop->body);
    if (loop->kind != STATEMENT_DO_WHILE) return;
    write_newline(&printer->writer);
    printer->writer.address = loop->address;
    print_head(printer, "while", loop->value);
    cs_text(printer, ";");
}

/* C# has only an expression there, so more goes into a lambda. */
static void print_filter(Printer *printer, const StatementVec *filter) {
    cs_text(printer, " ");
    if (filter->count == 1 && filter->items[0]->kind == STATEMENT_RETURN) {
        print_head(printer, "when", filter->items[0]->value);
        return;
    }
    cs_keyword(printer, "when", " (((");
    cs_print_known_type(printer, "System", "Func");
    cs_text(printer, "<bool>)");
    cs_keyword(printer, "delegate", "");
    cs_print_block(printer, filter);
    cs_text(printer, ")())");
}

static void print_handler(Printer *printer, const Statement *handler, const Statement *filter) {
    const Zone *zone = handler->zone;
    const Local *caught = cs_local(zone->clause);
    write_newline(&printer->writer);
    printer->writer.address = handler->address;
    cs_keyword(printer, zone->kind == ZONE_FINALLY ? "finally" : "catch", "");
    if (caught && (caught->uses || caught->type->kind != ELEMENT_OBJECT)) {
        cs_text(printer, " (");
        if (caught->type->kind == ELEMENT_OBJECT)
            cs_print_known_type(printer, "System", "Exception");
        else
            cs_print_type(printer, caught->type);
        if (caught->uses) cs_text(printer, " ");
        if (caught->uses) cs_print_local(printer, caught);
        cs_text(printer, ")");
    }
    if (filter) print_filter(printer, &filter->body);
    cs_open_block(printer);
    cs_print_statements(printer, &handler->body);
    if (zone->kind == ZONE_FAULT) {
        write_newline(&printer->writer);
        cs_keyword(printer, "throw", ";");
    }
    cs_close_block(printer);
}

static void print_try(Printer *printer, const Statement *whole) {
    const Statement *inner = whole->body.count == 1 ? whole->body.items[0] : NULL;
    if (inner && inner->kind == STATEMENT_TRY &&
        vec_last(&inner->other)->zone->kind == ZONE_CATCH &&
        whole->other.items[0]->zone->kind == ZONE_FINALLY) {
        print_try(printer, inner);
    } else {
        cs_keyword(printer, "try", "");
        cs_print_block(printer, &whole->body);
    }
    const Statement *filter = NULL;
    vec_each (handler, &whole->other) {
        bool is_filter = (*handler)->zone->kind == ZONE_FILTER;
        if (!is_filter) print_handler(printer, *handler, filter);
        filter = is_filter ? *handler : NULL;
    }
}

static void print_construct(Printer *printer, const Statement *statement) {
    static const char *const words[] = {[FORM_USING] = "using", "lock", "foreach", "fixed"};
    cs_keyword(printer, words[statement->form], " (");
    if (statement->place) {
        print_declarator(printer, cs_local(statement->place));
        cs_text(printer, statement->form == FORM_FOREACH ? " " : " = ");
        if (statement->form == FORM_FOREACH) cs_keyword(printer, "in", " ");
    }
    cs_print_expr(printer, statement->value, BINDS_ANY);
    cs_text(printer, ")");
    cs_print_block(printer, &statement->body);
}

static void print_case(Printer *printer, const Statement *statement) {
    cs_keyword(printer, statement->value ? "case" : "default", statement->value ? " " : "");
    if (statement->value) cs_print_expr(printer, statement->value, BINDS_ANY);
}

static void print_label(Printer *printer, const Node *node) {
    const char *name = arena_format(cs_arena(printer), "label_%" PRIx64 "_%u",
                                    node->address & 0xfffff, node->index);
    write_token(&printer->writer, TOKEN_LABEL, name, node->address);
}

static void print_statement(Printer *printer, const Statement *statement) {
    switch (statement->kind) {
    case STATEMENT_RETURN:
        cs_keyword(printer,
                   printer->routine->is_iterator && !statement->value ? "yield break" : "return",
                   statement->value ? " " : "");
        if (statement->value) cs_print_value(printer, statement->value);
        break;
    case STATEMENT_IF: print_if(printer, statement); return;
    case STATEMENT_WHILE:
    case STATEMENT_DO_WHILE: print_loop(printer, statement); return;
    case STATEMENT_SWITCH:
        print_head(printer, "switch", statement->value);
        cs_print_block(printer, &statement->body);
        return;
    case STATEMENT_TRY: print_try(printer, statement); return;
    case STATEMENT_BLOCK: print_construct(printer, statement); return;
    case STATEMENT_CASE:
    case STATEMENT_LABEL:
        if (statement->kind == STATEMENT_CASE)
            print_case(printer, statement);
        else
            print_label(printer, statement->node);
        cs_text(printer, ":");
        return;
    case STATEMENT_GOTO:
        cs_keyword(printer, "goto", " ");
        if (statement->form == FORM_TO_CASE)
            print_case(printer, statement->start);
        else
            print_label(printer, statement->node);
        break;
    case STATEMENT_BREAK: cs_keyword(printer, "break", ""); break;
    case STATEMENT_CONTINUE: cs_keyword(printer, "continue", ""); break;
    default: print_simple(printer, statement);
    }
    cs_text(printer, ";");
}

void cs_print_statements(Printer *printer, const StatementVec *list) {
    for (uint32_t i = 0; i < list->count; i++) {
        const Statement *statement = list->items[i];
        bool is_label = statement->kind == STATEMENT_CASE || statement->kind == STATEMENT_LABEL;
        printer->writer.depth -= is_label;
        write_newline(&printer->writer);
        printer->writer.depth += is_label;
        printer->writer.address = statement->address;
        if (!is_label && statement->address) write_remarks(&printer->writer, statement->address);
        print_statement(printer, statement);
        if (is_label && i + 1 == list->count) cs_text(printer, ";");
    }
}
