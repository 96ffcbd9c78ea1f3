#include "protocol/json_text.h"

#include <ctype.h>

enum { DEEPEST = 64, MOST_DIGITS = 18 };

/* The characters that are common in code and need an escape, and the letters that stand for them.
 */
static const char escaped[] = "\n\"\\\t", escape_letters[] = "n\"\\t";

/* How many bytes stand for themselves in a string, under any flags. */
static size_t plain_length(const char *start, const char *end) {
    const char *at = start;
    while (at < end && *at >= ' ' && *at <= '~' && *at != '"' && *at != '\\') at++;
    return (size_t)(at - start);
}

static int add_dumped(const char *data, size_t size, void *text) {
    text_add_bytes(text, data, size);
    return 0;
}

static void add_by_jansson(Text *text, const json_t *value, size_t flags) {
    json_dump_callback(value, add_dumped, text, flags | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

static void add_string(Text *text, const char *content, size_t size, size_t flags) {
    size_t before = text->length;
    text_add_char(text, '"');
    for (const char *at = content, *end = content + size;; at++) {
        size_t plain = plain_length(at, end);
        text_add_bytes(text, at, plain);
        if ((at += plain) == end) break;
        const char *known = memchr(escaped, *at, sizeof escaped - 1);
        if (!known) {
            json_t *string = json_stringn_nocheck(content, size);
            text_truncate(text, before);
            add_by_jansson(text, string, flags);
            json_decref(string);
            return;
        }
        text_add_bytes(text, (char[]){'\\', escape_letters[known - escaped]}, 2);
    }
    text_add_char(text, '"');
}

static void add_compact(Text *text, json_t *value, size_t flags, unsigned depth) {
    const char *key, *separator = "";
    json_t *item;
    size_t index;
    if (json_is_string(value)) {
        add_string(text, json_string_value(value), json_string_length(value), flags);
    } else if (json_is_array(value) && depth < DEEPEST) {
        text_add_char(text, '[');
        json_array_foreach (value, index, item) {
            if (index) text_add_char(text, ',');
            add_compact(text, item, flags, depth + 1);
        }
        text_add_char(text, ']');
    } else if (json_is_object(value) && depth < DEEPEST) {
        text_add_char(text, '{');
        json_object_foreach (value, key, item) {
            text_add(text, separator);
            separator = ",";
            add_string(text, key, strlen(key), flags);
            text_add_char(text, ':');
            add_compact(text, item, flags, depth + 1);
        }
        text_add_char(text, '}');
    } else {
        add_by_jansson(text, value, flags);
    }
}

void text_add_json(Text *text, const json_t *value, size_t flags) {
    if ((flags & ~(size_t)JSON_ENSURE_ASCII) == JSON_COMPACT) {
        add_compact(text, (json_t *)value, flags, 0);
    } else {
        add_by_jansson(text, value, flags);
    }
}

/* Whatever reads from it gives NULL, and may have moved on, if it meets what it does not expect. */
typedef struct {
    const char *at, *end;
    Text content;
} Parser;

static bool take(Parser *parser, char wanted) {
    bool is_next = parser->at < parser->end && *parser->at == wanted;
    parser->at += is_next;
    return is_next;
}

static json_t *read_plain_string(Parser *parser) {
    text_truncate(&parser->content, 0);
    for (;; parser->at++) {
        size_t plain = plain_length(parser->at, parser->end);
        text_add_bytes(&parser->content, parser->at, plain);
        parser->at += plain;
        if (take(parser, '"'))
            return json_stringn_nocheck(parser->content.data, parser->content.length);
        if (!take(parser, '\\') || parser->at == parser->end) return NULL;
        const char *known = memchr(escape_letters, *parser->at, sizeof escape_letters - 1);
        if (!known) return NULL;
        text_add_char(&parser->content, escaped[known - escape_letters]);
    }
}

static json_t *read_plain_number(Parser *parser) {
    const char *start = parser->at;
    json_int_t number = 0;
    while (parser->at < parser->end && isdigit((unsigned char)*parser->at)) {
        if (parser->at - start == MOST_DIGITS || (parser->at > start && !number)) return NULL;
        number = number * 10 + (*parser->at++ - '0');
    }
    bool is_whole = parser->at > start && parser->at < parser->end &&
                    (*parser->at == ',' || *parser->at == ']' || *parser->at == '}');
    return is_whole ? json_integer(number) : NULL;
}

static json_t *read_scalar(Parser *parser) {
    const char *start = parser->at;
    json_t *value = take(parser, '"') ? read_plain_string(parser) : read_plain_number(parser);
    if (value) return value;
    json_error_t outcome;
    value = json_loadb(start, (size_t)(parser->end - start),
                       JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &outcome);
    parser->at = start + (value ? outcome.position : 0);
    return value;
}

static json_t *read_value(Parser *parser, unsigned depth);

static bool read_member(Parser *parser, json_t *parent, unsigned depth) {
    if (json_is_array(parent)) return !json_array_append_new(parent, read_value(parser, depth));
    json_t *key = read_scalar(parser);
    bool is_read =
        json_is_string(key) && take(parser, ':') &&
        !json_object_set_new_nocheck(parent, json_string_value(key), read_value(parser, depth));
    json_decref(key);
    return is_read;
}

static json_t *read_value(Parser *parser, unsigned depth) {
    bool is_array = take(parser, '[');
    if (!is_array && !take(parser, '{')) return depth ? read_scalar(parser) : NULL;
    if (depth == DEEPEST) return NULL;
    json_t *parent = is_array ? json_array() : json_object();
    char closer = is_array ? ']' : '}';
    if (take(parser, closer)) return parent;
    while (read_member(parser, parent, depth + 1)) {
        if (take(parser, closer)) return parent;
        if (!take(parser, ',')) break;
    }
    json_decref(parent);
    return NULL;
}

json_t *json_from_text(Bytes text) {
    if (!text.size) return NULL;
    Arena arena = {0};
    const char *start = (const char *)text.data;
    Parser parser = {start, start + text.size, {&arena}};
    json_t *value = read_value(&parser, 0);
    arena_free(&arena);
    if (value && parser.at == parser.end) return value;
    json_decref(value);
    return json_loadb(start, text.size, 0, NULL);
}
