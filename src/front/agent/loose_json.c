#include "front/agent/loose_json.h"

#include <ctype.h>

#include "base/words.h"

enum { MOST_DEPTH = 32 };

static const char *mend_string(Text *out, const char *at) {
    char quote = *at++;
    text_add_char(out, '"');
    for (; *at && *at != quote; at++) {
        bool is_unicode =
            at[0] == '\\' && at[1] == 'u' && strspn(at + 2, "0123456789abcdefABCDEF") >= 4;
        if (at[0] == '\\' && at[1] == '\'') {
            text_add_char(out, *++at);
        } else if (at[0] == '\\' && at[1] && (is_unicode || strchr("\"\\/bfnrt", at[1]))) {
            text_add_bytes(out, at++, 2);
        } else if (*at == '\\' || *at == '"' || (unsigned char)*at < ' ') {
            text_format(out, "\\u%04x", *at);
        } else {
            text_add_char(out, *at);
        }
    }
    text_add_char(out, '"');
    return *at ? at + 1 : at;
}

static const char *mend_word(Text *out, const char *at) {
    size_t length = strcspn(at, " \t\r\n,:{}[]\"'");
    const char *word = arena_text(out->arena, at, length);
    json_t *plain = json_loads(word, JSON_DECODE_ANY, NULL);
    if (plain) {
        text_add(out, word);
    } else if (words_contain("True|False|None", word)) {
        text_add(out, word[0] == 'T' ? "true" : word[0] == 'F' ? "false" : "null");
    } else {
        mend_string(out, arena_format(out->arena, "\"%s\"", word));
    }
    json_decref(plain);
    return at + length;
}

static void close_with(Text *out, char closer) {
    if (out->data[out->length - 1] == ',') text_truncate(out, out->length - 1);
    if (out->data[out->length - 1] == ':') text_add(out, "null");
    text_add_char(out, closer);
}

json_t *loose_json_object(const char *at, Arena *arena) {
    Text out = {arena};
    char closers[MOST_DEPTH];
    unsigned depth = 0;
    if (*at != '{') return NULL;
    do {
        char last = (char)(out.length ? out.data[out.length - 1] : '[');
        if (isspace((unsigned char)*at)) {
            at++;
        } else if (at[0] == '/' && at[1] == '/') {
            at = strchrnul(at, '\n');
        } else if (!*at || *at == '}' || *at == ']' || text_starts_with(at, "```") ||
                   text_starts_with(at, "</")) {
            close_with(&out, closers[--depth]);
            at += *at == '}' || *at == ']';
        } else if (*at == ',' || *at == ':') {
            if (!strchr(",:{[", last)) text_add_char(&out, *at);
            at++;
        } else {
            if (!strchr(",:{[", last)) text_add_char(&out, ',');
            if (*at != '{' && *at != '[') {
                at = *at == '"' || *at == '\'' ? mend_string(&out, at) : mend_word(&out, at);
                continue;
            }
            if (depth == MOST_DEPTH) return NULL;
            closers[depth++] = *at == '{' ? '}' : ']';
            text_add_char(&out, *at++);
        }
    } while (depth);
    return json_loads(out.data, 0, NULL);
}
