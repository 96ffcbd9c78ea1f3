/* Strings, builders, encodings and Convert, with Visual Basic's forms of them. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/base64.h"
#include "base/words.h"
#include "engine/unpack/managed/machine.h"

enum { UTF_8 = 65001, UTF_16 = 1200, UTF_16_BIG = 1201, ASCII = 20127, LATIN = 28591 };
enum { HEX_STYLE = 0x200 };

static Object *new_string(Call *call, Bytes units, const Object *origin) {
    return object_from(call->machine, OBJECT_STRING, ELEMENT_CHAR, units, origin);
}

static const char *text_at(const Call *call, uint32_t index) {
    const Object *string = call_data(call, index);
    if (string)
        call->machine->bytes_left -= MIN(call->machine->bytes_left, 4 * (int64_t)string->size + 64);
    return string && string->element == ELEMENT_CHAR && call->machine->bytes_left
               ? string_text(string, &call->machine->scratch)
               : NULL;
}

static Element parameter_kind(const Call *call, uint32_t index) {
    return index < call->count ? call->member->parameters.items[index]->kind : ELEMENT_UNKNOWN;
}

/* Adds a value as ToString gives it. */
static void add_text(Machine *machine, Object *out, Value value, Element element) {
    const Object *object = value_object(value);
    if (object && object->kind == OBJECT_BOX) value = object->held, element = object->element;
    if (value_is_integer(value) && element == ELEMENT_CHAR) {
        object_add_item(machine, out, value);
    } else if (value_is_integer(value) && element > ELEMENT_CHAR && element <= ELEMENT_U8) {
        char digits[24];
        (void)snprintf(digits, sizeof digits, element == ELEMENT_U8 ? "%" PRIu64 : "%" PRId64,
                       element == ELEMENT_U4 ? (uint32_t)value.number : value.number);
        for (const char *digit = digits; *digit; digit++)
            object_add_item(machine, out, value_int(*digit));
    } else if (object && object->element == ELEMENT_CHAR && object->kind != OBJECT_BOX) {
        object_append(machine, out, object_bytes(object));
        object_inherit(out, object);
    } else if (value.kind != VALUE_OBJECT || value.object) {
        out->is_spoilt = true;
    }
}

static Value finished(Call *call, Object *out) {
    return out && !out->is_spoilt ? value_of(object_mark(call->machine, out, WAS_JOINED, NULL))
                                  : UNKNOWN;
}

static Value concat(Call *call) {
    Object *out = new_string(call, (Bytes){0}, NULL);
    uint32_t first = call_is(call, "Join");
    const Object *list = call->count == first + 1 ? call_sequence(call, first) : NULL;
    if (list && list->kind != OBJECT_ARRAY) list = NULL;
    size_t count = list ? object_length(list) : first ? 0 : call->count;
    call->machine->steps_left -= (int64_t)count;
    for (size_t i = 0; out && i < count; i++) {
        Value part = list ? object_item(list, i) : call->values[i];
        if (first && i) add_text(call->machine, out, call->values[0], parameter_kind(call, 0));
        add_text(call->machine, out, part,
                 list ? list->element : parameter_kind(call, (uint32_t)i));
    }
    if (list && cil_element_size(list->element)) object_inherit(out, list);
    for (uint32_t i = 0; out && out->is_spoilt && i < call->count; i++)
        machine_notice(call->machine, call->values[i], true);
    return first && !list ? UNKNOWN : finished(call, out);
}

static Value format(Call *call) {
    const Object *pattern = call_data(call, 0), *list = parameter_kind(call, 1) == ELEMENT_VECTOR
                                                            ? value_object(call->values[1])
                                                            : NULL;
    Object *out = pattern ? new_string(call, (Bytes){0}, pattern) : NULL;
    for (size_t i = 0; out && !out->is_spoilt && i < object_length(pattern); i++) {
        Value letter = object_item(pattern, i);
        if (letter.number != '{') {
            object_add_item(call->machine, out, letter);
            continue;
        }
        uint64_t index = (uint64_t)object_item(pattern, i + 1).number - '0';
        bool is_plain = index < 10 && object_item(pattern, i += 2).number == '}';
        add_text(call->machine, out,
                 !is_plain                 ? UNKNOWN
                 : list                    ? object_item(list, index)
                 : index + 1 < call->count ? call->values[index + 1]
                                           : UNKNOWN,
                 ELEMENT_OBJECT);
    }
    return finished(call, out);
}

