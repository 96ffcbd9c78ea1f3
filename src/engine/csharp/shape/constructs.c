/* using, lock, for and foreach, from what compilers make of them. */
#include "engine/csharp/shape/shape.h"
#include "engine/csharp/simplify/simplify.h"

/* The statement so many before the last, or NULL. */
static Statement *before(const StatementVec *list, uint32_t distance) {
    return distance < list->count ? list->items[list->count - 1 - distance] : NULL;
}

static void drop_before(StatementVec *list, uint32_t count) {
    Statement *last = vec_last(list);
    list->count -= count;
    vec_last(list) = last;
}

static void drop_first(StatementVec *list, uint32_t at) {
    memmove(list->items + at, list->items + at + 1, (--list->count - at) * sizeof *list->items);
}

static Local *set_once(const Routine *routine, const Statement *statement) {
    Local *local = statement ? cs_assigned(statement) : NULL;
    return local && local->routine == routine && local->sets == 1 && local->kind < LOCAL_CAUGHT
               ? local
               : NULL;
}

static const StatementVec *finally_of(const Statement *statement) {
    const Statement *handler = statement->kind == STATEMENT_TRY && statement->other.count == 1
                                   ? statement->other.items[0]
                                   : NULL;
    return handler && handler->zone->kind == ZONE_FINALLY ? &handler->body : NULL;
}

static const Expr *bare(const Expr *expr) {
    while (expr->kind == CS_BOX || expr->kind == CS_CAST || expr->kind == CS_ADDRESS)
        expr = expr->in[0];
    return expr;
}

/* The call that a statement is, perhaps under a test, which it then gives too. */
static const Expr *guarded_call(const Statement *statement, const char *name, const Expr **test) {
    bool is_guarded =
        statement->kind == STATEMENT_IF && !statement->other.count && statement->body.count == 1;
    *test = is_guarded ? statement->value : NULL;
    if (is_guarded) statement = statement->body.items[0];
    return statement->kind == STATEMENT_DO && cs_calls(statement->value, name, 1) ? statement->value
                                                                                  : NULL;
}

/* Whether a finally only disposes of the variable. One that tests its type first is a foreach's. */
static bool disposes(const StatementVec *finally, const Local *local, bool *tests_type) {
    if (!finally || !finally->count || finally->count > 2) return false;
    const Statement *last = vec_last(finally);
    const Expr *test = NULL, *call = guarded_call(last, "Dispose", &test),
               *cast = finally->count == 2 && cs_assigned(finally->items[0])
                           ? finally->items[0]->value
                           : NULL;
    if (!call || (finally->count == 2 && !cast) ||
        (test && (!cs_is_binary(test, IL_UNEQUAL) || test->in[1]->kind != CS_NULL)))
        return false;
    const Expr *tested = test ? bare(test->in[0]) : NULL;
    if (!cast && cs_is_store(tested)) cast = tested, tested = tested->in[0];
    const Local *disposed = cs_local(bare(call->in[0]));
    if (!disposed || (tested && cs_local(tested) != disposed) ||
        !cs_is_interface(call->member->owner))
        return false;
    *tests_type = cast;
    return cast ? cast->in[1]->kind == CS_AS && cs_local(cast->in[0]) == disposed &&
                      cs_local(bare(cast->in[1]->in[0])) == local
                : disposed == local;
}

static void make_block(Statement *statement, unsigned form, Local *local, Expr *place,
                       Expr *value) {
    *statement = (Statement){STATEMENT_BLOCK, statement->ends_flow && form != FORM_FOREACH,
                             (uint8_t)form,   .address = statement->address,
                             place,           value,
                             statement->body};
    if (local) local->is_declared = true;
}

/* Whether the variable is named only in this statement and where it is set. */
static bool is_confined(Routine *routine, Statement *statement, const Local *local) {
    return !local->is_shared && cs_mentions_in(routine, statement, local) == local->uses;
}

