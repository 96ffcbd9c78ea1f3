/* An obfuscator makes each piece of a method set a number and jump to one switch, which chooses the
 * next piece by it. Often the number is computed from the one before. This follows the numbers from
 * the entry, and changes the graph only if each way into the switch has just one. */
#include "engine/csharp/simplify/simplify.h"

typedef struct {
    Routine *routine;
    Node *dispatcher;
    Facts state;    /* The variables that decide, with no values. */
    Facts *arrived; /* By node. */
    bool *is_reached;
    Node **targets; /* By node: where its jump to the dispatcher ends. */
    NodeVec todo;
} Flattening;

static bool is_state(const Flattening *flat, const Local *local) {
    for (uint32_t i = 0; local && i < flat->state.count; i++) {
        if (flat->state.locals[i] == local) return true;
    }
    return false;
}

/* Whether it is arithmetic on numbers and variables, which all become state. */
static bool add_state(Flattening *flat, const Expr *expr) {
    const Local *local = cs_local(expr);
    if (local)
        return local->routine == flat->routine && local->kind <= LOCAL_NAMED && !local->is_shared &&
               !local->is_addressed && cs_is_integer(local->type->kind) &&
               cs_learn(&flat->state, local, (Known){0});
    for (uint32_t i = 0; i < expr->count; i++) {
        if (!add_state(flat, expr->in[i])) return false;
    }
    return expr->kind == CS_NUMBER || expr->kind == CS_BINARY || expr->kind == CS_CONVERT ||
           cs_is_store(expr);
}

static bool sets_state(const Flattening *flat, const Statement *statement) {
    return is_state(flat, cs_assigned(statement));
}

static void run(const Flattening *flat, Facts *facts, const Node *node) {
    vec_each (statement, &node->body->statements) {
        if (sets_state(flat, *statement)) cs_evaluate(facts, (*statement)->value);
    }
}

static void arrive(Flattening *flat, Node *node, const Facts *facts) {
    Facts *known = &flat->arrived[node->index];
    bool has_changed = !flat->is_reached[node->index];
    if (has_changed) *known = *facts;
    flat->is_reached[node->index] = true;
    for (uint32_t i = 0; i < known->count; i++) {
        if (!known->values[i].kind ||
            (facts->values[i].kind && facts->values[i].number == known->values[i].number))
            continue;
        known->values[i] = (Known){0};
        has_changed = true;
    }
    if (has_changed) vec_push(flat->routine->arena, &flat->todo, node);
}

static bool follow_numbers(Flattening *flat) {
    arrive(flat, flat->routine->nodes.items[0], &flat->state);
    while (flat->todo.count) {
        const Node *node = vec_pop(&flat->todo);
        Facts facts = flat->arrived[node->index];
        work_spend(&flat->routine->job->work,
                   16 * (uint64_t)node->successors.count + node->body->statements.count);
        run(flat, &facts, node);
        vec_each (next, &node->successors) {
            Facts after = facts;
            Node *target = *next;
            if (target == flat->dispatcher) {
                run(flat, &after, target);
                Known index = cs_evaluate(&after, target->body->test);
                if (index.kind != KNOWN_NUMBER) return false;
                target = cs_successor_for(target, index.number);
                if (target == flat->dispatcher || graph_position(&node->successors, target) != NONE)
                    return false;
                flat->targets[node->index] = target;
            }
            arrive(flat, target, &after);
        }
    }
    return true;
}

typedef struct {
    const Flattening *flat;
    bool is_found;
} Stray;

static void find_stray(void *context, Expr **slot) {
    Stray *stray = context;
    stray->is_found |= is_state(stray->flat, cs_local(*slot));
}

/* The state must be closed: only numbers and state flow into it, and it flows nowhere else. */
static bool find_state(Flattening *flat) {
    const NodeVec *nodes = &flat->routine->nodes;
    if (!add_state(flat, flat->dispatcher->body->test)) return false;
    for (uint32_t known = 0; known < flat->state.count;) {
        known = flat->state.count;
        vec_each (node, nodes) {
            work_spend(&flat->routine->job->work, 1 + (*node)->body->statements.count);
            vec_each (statement, &(*node)->body->statements) {
                if (sets_state(flat, *statement)
                        ? !add_state(flat, (*statement)->value)
                        : *node == flat->dispatcher &&
                              !add_state(flat, (*statement)->value ? (*statement)->value
                                                                   : flat->dispatcher->body->test))
                    return false;
            }
        }
    }
    Stray stray = {flat};
    vec_each (node, nodes) {
        vec_each (statement, &(*node)->body->statements) {
            if (!sets_state(flat, *statement)) cs_walk(&(*statement)->value, find_stray, &stray);
        }
        if (*node != flat->dispatcher) cs_walk(&(*node)->body->test, find_stray, &stray);
    }
    return !stray.is_found;
}

static bool unflatten_at(Routine *routine, Node *dispatcher) {
    uint32_t count = routine->nodes.count;
    Flattening flat = {routine, dispatcher, {routine}};
    if (!find_state(&flat)) return false;
    work_spend(&routine->job->work, 64 * (uint64_t)count);
    flat.arrived = arena_new(routine->arena, Facts, count);
    flat.is_reached = arena_new(routine->arena, bool, count);
    flat.targets = arena_new(routine->arena, Node *, count);
    if (!follow_numbers(&flat)) return false;
    vec_each (node, &routine->nodes) {
        StatementVec *list = &(*node)->body->statements;
        uint32_t kept = 0;
        vec_each (statement, list) {
            if (!sets_state(&flat, *statement)) list->items[kept++] = *statement;
        }
        list->count = kept;
        if (flat.targets[(*node)->index])
            graph_redirect(&routine->job->work, *node, dispatcher, flat.targets[(*node)->index]);
    }
    graph_order(&routine->job->work, &routine->nodes, NULL, NULL);
    return true;
}

/* `state = (a or b) ^ key` is a node of its own after a branch; each arm gets a copy. */
static void copy_joins(Routine *routine, Node *dispatcher) {
    for (uint32_t i = dispatcher->predecessors.count; i--;) {
        Node *join = dispatcher->predecessors.items[i];
        const Statement *only = join->body->statements.count == 1 && join->successors.count == 1
                                    ? join->body->statements.items[0]
                                    : NULL;
        if (!only || !cs_assigned(only) || cs_assigned(only)->kind != LOCAL_SLOT) continue;
        for (uint32_t k = join->predecessors.count; k-- > 1;) {
            Node *arm = join->predecessors.items[k];
            if (arm->successors.count != 1 || arm->zone != join->zone) continue;
            vec_push(routine->arena, &arm->body->statements,
                     statement_new(routine->arena, STATEMENT_DO, only->address,
                                   cs_clone(routine, only->value)));
            graph_redirect(&routine->job->work, arm, join, dispatcher);
        }
    }
}

bool cs_unflatten(Routine *routine) {
    bool has_changed = false;
    for (uint32_t i = 0; i < routine->nodes.count; i++) {
        Node *node = routine->nodes.items[i];
        if (!node->cases.count || node->loop != node || node->predecessors.count < 3 ||
            zone_is_entry(node))
            continue;
        copy_joins(routine, node);
        cs_count(routine);
        if (unflatten_at(routine, node)) has_changed = true;
    }
    graph_order(&routine->job->work, &routine->nodes, NULL, NULL);
    return has_changed;
}
