/* C, as the structurer of source/structure.h needs to know it. */
#include <inttypes.h>

#include "engine/decompile/tree/expr.h"

static Expr *negate(void *tree, Expr *test) {
    return expr_not(tree, test);
}

static Expr *join(void *tree, bool is_or, Expr *a, Expr *b) {
    return expr_binary(tree, is_or ? "||" : "&&", &type_bool, a, b);
}

static unsigned count_tests(const Expr *test) {
    bool is_joined = expr_is_sign(test, EXPR_BINARY, "&&") || expr_is_sign(test, EXPR_BINARY, "||");
    return is_joined ? count_tests(test->in[0]) + count_tests(test->in[1]) : 1;
}

static bool are_same_calls(const Call *a, const Call *b, uint32_t arguments) {
    for (uint32_t i = 0; i < arguments; i++) {
        const Type *first = a->types[i], *second = b->types[i];
        if (a->slots[i] != b->slots[i] ||
            (first && second ? !type_equal(first, second) : first != second))
            return false;
    }
    return a->member == b->member && a->callee.function == b->callee.function &&
           a->callee.import == b->callee.import && a->parameters == b->parameters &&
           a->results->whole == b->results->whole;
}

static bool do_the_same(const Expr *a, const Expr *b) {
    if (!a || !b) return a == b;
    if (a->kind != b->kind || a->count != b->count || a->kind == EXPR_OPAQUE) return false;
    for (uint32_t i = 0; i < a->count; i++) {
        if (!do_the_same(a->in[i], b->in[i])) return false;
    }
    if (a->kind == EXPR_CALL)
        return a->call->count == b->call->count && type_equal(a->type, b->type) &&
               are_same_calls(a->call->call, b->call->call, a->call->count - 1);
    Expr first = *a, second = *b;
    first.count = second.count = 0;
    return a->op == b->op && a->is_wide == b->is_wide && expr_equal(&first, &second);
}

static const Syntax c_syntax = {negate,
                                join,
                                count_tests,
                                expr_equal,
                                do_the_same,
                                .max_nesting = 48,
                                .most_joined = 24,
                                .lets_goto_enter_blocks = true,
                                .has_comma_operator = true};

static void label_cases(Tree *tree, Node *node) {
    const Expr *selector = node->body->test;
    vec_each (item, &node->cases) {
        unsigned size = node->end->in[0]->size;
        uint64_t number = item->value;
        bool is_named = selector->type->size == size && selector->type->kind == TYPE_INTEGER &&
                        !(number & ir_sign_bit(size));
        item->label = is_named ? expr_constant(tree, number, selector->type)
                               : expr_number(tree, number, size, selector->may_be_negative);
    }
}

static void warn_of_side_entries(Ssa *ssa, const Node *node) {
    vec_each (from, &node->predecessors) {
        if ((*from)->index > node->index && !graph_dominates(node, *from))
            ssa_warn(ssa,
                     "the loop at 0x%" PRIx64 " has several entries, so it is written with goto",
                     node->address);
    }
}

void tree_structure(Tree *tree) {
    Ssa *ssa = tree->ssa;
    tree->structurer = (Structurer){&ssa->work, &ssa->nodes, &c_syntax, tree};
    vec_each (node, &ssa->nodes) label_cases(tree, *node);
    structure_join_conditions(&tree->structurer);
    vec_each (node, &ssa->nodes) warn_of_side_entries(ssa, *node);
    tree->statements = structure_nest(&tree->structurer);
}
