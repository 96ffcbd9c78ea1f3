/* Writes C#. For a compiler it is the same code, but with each type under its full name. */
#pragma once

#include "engine/csharp/tree.h"

typedef struct {
    CodeWriter writer;
    const CSharp *csharp;
    bool is_to_compile;
    const CilClass *home;    /* The type that is being written... */
    const CilMember *method; /* ...and the method, or NULL. */
    const Job *job;
    const Routine *routine;
    bool is_checked;
    Map mentioned; /* The tokens of what a compiler has made, and the text names. */
    IndexVec mentions;
} Printer;

static inline void cs_text(Printer *printer, const char *text) {
    write_text(&printer->writer, text);
}

static inline Arena *cs_arena(const Printer *printer) {
    return printer->writer.out.arena;
}

/* names.c */

/* A keyword, and the text after it. */
void cs_keyword(Printer *printer, const char *word, const char *after);
void cs_open_block(Printer *printer);
void cs_close_block(Printer *printer);
void cs_blank_line(Printer *printer);
void cs_print_type(Printer *printer, const CilType *type);
void cs_print_types(Printer *printer, CilTypes types);
/* Without its namespace or its arguments. */
void cs_print_class_name(Printer *printer, const CilClass *named);
/* A type of the class library that the assembly need not name itself. */
void cs_print_known_type(Printer *printer, const char *space, const char *name);
const char *cs_member_name(Printer *printer, const CilMember *member);
void cs_print_member_name(Printer *printer, const CilMember *member);
void cs_print_local(Printer *printer, const Local *local);
bool cs_is_anonymous(const Printer *printer, const CilType *type);
bool cs_is_mentioned(const Printer *printer, uint32_t token);
void cs_mention(Printer *printer, uint32_t token);

/* literals.c */

void cs_print_number(Printer *printer, int64_t number, const CilType *type, bool is_pattern);
void cs_print_real(Printer *printer, double number, bool is_single);
void cs_print_string(Printer *printer, const uint8_t *units, size_t count);
void cs_print_utf8(Printer *printer, Bytes text);
/* A number of any type from its bytes, as a variable of that type takes it. */
void cs_print_stored(Printer *printer, Reader *bytes, const CilType *type, bool is_pattern);
/* The constant of a field or a parameter. False, having printed nothing, if it has none. */
bool cs_print_constant(Printer *printer, const char *before, uint32_t token, const CilType *type);

/* expressions.c, uses.c, creations.c */

enum {
    BINDS_ANY,
    BINDS_CHOICE,
    BINDS_COALESCE,
    BINDS_OR,
    BINDS_AND,
    BINDS_BIT_OR,
    BINDS_XOR,
    BINDS_BIT_AND,
    BINDS_EQUAL,
    BINDS_ORDER,
    BINDS_SHIFT,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_PREFIX,
    BINDS_POSTFIX
};
/* In parentheses, if it binds less tightly than `least`. */
void cs_print_expr(Printer *printer, const Expr *expr, unsigned least);
/* With `ref`, if it is a reference. */
void cs_print_value(Printer *printer, const Expr *expr);
void cs_print_list(Printer *printer, const char *open, Expr *const *items, uint32_t count,
                   const char *close);
/* A field, a property, a call or a method. */
void cs_print_use(Printer *printer, const Expr *expr);
void cs_print_arguments(Printer *printer, const Expr *call, uint32_t first, const char *open,
                        const char *close);
/* An object, an array, a delegate or a lambda. */
void cs_print_creation(Printer *printer, const Expr *expr);

/* statements.c */

void cs_print_statements(Printer *printer, const StatementVec *list);
void cs_print_block(Printer *printer, const StatementVec *list);

/* attributes.c. Each on a line of its own, or else each with a space after it. */

void cs_print_attributes(Printer *printer, uint32_t token, const char *target, bool is_inline);

/* methods.c */

/* A method whose body has been read, or has failed to be. */
typedef struct {
    Job job;
    Routine *routine;
    bool has_lent_initializers; /* They are written beside their fields. */
} Reading;

Reading *cs_read_method(const Printer *printer, const CilMember *method, uint32_t function,
                        Arena *arena);
/* `reading` may be NULL, and the body is then read here. */
void cs_print_method(Printer *printer, const CilMember *method, Reading *reading);
/* With `only`, just that accessor. */
void cs_print_property(Printer *printer, const CilProperty *property, const CilMember *only,
                       Reading *reading);
bool cs_has_pointers(const CilMember *member);
void cs_print_access(Printer *printer, unsigned access);
void cs_print_generics(Printer *printer, const CilGenericVec *generics, uint32_t first);
void cs_print_constraints(Printer *printer, const CilGenericVec *generics, uint32_t first);
void cs_print_parameters(Printer *printer, const CilMember *method, const Routine *routine,
                         uint32_t count);

/* classes.c */

void cs_print_class(Printer *printer, const CilClass *named);
/* It is written only if the code names it. */
bool cs_is_hidden(const CSharp *csharp, const CilClass *named);