void cs_find_using(Routine *routine, StatementVec *list) {
    Statement *whole = vec_last(list), *start = before(list, 1);
    Local *local = set_once(routine, start);
    bool tests_type;
    if (!local || !disposes(finally_of(whole), local, &tests_type) || tests_type ||
        local->type->kind == ELEMENT_OBJECT)
        return;
    bool is_named = cs_mentions_in(routine, &(Statement){.body = whole->body}, local);
    Expr *value = start->value->in[1], *place = start->value->in[0];
    whole->address = start->address;
    if (is_confined(routine, whole, local)) {
        is_named |= value->kind == CS_NULL || !cil_type_equal(value->type, local->type);
        make_block(whole, FORM_USING, local, is_named ? place : NULL, value);
        drop_before(list, 1);
    } else {
        make_block(whole, FORM_USING, NULL, NULL, cs_clone(routine, place));
    }
}

static bool is_monitor(const Expr *call, const char *name, uint32_t count) {
    return cs_calls(call, name, count) &&
           cil_type_is(call->member->owner, "System.Threading", "Monitor");
}

void cs_find_lock(Routine *routine, StatementVec *list) {
    Statement *whole = vec_last(list);
    const StatementVec *finally = finally_of(whole);
    const Expr *test = NULL, *leave = finally && finally->count == 1
                                          ? guarded_call(finally->items[0], "Exit", &test)
                                          : NULL;
    if (!is_monitor(leave, "Exit", 1) || !before(list, 1) || (test && !whole->body.count)) return;
    const Local *object = cs_local(leave->in[0]), *flag = cs_local(test);
    const Statement *entry = test ? whole->body.items[0] : before(list, 1);
    if (!object || entry->kind != STATEMENT_DO || !is_monitor(entry->value, "Enter", test ? 2 : 1))
        return;
    if (test && (!flag || cs_receiver(entry->value->in[1]) != flag ||
                 set_once(routine, before(list, 1)) != flag ||
                 !cs_is_number(before(list, 1)->value->in[1], 0) || flag->uses != 2))
        return;
    Expr *locked = entry->value->in[0];
    uint32_t taken = 1;
    if (cs_local(cs_is_store(locked) ? locked->in[0] : locked) != object || object->sets > 1)
        return;
    if (cs_is_store(locked) && object->uses == 1) {
        locked = locked->in[1];
    } else if (set_once(routine, before(list, 2)) == object && object->uses == 2) {
        locked = before(list, ++taken)->value->in[1];
    }
    if (test) drop_first(&whole->body, 0);
    whole->address = entry->address;
    make_block(whole, FORM_LOCK, NULL, NULL, locked);
    drop_before(list, taken);
}

static Local *stepped(const Statement *statement) {
    return statement->kind == STATEMENT_DO && statement->value->kind == CS_ASSIGN
               ? cs_local(statement->value->in[0])
               : NULL;
}

void cs_find_for(Routine *routine, StatementVec *list) {
    Statement *loop = vec_last(list), *start = before(list, 1);
    StatementVec *steps = loop->continues ? &loop->steps : &loop->body;
    Local *counter = steps->count && loop->value ? stepped(vec_last(steps)) : NULL;
    if (!counter || !cs_mentions(routine, loop->value, counter) ||
        !(vec_last(steps)->value->sign ||
          cs_mentions(routine, vec_last(steps)->value->in[1], counter)))
        return;
    if (!start || cs_assigned(start) != counter) return;
    if (!loop->continues) vec_push(routine->arena, &loop->steps, vec_pop(steps));
    loop->start = start;
    counter->is_counter = counter->type->kind == ELEMENT_I4 || counter->type->kind == ELEMENT_U4;
    drop_before(list, 1);
}

