/* Enumerators, tables, and the parts of LINQ that call the sample's code for each item. */
#include "engine/unpack/managed/machine.h"

/* .NET makes items only as they are asked for, so a sequence may be endless. */
static bool may_grow(Machine *machine, const Object *sequence, size_t most_numbers) {
    enum { MOST_OBJECTS = 4096 };
    if (object_length(sequence) <
        (cil_element_size(sequence->element) ? most_numbers : MOST_OBJECTS))
        return !sequence->is_spoilt && machine->steps_left-- > 0;
    if (sequence->marks & WAS_XORED) machine->unfinished = machine->at;
    return false;
}

static Object *function_at(const Call *call, uint32_t index) {
    Object *object = index < call->count ? value_object(call->values[index]) : NULL;
    return object && object->kind == OBJECT_DELEGATE ? object : NULL;
}

static bool has_item(Machine *machine, const Object *sequence, size_t index) {
    return index < object_length(sequence) && machine->steps_left-- > 0;
}

/* What one of the sample's own iterators gives. */
static Object *drain(Machine *machine, Object *iterator) {
    const CilMember *open = class_method(iterator->class, "GetEnumerator"),
                    *current = class_method(iterator->class, "get_Current"),
                    *advance = class_method(iterator->class, "MoveNext");
    enum { MOST_YIELDED = 1 << 16 };
    Value self = value_of(iterator), has_more, item;
    if (!open || !current || !advance || !machine_follow(machine, open, &self, &self)) return NULL;
    Object *items = object_new(machine, OBJECT_ARRAY, element_of(current->type), 0);
    while (items && may_grow(machine, items, MOST_YIELDED) &&
           machine_follow(machine, advance, &self, &has_more) && value_is_integer(has_more)) {
        if (!has_more.number) return items;
        machine_follow(machine, current, &self, &item);
        object_add_item(machine, items, item);
    }
    return NULL;
}

Object *call_sequence(const Call *call, uint32_t index) {
    Object *object = index < call->count ? value_object(call->values[index]) : NULL;
    if (object && object->kind == OBJECT_INSTANCE && !object->is_vague)
        return drain(call->machine, object);
    return object && object->kind <= OBJECT_ARRAY ? object : NULL;
}

static Value map_items(Call *call) {
    Machine *machine = call->machine;
    bool is_zip = call_is(call, "Zip"), is_filter = call_is(call, "Where");
    const Object *function = function_at(call, 1 + is_zip),
                 *given = function ? call_sequence(call, 0) : NULL,
                 *other = is_zip ? call_sequence(call, 1) : given;
    if (!given || !other) return UNKNOWN;
    const CilMember *method = function->held.member;
    Object *made =
        object_new(machine, OBJECT_ARRAY, is_filter ? given->element : element_of(method->type), 0);
    if (!made) return UNKNOWN;
    made->source = given->source;
    for (size_t i = 0; i < object_length(given) && i < object_length(other); i++) {
        Value values[] = {object_item(given, i),
                          is_zip ? object_item(other, i) : value_int((int64_t)i)},
              result = machine_invoke(machine, function, values, MIN(method->parameters.count, 2));
        if (!may_grow(machine, made, SIZE_MAX) || (is_filter && !result.kind)) return UNKNOWN;
        if (!is_filter || result.number)
            object_add_item(machine, made, is_filter ? values[0] : result);
    }
    return value_of(made);
}

static Value aggregate(Call *call) {
    const Object *function = call->count == 3 ? function_at(call, 2) : NULL,
                 *given = function ? call_sequence(call, 0) : NULL;
    if (!given) return UNKNOWN;
    Value values[] = {call->values[1], UNKNOWN};
    for (size_t i = 0; values[0].kind && has_item(call->machine, given, i); i++) {
        values[1] = object_item(given, i);
        values[0] = machine_invoke(call->machine, function, values, 2);
    }
    return call->machine->steps_left < 0 ? UNKNOWN : values[0];
}

static Value range(Call *call) {
    enum { LONGEST = 1 << 20 };
    int64_t first, count;
    if (!call_number(call, 0, &first) || !call_number(call, 1, &count) || (uint64_t)count > LONGEST)
        return UNKNOWN;
    Object *made = object_new(call->machine, OBJECT_ARRAY, ELEMENT_I4, 4 * (size_t)count);
    for (uint32_t i = 0; made && i < count; i++)
        memcpy(made->data + 4 * (size_t)i, &(uint32_t){(uint32_t)first + i}, 4);
    return value_of(made);
}

