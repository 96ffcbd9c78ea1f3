/* What the decompiler does differently for the language that a function was written in. Each
 * language is a folder with one of these tables, and a row in language.c. A hook that is NULL
 * leaves things as they are for C. All hooks are called on many threads. */
#pragma once

#include "engine/decompile/context.h"

typedef struct Tree Tree;
typedef struct Printer Printer;
typedef struct Statement Statement;

typedef struct Language {
    const char *name;
    /* Whether a function is its own. This is asked often, and may ask for no fact. */
    bool (*claims)(const Decompiler *decompiler, uint32_t function);

    /* Types. The prototype counts only if the code agrees with it; NULL if it knows none. */
    const Type *(*prototype)(Decompiler *decompiler, uint32_t function);

    /* After the callee's own prototype was looked for; `ssa->address` is that of the call. */
    void (*describe_call)(Ssa *ssa, Call *call);

    /* Idioms of the compiler and the runtime, at each stage. What they change must still do the
     * same where `is_to_run` is set. */
    void (*rewrite_flow)(Ssa *ssa, Flow *flow); /* Before lifting, also in a survey. */
    void (*rewrite_values)(Ssa *ssa);           /* After simplifying, before types. */
    void (*rewrite_tree)(Tree *tree);           /* After tidying, before declarations. */

    /* Names. For a datum that the user has not named; NULL if it knows none. */
    const char *(*name_datum)(Decompiler *decompiler, uint64_t address, Arena *arena);

    /* Printing for people; a compilable unit is always C. The first two are false, having printed
     * nothing, for what is to be printed as in C. */
    bool (*print_expr)(Printer *printer, const Expr *expr, unsigned least);
    bool (*print_statement)(Printer *printer, const Statement *statement);
    void (*print_function)(Printer *printer);
    void (*print_types)(Printer *printer); /* The definitions that go before the function. */
} Language;

extern const Language c_language, cpp_language, go_language;

const Language *language_of(const Decompiler *decompiler, uint32_t function);