static void find_write(void *context, Expr **slot) {
    const Local **local = context;
    const Expr *expr = *slot;
    bool is_member =
        expr->kind == CS_FIELD ||
        ((expr->kind == CS_CALL || expr->kind == CS_PROPERTY) && expr->member->has_this) ||
        expr->kind == CS_AWAIT;
    for (uint32_t i = is_member; i < expr->count; i++) {
        const Expr *operand = expr->in[i];
        bool is_place = operand->kind == CS_ADDRESS || (expr->kind == CS_ASSIGN && !i);
        if (operand->kind == CS_ADDRESS) operand = operand->in[0];
        while ((operand->kind == CS_FIELD || operand->kind == CS_PROPERTY) && operand->count &&
               operand->in[0]->kind == CS_ADDRESS)
            operand = operand->in[0]->in[0];
        if (is_place && expr->kind != CS_ADDRESS && cs_local(operand) == *local) *local = NULL;
    }
}

static bool is_read_only(const StatementVec *list, uint32_t first, const Local *local) {
    cs_walk_list(&(StatementVec){list->items + first, list->count - first}, find_write,
                 (void *)&local);
    return local;
}

static void find_current(void *context, Expr **slot) {
    Expr **pattern = context;
    if (cs_calls(*slot, "get_Current", 1) && cs_local(bare((*slot)->in[0])) == cs_local(pattern[0]))
        pattern[1] = *slot;
}

/* Takes the use of the element from the start of a loop's body, and gives the variable for it. */
static Local *take_element(Routine *routine, Statement *loop, const Expr *element) {
    StatementVec *body = &loop->body;
    uint32_t at =
        body->count > 1 && body->items[0]->value && body->items[0]->value->kind == CS_SCOPE;
    Statement *first = body->count ? body->items[at] : NULL;
    if (!first || !first->value || first->kind == STATEMENT_WHILE ||
        first->kind == STATEMENT_DO_WHILE)
        return NULL;
    Local *local = set_once(routine, first);
    const Expr *value = local ? first->value->in[1] : NULL;
    bool is_cast = value && value->kind == CS_CAST && cil_type_equal(value->type, local->type);
    if (local && cs_equal(is_cast ? value->in[0] : value, element) &&
        (is_cast || cil_type_equal(local->type, element->type)) &&
        cs_mentions_in(routine, loop, local) > local->uses && !local->is_unset &&
        is_read_only(body, at + 1, local) &&
        (!local->is_shared || (at && cs_mentions(routine, body->items[0]->value, local)))) {
        drop_first(body, at);
        return local;
    }
    Expr *parent, **slot = cs_find_use(routine, &first->value, element, element, &parent);
    if (!slot || (parent && parent->kind == CS_ADDRESS && element->kind == CS_ELEMENT)) return NULL;
    local = cs_new_local(routine, LOCAL_NAMED, element->type, loop->address, 0);
    local->hint = "item";
    *slot = cs_variable(routine, local);
    return local;
}

static void finish_foreach(Routine *routine, Statement *whole, Statement *loop, Local *local,
                           Expr *collection) {
    whole->body = loop->body;
    make_block(whole, FORM_FOREACH, local, cs_variable(routine, local), collection);
    if (!local->hint && local->type->named) local->hint = "item";
}

