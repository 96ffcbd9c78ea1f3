/* From a graph whose nodes have bodies to nested statements, for any language with C's flow of
 * control. The front end gives each node a Body and each case a label, and then calls the passes
 * below in their order. */
#pragma once

#include "engine/source/graph.h"

typedef struct Statement Statement;
typedef VEC(Statement *) StatementVec;

typedef enum {
    ZONE_TRY,
    ZONE_FILTER, /* Returns whether the catch that follows it is to run. */
    ZONE_CATCH,
    ZONE_FINALLY,
    ZONE_FAULT, /* Runs only for an exception, which then goes on: a cleanup of C++. */
} ZoneKind;

/* Protected code, or a handler of it. A try statement starts at a guard: a node with no test, whose
 * successors are the entries of its zones, the ZONE_TRY first. Those edges stand for the ways of
 * exceptions, and are the only ones that lead into a zone. Edges may leave any number of zones at
 * once. Protected code with several entries needs a guard and a zone for each.
 *
 * No statement is moved or copied from one zone to another, unless its Body allows that. */
typedef struct Zone {
    ZoneKind kind;
    struct Zone *outer; /* That of its guard. */
    /* Of a finally or a fault: an empty node with no successor, where it ends. May be NULL. */
    Node *end;
    Expr *clause; /* The language's: what a catch takes. */
    Node *guard;  /* Set by structure_nest. */
} Zone;

typedef enum {
    STATEMENT_DO, /* Evaluates `value`. */
    STATEMENT_ASSIGN,
    STATEMENT_RETURN,
    STATEMENT_IF,
    STATEMENT_WHILE, /* Endless if it has no `value`. With `steps` or a `start`, it is a for. */
    STATEMENT_DO_WHILE,
    STATEMENT_SWITCH,
    STATEMENT_TRY,     /* `other` has its handlers. */
    STATEMENT_HANDLER, /* The `body` of a `zone`. */
    STATEMENT_BLOCK,   /* One of the language's own, such as a lock; `form` says which. */
    STATEMENT_CASE,    /* The default if it has no `value`. */
    STATEMENT_LABEL,
    STATEMENT_GOTO,
    STATEMENT_BREAK,
    STATEMENT_CONTINUE,
} StatementKind;

struct Statement {
    StatementKind kind;
    bool ends_flow;     /* Control never reaches what follows it. */
    uint8_t form;       /* For the language to tell its own variants apart. */
    uint32_t continues; /* How many of its own a loop has... */
    uint32_t breaks;    /* ...and a loop or a switch. */
    uint64_t address;
    Expr *place, *value;
    StatementVec body, other;
    Statement *start;
    StatementVec steps; /* Run after each round of a loop, before its test. */
    union {
        Node *node; /* Of a label or a goto. */
        Zone *zone; /* Of a try or a handler. */
    };
};

/* What a node does. A branch goes to its first successor if the test holds. */
typedef struct Body {
    StatementVec statements; /* A return is among them. */
    Expr *test;              /* Of a branch or a switch. */
    uint64_t test_address;
    bool is_guard;      /* It ends by starting a try; see Zone. */
    bool fits_any_zone; /* It may be copied into a zone from which it is jumped to. */
    uint32_t goto_count;
    const char *label;
} Body;

typedef struct {
    Expr *(*negate)(void *context, Expr *test);
    Expr *(*join)(void *context, bool is_or, Expr *a, Expr *b);
    unsigned (*count_tests)(const Expr *test); /* Those that && and || join in it. */
    bool (*are_equal)(const Expr *a, const Expr *b);
    /* This is about what is done, so two calls can be the same. Either may be NULL. */
    bool (*do_the_same)(const Expr *a, const Expr *b);
    /* Whether a statement can be in the head of a for. If this is NULL, any can. */
    bool (*is_step)(const Statement *statement);
    unsigned max_nesting, most_joined;
    /* Without it, only a label that lies beyond `max_nesting` can be out of a goto's sight. */
    bool lets_goto_enter_blocks;
    bool has_comma_operator;
} Syntax;

typedef struct {
    Workspace *work;
    NodeVec *nodes;
    const Syntax *syntax;
    void *context; /* For the language. */
} Structurer;

/* Shrinks the graph: empty nodes go, and tests that share a target join with && and ||. */
void structure_join_conditions(const Structurer *structurer);
/* The graph must be in order, as that pass leaves it. */
StatementVec structure_nest(const Structurer *structurer);
/* Removes labels that nothing jumps to and code that nothing reaches, and sets `goto_count`. */
void structure_prune(const Structurer *structurer, StatementVec *list);
/* Makes a test at the start or the end of an endless loop the loop's own. */
void structure_find_loop_test(const Structurer *structurer, Statement *loop);
/* Where two paths end alike, joins them before that ending. */
void structure_join_tails(const Structurer *structurer, StatementVec *list);

Statement *statement_new(Arena *arena, StatementKind kind, uint64_t address, Expr *value);

/* Whether control cannot run off the end of these statements. */
static inline bool statements_are_closed(const StatementVec *statements) {
    return statements->count && vec_last(statements)->ends_flow;
}

static inline Expr *structure_negate(const Structurer *structurer, Expr *test) {
    return structurer->syntax->negate(structurer->context, test);
}

static inline bool zone_is_end(const Node *node) {
    return node->zone && node->zone->end == node;
}

bool zone_is_entry(const Node *node);
