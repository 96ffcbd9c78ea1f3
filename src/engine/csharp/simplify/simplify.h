/* The passes on a routine's graph. Each leaves it in order. */
#pragma once

#include "engine/csharp/tree.h"

/* webs.c. Gives each run of a variable's life a variable of its own, and finds those that are
 * shared, or read before they are set. */
void cs_split_locals(Routine *routine);

/* inlining.c. These need the counts of cs_count, and give whether they changed anything. */

/* Folds the statements of a node into each other. `is_last` also settles what was left for later.
 */
bool cs_inline_node(Routine *routine, Node *node, bool is_last);
/* Where `value` could go in place of the one mention of `wanted` in an expression, with no change
 * in the order of effects; or NULL. `wanted` is compared by cs_equal. */
Expr **cs_find_use(Routine *routine, Expr **root, const Expr *wanted, const Expr *value,
                   Expr **parent);
/* Evaluating it has no effect and cannot throw. */
bool cs_is_pure(const Expr *expr);

/* assignments.c */

/* Makes `a = a + b` a compound assignment, if C# means the same by that. */
bool cs_make_compound(Routine *routine, Expr *assignment);
/* Folds `next` into `first`, an assignment to a variable: as `x++`, `a = b = c` or an initializer.
 */
bool cs_absorb(Routine *routine, Expr *first, Expr *next);
/* Rewrites what mcs does to keep the value of an assignment. */
bool cs_untangle(Routine *routine, Statement *statement);

/* branches.c */

void cs_fold_branches(Routine *routine);
bool cs_find_choices(Routine *routine);
/* `tested?.chain`, or NULL if the chain is not the only other use of that temporary. */
Expr *cs_maybe(Routine *routine, const CilType *type, Expr *tested, Expr *chain);
/* Gives a short return back to each path that leads to it. */
void cs_copy_returns(Routine *routine);
/* Replaces the flags of a state machine that have only one value left. */
void cs_fold_flags(Routine *routine);

/* switches.c */
void cs_find_switches(Routine *routine);

/* flattening.c. Leads each jump to a dispatcher straight to where that would send it. */
bool cs_unflatten(Routine *routine);

/* closures.c. Turns closures into variables, and delegates for a compiler's methods into lambdas.
 */
void cs_open_closures(Routine *routine);
bool cs_is_lambda(const CilMember *method);
bool cs_is_closure(const Routine *routine, const CilType *type);

/* evaluate.c: what an expression comes to, when some variables have known values. */

typedef struct {
    enum { KNOWN_NOT, KNOWN_NUMBER, KNOWN_NULL, KNOWN_TEXT, KNOWN_OTHER_TEXT } kind;
    int64_t number; /* Of a text: its length. */
    const uint8_t *units;
} Known;

enum { MOST_KNOWN = 8 };

typedef struct {
    Routine *routine;
    const Local *locals[MOST_KNOWN];
    Known values[MOST_KNOWN];
    uint32_t count;
} Facts;

/* It also learns from the assignments that it meets. */
Known cs_evaluate(Facts *facts, const Expr *expr);
/* False if there is no room. */
bool cs_learn(Facts *facts, const Local *local, Known value);
/* The successor that a value of the node's test leads to. */
Node *cs_successor_for(const Node *node, int64_t value);
/* Whether it is the hash of a string, or the look-up in a table of strings, that a switch makes. */
bool cs_is_string_hash(const Expr *expr);
bool cs_is_string_table(const Expr *expr);
bool cs_is_string_test(const Expr *expr);
