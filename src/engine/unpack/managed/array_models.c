/* Arrays, lists, and the part of LINQ that decoders use. A sequence is an array, made at once. */
#include "engine/unpack/managed/machine.h"

static Object *copy_of(Call *call, const Object *given, Bytes part) {
    return object_from(call->machine, OBJECT_ARRAY, given->element, part, given);
}

static Value length(Call *call) {
    const Object *given = call->self         ? call->self
                          : call->count == 1 ? call_sequence(call, 0)
                                             : NULL;
    return given ? value_int((int64_t)object_length(given)) : UNKNOWN;
}

static Value item(Call *call) {
    int64_t index;
    bool is_known = call_number(call, 0, &index) && (uint64_t)index < object_length(call->self);
    if (call_is_on_span(call))
        return is_known
                   ? (Value){VALUE_POINTER, 0, (uint32_t)((size_t)index * object_width(call->self)),
                             .object = call->self}
                   : (value_spoil(call->receiver), UNKNOWN);
    if (call->count == 1) return is_known ? object_item(call->self, (size_t)index) : UNKNOWN;
    call->self->is_spoilt = !is_known || call->count != 2;
    if (!call->self->is_spoilt)
        object_store(call->machine, call->self, (size_t)index * object_width(call->self),
                     call->self->element, call->values[1]);
    return UNKNOWN;
}

static Value initialise(Call *call) {
    Object *array = call_data(call, 0);
    const CilMember *field = call->count == 2 && call->values[1].kind == VALUE_MEMBER
                                 ? call->values[1].member->definition
                                 : NULL;
    if (!array || !array->size) return UNKNOWN;
    array->is_spoilt = !field || field->data.size < array->size;
    if (array->is_spoilt) return UNKNOWN;
    call->machine->steps_left -= (int64_t)array->size / 16;
    memcpy(array->data, field->data.data, array->size);
    array->source = machine_place_of(call->machine, (Bytes){field->data.data, array->size});
    return UNKNOWN;
}

static Value copy(Call *call) {
    bool is_long_form = call->count == 5;
    uint32_t target = call->self ? 0 : is_long_form ? 2 : 1;
    const Object *from = call->self ? call->self : call_sequence(call, 0);
    Object *to = call_sequence(call, target);
    if (!to || to->kind != OBJECT_ARRAY) return UNKNOWN;
    int64_t start = 0, place = 0, count = from ? (int64_t)object_length(from) : 0;
    bool is_by_bytes = call_is(call, "BlockCopy"),
         is_known = from && (!is_long_form || call_number(call, 1, &start)) &&
                    (call->count == 3 || call_number(call, target + 1, &place)) &&
                    (call->self || call_number(call, call->count - 1, &count)) &&
                    (is_by_bytes ? cil_element_size(from->element) && cil_element_size(to->element)
                                 : object_width(from) == object_width(to)) &&
                    (uint64_t)(start | place | count) <= INT32_MAX;
    size_t width = is_by_bytes ? 1 : object_width(to), size = (size_t)count * width;
    to->is_spoilt = !is_known || (size_t)start * width + size > from->size ||
                    (size_t)place * width + size > to->size;
    if (to->is_spoilt) return UNKNOWN;
    call->machine->steps_left -= (int64_t)size / 16;
    memmove(to->data + (size_t)place * width, from->data + (size_t)start * width, size);
    to->stores++;
    object_inherit(to, from);
    return UNKNOWN;
}

static Value reverse(Call *call) {
    Object *given = call->self ? call->self : call_sequence(call, 0);
    if (given && call->member->type->kind != ELEMENT_VOID) {
        given = copy_of(call, given, object_bytes(given));
        if (given && call_is(call, "StrReverse")) given->kind = OBJECT_STRING;
    }
    Bytes part;
    if (!call_part(call, !call->self, given, &part)) {
        value_spoil(value_of(given));
        return UNKNOWN;
    }
    size_t width = object_width(given);
    uint8_t *first = given->data + (part.data - given->data), other[sizeof(Value)];
    for (size_t low = 0, high = part.size; low + width < high; low += width) {
        high -= width;
        memcpy(other, first + low, width);
        memcpy(first + low, first + high, width);
        memcpy(first + high, other, width);
    }
    given->stores++;
    /* Shorter runs are numbers in the other byte order. */
    return value_of(
        object_mark(call->machine, given, part.size / width > 8 ? WAS_DECRYPTED : 0,
                    part.size / width > 8 && !(given->marks & WAS_DECRYPTED) ? "reversed" : NULL));
}

static Value resize(Call *call) {
    Value *slot =
        call->count == 2 && call->values[0].kind == VALUE_SLOT ? call->values[0].slot : NULL;
    if (!slot) return UNKNOWN;
    const Object *given = object_with_data(*slot);
    int64_t count;
    Object *made = given && call_number(call, 1, &count) && count >= 0
                       ? copy_of(call, given, object_bytes(given))
                       : NULL;
    if (made) object_resize(call->machine, made, (size_t)(int32_t)count * object_width(made));
    *slot = value_of(made);
    return UNKNOWN;
}

