/* Names come from the source where it left any, and else from a variable's type or first value. No
 * two variables of a method share one, so none hides another. */
#include <inttypes.h>

#include "engine/csharp/shape/shape.h"

typedef struct Nest {
    struct Nest *outer;
    StatementVec *list; /* NULL for the head of a for. */
    Statement *owner;
    uint32_t depth, position, position_in_outer;
    bool repeats; /* A declaration in it may run more than once, or be jumped over. */
    LocalVec locals;
} Nest;

typedef struct {
    Routine *routine;
    Nest *block;
    VEC(Nest *) blocks;
    LocalVec seen;
    VEC(Routine *) lambdas;
    unsigned lambda_depth;
    bool has_labels;
} Declarer;

static const char *lower_camel(Arena *arena, const char *name) {
    name += name[0] == 'I' && name[1] >= 'A' && name[1] <= 'Z' && name[2] >= 'a';
    if (*name < 'A' || *name > 'Z') return NULL;
    char *copy = arena_text(arena, name, strlen(name));
    for (char *at = copy; *at >= 'A' && *at <= 'Z' && (at == copy || at[1] < 'a'); at++)
        *at += 'a' - 'A';
    return cs_is_keyword(copy) ? NULL : copy;
}

static const char *stem_of(const Routine *routine, const Local *local) {
    const CilType *type =
        local->type->kind == ELEMENT_REFERENCE ? local->type->element : local->type;
    if (local->hint && *local->hint) return cs_identifier(routine->arena, local->hint, "value");
    if (local->kind == LOCAL_CAUGHT) return "ex";
    switch (type->kind) {
    case ELEMENT_BOOL: return "flag";
    case ELEMENT_CHAR: return "c";
    case ELEMENT_U1: return "b";
    case ELEMENT_STRING: return "text";
    case ELEMENT_OBJECT: return "obj";
    case ELEMENT_VECTOR:
    case ELEMENT_ARRAY: return "array";
    case ELEMENT_POINTER:
    case ELEMENT_NINT: return "ptr";
    case ELEMENT_CLASS: {
        if (cs_is_nullable(type)) return "value";
        const char *name =
            lower_camel(routine->arena, cs_class_facts(routine->job->csharp, type->named)->name);
        return name ? name : "value";
    }
    default: return type->kind <= ELEMENT_R8 ? "num" : "value";
    }
}

static const char *claim(Job *job, const char *stem) {
    Arena *arena = job->work.arena;
    const char *name = stem;
    uint32_t number = text_map_get(&job->names, stem);
    if (number != NONE) {
        do {
            name = arena_format(arena, "%s%u", stem + (*stem == '@'), number++);
        } while (text_map_get(&job->names, name) != NONE);
        text_map_put(arena, &job->names, stem, number);
    }
    text_map_put(arena, &job->names, name, 2);
    return name;
}

static void name_local(Routine *routine, Local *local) {
    static const char *const counters[] = {"i", "j", "k", "l", "m", "n"};
    Job *job = routine->job;
    const CSharpNotes *notes = &job->csharp->notes;
    if (local->name) return;
    if (!job->is_to_compile) {
        uint64_t offset = local->address ? local->address - job->csharp->program->image->base : 0;
        const char *id =
            local->kind == LOCAL_PARAMETER && routine->method == job->method
                ? arena_format(routine->arena, "p%u", local->number)
                : arena_format(routine->arena, "v%" PRIx64 "_%u", offset, local->number);
        local->id = claim(job, arena_format(routine->arena, " %s_", id)) + 1;
        if (text_ends_with(local->id, "_")) local->id = id;
    }
    const char *stem = stem_of(routine, local);
    for (unsigned i = 0; local->is_counter && !local->hint && i < COUNT_OF(counters); i++) {
        stem = counters[i];
        if (text_map_get(&job->names, stem) == NONE) break;
    }
    /* The automatic name is taken in any case, so that a given one moves no other. */
    local->name = claim(job, stem);
    const char *given = local->id && notes->variable && job->function != NONE
                            ? notes->variable(notes->context, job->function, local->id)
                            : NULL;
    if (given && !text_equal(given, local->name))
        local->name = claim(job, cs_identifier(routine->arena, given, "value"));
}

