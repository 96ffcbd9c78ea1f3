/* Statements, and the function around them. */
#include "engine/decompile/exceptions/exceptions.h"
#include "engine/decompile/print/unit.h"

static void print_keyword(Printer *printer, const char *word, const char *after) {
    print_token(printer, TOKEN_KEYWORD, word, printer->writer.address);
    print_text(printer, after);
}

static void print_declarator(Printer *printer, const Variable *variable) {
    print_type_start(printer, variable->type, true);
    print_variable(printer, variable);
    print_type_end(printer, variable->type);
}

static void print_simple(Printer *printer, const Statement *statement) {
    const Expr *place = statement->place;
    if (statement->form == FORM_VERDICT && statement->kind == STATEMENT_DO && !printer->unit) {
        print_keyword(printer, "return", statement->value->count ? " " : "");
        if (statement->value->count) print_expr(printer, statement->value->in[0], BINDS_ANY);
        return;
    }
    if (place && place->kind == EXPR_VARIABLE && place->variable->declaration == statement) {
        print_declarator(printer, place->variable);
        print_text(printer, " = ");
    } else if (place) {
        print_assignment(printer, place, statement->value);
        return;
    }
    print_expr(printer, statement->value, BINDS_CHOICE);
}

static void print_steps(Printer *printer, const Statement *loop) {
    for (uint32_t i = 0; i < loop->steps.count; i++) {
        if (i) print_text(printer, ", ");
        print_simple(printer, loop->steps.items[i]);
    }
}

static void print_list(Printer *printer, const StatementVec *list);

void print_block(Printer *printer, const StatementVec *list) {
    print_text(printer, "{");
    printer->writer.depth++;
    print_list(printer, list);
    printer->writer.depth--;
    print_newline(printer);
    print_text(printer, "}");
}

static void print_test(Printer *printer, const char *keyword, const Expr *test) {
    print_keyword(printer, keyword, " (");
    print_expr(printer, test, BINDS_ANY);
    print_text(printer, ") ");
}

static void print_statement(Printer *printer, const Statement *statement);

static bool is_bare_jump(const StatementVec *list) {
    const Statement *only = list->count == 1 ? list->items[0] : NULL;
    if (only && only->kind == STATEMENT_RETURN)
        return !only->value || only->value->kind <= EXPR_VARIABLE;
    return only && only->kind >= STATEMENT_GOTO;
}

static void print_if(Printer *printer, const Statement *statement) {
    print_test(printer, "if", statement->value);
    if (!statement->other.count && is_bare_jump(&statement->body)) {
        print_statement(printer, statement->body.items[0]);
        return;
    }
    print_block(printer, &statement->body);
    while (statement->other.count) {
        print_text(printer, " ");
        print_keyword(printer, "else", " ");
        if (statement->other.count > 1 || statement->other.items[0]->kind != STATEMENT_IF) {
            print_block(printer, &statement->other);
            return;
        }
        statement = statement->other.items[0];
        printer->writer.address = statement->address;
        print_test(printer, "if", statement->value);
        print_block(printer, &statement->body);
    }
}

static void print_loop(Printer *printer, const Statement *loop) {
    if (loop->kind == STATEMENT_DO_WHILE) {
        print_keyword(printer, "do", " ");
        print_block(printer, &loop->body);
        printer->writer.address = loop->address;
        print_text(printer, " ");
        print_keyword(printer, "while", " (");
        print_steps(printer, loop);
        if (loop->steps.count) print_text(printer, ", ");
        print_expr(printer, loop->value, BINDS_ANY);
        print_text(printer, ");");
        return;
    }
    bool is_for = loop->start || loop->steps.count;
    print_keyword(printer, is_for ? "for" : "while", " (");
    if (loop->start) print_simple(printer, loop->start);
    if (is_for) print_text(printer, loop->value ? "; " : ";");
    if (loop->value) print_expr(printer, loop->value, BINDS_ANY);
    if (!is_for && !loop->value)
        print_token(printer, TOKEN_NUMBER, "true", printer->writer.address);
    if (is_for) print_text(printer, loop->steps.count ? "; " : ";");
    print_steps(printer, loop);
    print_text(printer, ") ");
    print_block(printer, &loop->body);
}

static void print_label(Printer *printer, const Node *node) {
    print_token(printer, TOKEN_LABEL, node->body->label, node->address);
}

/* Callers may read the whole register, which the sample extended and a compiler need not. */
static bool is_result_widened(const Printer *printer) {
    return printer->unit && type_is_integral(printer->tree->result) &&
           printer->tree->result->size < 4;
}