static Value construct(Call *call) {
    bool is_builder = text_equal(call->class, "StringBuilder");
    Bytes part = {0};
    const Object *given = call_data(call, 0);
    if (given && is_builder) part = object_bytes(given);
    if (is_builder ? !given && parameter_kind(call, 0) == ELEMENT_STRING
                   : !call_part(call, 1, given, &part))
        return UNKNOWN;
    Object *made = object_from(call->machine, is_builder ? OBJECT_BUILDER : OBJECT_STRING,
                               ELEMENT_CHAR, part, given);
    return is_builder ? value_of(made) : finished(call, made);
}

static Value append(Call *call) {
    if (call->count != 1) call->self->is_spoilt = true;
    if (call->count) add_text(call->machine, call->self, call->values[0], parameter_kind(call, 0));
    return value_of(object_mark(call->machine, call->self, WAS_JOINED, NULL));
}

static Value insert(Call *call) {
    Machine *machine = call->machine;
    Object *self = call->self, *out = NULL;
    int64_t place;
    if (call->count == 2 && call_number(call, 0, &place) && (uint64_t)place <= object_length(self))
        out = new_string(call, bytes_slice(object_bytes(self), 0, 2 * (size_t)place), self);
    if (out) {
        add_text(machine, out, call->values[1], parameter_kind(call, 1));
        object_append(machine, out, bytes_slice(object_bytes(self), 2 * (size_t)place, SIZE_MAX));
    }
    if (self->kind == OBJECT_STRING) return finished(call, out);
    if (out) *self = *out, self->kind = OBJECT_BUILDER;
    self->is_spoilt |= !out;
    return value_of(self);
}

static Value take_part(Call *call) {
    Bytes part;
    if (!call_part(call, 0, call->self, &part)) return UNKNOWN;
    Object *made = object_from(
        call->machine, call_is(call, "ToCharArray") ? OBJECT_ARRAY : OBJECT_STRING, ELEMENT_CHAR,
        call_is(call, "Remove") ? (Bytes){call->self->data, (size_t)(part.data - call->self->data)}
                                : part,
        call->self);
    if (made && call_is(call, "Remove"))
        object_append(call->machine, made,
                      bytes_slice(object_bytes(call->self), made->size + part.size, SIZE_MAX));
    return value_of(made);
}

/* A character, a string, or the only one in an array. */
static Object *sought(Call *call, Value value, Element element) {
    const Object *list = value_object(value);
    if (list && list->kind == OBJECT_ARRAY) {
        if (object_length(list) != 1) return NULL;
        value = object_item(list, 0), element = list->element;
    }
    Object *text = new_string(call, (Bytes){0}, NULL);
    if (text) add_text(call->machine, text, value, element);
    return text && !text->is_spoilt ? text : NULL;
}

static size_t find(Call *call, const Object *wanted, size_t from) {
    const Object *text = call->self;
    for (; from + wanted->size <= text->size && call->machine->steps_left > 0; from += 2) {
        call->machine->steps_left -= 1 + (int64_t)wanted->size / 64;
        if (!memcmp(text->data + from, wanted->data, wanted->size)) return from;
    }
    return SIZE_MAX;
}

static Value search(Call *call) {
    const Object *wanted =
        call->count == 1 ? sought(call, call->values[0], parameter_kind(call, 0)) : NULL;
    if (!wanted) return UNKNOWN;
    size_t last = call->self->size - MIN(wanted->size, call->self->size),
           at = find(call, wanted, call_is(call, "EndsWith") ? last : 0);
    return value_int(call_is(call, "IndexOf")      ? at == SIZE_MAX ? -1 : (int64_t)at / 2
                     : call_is(call, "StartsWith") ? at == 0
                                                   : at != SIZE_MAX);
}

