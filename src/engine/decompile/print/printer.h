/* Writes a tree as C. With a `unit` it is for a compiler: the same statements and expressions, with
 * names that cannot clash, types spelled by their shape, and the sample's memory as arrays. */
#pragma once

#include "engine/decompile/tree/tree.h"

typedef struct Unit Unit;

/* The structs that the text names and must define. */
typedef struct {
    Map numbers;
    VEC(const Type *) types;
    VEC(const Type *) shared; /* The solver's, whose fields the code uses. */
    Map fields;               /* Those, by the addresses of their names; and the structs. */
} Structs;

typedef struct Printer {
    CodeWriter writer;
    Decompiler *decompiler;
    const Tree *tree;
    Structs *structs;
    Unit *unit;
    const Expr *assigned; /* While the left side of an assignment of Go is printed. */
} Printer;

/* A compilable unit is C, whatever the sample was written in. */
static inline const Language *print_language(const Printer *printer) {
    return printer->unit || !printer->tree ? &c_language : printer->tree->ssa->language;
}

/* Short for the like of source/writer.h. */
#define print_text(printer, text) write_text(&(printer)->writer, text)
#define print_token(printer, ...) write_token(&(printer)->writer, __VA_ARGS__)
#define print_end_token(printer, ...) write_end_token(&(printer)->writer, __VA_ARGS__)
#define print_decimal(printer, number) write_decimal(&(printer)->writer, number)
#define print_hex(printer, number) write_hex(&(printer)->writer, number)
#define print_newline(printer) write_newline(&(printer)->writer)
#define print_gap(printer) write_gap(&(printer)->writer)
#define print_comment(printer, text) write_comment(&(printer)->writer, text)

/* A 32-bit sample in a unit: only the low half of a pointer counts, and memory holds no more. */
static inline bool print_is_guest(const Printer *printer) {
    return printer->unit && printer->decompiler->word_size == 4;
}

/* types.c. A declaration is the start, the name, and the end; a cast has no name. */

/* The struct that several results are returned as, where nothing says what they are. */
bool print_is_tuple(const Type *type);
void print_type_start(Printer *printer, const Type *type, bool has_name);
void print_type_end(Printer *printer, const Type *type);
void print_type(Printer *printer, const Type *type);
void print_cast(Printer *printer, const Type *type);
/* The part that several declarations in one statement can share, and what each then starts with. */
const Type *print_base_type(const Printer *printer, const Type *type);
void print_stars(Printer *printer, const Type *type);
void print_field(Printer *printer, const Type *whole, const char *name);
void print_structs(Printer *printer);

/* literals.c, names.c, calls.c, messages.c, expressions.c */

void print_number(Printer *printer, const Expr *expr);
void print_string(Printer *printer, const Expr *expr);
/* A string literal with exactly these bytes. */
void print_bytes(Printer *printer, const uint8_t *bytes, size_t size);

void print_variable(Printer *printer, const Variable *variable);
/* A name of C++, without its template arguments if it is long. */
void print_shortened(Printer *printer, TokenKind kind, const char *name, uint64_t address);
void print_global(Printer *printer, uint64_t address);
void print_function_name(Printer *printer, uint32_t function);
void print_import_name(Printer *printer, uint32_t index);

void print_call(Printer *printer, const Expr *expr);
/* False, having printed nothing, for a call that is no message. */
bool print_objc_message(Printer *printer, const Expr *expr);
void print_helper(Printer *printer, const Expr *expr);

enum { BINDS_ANY = 0, BINDS_CHOICE = 3, BINDS_PREFIX = 14, BINDS_POSTFIX = 15 };
/* In parentheses, if it binds less tightly than `least`. */
void print_expr(Printer *printer, const Expr *expr, unsigned least);
void print_assignment(Printer *printer, const Expr *place, const Expr *value);

/* statements.c */

void print_block(Printer *printer, const StatementVec *list);
void print_try(Printer *printer, const Statement *whole); /* In handlers.c. */
void print_signature(Printer *printer);
void print_function(Printer *printer);
/* The function for reading, after its warnings and the structs that it uses. */
Decompilation print_readable(const Tree *tree, bool wants_tokens);
