/* Rust reads as C, with its formats and strings whole, and its checks and drops on one line each.
 */
#include "engine/decompile/languages/rust/rust.h"

#include "engine/decompile/print/printer.h"

static void prepare(Decompiler *decompiler) {
    decompiler->has_rust = image_has_trait(decompiler->image, "rust");
}

static bool claims(const Decompiler *decompiler, uint32_t function) {
    (void)function;
    return decompiler->has_rust;
}

static bool is_drop(const Decompiler *decompiler, uint32_t function) {
    const Symbol *symbol =
        image_symbol_at(decompiler->image, decompiler->program->functions.items[function].address);
    if (!symbol || !strstr(symbol->name, "drop")) return false;
    Arena scratch = {0};
    const char *name = program_function_name(decompiler->program, function, &scratch);
    bool is_one = text_starts_with(name, "core::ptr::drop_in_place") ||
                  text_ends_with(name, "Drop>::drop") || text_ends_with(name, ">::drop_slow");
    arena_free(&scratch);
    return is_one;
}

/* The name of the function that a statement only calls, or "". */
static const char *callee_of(const Tree *tree, const Statement *statement) {
    const Expr *call = statement->value;
    if (statement->kind != STATEMENT_DO || call->kind != EXPR_CALL) return "";
    uint32_t index = (uint32_t)call->in[0]->number;
    if (call->in[0]->kind == EXPR_IMPORT) return tree->ssa->image->imports.items[index].name;
    return call->in[0]->kind == EXPR_FUNCTION
               ? context_function_name(tree->ssa->decompiler, index, tree->arena)
               : "";
}

/* Each allocation first calls an empty function, for the linker's sake. */
static void drop_markers(Tree *tree, StatementVec *list) {
    vec_each (statement, list) {
        if (strstr(callee_of(tree, *statement), "__rust_no_alloc_shim_is_unstable"))
            *statement = NULL;
    }
}

static void rewrite_tree(Tree *tree) {
    if (tree->ssa->is_to_run) return;
    motion_edit(tree, &tree->statements, drop_markers);
    motion_edit(tree, &tree->statements, rust_fold_formats);
}

static bool print_check(Printer *printer, const Statement *statement) {
    const Statement *only =
        statement->kind == STATEMENT_IF && !statement->other.count && statement->body.count == 1
            ? statement->body.items[0]
            : NULL;
    const char *name = only ? callee_of(printer->tree, only) : "";
    if (!*name || !(only->ends_flow || strstr(name, "dealloc") || strstr(name, "drop")))
        return false;
    write_remarks(&printer->writer, only->address);
    print_token(printer, TOKEN_KEYWORD, "if", printer->writer.address);
    print_text(printer, " (");
    print_expr(printer, statement->value, BINDS_ANY);
    print_text(printer, ") ");
    printer->writer.address = only->address;
    print_expr(printer, only->value, BINDS_ANY);
    print_text(printer, ";");
    return true;
}

const Language rust_language = {"rust",
                                claims,
                                .prepare = prepare,
                                .has_no_result = is_drop,
                                .rewrite_tree = rewrite_tree,
                                .print_statement = print_check};
