#include "front/agent/ledger.h"

#include <ctype.h>

#include "base/words.h"

enum { SHORTEST_VALUE = 4, MOST_DEPTH = 12 };

/* The fields that hold what was read. Others hold names, our own words, or the model's. */
static const char read_fields[] = "text|match|value|string";

Ledger ledger_new(Arena *arena) {
    return (Ledger){arena, json_array()};
}

void ledger_free(Ledger *ledger) {
    json_decref(ledger->results);
}

/* 0x1149, and the address in sub_1149 or data_4010. */
static void enter_addresses(Ledger *ledger, const char *text) {
    for (const char *at = text; *at; at++) {
        bool is_start = (at[0] == 'x' && at > text && at[-1] == '0') || at[0] == '_';
        char *end;
        uint64_t address =
            is_start && isxdigit((unsigned char)at[1]) ? strtoull(at + 1, &end, 16) : 0;
        if (address && !isalnum((unsigned char)*end))
            map_put(ledger->arena, &ledger->addresses, address, 0);
    }
}

static void enter(Ledger *ledger, json_t *value, const char *key, const json_t *place,
                  size_t supplied, unsigned depth) {
    if (depth > MOST_DEPTH || text_equal(key, "query")) return;
    if (json_is_string(value) && text_equal(key, "file_offset")) {
        map_put(ledger->arena, &ledger->offsets, strtoull(item_text(value), NULL, 16), 0);
    } else if (json_is_string(value)) {
        enter_addresses(ledger, item_text(value));
        if (place && words_contain(read_fields, key))
            vec_push(ledger->arena, &ledger->texts, {item_text(value), place, supplied});
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        enter(ledger, json_array_get(value, i), key, place, supplied, depth + 1);
    /* A line of code or a comment holds what people and models have written. */
    if (field_is(value, "kind", "comment") || field_is(value, "kind", "code")) supplied = SIZE_MAX;
    if (field_has(value, "addr") || field_has(value, "file_offset")) place = value;
    if (field_has(value, "addr") && field_has(value, "name")) {
        text_map_put(ledger->arena, &ledger->names, field_text(value, "name"), ledger->named.count);
        vec_push(ledger->arena, &ledger->named, field_address(value, "addr"));
    }
    json_t *member;
    json_object_foreach (value, key, member) enter(ledger, member, key, place, supplied, depth + 1);
}

void ledger_enter(Ledger *ledger, json_t *result, size_t supplied) {
    json_array_append(ledger->results, result);
    enter(ledger, result, "", NULL, supplied, 0);
}

static bool is_part_of_word(char letter) {
    return isalnum((unsigned char)letter) || letter == '-' || letter == '_';
}

/* "1.2.3.4" is not in "11.2.3.45", nor "example.co" in "example.com". */
static bool holds_whole(const char *text, const char *value) {
    size_t length = strlen(value);
    for (const char *at = text; (at = strstr(at, value)); at++) {
        bool starts = at == text || !is_part_of_word(at[-1]) || !is_part_of_word(*value);
        if (starts && (!is_part_of_word(at[length]) || !is_part_of_word(value[length - 1])))
            return true;
    }
    return false;
}

const json_t *ledger_find_value(const Ledger *ledger, const char *value) {
    size_t length = strlen(value);
    vec_each (read, &ledger->texts) {
        if (length >= SHORTEST_VALUE && length > read->supplied && holds_whole(read->text, value))
            return read->place;
    }
    return NULL;
}

bool ledger_find_place(const Ledger *ledger, const char *text, uint64_t *place, bool *is_offset) {
    uint32_t named = text_map_get(&ledger->names, text);
    *is_offset = text_starts_with(text, "file:");
    if (named != NONE) {
        *place = ledger->named.items[named];
        return true;
    }
    const char *digits = *is_offset           ? text + strlen("file:")
                         : strrchr(text, '_') ? strrchr(text, '_') + 1
                                              : text;
    return words_parse_address(digits, place) &&
           map_get(*is_offset ? &ledger->offsets : &ledger->addresses, *place) != NONE;
}
