/* The statements of each node, with the copies that its successor's phis need. */
#include <inttypes.h>

#include "engine/decompile/exceptions/exceptions.h"
#include "engine/decompile/tree/expr.h"

typedef struct {
    Variable *to, *from; /* `from` is NULL for a constant or an address. */
    Value *value;
} Copy;

static Statement *add(Tree *tree, Node *node, StatementKind kind, uint64_t address, Expr *value) {
    vec_push(tree->arena, &node->body->statements,
             statement_new(tree->arena, kind, address, value));
    return vec_last(&node->body->statements);
}

static void assign(Tree *tree, Node *node, uint64_t address, Variable *variable, Expr *value) {
    value = expr_convert(tree, value, variable->type);
    if (value->kind == EXPR_VARIABLE && value->variable == variable) return;
    add(tree, node, STATEMENT_ASSIGN, address, value)->place = expr_variable(tree, variable);
}

/* A variable that is set once takes the type of what it is set to, where that says more. */
static void adopt_type(Tree *tree, Variable *variable, const Expr *expr, const Value *value) {
    const Type *own = variable->type, *other = expr->type;
    if (variable->is_settled || own->kind == TYPE_STRUCT) return;
    if (expr_is_pointer(expr) && value->size == tree->ssa->word_size && own->kind != TYPE_FLOAT) {
        bool has_target = own->kind == TYPE_POINTER && own->target->kind != TYPE_VOID;
        bool is_derived =
            ssa_is_pure(value) && expr->kind != EXPR_CHOICE && other->target->kind != TYPE_VOID;
        if (!has_target || is_derived) {
            variable->type = other->kind == TYPE_ARRAY
                                 ? type_pointer(tree->arena, other->target, value->size)
                                 : other;
        }
    } else if (own->kind == TYPE_INTEGER && value->op == IR_LOAD && other->size == own->size) {
        variable->type = other;
    }
}

/* Compilers set neighbouring fields with one constant. False if the store is not just that. */
static bool add_field_stores(Tree *tree, Node *node, const Value *store) {
    const Value *stored = store->in[1];
    Expr *fields[sizeof(uint64_t)];
    unsigned count = 0, offset = 0;
    if (!ssa_is_const(stored) || tree->ssa->image->big_endian) return false;
    while (offset < stored->size && (fields[count] = expr_field_within(tree, store->in[0], offset)))
        offset += fields[count++]->type->size;
    if (count < 2 || offset != stored->size) return false;
    for (unsigned i = offset = 0; i < count; offset += fields[i++]->type->size) {
        Expr *part = expr_constant(tree, stored->immediate >> 8 * offset, fields[i]->type);
        add(tree, node, STATEMENT_ASSIGN, store->address, part)->place = fields[i];
    }
    return true;
}

static void add_value(Tree *tree, Node *node, Value *value) {
    Variable *variable = tree->variable_of[value->id];
    if (value->op == IR_STORE) {
        Value *stored = value->in[1];
        bool is_address = types_is_place(stored) || stored->op == SSA_IMPORT;
        const Type *type = is_address             ? tree->ssa->decompiler->void_pointer
                           : ssa_is_const(stored) ? type_integer(stored->size, false)
                                                  : types_of(tree->types, stored);
        Expr *place = expr_place(tree, value->in[0], type);
        if (place->kind == EXPR_TARGET && add_field_stores(tree, node, value)) return;
        add(tree, node, STATEMENT_ASSIGN, value->address, expr_as(tree, stored, place->type))
            ->place = place;
    } else if (value->op == IR_CALL && value->call->results->is_in_memory) {
        add(tree, node, STATEMENT_ASSIGN, value->address, expr_define(tree, value))->place =
            expr_object(tree, value->in[1], value->call->results->whole);
    } else if (variable) {
        Expr *expr = expr_define(tree, value);
        adopt_type(tree, variable, expr, value);
        assign(tree, node, value->address, variable, expr);
    } else {
        add(tree, node, STATEMENT_DO, value->address, expr_define(tree, value))->form =
            value->op == SSA_VERDICT ? FORM_VERDICT : 0;
    }
}