/* A position of NONE only says which block the variable must at least be in. */
static void see(Declarer *declarer, Local *local, uint32_t position) {
    if (local->routine != declarer->routine || local->kind == LOCAL_THIS) return;
    Nest *block = declarer->block;
    if (!local->block) {
        vec_push(declarer->routine->arena, &declarer->seen, local);
        local->block = block;
        local->position = position;
    }
    while (local->block != block) {
        work_spend(&declarer->routine->job->work, 1);
        if (local->block->depth > block->depth) {
            local->position = local->block->position_in_outer;
            local->block = local->block->outer;
        } else {
            position = block->position_in_outer;
            block = block->outer;
        }
    }
    local->position = MIN(local->position, position);
}

static void hint_from(Routine *routine, Local *local, const Expr *value) {
    if (!local || local->hint || local->is_counter || local->kind >= LOCAL_CAUGHT) return;
    if (value->kind == CS_LENGTH) local->hint = "length";
    if (value->kind != CS_PROPERTY && value->kind != CS_CALL) return;
    const char *name = value->member->name;
    size_t prefix = text_starts_with(name, "get_") && value->count <= 1 ? 4
                    : text_starts_with(name, "Get")                     ? 3
                                                                        : 0;
    if (prefix && strlen(name) < 24) local->hint = lower_camel(routine->arena, name + prefix);
}

static void see_expr(void *context, Expr **slot) {
    Declarer *declarer = context;
    Expr *expr = *slot;
    if (expr->kind == CS_LOCAL) see(declarer, cs_local(expr), declarer->block->position);
    if (cs_is_store(expr)) hint_from(declarer->routine, cs_local(expr->in[0]), expr->in[1]);
    if (expr->kind != CS_LAMBDA) return;
    if (!declarer->lambda_depth++)
        vec_push(declarer->routine->arena, &declarer->lambdas, expr->routine);
    cs_walk_list(&expr->routine->statements, see_expr, declarer);
    declarer->lambda_depth--;
}

static void doubt_store(void *context, Expr **slot) {
    (void)context;
    if (cs_is_store(*slot) && cs_local((*slot)->in[0])) cs_local((*slot)->in[0])->is_unset = true;
}

static void open_block(Declarer *declarer, Statement *owner, StatementVec *list) {
    Nest *outer = declarer->block, *block = arena_new(declarer->routine->arena, Nest, 1);
    bool repeats = owner && list &&
                   (owner->kind == STATEMENT_WHILE || owner->kind == STATEMENT_DO_WHILE ||
                    owner->kind == STATEMENT_SWITCH || owner->form == FORM_FOREACH);
    *block = outer ? (Nest){outer,
                            list,
                            owner,
                            outer->depth + 1,
                            0,
                            outer->position,
                            outer->repeats || repeats}
                   : (Nest){.list = list};
    vec_push(declarer->routine->arena, &declarer->blocks, declarer->block = block);
}

static void see_list(Declarer *declarer, Statement *owner, StatementVec *list) {
    if (!list->count) return;
    open_block(declarer, owner, list);
    Nest *block = declarer->block;
    for (; block->position < list->count; block->position++) {
        Statement *statement = list->items[block->position];
        declarer->has_labels |= statement->kind == STATEMENT_LABEL;
        if (statement->value && statement->value->kind == CS_SCOPE) {
            for (uint32_t i = 0; i < statement->value->count; i++)
                see(declarer, cs_local(statement->value->in[i]), NONE);
            continue;
        }
        bool is_for = statement->start && statement->kind == STATEMENT_WHILE;
        if (is_for) open_block(declarer, statement, NULL);
        if (is_for) cs_walk(&statement->start->value, see_expr, declarer);
        /* A filter of several statements is written as a lambda, which a compiler does not look
         * into. */
        if (statement->kind == STATEMENT_HANDLER && statement->zone->kind == ZONE_FILTER &&
            statement->body.count > 1)
            cs_walk_list(&statement->body, doubt_store, NULL);
        if (statement->kind == STATEMENT_HANDLER && statement->zone->clause)
            see(declarer, cs_local(statement->zone->clause), 0);
        cs_walk(&statement->place, see_expr, declarer);
        cs_walk(&statement->value, see_expr, declarer);
        cs_walk_list(&statement->steps, see_expr, declarer);
        see_list(declarer, statement, &statement->body);
        see_list(declarer, statement, &statement->other);
        declarer->block = block;
    }
    declarer->block = block->outer;
}