static Value cut(Call *call) {
    Machine *machine = call->machine;
    bool is_split = call_is(call, "Split");
    const Object *old = call->count ? sought(call, call->values[0], parameter_kind(call, 0)) : NULL,
                 *new = call->count == 2 && !is_split
                            ? sought(call, call->values[1], parameter_kind(call, 1))
                            : NULL;
    int64_t drops_empty = 0;
    if (!old || !old->size ||
        (is_split
             ? call->count > 2 || (call->count == 2 && (parameter_kind(call, 1) == ELEMENT_I4 ||
                                                        !call_number(call, 1, &drops_empty)))
             : !new))
        return UNKNOWN;
    Object *out = is_split ? object_new(machine, OBJECT_ARRAY, ELEMENT_OBJECT, 0)
                           : new_string(call, (Bytes){0}, call->self);
    for (size_t at = 0, next = 0; out && next != SIZE_MAX; at = next + old->size) {
        next = find(call, old, at);
        Bytes part = bytes_slice(object_bytes(call->self), at, next - at);
        if (!is_split) object_append(machine, out, part);
        if (!is_split && next != SIZE_MAX) object_append(machine, out, object_bytes(new));
        if (is_split && (part.size || !drops_empty))
            object_add_item(machine, out, value_of(new_string(call, part, call->self)));
    }
    return is_split ? value_of(out) : finished(call, out);
}

static Value change_case(Call *call) {
    Object *out = new_string(call, object_bytes(call->self), call->self);
    bool is_upper = text_starts_with(call->member->name, "ToUpper");
    for (size_t i = 0; out && i + 1 < out->size; i += 2) {
        if (out->data[i + 1] || out->data[i] > 0x7f) return UNKNOWN;
        out->data[i] = (uint8_t)(is_upper ? toupper : tolower)(out->data[i]);
    }
    return value_of(out);
}

static Value trim(Call *call) {
    const Object *text = call->self, *letters = call_data(call, 0);
    size_t ends[] = {0, object_length(text)};
    if (call->count && !letters && !value_is_integer(call->values[0])) return UNKNOWN;
    for (unsigned side = call_is(call, "TrimEnd"); side < 2U - call_is(call, "TrimStart"); side++) {
        for (bool goes = true; goes && ends[0] < ends[1] && call->machine->steps_left-- > 0;) {
            int64_t letter = object_item(text, ends[side] - side).number;
            goes = !call->count || (letters && !letters->size)
                       ? letter < 0x80 && isspace((int)letter)
                       : !letters && letter == call->values[0].number;
            for (size_t i = 0; letters && i < MIN(object_length(letters), 64); i++)
                goes |= object_item(letters, i).number == letter;
            if (goes) ends[side] = side ? ends[1] - 1 : ends[0] + 1;
        }
    }
    return value_of(
        new_string(call, (Bytes){text->data + 2 * ends[0], 2 * (ends[1] - ends[0])}, text));
}

static Value equal(Call *call) {
    const Object *a = call->self ? call->self : call_data(call, 0),
                 *b = call_data(call, !call->self);
    if (call_is(call, "IsNullOrEmpty"))
        return a ? value_int(!a->size)
               : call->count && call->values[0].kind == VALUE_OBJECT && !call->values[0].object
                   ? value_int(1)
                   : UNKNOWN;
    for (uint32_t i = 0; (!a || !b) && i < call->count; i++)
        machine_notice(call->machine, call->values[i], false);
    if (!a || !b || call->count != 1U + !call->self) return UNKNOWN;
    call->machine->steps_left -= (int64_t)a->size / 64;
    return value_int((a->size == b->size && !memcmp(a->data, b->data, a->size)) !=
                     call_is(call, "op_Inequality"));
}

static Value same(Call *call) {
    return call->count ? call->values[0] : UNKNOWN;
}

static Value to_string(Call *call) {
    Value value = call->count ? call->values[0] : UNKNOWN;
    Element element = parameter_kind(call, 0);
    if (call->member->has_this) {
        value = call->receiver.kind == VALUE_SLOT ? *call->receiver.slot
                : call->receiver.kind == VALUE_POINTER
                    ? object_load(call->receiver.object, call->receiver.offset,
                                  call->member->owner->kind)
                    : call->receiver;
        element = call->member->owner->kind;
    }
    const char *style = call->member->has_this ? text_at(call, 0) : NULL;
    if (style && value_is_integer(value) && words_contain("x2|X2", style))
        return value_of(string_new(
            call->machine,
            bytes_of_text(arena_format(&call->machine->scratch, *style == 'x' ? "%02x" : "%02X",
                                       (unsigned)value.number)),
            NULL));
    Object *out =
        call->count == !call->member->has_this ? new_string(call, (Bytes){0}, NULL) : NULL;
    if (out) add_text(call->machine, out, value, element);
    return finished(call, out);
}

