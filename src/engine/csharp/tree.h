/* A method on its way from IL to C#.
 *
 * Until cs_add_types has run, an expression means what its IL means: an int may stand for a bool or
 * an enum, and signedness is in the operation. Its `type` is then only the likeliest one. Operands
 * are evaluated in their order, and no expression is in two places. */
#pragma once

#include "engine/csharp/project.h"
#include "engine/runtime/dotnet/operations.h"
#include "engine/source/structure.h"

typedef struct Routine Routine;
typedef struct Local Local;
typedef VEC(Local *) LocalVec;

/* An object whose fields have become variables. */
typedef struct {
    Map by_field; /* Into `variables`. */
    LocalVec variables;
    Routine *routine;
    bool is_machine;
} Closure;

typedef enum {
    LOCAL_TEMPORARY, /* A value that was on the stack. */
    LOCAL_SLOT,      /* The same where paths meet. */
    LOCAL_NAMED,
    LOCAL_CAUGHT,
    LOCAL_PARAMETER,
    LOCAL_THIS,
} LocalKind;

struct Local {
    LocalKind kind;
    const CilType *type;
    Routine *routine;
    Local *alias; /* What it has turned out to be. */
    Closure *closure;
    uint64_t address; /* With `number`, it makes the id. */
    uint32_t number, index;
    uint32_t sets, uses; /* They may be too high, but never too low. */
    bool is_shared;      /* Code elsewhere can read and write it at any time. */
    bool is_addressed, is_set_in_handler;
    bool outlives_handler; /* It is set in a catch, and named outside that too. */
    bool is_unset;         /* It may be read before it is set. */
    bool is_hoisted, is_awaiter, is_counter;
    const char *hint, *name, *id;

    bool is_declared; /* By the statement that it belongs to, as that of a foreach is. */
    bool is_in_head;  /* Of a constructor, where only an `out` can declare it. */
    struct Nest *block;
    uint32_t position;
};

typedef enum {
    CS_NUMBER, /* Also a bool, a char or an enum. */
    CS_REAL,
    CS_STRING,
    CS_NULL,
    CS_DEFAULT,
    CS_LITERAL, /* `text` */
    CS_TOKEN,   /* The handle of `member`. */
    CS_TYPE_HANDLE,
    CS_TYPEOF,
    CS_SIZEOF,
    CS_METHOD, /* The address of `member`, which is looked up in the operand if there is one. */
    /* Places. */
    CS_LOCAL,
    CS_FIELD,
    CS_ELEMENT,
    CS_TARGET,
    CS_PROPERTY, /* `member` is an accessor. */

    CS_ADDRESS,
    CS_ASSIGN, /* With a `sign`, it is a compound one. */
    CS_CALL,
    CS_NEW,
    CS_NEW_ARRAY,
    CS_ARRAY,       /* Of its operands, of which `number` have been stored. */
    CS_DATA,        /* A new array with the data of `member`; the operands are its lengths. */
    CS_INITIALIZER, /* A new object, and assignments or calls on CS_HOLE. */
    CS_HOLE,
    CS_DELEGATE, /* Of `member`, for the operand. */
    CS_LAMBDA,
    CS_BINARY,
    CS_NEGATE,
    CS_COMPLEMENT,
    CS_NOT,
    CS_CONVERT, /* IL's, between numbers. */
    CS_BOX,     /* From `subject`. */
    CS_CAST,
    CS_AS,
    CS_IS,
    CS_LENGTH,
    CS_CONCAT,
    /* Only the first operand of these is sure to be evaluated. */
    CS_AND,
    CS_OR,
    CS_COALESCE,
    CS_CHOICE,
    CS_MAYBE, /* a?.b, where the second operand starts with CS_HOLE. */

    CS_STACKALLOC,
    CS_INTRINSIC, /* `text` with its operands. */
    CS_AWAIT,
    CS_THROW,
    CS_YIELD,
    CS_SCOPE, /* Where the variables of `closure` come into being. */
    CS_MARK,  /* For lift/machines.c: a new state, or a call of `member`. */
} ExprKind;

