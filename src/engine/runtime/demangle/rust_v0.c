/* Rust's newer mangling (RFC 2603). It is printed as it is read. A back reference reads an earlier
 * part again, so the depth and the number of steps are limited. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "engine/runtime/demangle/schemes.h"

enum { DEEPEST = 100, MOST_STEPS = 20000, LONGEST_OUTPUT = 8192 };

typedef struct {
    const char *start, *at;
    Text out;
    unsigned depth, steps;
    bool failed;
} Parser;

typedef void Rule(Parser *parser, bool is_value);
static Rule read_path, read_type, read_constant;

static char next(Parser *parser) {
    parser->failed |= !*parser->at;
    return (char)(parser->failed ? 0 : *parser->at++);
}

static bool accept(Parser *parser, char wanted) {
    return !parser->failed && *parser->at == wanted && parser->at++;
}

static bool goes_on(Parser *parser) {
    return !accept(parser, 'E') && !parser->failed;
}

static uint64_t read_base62(Parser *parser) {
    if (accept(parser, '_')) return 0;
    uint64_t value = 0;
    for (char digit; (digit = next(parser)) && digit != '_';) {
        parser->failed |= !isalnum((uint8_t)digit);
        value = value * 62 + (uint64_t)(isdigit((uint8_t)digit)   ? digit - '0'
                                        : islower((uint8_t)digit) ? digit - 'a' + 10
                                                                  : digit - 'A' + 36);
    }
    return value + 1;
}

static uint64_t read_tagged(Parser *parser, char tag) {
    return accept(parser, tag) ? read_base62(parser) + 1 : 0;
}

/* A name beyond ASCII stays in Punycode. */
static const char *read_identifier(Parser *parser) {
    bool is_punycode = accept(parser, 'u');
    size_t length = 0;
    parser->failed |= !isdigit((uint8_t)*parser->at);
    if (!accept(parser, '0')) {
        while (!parser->failed && isdigit((uint8_t)*parser->at) && length < LONGEST_SYMBOL)
            length = 10 * length + (size_t)(next(parser) - '0');
    }
    accept(parser, '_');
    parser->failed |= strnlen(parser->at, length) < length;
    if (parser->failed) return "";
    parser->at += length;
    return arena_format(parser->out.arena, is_punycode ? "punycode{%.*s}" : "%.*s", (int)length,
                        parser->at - length);
}

static void descend(Parser *parser, Rule *rule, bool is_value) {
    parser->failed |= parser->depth == DEEPEST || ++parser->steps > MOST_STEPS ||
                      parser->out.length > LONGEST_OUTPUT;
    if (parser->failed) return;
    parser->depth++;
    if (accept(parser, 'B')) {
        uint64_t here = (uint64_t)(parser->at - parser->start) - 1, place = read_base62(parser);
        const char *after = parser->at;
        parser->failed |= place >= here;
        if (!parser->failed) parser->at = parser->start + place;
        descend(parser, rule, is_value);
        parser->at = after;
    } else {
        rule(parser, is_value);
    }
    parser->depth--;
}

static unsigned read_list(Parser *parser, Rule *rule, const char *separator) {
    unsigned count = 0;
    for (; goes_on(parser); count++) {
        if (count) text_add(&parser->out, separator);
        if (accept(parser, 'L')) {
            read_base62(parser);
            text_add(&parser->out, "'_");
        } else {
            descend(parser, accept(parser, 'K') ? read_constant : rule, false);
        }
    }
    return count;
}

static void read_nested(Parser *parser, bool is_value) {
    char space = next(parser);
    descend(parser, read_path, is_value);
    uint64_t number = read_tagged(parser, 's');
    const char *name = read_identifier(parser);
    if (isupper((uint8_t)space)) {
        text_format(&parser->out, "::{%s%s%s#%" PRIu64 "}", space == 'C' ? "closure" : "shim",
                    *name ? ":" : "", name, number);
    } else if (*name) {
        text_format(&parser->out, "::%s", name);
    }
}

static void read_path(Parser *parser, bool is_value) {
    char tag = next(parser);
    size_t length = parser->out.length;
    switch (tag) {
    case 'C':
        read_tagged(parser, 's');
        text_add(&parser->out, read_identifier(parser));
        return;
    case 'N': read_nested(parser, is_value); return;
    case 'I':
        descend(parser, read_path, is_value);
        text_add(&parser->out, is_value ? "::<" : "<");
        read_list(parser, read_type, ", ");
        break;
    case 'M':
    case 'X':
    case 'Y':
        /* Where the impl block is only tells equal names apart. */
        if (tag != 'Y') {
            read_tagged(parser, 's');
            descend(parser, read_path, false);
            text_truncate(&parser->out, length);
        }
        text_add(&parser->out, "<");
        descend(parser, read_type, false);
        if (tag == 'M') break;
        text_add(&parser->out, " as ");
        descend(parser, read_path, false);
        break;
    default: parser->failed = true;
    }
    text_add(&parser->out, ">");
}

