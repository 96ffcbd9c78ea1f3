/* Objects, their items and their fields. */
#include "base/escape.h"
#include "engine/unpack/managed/machine.h"

/* Work on data earns a path more steps, so that a decoder ends and an idle loop is cut short. */
enum { STEPS_A_STORE = 400, STORES_A_BYTE = 8, BYTES_A_STEP = 16 };

static bool afford(Machine *machine, size_t size) {
    if (size > (size_t)machine->bytes_left) {
        if (machine->work && !machine->unfinished && machine->bytes_left < 1 << 20)
            machine->unfinished = machine->at;
        return false;
    }
    machine->bytes_left -= (int64_t)size;
    machine->steps_left -= (int64_t)size / BYTES_A_STEP;
    return true;
}

bool object_resize(Machine *machine, Object *object, size_t size) {
    if (size > object->capacity) {
        size_t capacity = MAX(size, 2 * object->capacity);
        if (!afford(machine, capacity)) {
            object->is_spoilt = true;
            return false;
        }
        uint8_t *data =
            (uint8_t *)arena_new(&machine->scratch, Value, capacity / sizeof(Value) + 1);
        if (object->size) memcpy(data, object->data, object->size);
        object->data = data;
        object->capacity = capacity;
    } else if (size > object->size) {
        machine->steps_left -= (int64_t)(size - object->size) / BYTES_A_STEP;
        memset(object->data + object->size, 0, size - object->size);
    }
    object->size = size;
    return true;
}

Object *object_new(Machine *machine, ObjectKind kind, Element element, size_t size) {
    if (!afford(machine, sizeof(Object))) return NULL;
    Object *object = arena_new(&machine->scratch, Object, 1);
    static Value nothing;
    *object = (Object){kind, element, .id = ++machine->object_count, .data = (uint8_t *)&nothing};
    return object_resize(machine, object, size) ? object : NULL;
}

void object_inherit(Object *object, const Object *origin) {
    if (!object || !origin) return;
    if ((origin->marks & ~WAS_DATA) > (object->marks & ~WAS_DATA) || !object->decoder) {
        object->decoder = origin->decoder;
        object->how = origin->how;
    }
    object->marks |= origin->marks;
    if (origin->source.size > object->source.size) object->source = origin->source;
}

void object_append(Machine *machine, Object *object, Bytes bytes) {
    size_t size = object->size;
    machine->path_steps_left += bytes.size && object->stores++ < 1 << 16 ? STEPS_A_STORE : 0;
    if (bytes.size && object_resize(machine, object, size + bytes.size))
        memmove(object->data + size, bytes.data, bytes.size);
}

Object *object_from(Machine *machine, ObjectKind kind, Element element, Bytes bytes,
                    const Object *origin) {
    Object *object = object_new(machine, kind, element, bytes.size);
    if (object && bytes.size) memcpy(object->data, bytes.data, bytes.size);
    object_inherit(object, origin);
    return object;
}

Object *object_mark(Machine *machine, Object *object, unsigned marks, const char *name) {
    if (!object) return NULL;
    if ((marks & ~WAS_DATA) > (object->marks & ~WAS_DATA)) object->decoder = machine->at;
    if (name && marks >= (object->marks & WAS_DECRYPTED)) object->how = name;
    object->marks |= (uint8_t)marks;
    machine->work += (marks & WAS_DECODED) != 0;
    return object;
}

Object *object_with_data(Value value) {
    Object *object = value_object(value);
    return object && cil_element_size(object->element) ? object : NULL;
}

Value value_convert(Value value, Element element, bool is_unsigned) {
    if (!cil_element_size(element) && element != ELEMENT_NINT && element != ELEMENT_NUINT)
        return value;
    bool is_real = element == ELEMENT_R4 || element == ELEMENT_R8;
    if (!value_is_integer(value) && value.kind != VALUE_REAL) {
        /* A pinned array is where its first item is. */
        if (object_with_data(value) && !cil_element_size(element)) value.kind = VALUE_POINTER;
        return cil_element_size(element) ? UNKNOWN : value;
    }
    bool widens_plainly = element == ELEMENT_U8 || element == ELEMENT_NUINT || is_unsigned;
    if (value.kind == VALUE_INT && widens_plainly) value.number = (uint32_t)value.number;
    if (is_real) {
        double real = value.kind == VALUE_REAL ? value.real : (double)value.number;
        return (Value){VALUE_REAL, value.marks, .real = element == ELEMENT_R4 ? (float)real : real};
    }
    if (value.kind == VALUE_REAL && !(value.real > -9e18 && value.real < 9e18)) return UNKNOWN;
    int64_t number = value.kind == VALUE_REAL ? (int64_t)value.real : value.number;
    unsigned size = cil_element_size(element);
    number = element == ELEMENT_I1   ? (int8_t)number
             : element == ELEMENT_I2 ? (int16_t)number
             : size == 1             ? (uint8_t)number
             : size == 2             ? (uint16_t)number
             : size == 4             ? (int32_t)number
                                     : number;
    return (Value){size && size < 8 ? VALUE_INT : VALUE_LONG, value.marks, .number = number};
}