static Value enumerate(Call *call) {
    Object *enumerator = object_new(call->machine, OBJECT_ENUMERATOR, ELEMENT_OBJECT, 0);
    if (enumerator) enumerator->first = call->self;
    return value_of(enumerator);
}

static Value step(Call *call) {
    Object *enumerator = call->self;
    if (enumerator->first->is_spoilt) return UNKNOWN;
    return call_is(call, "MoveNext")
               ? value_int(enumerator->position++ < object_length(enumerator->first))
               : object_item(enumerator->first, enumerator->position - 1);
}

/* A table has each key and then its value. One that is given a comparer is not modelled. */
static Value new_table(Call *call) {
    return !call->count || (call->count == 1 && value_is_integer(call->values[0]))
               ? value_of(object_new(call->machine, OBJECT_TABLE, ELEMENT_OBJECT, 0))
               : UNKNOWN;
}

static Value unboxed(Value value) {
    const Object *box = value_object(value);
    return box && box->kind == OBJECT_BOX ? box->held : value;
}

static bool is_same_key(Value a, Value b) {
    if (a.kind != b.kind) return false;
    return value_is_integer(a) ? a.number == b.number
                               : a.object->size == b.object->size &&
                                     !memcmp(a.object->data, b.object->data, a.object->size);
}

static Value use_table(Call *call) {
    enum { LARGEST = 2048, LONGEST_KEY = 512 };
    Machine *machine = call->machine;
    Object *table = call->self;
    Value key = call->count ? unboxed(call->values[0]) : UNKNOWN;
    const Object *text = value_object(key);
    bool is_stored = call_is(call, "Add|set_Item");
    size_t at = 0, length = object_length(table);
    for (uint32_t i = 0; i < call->count; i++) machine_notice(machine, call->values[i], true);
    if (length > LARGEST || (is_stored && call->count != 2) ||
        !(value_is_integer(key) ||
          (text && text->kind == OBJECT_STRING && text->size < LONGEST_KEY))) {
        table->is_spoilt = is_stored;
        if (call->count == 2) value_spoil(call->values[1]);
        return UNKNOWN;
    }
    while (at < length && !is_same_key(key, object_item(table, at))) at += 2;
    machine->steps_left -= (int64_t)at / 8;
    Value found = object_item(table, at + 1);
    if (is_stored && at == length) {
        object_add_item(machine, table, key);
        object_add_item(machine, table, call->values[1]);
    } else if (is_stored) {
        object_store(machine, table, (at + 1) * sizeof(Value), ELEMENT_OBJECT, call->values[1]);
    } else if (call->count == 2 && call->values[1].kind == VALUE_SLOT) {
        *call->values[1].slot = found;
    }
    if (!call_is(call, "get_Item")) return value_int(at < length);
    /* A number that was looked up by an item of data has been substituted. */
    if (value_is_integer(found) && key.marks & WAS_DATA) found.marks |= key.marks | WAS_COMPUTED;
    return at == length && text_equal(call->class, "Hashtable") ? (Value){VALUE_OBJECT} : found;
}

static Value clear(Call *call) {
    call->self->size = 0;
    call->self->marks = 0;
    return value_of(call->self);
}

const ModelRow collection_models[] = {
    {"Enumerable|Array", "Select|Zip|Where|ConvertAll", map_items},
    {"Enumerable", "Aggregate", aggregate},
    {"Enumerable", "Range", range},
    {"Dictionary`2|Hashtable", ".ctor", new_table},
    {NULL, "GetEnumerator", enumerate, OBJECT_ARRAY},
    {NULL, "GetEnumerator", enumerate, OBJECT_STRING},
    {NULL, "MoveNext|get_Current", step, OBJECT_ENUMERATOR},
    {NULL, "Add|set_Item|get_Item|ContainsKey|TryGetValue", use_table, OBJECT_TABLE},
    {NULL, "Clear", clear, OBJECT_TABLE},
    {NULL, "Clear", clear, OBJECT_ARRAY},
    {NULL, "Clear", clear, OBJECT_BUILDER},
    {0},
};