static void read_constant(Parser *parser, bool is_value) {
    (void)is_value;
    char type = next(parser);
    if (type == 'p') {
        text_add(&parser->out, "_");
        return;
    }
    bool is_negative = accept(parser, 'n');
    size_t digits = strspn(parser->at, "0123456789abcdef");
    char *copy = arena_text(parser->out.arena, parser->at, digits);
    uint64_t value = strtoull(copy, NULL, 16);
    parser->at += digits;
    parser->failed |= !accept(parser, '_');
    if (type == 'b') {
        text_add(&parser->out, value ? "true" : "false");
    } else {
        text_format(&parser->out, "%s%" PRIu64, is_negative ? "-" : "", value);
    }
}

static void read_function_type(Parser *parser) {
    read_tagged(parser, 'G');
    if (accept(parser, 'U')) text_add(&parser->out, "unsafe ");
    if (accept(parser, 'K'))
        text_format(&parser->out, "extern \"%s\" ",
                    accept(parser, 'C') ? "C" : read_identifier(parser));
    text_add(&parser->out, "fn(");
    read_list(parser, read_type, ", ");
    text_add(&parser->out, ")");
    if (accept(parser, 'u')) return;
    text_add(&parser->out, " -> ");
    descend(parser, read_type, false);
}

static void read_trait(Parser *parser, bool is_value) {
    descend(parser, read_path, is_value);
    while (accept(parser, 'p')) {
        bool has_list = text_ends_with(text_string(&parser->out), ">");
        text_truncate(&parser->out, parser->out.length - has_list);
        text_format(&parser->out, "%s%s = ", has_list ? ", " : "<", read_identifier(parser));
        descend(parser, read_type, false);
        text_add(&parser->out, ">");
    }
}

static void read_type(Parser *parser, bool is_value) {
    static const char *const basic[26] = {"i8",   "bool",  "char",  "f64", "str", "f32", NULL,
                                          "u8",   "isize", "usize", NULL,  "i32", "u32", "i128",
                                          "u128", "_",     NULL,    NULL,  "i16", "u16", "()",
                                          "...",  NULL,    "i64",   "u64", "!"};
    Text *out = &parser->out;
    if (*parser->at && strchr("CMXYNI", *parser->at)) {
        read_path(parser, is_value);
        return;
    }
    char tag = next(parser);
    if (islower((uint8_t)tag) && basic[tag - 'a']) {
        text_add(out, basic[tag - 'a']);
    } else if (tag && strchr("RQPO", tag)) {
        if (tag >= 'Q') read_tagged(parser, 'L');
        text_add(out, tag == 'R' ? "&" : tag == 'Q' ? "&mut " : tag == 'P' ? "*const " : "*mut ");
        descend(parser, read_type, false);
    } else if (tag == 'A' || tag == 'S') {
        text_add(out, "[");
        descend(parser, read_type, false);
        if (tag == 'A') text_add(out, "; ");
        if (tag == 'A') descend(parser, read_constant, false);
        text_add(out, "]");
    } else if (tag == 'T') {
        text_add(out, "(");
        text_add(out, read_list(parser, read_type, ", ") == 1 ? ",)" : ")");
    } else if (tag == 'F') {
        read_function_type(parser);
    } else if (tag == 'D') {
        read_tagged(parser, 'G');
        text_add(out, "dyn ");
        for (unsigned count = 0; goes_on(parser); count++) {
            if (count) text_add(out, " + ");
            read_trait(parser, false);
        }
        read_tagged(parser, 'L');
    } else {
        parser->failed = true;
    }
}

const char *demangle_rust_v0(const char *symbol, Arena *arena) {
    if (!text_starts_with(symbol, "_R") || strnlen(symbol, LONGEST_SYMBOL) == LONGEST_SYMBOL)
        return NULL;
    Arena scratch = {0};
    Parser parser = {symbol + 2, symbol + 2, {&scratch}};
    descend(&parser, read_path, true);
    const char *name = parser.failed || !parser.out.length
                           ? NULL
                           : arena_text(arena, parser.out.data, parser.out.length);
    arena_free(&scratch);
    return name;
}