struct Expr {
    uint8_t kind, sign;
    bool is_unsigned, is_checked, is_postfix;
    bool is_virtual;  /* A call. */
    bool is_implicit; /* A cast that an assignment does not need. */
    bool is_placed;
    uint16_t depth;
    uint32_t count;
    Expr **in;
    const CilType *type;
    union {
        int64_t number;
        double real;
    };
    union {
        Local *local;
        const CilMember *member;
        const CilType *subject;
        Routine *routine;
        Closure *closure;
        const char *text;
        const uint8_t *units; /* Of a string, which has `number` of them. */
    };
    Expr *room[2];
};

enum { DEEPEST_EXPR = 250 };

/* The `form` of a statement. */
enum {
    FORM_PLAIN,
    FORM_DECLARATION,
    FORM_TO_CASE,
    FORM_USING,
    FORM_LOCK,
    FORM_FOREACH,
    FORM_FIXED
};

/* One method with all that is written inside it. */
typedef struct {
    const CSharp *csharp;
    Workspace work;
    bool is_to_compile;
    bool keeps_closures, keeps_machines; /* As the classes that they are. */
    bool has_tried_sugar;
    const char *failure;
    unsigned depth;
    uint32_t function;
    const CilMember *method;
    TextMap names; /* Of variables. */
    TextVec warnings;
    VEC(Range) code;
} Job;

/* A method, or a lambda. */
struct Routine {
    Job *job;
    Arena *arena;
    const CilMember *method; /* With the generic arguments that it has here. */
    const CilType *result;   /* What `return` or `yield return` gives. */
    bool is_async, is_iterator, has_types, is_declared;
    Local *self;
    LocalVec parameters, locals;
    NodeVec nodes;
    Structurer structurer;
    StatementVec statements;
    Expr *chained;             /* A constructor's call of another. */
    StatementVec initializers; /* What a constructor assigns to fields before that. */
};

/* expr.c */

_Noreturn void cs_fail(Job *job, const char *format, ...) PRINTF_LIKE(2);
Local *cs_new_local(Routine *routine, LocalKind kind, const CilType *type, uint64_t address,
                    uint32_t number);
Expr *cs_new(Routine *routine, ExprKind kind, const CilType *type, Expr *a, Expr *b);
Expr *cs_new_list(Routine *routine, ExprKind kind, const CilType *type, Expr *const *operands,
                  uint32_t count);
/* Sets the depth anew, after a change of operands. */
Expr *cs_measure(Expr *expr);
Expr *cs_clone(Routine *routine, const Expr *expr);
Expr *cs_number(Routine *routine, int64_t number, const CilType *type);
Expr *cs_variable(Routine *routine, Local *local);
Expr *cs_assign(Routine *routine, Expr *place, Expr *value);
Expr *cs_address(Routine *routine, Expr *place);
Expr *cs_target(Routine *routine, Expr *address, const CilType *type);
/* The field of an object, or the variable that has taken its place. */
Expr *cs_field(Routine *routine, const CilMember *field, Expr *object);
Expr *cs_compare(Routine *routine, IlSign sign, bool is_unsigned, Expr *a, Expr *b);
Expr *cs_truth(Routine *routine, Expr *value);
Expr *cs_not(Routine *routine, Expr *test);
Expr *cs_choice(Routine *routine, const CilType *type, Expr *test, Expr *if_true, Expr *if_false);
bool cs_equal(const Expr *a, const Expr *b);
/* For integers of 4 or 8 bytes. False if it would throw. */
bool cs_fold(const Expr *operation, bool is_long, int64_t a, int64_t b, int64_t *result);

/* The variable that an expression is, or NULL. */
static inline Local *cs_local(const Expr *expr) {
    if (!expr || expr->kind != CS_LOCAL) return NULL;
    Local *local = expr->local;
    while (local->alias) local = local->alias;
    return local;
}

/* The same, also where it is a struct that is given by its address. */
static inline Local *cs_receiver(const Expr *expr) {
    return cs_local(expr->kind == CS_ADDRESS ? expr->in[0] : expr);
}