static Value to_number(Call *call) {
    Value value = same(call);
    Element wanted = call->member->type->kind;
    const Object *given = value_object(value);
    if (given && given->kind == OBJECT_BOX) value = given->held;
    if (!given || given->kind != OBJECT_STRING)
        return value_is_integer(value) ? value_convert(value, wanted, false) : UNKNOWN;
    if (wanted == ELEMENT_CHAR || call_is(call, "Asc|AscW")) return object_item(given, 0);
    int64_t base = 10;
    if (call_number(call, 1, &base) && call_is(call, "Parse")) base = base & HEX_STYLE ? 16 : 10;
    const char *text = text_at(call, 0);
    if (!text || base < 2 || base > 16) return UNKNOWN;
    char *end;
    Value number = {VALUE_LONG, given->marks | WAS_DATA | WAS_ENCODED,
                    .number = strtoll(text, &end, (int)base)};
    return *end || !*text ? UNKNOWN : value_convert(number, wanted, false);
}

static Value from_digits(Call *call) {
    const char *text = text_at(call, 0);
    bool is_hex = call_is(call, "FromHexString");
    if (call->count && !call->values[0].kind && call->values[0].marks)
        call->machine->unfinished = call->machine->at;
    Arena scratch = {0};
    Text digits = {&scratch};
    for (; text && *text; text++) {
        if (!isspace((unsigned char)*text)) text_add_char(&digits, *text);
    }
    Bytes bytes;
    Object *out = NULL;
    if (text && (is_hex ? words_parse_bytes(&scratch, text_string(&digits), &bytes, NULL)
                        : digits.length % 4 == 0 &&
                              base64_decode(bytes_of_text(text_string(&digits)), &scratch, &bytes)))
        out = object_from(call->machine, OBJECT_ARRAY, ELEMENT_U1, bytes, call_data(call, 0));
    arena_free(&scratch);
    return value_of(object_mark(call->machine, out, WAS_ENCODED, is_hex ? "hex" : "base64"));
}

static Value to_base64(Call *call) {
    Bytes part;
    if (!call_part(call, 1, call_data(call, 0), &part)) return UNKNOWN;
    Arena scratch = {0};
    Text text = {&scratch};
    text_add_base64(&text, part);
    Object *out = string_new(call->machine, bytes_of_text(text_string(&text)), NULL);
    arena_free(&scratch);
    return value_of(out);
}

static Value choose_encoding(Call *call) {
    const char *name = call_is(call, ".ctor") ? call->class : call->member->name,
               *given = text_at(call, 0);
    int64_t page = strstr(name, "UTF8")        ? UTF_8
                   : strstr(name, "BigEndian") ? UTF_16_BIG
                   : strstr(name, "Unicode")   ? UTF_16
                   : strstr(name, "ASCII")     ? ASCII
                                               : LATIN;
    if (call_is(call, "GetEncoding") && !call_number(call, 0, &page)) {
        if (!given) return UNKNOWN;
        page = !strcasecmp(given, "utf-8") ? UTF_8 : !strcasecmp(given, "utf-16") ? UTF_16 : LATIN;
    }
    Object *encoding = object_new(call->machine, OBJECT_ENCODING, ELEMENT_OBJECT, 0);
    if (encoding) encoding->mode = (uint32_t)page;
    return value_of(encoding);
}

Object *text_decode(Machine *machine, const Object *encoding, Bytes bytes, const Object *origin) {
    uint32_t page = encoding ? encoding->mode : UTF_8;
    if (page == UTF_8) return string_new(machine, bytes, origin);
    size_t width = page == UTF_16 || page == UTF_16_BIG ? 2 : 1;
    Object *out = object_new(machine, OBJECT_STRING, ELEMENT_CHAR, bytes.size / width * 2);
    Reader reader = {bytes, .big_endian = page == UTF_16_BIG};
    for (size_t at = 0; out && at < out->size; at += 2) {
        uint16_t unit = (uint16_t)read_uint(&reader, (unsigned)width);
        if (page == ASCII && unit > 0x7f) unit = '?';
        memcpy(out->data + at, &unit, 2);
    }
    object_inherit(out, origin);
    return out;
}

