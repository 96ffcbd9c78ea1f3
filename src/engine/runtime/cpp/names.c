#include "engine/runtime/cpp/names.h"

#include "base/text.h"
#include "base/vec.h"

enum { LONGEST = 4096 };

/* Where the template that opens at `at` ends; NULL if it does not. */
static const char *past_arguments(const char *at) {
    for (int depth = 0; *at; at++) {
        depth += (*at == '<') - (*at == '>');
        if (*at == '>' && !depth) return at + 1;
    }
    return NULL;
}

/* How much of the text at `at` only says what goes without saying. */
static size_t needless_length(const char *at) {
    static const char *const spaces[] = {"__cxx11::", "__1::", "__ndk1::"};
    static const char *const defaults[] = {"char_traits<", "allocator<", "default_delete<",
                                           "less<"};
    for (size_t i = 0; i < COUNT_OF(spaces); i++) {
        if (text_starts_with(at, spaces[i])) return strlen(spaces[i]);
    }
    if (!text_starts_with(at, ", std::")) return 0;
    const char *name = at + strlen(", std::");
    if (*name == '_') name += needless_length(name);
    for (size_t i = 0; i < COUNT_OF(defaults); i++) {
        const char *end = text_starts_with(name, defaults[i]) ? past_arguments(name) : NULL;
        if (end) return (size_t)(end - at) + text_starts_with(end, " >");
    }
    return 0;
}

/* basic_string<char> is string, and basic_ostream<wchar_t> is wostream. */
static const char *without_basic(const char *name, Arena *arena) {
    Text out = {arena};
    for (const char *at; (at = strstr(name, "std::basic_"));) {
        const char *word = at + strlen("std::basic_"), *end = word + strcspn(word, "<: ,");
        bool is_wide = text_starts_with(end, "<wchar_t>");
        bool is_known = is_wide || text_starts_with(end, "<char>");
        text_format(&out, "%.*s%s%.*s", (int)((is_known ? at + 5 : word) - name), name,
                    is_wide ? "w" : "", (int)(end - word), word);
        name = is_known ? strchr(end, '>') + 1 : end;
        /* Its constructors and its destructor repeat the name. */
        const char *member = name + 2 + text_starts_with(name, "::~");
        if (!is_known || !text_starts_with(name, "::") ||
            strncmp(member, at + 5, (size_t)(end - at - 5)) != 0)
            continue;
        text_format(&out, "%.*s%s%.*s", (int)(member - name), name, is_wide ? "w" : "",
                    (int)(end - word), word);
        name = member + (end - at - 5);
        if (*name == '<' && past_arguments(name)) name = past_arguments(name);
    }
    text_add(&out, name);
    return out.data;
}

const char *cpp_familiar_name(const char *name, Arena *arena) {
    if (!strstr(name, "std::") || strlen(name) > LONGEST) return name;
    Text out = {arena};
    while (*name) {
        size_t skipped = *name == '_' || *name == ',' ? needless_length(name) : 0;
        if (!skipped) text_add_char(&out, *name);
        name += MAX(skipped, 1);
    }
    return without_basic(text_string(&out), arena);
}