static inline bool cs_is_store(const Expr *expr) {
    return expr && expr->kind == CS_ASSIGN && !expr->sign;
}

/* The variable that a statement does nothing but assign, or NULL. */
static inline Local *cs_assigned(const Statement *statement) {
    return statement->kind == STATEMENT_DO && cs_is_store(statement->value)
               ? cs_local(statement->value->in[0])
               : NULL;
}

static inline bool cs_is_number(const Expr *expr, int64_t number) {
    return expr->kind == CS_NUMBER && expr->number == number;
}

static inline bool cs_is_place(const Expr *expr) {
    return expr->kind >= CS_LOCAL && expr->kind <= CS_PROPERTY;
}

static inline bool cs_is_binary(const Expr *expr, IlSign sign) {
    return expr->kind == CS_BINARY && expr->sign == sign;
}

/* It has one value wherever it is read, so that it can stand for any copy of it. */
static inline bool cs_is_constant_local(const Local *local) {
    return local->sets == 1 && !local->is_unset && !local->is_shared &&
           local->kind < LOCAL_PARAMETER && !local->type->is_pinned;
}

/* A call or a property, by its method's name and number of operands. */
static inline bool cs_calls(const Expr *expr, const char *name, uint32_t count) {
    return expr && (expr->kind == CS_CALL || expr->kind == CS_PROPERTY) && expr->count == count &&
           text_equal(expr->member->name, name);
}

#define CS_TYPE(kind) cil_type_plain(ELEMENT_##kind)

/* stack_types.c */

/* The primitive that a value is computed as. For another assembly's enum it may be a guess. */
Element cs_underlying(const CSharp *csharp, const CilType *type);
bool cs_is_object(const CilType *type);
bool cs_is_nullable(const CilType *type);
const CilType *cs_binary_type(const CSharp *csharp, const Expr *binary);
/* One that can hold either value. */
const CilType *cs_common_type(const CSharp *csharp, const Expr *a, const Expr *b);
/* Whether C# would find another member, or none, in an object of this type. */
bool cs_needs_cast(const CSharp *csharp, const CilType *type, const CilMember *member);

static inline bool cs_is_integer(Element kind) {
    return kind >= ELEMENT_CHAR && kind <= ELEMENT_U8;
}
static inline bool cs_is_real(Element kind) {
    return kind == ELEMENT_R4 || kind == ELEMENT_R8;
}
static inline bool cs_is_native(Element kind) {
    return kind == ELEMENT_NINT || kind == ELEMENT_NUINT;
}
static inline bool cs_is_pointer(Element kind) {
    return kind == ELEMENT_POINTER || kind == ELEMENT_REFERENCE;
}
static inline bool cs_is_signed(Element kind) {
    return kind == ELEMENT_I1 || kind == ELEMENT_I2 || kind == ELEMENT_I4 || kind == ELEMENT_I8 ||
           kind == ELEMENT_NINT;
}

/* walk.c */

/* Operands come first. It may replace `*slot`. */
typedef void Visitor(void *context, Expr **slot);
void cs_walk(Expr **slot, Visitor *visit, void *context);
void cs_walk_nodes(Routine *routine, Visitor *visit, void *context);
/* Neither enters lambdas. */
void cs_walk_statement(Statement *statement, Visitor *visit, void *context);
void cs_walk_list(const StatementVec *list, Visitor *visit, void *context);
/* Sets `sets` and `uses` of the routine's variables, from its nodes or else its statements. */
void cs_count(Routine *routine);
/* For an expression that is taken out. */
void cs_uncount(Expr *expr);
/* These look into lambdas. */
uint32_t cs_mentions(Routine *routine, Expr *expr, const Local *local);
uint32_t cs_mentions_in(Routine *routine, Statement *statement, const Local *local);

/* routine.c: the passes in their order. */

/* Up to nested statements. `self` is what stands for `this` in a lambda. */
Routine *cs_read_routine(Job *job, const CilMember *method, Local *self);
/* NULL, with the job's `failure`, if it cannot be decompiled. */
Routine *cs_decompile(Job *job);