static void find_enumeration(Routine *routine, StatementVec *list) {
    Statement *whole = vec_last(list), *start = before(list, 1);
    bool is_using = whole->kind == STATEMENT_BLOCK, tests_type;
    if (is_using ? whole->form != FORM_USING || !whole->place : !set_once(routine, start)) return;
    Expr *place = is_using ? whole->place : start->value->in[0],
         *made = is_using ? whole->value : start->value->in[1];
    Local *enumerator = cs_local(place);
    if (!cs_calls(made, "GetEnumerator", 1) || !made->member->has_this ||
        (!made->is_virtual && cs_local(made->in[0]) && cs_local(made->in[0])->kind == LOCAL_THIS &&
         !cil_type_equal(made->member->owner, cs_local(made->in[0])->type)))
        return;
    if (whole->kind == STATEMENT_TRY && !disposes(finally_of(whole), enumerator, &tests_type))
        return;
    /* Without a finally, only an enumerator that is known to need none will do. */
    if (whole->kind == STATEMENT_WHILE &&
        !(enumerator->type->named && enumerator->type->named->is_defined &&
          !enumerator->type->named->interfaces.count && enumerator->type->named->is_value))
        return;
    Statement *loop = whole->kind == STATEMENT_WHILE ? whole
                      : whole->body.count            ? whole->body.items[0]
                                                     : NULL;
    const Statement *last =
        loop && loop != whole && whole->body.count == 2 ? whole->body.items[1] : NULL;
    bool is_plain_end =
        last && (last->kind >= STATEMENT_GOTO || (last->kind == STATEMENT_RETURN &&
                                                  (!last->value || last->value->kind <= CS_LOCAL)));
    if (!loop || (loop != whole && whole->body.count > 1u + is_plain_end) ||
        loop->kind != STATEMENT_WHILE || loop->steps.count ||
        !cs_calls(loop->value, "MoveNext", 1) || cs_local(bare(loop->value->in[0])) != enumerator ||
        cs_mentions_in(routine, loop, enumerator) != 2 ||
        (!is_using && !is_confined(routine, whole, enumerator)))
        return;
    Expr *pattern[2] = {place};
    cs_walk_list(&(StatementVec){loop->body.items, MIN(loop->body.count, 2)}, find_current,
                 pattern);
    Local *local = pattern[1] ? take_element(routine, loop, pattern[1]) : NULL;
    if (!local) return;
    Expr *collection = made->in[0]->kind == CS_ADDRESS ? made->in[0]->in[0] : made->in[0];
    if (collection->type->kind == ELEMENT_REFERENCE)
        collection = cs_target(routine, collection, collection->type->element);
    if (cs_needs_cast(routine->job->csharp, collection->type, made->member))
        collection = cs_new(routine, CS_CAST, made->member->owner, collection, NULL);
    if (!is_using) whole->address = start->address;
    finish_foreach(routine, whole, loop, local, collection);
    if (!is_using) drop_before(list, 1);
    /* The list has room, since the statement that made the enumerator is gone. */
    if (last) list->items[list->count++] = (Statement *)last;
}

static void find_array_walk(Routine *routine, StatementVec *list) {
    Statement *loop = vec_last(list), *start = before(list, 1);
    Local *array = set_once(routine, start), *index = loop->start ? cs_assigned(loop->start) : NULL;
    if (!array || !index || array->uses != 2 || array->is_shared || index->is_shared ||
        index->uses != 3 || index->sets != 2 || loop->steps.count != 1 ||
        !cs_is_number(loop->start->value->in[1], 0) || !cs_is_binary(loop->value, IL_LESS) ||
        cs_local(loop->value->in[0]) != index)
        return;
    const Expr *length = loop->value->in[1], *step = loop->steps.items[0]->value->in[1];
    bool is_text = array->type->kind == ELEMENT_STRING && cs_calls(length, "get_Length", 1);
    if ((!is_text && (length->kind != CS_LENGTH || array->type->kind != ELEMENT_VECTOR)) ||
        cs_local(length->in[0]) != array || !cs_is_binary(step, IL_ADD) ||
        cs_local(step->in[0]) != index || !cs_is_number(step->in[1], 1))
        return;
    Expr *element = cs_new(routine, is_text ? CS_PROPERTY : CS_ELEMENT,
                           is_text ? CS_TYPE(CHAR) : array->type->element,
                           cs_variable(routine, array), cs_variable(routine, index));
    CilMember letters = {.name = "get_Chars", CS_TYPE(STRING)};
    element->member = is_text ? &letters : NULL;
    element->is_virtual = is_text;
    Expr *collection = start->value->in[1];
    Local *local = take_element(routine, loop, element);
    if (!local) return;
    if (!cil_type_equal(collection->type, array->type))
        collection = cs_new(routine, CS_CAST, array->type, collection, NULL);
    finish_foreach(routine, loop, loop, local, collection);
    drop_before(list, 1);
}

void cs_find_foreach(Routine *routine, StatementVec *list) {
    if (vec_last(list)->start) {
        find_array_walk(routine, list);
    } else {
        find_enumeration(routine, list);
    }
}