static bool is_read(const Copy *copies, uint32_t count, const Variable *variable) {
    for (uint32_t i = 0; i < count; i++) {
        if (copies[i].from == variable) return true;
    }
    return false;
}

/* The copies happen all at once. In a cycle, one variable is put aside first. */
static void add_copies(Tree *tree, Node *node, const Node *next) {
    Copy *copies = arena_new(tree->arena, Copy, next->phis.count);
    uint32_t count = 0, position = graph_position(&next->predecessors, node);
    uint64_t address = node->values.count ? vec_last(&node->values)->address : node->address;
    ssa_spend(tree->ssa, position / 8);
    vec_each (phi, &next->phis) {
        Copy copy = {tree->variable_of[(*phi)->id], tree->variable_of[(*phi)->in[position]->id],
                     (*phi)->in[position]};
        if (copy.to != copy.from && !ssa_is_junk(tree->ssa, copy.value)) copies[count++] = copy;
    }
    while (count) {
        uint32_t ready = 0;
        while (ready < count && is_read(copies, count, copies[ready].to)) ready++;
        ssa_spend(tree->ssa, 1 + (uint64_t)count * (ready + 1) / 16);
        if (ready == count) {
            Variable *saved = copies[0].to, *aside = tree_new_variable(tree, saved->type, address);
            tree_identify(tree, aside, arena_format(tree->arena, "t%" PRIx64, address));
            assign(tree, node, address, aside, expr_variable(tree, saved));
            for (uint32_t i = 0; i < count; i++)
                copies[i].from = copies[i].from == saved ? aside : copies[i].from;
            continue;
        }
        Copy copy = copies[ready];
        memmove(copies + ready, copies + ready + 1, (--count - ready) * sizeof copy);
        assign(tree, node, address, copy.to,
               copy.from ? expr_variable(tree, copy.from) : expr_of(tree, copy.value));
    }
}

static Expr *returned(Tree *tree, const Value *end) {
    const Results *results = tree->ssa->results;
    if (results->is_in_memory) return expr_variable(tree, tree->variable_of_port[0]);
    if (results->whole) return expr_aggregate(tree, results->ports.items, end->in, end->count);
    return end->count ? expr_as(tree, end->in[0], tree->result) : NULL;
}

static void add_end(Tree *tree, Node *node) {
    Value *end = node->end;
    Body *body = node->body;
    if (end && end->op == SSA_UNWIND) return;
    if (end) body->test_address = end->address;
    if (end && end->op == IR_RETURN) {
        add(tree, node, STATEMENT_RETURN, end->address, returned(tree, end));
    } else if (end && end->op == IR_BRANCH) {
        body->test = expr_condition(tree, end->in[0]);
    } else if (end) {
        Expr *selector = expr_integer(tree, end->in[0]);
        unsigned size = end->in[0]->size;
        body->test = expr_is_exact(selector, size, true) ? selector
                                                         : expr_exact(tree, selector, size, false);
    } else if (node->successors.count) {
        add_copies(tree, node, node->successors.items[0]);
    } else {
        const Statement *last = body->statements.count ? vec_last(&body->statements) : NULL;
        if (!last || last->kind != STATEMENT_DO) {
            add(tree, node, STATEMENT_DO, node->address,
                expr_helper(tree, "trap", 0, &type_void, NULL, NULL));
        }
        vec_last(&body->statements)->ends_flow = true;
    }
}

void tree_fill_bodies(Tree *tree) {
    tree->result = call_result_type(tree->ssa->results);
    vec_each (node, &tree->ssa->nodes) {
        (*node)->body = arena_new(tree->arena, Body, 1);
        vec_each (value, &(*node)->values) {
            if (!tree->is_inlined[(*value)->id]) add_value(tree, *node, *value);
        }
        add_end(tree, *node);
    }
}
