/* Puts a value that is used once back where it is used, if that keeps the order of effects. */
#include "engine/csharp/simplify/simplify.h"

static bool is_pure_operation(const Expr *expr) {
    switch (expr->kind) {
    case CS_BINARY:
        return !expr->is_checked && expr->sign != IL_DIVIDE && expr->sign != IL_REMAINDER;
    case CS_CONVERT: return !expr->is_checked;
    case CS_LOCAL:
    case CS_NEGATE:
    case CS_COMPLEMENT:
    case CS_NOT:
    case CS_BOX:
    case CS_AS:
    case CS_IS:
    case CS_DELEGATE:
    case CS_LAMBDA: return true;
    default: return expr->kind <= CS_METHOD;
    }
}

bool cs_is_pure(const Expr *expr) {
    for (uint32_t i = 0; i < expr->count; i++) {
        if (!cs_is_pure(expr->in[i])) return false;
    }
    return is_pure_operation(expr) || expr->kind == CS_ADDRESS || cs_is_string_hash(expr);
}

static bool writes(Routine *routine, const Expr *expr, const Local *local) {
    routine->job->work.budget--;
    if ((expr->kind == CS_ASSIGN || expr->kind == CS_ADDRESS) && cs_local(expr->in[0]) == local)
        return true;
    for (uint32_t i = 0; i < expr->count; i++) {
        if (writes(routine, expr->in[i], local)) return true;
    }
    return false;
}

typedef struct {
    Routine *routine;
    const Expr *wanted, *value;
    Expr **slot, *parent;
} Search;

/* Gives whether the search goes on. A place that is not read has only its operands evaluated. */
static bool search_in(Search *search, Expr **slot, Expr *parent, bool is_read, unsigned depth) {
    Expr *expr = *slot;
    work_spend(&search->routine->job->work, 1);
    if (expr->kind == search->wanted->kind && cs_equal(expr, search->wanted)) {
        bool is_assigned = parent && parent->kind == CS_ASSIGN && slot == parent->in;
        if (!is_assigned && depth + search->value->depth < DEEPEST_EXPR) search->slot = slot;
        search->parent = parent;
        return false;
    }
    bool is_conditional =
        (expr->kind >= CS_AND && expr->kind <= CS_MAYBE) || expr->kind == CS_INITIALIZER;
    for (uint32_t i = 0; i < (is_conditional ? 1 : expr->count); i++) {
        if (search_in(search, &expr->in[i], expr,
                      i || !(cs_is_store(expr) || expr->kind == CS_ADDRESS), depth + 1))
            continue;
        if (search->slot)
            expr->depth = MAX(expr->depth, MAX(expr->in[i]->depth, search->value->depth) + 1);
        return false;
    }
    if (!is_read && cs_is_place(expr)) return true;
    const Local *local = cs_local(expr);
    if (!local) return is_pure_operation(expr) || expr->kind == CS_ADDRESS;
    if (local->kind == LOCAL_THIS || local->closure) return true;
    return !local->is_shared && !writes(search->routine, search->value, local);
}

Expr **cs_find_use(Routine *routine, Expr **root, const Expr *wanted, const Expr *value,
                   Expr **parent) {
    Search search = {routine, wanted, value};
    search_in(&search, root, NULL, true, 0);
    *parent = search.parent;
    return search.slot;
}

static Expr *user_of(Expr *root, const Expr *operand) {
    for (uint32_t i = 0; i < root->count; i++) {
        Expr *user = root->in[i] == operand ? root : user_of(root->in[i], operand);
        if (user) return user;
    }
    return NULL;
}

