/* What the two halves of Go's printer share. */
#pragma once

#include "engine/decompile/languages/go/go.h"
#include "engine/decompile/print/printer.h"
#include "engine/decompile/tree/motion.h"

enum {
    GO_BINDS_OR = 4,
    GO_BINDS_AND,
    GO_BINDS_COMPARISON = 9,
    GO_BINDS_SUM = 12,
    GO_BINDS_PRODUCT
};

void go_print_type(Printer *printer, const Type *type);
void go_print_keyword(Printer *printer, const char *word, const char *after);
/* Any number or pointer, as a truth. */
void go_print_test(Printer *printer, const Expr *test, unsigned least);
/* The operands of a tuple, with commas between them. */
void go_print_list(Printer *printer, const Expr *tuple);