static void lift_out(Local *local) {
    local->position = local->block->position_in_outer;
    local->block = local->block->outer;
}

static bool starts_at(Routine *routine, Statement *statement, const Local *local) {
    return cs_assigned(statement) == local && !local->is_unset &&
           !cs_mentions(routine, statement->value->in[1], local);
}

/* There is none in the head of a for, between handlers, or in a filter that is one expression. */
static bool has_room(const Nest *block) {
    const Statement *owner = block->owner;
    if (!block->list || !owner) return block->list;
    if (owner->kind == STATEMENT_TRY) return block->list != &owner->other;
    return owner->kind != STATEMENT_HANDLER || owner->zone->kind != ZONE_FILTER ||
           block->list->count > 1;
}

static void place(Declarer *declarer, Local *local) {
    Routine *routine = declarer->routine;
    if (local->is_declared || local->kind >= LOCAL_CAUGHT || local->position == NONE) return;
    if (!local->block->list && starts_at(routine, local->block->owner->start, local)) {
        local->block->owner->start->form = FORM_DECLARATION;
        return;
    }
    while (!has_room(local->block) || (local->is_unset && local->block->outer &&
                                       (local->block->repeats || declarer->has_labels)))
        lift_out(local);
    if (local->is_unset && declarer->has_labels) local->position = 0;
    Statement *first = local->block->list->items[local->position];
    if (starts_at(routine, first, local)) {
        first->form = FORM_DECLARATION;
    } else {
        vec_push(routine->arena, &local->block->locals, local);
    }
}

static int by_position(const void *a, const void *b) {
    const Local *left = *(Local *const *)a, *right = *(Local *const *)b;
    return left->position != right->position ? COMPARE(left->position, right->position)
                                             : COMPARE(left->index, right->index);
}

static void add_declarations(Routine *routine, Nest *block) {
    StatementVec old = *block->list, *list = block->list;
    bool has_scope = false;
    vec_each (item, &old) has_scope |= (*item)->value && (*item)->value->kind == CS_SCOPE;
    if (!block->locals.count && !has_scope) return;
    vec_sort(&block->locals, by_position);
    *list = (StatementVec){0};
    for (uint32_t i = 0, next = 0; i < old.count; i++) {
        for (; next < block->locals.count && block->locals.items[next]->position == i; next++) {
            Local *local = block->locals.items[next];
            Expr *value = cs_variable(routine, local);
            if ((local->is_unset || local->is_shared) && local->type->kind != ELEMENT_REFERENCE)
                value = cs_assign(routine, value,
                                  cs_loosen(cs_typed(routine, cs_new(routine, CS_DEFAULT,
                                                                     local->type, NULL, NULL))));
            vec_push(routine->arena, list, statement_new(routine->arena, STATEMENT_DO, 0, value));
            vec_last(list)->form = FORM_DECLARATION;
        }
        if (!old.items[i]->value || old.items[i]->value->kind != CS_SCOPE)
            vec_push(routine->arena, list, old.items[i]);
    }
}

void cs_declare(Routine *routine) {
    if (routine->is_declared) return;
    routine->is_declared = true;
    Declarer declarer = {routine};
    vec_each (parameter, &routine->parameters) name_local(routine, *parameter);
    open_block(&declarer, NULL, &routine->statements);
    cs_walk_list(&routine->initializers, see_expr, &declarer);
    cs_walk(&routine->chained, see_expr, &declarer);
    vec_each (local, &declarer.seen) {
        name_local(routine, *local);
        (*local)->block = NULL;
        (*local)->is_declared = (*local)->is_in_head = (*local)->kind < LOCAL_CAUGHT;
    }
    declarer = (Declarer){routine, .lambdas = declarer.lambdas};
    see_list(&declarer, NULL, &routine->statements);
    vec_each (local, &declarer.seen) {
        name_local(routine, *local);
        place(&declarer, *local);
    }
    vec_each (block, &declarer.blocks) {
        if ((*block)->list) add_declarations(routine, *block);
    }
    vec_each (lambda, &declarer.lambdas) cs_declare(*lambda);
}