/* A compiler copies a value to a variable in order to call one of its methods. */
static bool may_be_receiver(const Routine *routine, Expr *root, const Expr *address,
                            const Expr *value) {
    const Expr *user = user_of(root, address);
    if (!user || user->in[0] != address) return false;
    bool is_member =
        user->kind == CS_AWAIT || user->kind == CS_FIELD ||
        ((user->kind == CS_CALL || user->kind == CS_PROPERTY) && user->member->has_this);
    const Expr *outer = is_member && cs_is_place(user) ? user_of(root, user) : NULL;
    if (!is_member ||
        (outer && outer->in[0] == user && (outer->kind == CS_ASSIGN || outer->kind == CS_ADDRESS)))
        return false;
    if (!cs_is_place(value) || value->kind == CS_PROPERTY || user->kind != CS_CALL) return true;
    bool is_fixed = value->kind == CS_FIELD &&
                    (value->member->definition ? value->member->definition->flags & FIELD_READ_ONLY
                                               : !value->count);
    return is_fixed || value->type->kind < ELEMENT_STRING || cs_is_nullable(value->type) ||
           cs_enumeration(routine->job->csharp, value->type);
}

/* The value as it would be read back from a variable. */
static Expr *as_stored(Routine *routine, Expr *value, const Local *local) {
    const CilType *type = local->type;
    if (local->kind != LOCAL_NAMED || cil_type_equal(type, value->type) || cs_is_object(type))
        return value;
    if (value->kind == CS_NUMBER)
        return cs_number(routine, cs_wrap(value->number, type->kind), type);
    if (type->kind == ELEMENT_BOOL) return cs_truth(routine, value);
    bool is_number = cs_is_integer(type->kind) || cs_is_real(type->kind);
    return is_number && cil_element_size(type->kind) != 8 && value->type->kind != ELEMENT_BOOL
               ? cs_new(routine, CS_CONVERT, type, value, NULL)
               : value;
}

/* The source most likely had no such variable. */
static bool is_compilers(const Local *local, const Statement *next, const Expr *value,
                         const Expr *parent) {
    if (local->kind != LOCAL_NAMED || value->kind == CS_DEFAULT ||
        (local->is_hoisted && !local->hint))
        return true;
    if (local->hint) return false;
    if (cs_calls(next->value, ".ctor", next->value->count)) return true;
    if (next->kind == STATEMENT_RETURN) return !parent;
    if (next->kind == STATEMENT_IF) return !parent || parent->kind == CS_NOT;
    bool is_built = value->kind == CS_INITIALIZER || value->kind == CS_ARRAY ||
                    value->kind == CS_LOCAL || value->kind == CS_AWAIT;
    return is_built || (parent && parent == next->value && parent->kind == CS_ASSIGN &&
                        cs_local(parent->in[0]));
}

static bool inline_into(Routine *routine, const Statement *first, Statement *next) {
    Local *local = cs_assigned(first);
    if (!next->value || !cs_is_constant_local(local) || local->uses != 1 ||
        cs_is_closure(routine, local->type))
        return false;
    Expr *value = first->value->in[1], *parent;
    const Local *inner = cs_is_store(value) ? cs_local(value->in[0]) : NULL;
    const Local *next_set = cs_assigned(next);
    bool is_chained = cs_is_store(next->value) && cs_local(next->value->in[1]) == local;
    if (inner && next->kind == STATEMENT_DO && !is_chained &&
        !(next_set && next_set->kind == LOCAL_SLOT) &&
        !cs_calls(next->value, ".ctor", next->value->count) && !cs_calls(next->value, "Enter", 1))
        return false;
    Expr **slot = cs_find_use(routine, &next->value, first->value->in[0], value, &parent);
    if (!slot || (value->kind == CS_STACKALLOC &&
                  (local->kind == LOCAL_NAMED || !parent ||
                   (parent->kind != CS_ASSIGN && (parent->kind != CS_NEW || slot != parent->in)))))
        return false;
    bool is_addressed = parent && parent->kind == CS_ADDRESS;
    if (is_addressed ? !may_be_receiver(routine, next->value, parent, value)
                     : !is_compilers(local, next, value, parent))
        return false;
    *slot = as_stored(routine, value, local);
    if (is_addressed && !cil_type_equal((*slot)->type, local->type))
        *slot = cs_new(routine, CS_CONVERT, local->type, *slot, NULL);
    local->sets = local->uses = 0;
    return true;
}