static Value get_string(Call *call) {
    Bytes part;
    const Object *given = call_data(call, 0);
    Object *out = call->count < 4 && call_part(call, 1, given, &part)
                      ? text_decode(call->machine, call->self, part, given)
                      : NULL;
    if (out && call_is(call, "GetChars")) out->kind = OBJECT_ARRAY;
    return finished(call, out);
}

static Value get_bytes(Call *call) {
    const Object *given = call->count == 1 ? call_data(call, 0) : NULL;
    uint32_t page = call->self->mode;
    if (call->count > 3) value_spoil(call->values[3]);
    const char *text = given && page == UTF_8 ? text_at(call, 0) : NULL;
    Object *out =
        given ? object_from(call->machine, OBJECT_ARRAY, ELEMENT_U1, (Bytes){0}, given) : NULL;
    for (size_t i = 0; out && i < object_length(given); i++) {
        uint16_t unit = (uint16_t)object_item(given, i).number;
        if (text && unit > 0x7f)
            return value_of(
                object_from(call->machine, OBJECT_ARRAY, ELEMENT_U1, bytes_of_text(text), given));
        bool is_wide = page == UTF_16 || page == UTF_16_BIG;
        if (page == UTF_16_BIG) unit = __builtin_bswap16(unit);
        if (!is_wide && unit > (page == ASCII ? 0x7f : 0xff)) unit = '?';
        object_append(call->machine, out, (Bytes){(const uint8_t *)&unit, 1U + is_wide});
    }
    return value_of(out);
}

static Value basic_part(Call *call) {
    const Object *given = call_data(call, 0);
    int64_t start = 0, count = INT32_MAX;
    if (given && call_is(call, "Len")) return value_int((int64_t)object_length(given));
    if (!given || !call_number(call, 1, &start) ||
        (call->count > 2 && !call_number(call, 2, &count)))
        return UNKNOWN;
    return value_of(new_string(
        call, bytes_slice(object_bytes(given), 2 * ((uint64_t)start - 1), 2 * (uint64_t)count),
        given));
}

const ModelRow text_models[] = {
    {"String", "Concat|Join", concat},
    {"String", "Format", format},
    {"String|StringBuilder", ".ctor", construct},
    {"String", "op_Equality|op_Inequality|Equals|IsNullOrEmpty", equal},
    {"String|RuntimeHelpers", "Intern|Copy|GetObjectValue", same},
    {"Char|Byte|Int32|UInt32|Int64|Convert|Conversions", "ToString", to_string},
    {"Convert|Conversions|Strings|Byte|Int16|UInt16|Int32|UInt32|Int64",
     "ToByte|ToSByte|ToChar|ToInt16|ToUInt16|ToInt32|ToUInt32|ToInt64|ToUInt64|ToInteger|ToLong|"
     "Parse|Asc|AscW|Chr|ChrW",
     to_number},
    {"Convert", "FromBase64String|FromHexString", from_digits},
    {"Convert", "ToBase64String", to_base64},
    {"Encoding|UTF8Encoding|ASCIIEncoding|UnicodeEncoding",
     ".ctor|get_UTF8|get_ASCII|get_Unicode|get_BigEndianUnicode|get_Default|get_Latin1|GetEncoding",
     choose_encoding},
    {"Strings", "Mid|Len", basic_part},
    {NULL, "ToString|Substring|ToCharArray|Remove", take_part, OBJECT_STRING},
    {NULL, "IndexOf|Contains|StartsWith|EndsWith", search, OBJECT_STRING},
    {NULL, "Split|Replace", cut, OBJECT_STRING},
    {NULL, "ToUpper|ToLower|ToUpperInvariant|ToLowerInvariant", change_case, OBJECT_STRING},
    {NULL, "Trim|TrimStart|TrimEnd", trim, OBJECT_STRING},
    {NULL, "Equals", equal, OBJECT_STRING},
    {NULL, "Insert", insert, OBJECT_STRING},
    {NULL, "Insert", insert, OBJECT_BUILDER},
    {NULL, "Append", append, OBJECT_BUILDER},
    {NULL, "ToString", take_part, OBJECT_BUILDER},
    {NULL, "GetString|GetChars", get_string, OBJECT_ENCODING},
    {NULL, "GetBytes", get_bytes, OBJECT_ENCODING},
    {0},
};