/* Numbers are never taken for Values, nor the other way round. */
static size_t width_at(const Object *object, size_t offset, Element element) {
    size_t width = cil_element_size(element);
    if (!cil_element_size(object->element)) width = offset % sizeof(Value) ? 0 : sizeof(Value);
    return offset <= object->size && width <= object->size - offset ? width : 0;
}

Value object_load(const Object *object, size_t offset, Element element) {
    size_t width = width_at(object, offset, element);
    Value value = {VALUE_LONG, object->marks | WAS_DATA};
    if (!width || object->is_spoilt) return UNKNOWN;
    if (width == sizeof(Value)) return *(const Value *)(const void *)(object->data + offset);
    memcpy(&value.number, object->data + offset, width);
    return element == ELEMENT_R4 || element == ELEMENT_R8 ? UNKNOWN
                                                          : value_convert(value, element, false);
}

void object_store(Machine *machine, Object *object, size_t offset, Element element, Value value) {
    size_t width = width_at(object, offset, element);
    if (width == sizeof(Value)) {
        memcpy(object->data + offset, &value, width);
    } else if (width && value_is_integer(value)) {
        memcpy(object->data + offset, &value.number, width);
        object_mark(machine, object, value.marks, NULL);
    } else {
        object->is_spoilt = true;
    }
    if (object->stores++ < STORES_A_BYTE * object->size) machine->path_steps_left += STEPS_A_STORE;
}

Value object_item(const Object *object, size_t index) {
    return index < object_length(object)
               ? object_load(object, index * object_width(object), object->element)
               : UNKNOWN;
}

void object_add_item(Machine *machine, Object *object, Value value) {
    size_t size = object->size;
    if (object_resize(machine, object, size + object_width(object)))
        object_store(machine, object, size, object->element, value);
}

void value_spoil(Value value) {
    if (value.kind == VALUE_SLOT) *value.slot = UNKNOWN;
    if ((value.kind == VALUE_OBJECT || value.kind == VALUE_POINTER) && value.object &&
        value.object->kind != OBJECT_STRING && value.object->kind <= OBJECT_CIPHER &&
        value.object->kind != OBJECT_ENCODING)
        value.object->is_spoilt = true;
}

Element element_of(const CilType *type) {
    if (type->named && type->named->underlying) type = type->named->underlying;
    return cil_element_size(type->kind) ? type->kind : ELEMENT_OBJECT;
}

Value value_default(const CilType *type) {
    Element element = element_of(type);
    return element == ELEMENT_OBJECT ? (Value){VALUE_OBJECT}
                                     : value_convert(value_int(0), element, false);
}

Value *machine_field(Machine *machine, Object *object, const CilMember *field) {
    const CilMember *own = field->definition;
    if (!object && own) machine_initialise(machine, own->home);
    uint64_t key = (uint64_t)(object ? object->id : 0) << 32 | (own ? own : field)->token;
    uint32_t index = map_get(&machine->field_index, key);
    if (index != NONE) return machine->fields.items[index];
    if (!afford(machine, 4 * sizeof(Value))) return NULL;
    Value *slot = arena_new(&machine->scratch, Value, 1);
    if (own && !(object && object->is_vague)) *slot = value_default(field->type);
    if (!object && text_equal(field->name, "Empty") && field->type->kind == ELEMENT_STRING)
        *slot = value_of(object_new(machine, OBJECT_STRING, ELEMENT_CHAR, 0));
    map_put(&machine->scratch, &machine->field_index, key, machine->fields.count);
    vec_push(&machine->scratch, &machine->fields, slot);
    return slot;
}

Range machine_place_of(const Machine *machine, Bytes bytes) {
    uintptr_t offset = (uintptr_t)bytes.data - (uintptr_t)machine->image->file.data;
    return offset < machine->image->file.size ? (Range){offset, bytes.size} : (Range){0};
}

const char *string_text(const Object *string, Arena *arena) {
    Text text = {arena};
    text_add_utf16(&text, string->data, string->size, false);
    return text_string(&text);
}

Object *string_new(Machine *machine, Bytes utf8, const Object *origin) {
    Object *string = object_new(machine, OBJECT_STRING, ELEMENT_CHAR, 2 * utf8.size);
    if (!string) return NULL;
    uint16_t *unit = (uint16_t *)(void *)string->data;
    for (size_t at = 0; at < utf8.size;) {
        uint32_t letter = utf8.data[at];
        size_t size = letter < 0x80 ? 1 : utf8_decode(utf8.data + at, utf8.size - at, &letter);
        if (!size) letter = 0xfffd;
        at += size ? size : 1;
        if (letter > 0xffff) *unit++ = (uint16_t)(0xd7c0 + (letter >> 10));
        *unit++ = (uint16_t)(letter > 0xffff ? 0xdc00 | (letter & 0x3ff) : letter);
    }
    string->size = (size_t)((uint8_t *)unit - string->data);
    object_inherit(string, origin);
    return string;
}