static void make_alias(Local *copy, Local *original) {
    original->uses += copy->uses - 1;
    original->is_addressed |= copy->is_addressed;
    if (original->kind == LOCAL_TEMPORARY && copy->kind == LOCAL_NAMED && copy->uses)
        original->kind = LOCAL_NAMED;
    if (!original->hint) original->hint = copy->hint;
    copy->alias = original;
}

/* A foreach is known by its copy of an array or a string. */
static bool may_be_sources(const Local *local) {
    return local->hint || local->type->kind == ELEMENT_VECTOR ||
           local->type->kind == ELEMENT_STRING;
}

/* True if the statement is not needed. */
static bool simplify_alone(Routine *routine, Statement *statement, bool is_last) {
    Local *local = cs_assigned(statement);
    if (local && local->routine == routine && !local->is_shared && !local->uses &&
        !local->type->is_pinned &&
        (local->kind < LOCAL_NAMED ||
         (local->kind == LOCAL_NAMED &&
          (cs_local(statement->value->in[1]) || statement->value->in[1]->kind == CS_ASSIGN ||
           ((routine->is_async || routine->is_iterator) &&
            cs_is_pure(statement->value->in[1])))))) {
        local->sets--;
        statement->value = statement->value->in[1];
        local = NULL;
    }
    if (statement->kind == STATEMENT_DO && cs_is_pure(statement->value)) {
        cs_uncount(statement->value);
        return true;
    }
    if (!local || !cs_is_constant_local(local)) return false;
    Expr *value = statement->value->in[1];
    bool is_nested = cs_is_store(value);
    Local *source = cs_local(is_nested ? value->in[0] : value);
    if (!source || source == local || !cil_type_equal(source->type, local->type)) return false;
    bool is_steady =
        source->kind == LOCAL_THIS ||
        (cs_is_constant_local(source) && source->routine == routine && !source->is_addressed);
    if (!is_steady || (source->kind == LOCAL_CAUGHT && local->outlives_handler) ||
        (local->is_addressed && (source->uses > !is_nested || source->kind == LOCAL_THIS)))
        return false;
    if (is_nested && is_last && local->kind == LOCAL_TEMPORARY) {
        source->uses++;
        make_alias(local, source);
        statement->value = value;
    } else if (!is_nested && (source->kind != LOCAL_NAMED || local->kind != LOCAL_NAMED ||
                              !may_be_sources(local))) {
        make_alias(local, source);
        return true;
    }
    return false;
}

bool cs_inline_node(Routine *routine, Node *node, bool is_last) {
    Body *body = node->body;
    StatementVec *list = &body->statements;
    Statement test = {STATEMENT_IF, .value = body->test};
    uint32_t count = list->count, kept = 0;
    bool has_changed = false;
    for (uint32_t i = 0; i < count + (body->test != NULL); i++) {
        Statement *next = i < count ? list->items[i] : &test;
        bool is_gone = false;
        while (!is_gone) {
            Statement *first =
                kept && cs_assigned(list->items[kept - 1]) ? list->items[kept - 1] : NULL;
            bool is_plain = next->kind == STATEMENT_DO;
            if (is_plain &&
                (cs_untangle(routine, next) || (cs_is_store(next->value) && !cs_assigned(next) &&
                                                cs_make_compound(routine, next->value)))) {
                has_changed = true;
            } else if (first && inline_into(routine, first, next)) {
                kept--;
            } else if (first && is_plain && cs_absorb(routine, first->value, next->value)) {
                first->address = next->address;
                next = list->items[--kept];
            } else {
                is_gone = is_plain && simplify_alone(routine, next, is_last);
                break;
            }
        }
        if (!is_gone && next != &test) list->items[kept++] = next;
    }
    list->count = kept;
    body->test = test.value;
    return has_changed || kept != count;
}