static Value choose(Call *call) {
    const Object *given = call->self ? call->self : call_sequence(call, 0),
                 *more = call_sequence(call, 1);
    int64_t count = 0;
    if (!given || (call_is(call, "Skip|Take") && (!call_number(call, 1, &count) || count < 0)))
        return UNKNOWN;
    size_t size = (size_t)(int32_t)count * object_width(given);
    Bytes all = object_bytes(given);
    Object *made = copy_of(call, given,
                           call_is(call, "Take") ? bytes_slice(all, 0, size)
                                                 : bytes_slice(all, size, SIZE_MAX));
    if (!made || !call_is(call, "Concat")) return value_of(made);
    if (!more || more->element != made->element) return UNKNOWN;
    object_append(call->machine, made, object_bytes(more));
    object_inherit(made, more);
    return value_of(made);
}

static Value new_list(Call *call) {
    const Object *given = call_sequence(call, 0);
    CilTypes types = call->member->owner->arguments;
    if (given) return value_of(copy_of(call, given, object_bytes(given)));
    return types.count == 1 && (!call->count || value_is_integer(call->values[0]))
               ? value_of(object_new(call->machine, OBJECT_ARRAY, element_of(types.items[0]), 0))
               : UNKNOWN;
}

/* A span is a whole array. One at a pointer gets a copy, which is all that `stackalloc` and data in
 * the file need. */
static Value new_span(Call *call) {
    CilTypes types = call->member->owner->arguments;
    Object *span = call->count == 1 ? call_data(call, 0) : NULL;
    int64_t count;
    if (call->count == 2 && call->values[0].kind == VALUE_POINTER && types.count == 1 &&
        call_number(call, 1, &count)) {
        Object *whole = call->values[0].object;
        size_t size = (size_t)(uint32_t)count * cil_element_size(types.items[0]->kind);
        Bytes part = bytes_slice(object_bytes(whole), call->values[0].offset, size);
        if (size && part.size == size && object_with_data(value_of(whole)))
            span = object_from(call->machine, OBJECT_ARRAY, types.items[0]->kind, part, whole);
    }
    if (!span && call->count) value_spoil(call->values[0]);
    if (call->receiver.kind == VALUE_SLOT) *call->receiver.slot = value_of(span);
    return value_of(span);
}

static Value add(Call *call) {
    const Object *more = call_sequence(call, 0);
    if (call->count == 1 && call_is(call, "Add")) {
        machine_notice(call->machine, call->values[0], false);
        object_add_item(call->machine, call->self, call->values[0]);
    } else if (more && more->element == call->self->element) {
        object_append(call->machine, call->self, object_bytes(more));
        object_inherit(call->self, more);
    } else {
        call->self->is_spoilt = true;
    }
    return UNKNOWN;
}

static Value convert_bits(Call *call) {
    int64_t number;
    const Object *given = call_data(call, 0);
    if (!call_is(call, "GetBytes"))
        return given && call_number(call, 1, &number)
                   ? object_load(given, (size_t)number, call->member->type->kind)
                   : UNKNOWN;
    if (!call_number(call, 0, &number)) return UNKNOWN;
    Bytes bytes = {(const uint8_t *)&number,
                   cil_element_size(call->member->parameters.items[0]->kind)};
    return value_of(object_mark(call->machine,
                                object_from(call->machine, OBJECT_ARRAY, ELEMENT_U1, bytes, NULL),
                                call->values[0].marks, NULL));
}

static Value extreme(Call *call) {
    int64_t a, b;
    return call_number(call, 0, &a) && call_number(call, 1, &b)
               ? call->values[(a < b) == call_is(call, "Max")]
               : UNKNOWN;
}

static Value compare(Call *call) {
    const Object *a = call_data(call, 0), *b = call_data(call, 1);
    if (a) call->machine->steps_left -= (int64_t)a->size / 64;
    return a && b ? value_int(a->size == b->size && !memcmp(a->data, b->data, a->size)) : UNKNOWN;
}

const ModelRow array_models[] = {
    {"RuntimeHelpers", "InitializeArray", initialise},
    {"Array|Buffer", "Copy|BlockCopy", copy},
    {"Array|Enumerable|Strings", "Reverse|StrReverse", reverse},
    {"Array", "Resize", resize},
    {"Enumerable", "ToArray|ToList|Skip|Take|Concat", choose},
    {"Enumerable", "Count", length},
    {"Enumerable", "SequenceEqual", compare},
    {"Span`1|ReadOnlySpan`1", ".ctor|op_Implicit", new_span},
    {"List`1", ".ctor", new_list},
    {"BitConverter", "GetBytes|ToChar|ToInt16|ToUInt16|ToInt32|ToUInt32|ToInt64|ToUInt64",
     convert_bits},
    {"Math", "Min|Max", extreme},
    {NULL, "get_Length", length, OBJECT_STRING},
    {NULL, "get_Length", length, OBJECT_BUILDER},
    {NULL, "get_Length|get_Count", length, OBJECT_ARRAY},
    {NULL, "get_Chars", item, OBJECT_STRING},
    {NULL, "get_Chars|set_Chars", item, OBJECT_BUILDER},
    {NULL, "get_Item|set_Item", item, OBJECT_ARRAY},
    {NULL, "CopyTo", copy, OBJECT_ARRAY},
    {NULL, "Reverse", reverse, OBJECT_ARRAY},
    {NULL, "ToArray|Clone", choose, OBJECT_ARRAY},
    {NULL, "Add|AddRange", add, OBJECT_ARRAY},
    {0},
};