static void print_statement(Printer *printer, const Statement *statement) {
    const Language *language = print_language(printer);
    if (language->print_statement && language->print_statement(printer, statement)) return;
    switch (statement->kind) {
    case STATEMENT_DO:
    case STATEMENT_ASSIGN: print_simple(printer, statement); break;
    case STATEMENT_RETURN:
        print_keyword(printer, "return", statement->value ? " " : "");
        if (is_result_widened(printer))
            print_cast(printer, type_integer(printer->tree->result->size, false));
        if (statement->value)
            print_expr(printer, statement->value,
                       is_result_widened(printer) ? BINDS_PREFIX : BINDS_ANY);
        break;
    case STATEMENT_IF: print_if(printer, statement); return;
    case STATEMENT_WHILE:
    case STATEMENT_DO_WHILE: print_loop(printer, statement); return;
    case STATEMENT_SWITCH:
        print_test(printer, "switch", statement->value);
        print_block(printer, &statement->body);
        return;
    case STATEMENT_TRY: print_try(printer, statement); return;
    case STATEMENT_HANDLER:
    case STATEMENT_BLOCK: return; /* C has none. */
    case STATEMENT_CASE:
        print_keyword(printer, statement->value ? "case" : "default", statement->value ? " " : "");
        if (statement->value) print_expr(printer, statement->value, BINDS_ANY);
        print_text(printer, ":");
        return;
    case STATEMENT_LABEL:
        print_label(printer, statement->node);
        print_text(printer, ":");
        return;
    case STATEMENT_GOTO:
        print_keyword(printer, "goto", " ");
        print_label(printer, statement->node);
        break;
    case STATEMENT_BREAK: print_keyword(printer, "break", ""); break;
    case STATEMENT_CONTINUE: print_keyword(printer, "continue", ""); break;
    }
    print_text(printer, ";");
}

static void print_list(Printer *printer, const StatementVec *list) {
    for (uint32_t i = 0; i < list->count; i++) {
        const Statement *statement = list->items[i];
        bool is_label = statement->kind == STATEMENT_CASE || statement->kind == STATEMENT_LABEL;
        printer->writer.depth -= is_label;
        if (i && statement->kind == STATEMENT_CASE && list->items[i - 1]->kind == STATEMENT_CASE &&
            printer->writer.out.length - printer->writer.line_start < 72) {
            print_text(printer, " ");
        } else {
            print_newline(printer);
        }
        printer->writer.depth += is_label;
        printer->writer.address = statement->address;
        if (!is_label) write_remarks(&printer->writer, statement->address);
        print_statement(printer, statement);
        if (is_label && i + 1 == list->count) print_text(printer, ";");
    }
}

void print_signature(Printer *printer) {
    const Tree *tree = printer->tree;
    print_type_start(printer, is_result_widened(printer) ? type_integer(4, true) : tree->result,
                     true);
    print_function_name(printer, tree->ssa->function);
    print_text(printer, "(");
    for (uint32_t i = 0; i < tree->parameters.count; i++) {
        if (i) print_text(printer, ", ");
        print_declarator(printer, tree->parameters.items[i]);
    }
    bool is_variadic = tree->ssa->parameters->is_variadic;
    if (tree->parameters.count && is_variadic) print_text(printer, ", ...");
    if (!tree->parameters.count && !is_variadic) print_type(printer, &type_void);
    print_text(printer, ")");
    print_type_end(printer, tree->result);
}

/* Those of one type share a statement. */
static void print_declarations(Printer *printer) {
    const VariableVec *variables = &printer->tree->variables;
    bool *is_done = arena_new(printer->writer.out.arena, bool, variables->count);
    for (uint32_t i = 0; i < variables->count; i++) {
        const Variable *variable = variables->items[i];
        is_done[i] =
            variable->is_parameter || variable->declaration || (variable->object && printer->unit);
    }
    for (uint32_t i = 0; i < variables->count; i++) {
        if (is_done[i]) continue;
        const Type *base = print_base_type(printer, variables->items[i]->type);
        print_newline(printer);
        print_declarator(printer, variables->items[i]);
        for (uint32_t k = i + 1; k < MIN(variables->count, i + 256) &&
                                 printer->writer.out.length - printer->writer.line_start < 80;
             k++) {
            const Variable *other = variables->items[k];
            if (is_done[k] || print_base_type(printer, other->type) != base) continue;
            is_done[k] = true;
            print_text(printer, ", ");
            print_stars(printer, other->type);
            print_variable(printer, other);
            print_type_end(printer, other->type);
        }
        print_text(printer, ";");
    }
}

static void print_spare_results(Printer *printer) {
    const Ssa *ssa = printer->tree->ssa;
    for (unsigned left = call_spare_results(ssa->decompiler, ssa->function); left;
         left &= left - 1) {
        uint32_t reg = call_result_register(ssa->convention, (unsigned)__builtin_ctz(left));
        print_newline(printer);
        print_comment(printer, arena_format(printer->writer.out.arena,
                                            "Leaves a value in %s, which seems to be no result.",
                                            ssa->semantics->registers[reg].name));
    }
}

void print_function(Printer *printer) {
    const Ssa *ssa = printer->tree->ssa;
    printer->writer.address = ssa->program->functions.items[ssa->function].address;
    size_t start = printer->writer.out.length;
    print_signature(printer);
    printer->writer.result.signature =
        arena_text(printer->writer.out.arena, printer->writer.out.data + start,
                   printer->writer.out.length - start);
    print_text(printer, " {");
    printer->writer.address = 0;
    printer->writer.depth++;
    vec_each (warning, &ssa->warnings) {
        print_newline(printer);
        print_comment(printer, arena_format(printer->writer.out.arena, "Warning: %s.", *warning));
    }
    vec_each (note, &ssa->notes) {
        print_newline(printer);
        print_comment(printer, *note);
    }
    if (!printer->unit) print_spare_results(printer);
    if (printer->unit) unit_print_locals(printer);
    print_declarations(printer);
    print_list(printer, &printer->tree->statements);
    printer->writer.depth--;
    print_newline(printer);
    print_text(printer, "}");
    printer->writer.address = 0;
    print_newline(printer);
}
