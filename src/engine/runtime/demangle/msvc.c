/* A reader of Microsoft's mangling, for names, templates and the usual types.
 *
 * A name lists its scopes from the innermost, and a digit repeats an earlier name or parameter.
 * The functions recurse, but only to MAX_DEPTH, and all text counts against one budget. */
#include "engine/runtime/demangle/schemes.h"

#include <inttypes.h>

#include "base/text.h"

enum { MAX_DEPTH = 48, MAX_TEXT = 1 << 18, REMEMBERED = 10 };

typedef struct {
    const char *items[REMEMBERED];
    unsigned count;
} Memory;

typedef struct {
    const char *next;
    Arena arena;
    Memory names, parameters;
    unsigned depth;
    size_t text_size;
    bool failed;
} Parser;

static const char *read_type(Parser *parser);
static const char *read_symbol(Parser *parser, bool with_parameters);

static const char *fail(Parser *parser) {
    parser->failed = true;
    parser->next = "";
    return "";
}

static char take(Parser *parser) {
    if (!*parser->next) return *fail(parser);
    return *parser->next++;
}

static bool accept(Parser *parser, const char *prefix) {
    if (!text_starts_with(parser->next, prefix)) return false;
    parser->next += strlen(prefix);
    return true;
}

static const char *join(Parser *parser, const char *first, const char *second, const char *third) {
    parser->text_size += strlen(first) + strlen(second) + strlen(third) + 1;
    if (parser->text_size > MAX_TEXT) return fail(parser);
    return arena_format(&parser->arena, "%s%s%s", first, second, third);
}

static bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

static const char *recall(Parser *parser, const Memory *memory) {
    unsigned index = (unsigned)(take(parser) - '0');
    return index < memory->count ? memory->items[index] : fail(parser);
}

static const char *remember_name(Parser *parser, const char *name) {
    Memory *names = &parser->names;
    for (unsigned i = 0; i < names->count; i++) {
        if (text_equal(names->items[i], name)) return name;
    }
    if (names->count < REMEMBERED) names->items[names->count++] = name;
    return name;
}

/* A digit is 1 to 10. Other numbers are hex in the letters A to P, up to an @. */
static const char *read_number(Parser *parser) {
    bool is_negative = accept(parser, "?");
    uint64_t value = 0;
    if (is_digit(*parser->next)) {
        value = (uint64_t)(take(parser) - '0') + 1;
    } else {
        while (*parser->next >= 'A' && *parser->next <= 'P')
            value = value << 4 | (uint64_t)(take(parser) - 'A');
        if (take(parser) != '@') return fail(parser);
    }
    return arena_format(&parser->arena, "%s%" PRIu64, is_negative ? "-" : "", value);
}

static const char *read_identifier(Parser *parser) {
    const char *start = parser->next, *end = strchr(start, '@');
    if (!end || end == start) return fail(parser);
    parser->next = end + 1;
    return remember_name(parser, arena_text(&parser->arena, start, end - start));
}

/* Constructors and destructors are "" and "~", and take their class's name later. */
static const char *read_operator(Parser *parser) {
    static const char *const plain[36] = {
        "",           "~",          "operator new", "operator delete",
        "operator=",  "operator>>", "operator<<",   "operator!",
        "operator==", "operator!=", "operator[]",   "operator cast",
        "operator->", "operator*",  "operator++",   "operator--",
        "operator-",  "operator+",  "operator&",    "operator->*",
        "operator/",  "operator%",  "operator<",    "operator<=",
        "operator>",  "operator>=", "operator,",    "operator()",
        "operator~",  "operator^",  "operator|",    "operator&&",
        "operator||", "operator*=", "operator+=",   "operator-="};
    static const char *const extended[36] = {"operator/=",
                                             "operator%=",
                                             "operator>>=",
                                             "operator<<=",
                                             "operator&=",
                                             "operator|=",
                                             "operator^=",
                                             "`vftable'",
                                             "`vbtable'",
                                             "`vcall'",
                                             "`typeof'",
                                             "`local static guard'",
                                             NULL,
                                             "`vbase dtor'",
                                             "`vector deleting dtor'",
                                             "`default ctor closure'",
                                             "`scalar deleting dtor'",
                                             "`vector ctor iterator'",
                                             "`vector dtor iterator'",
                                             [30] = "operator new[]",
                                             "operator delete[]"};
    if (accept(parser, "__M")) return "operator<=>";
    const char *const *names = accept(parser, "_") ? extended : plain;
    char code = take(parser);
    if (!is_digit(code) && (code < 'A' || code > 'Z')) return fail(parser);
    const char *name = names[is_digit(code) ? code - '0' : code - 'A' + 10];
    return name ? name : fail(parser);
}

static const char *read_template_argument(Parser *parser) {
    if (accept(parser, "$$V") || accept(parser, "$$Z") || accept(parser, "$S")) return "";
    if (accept(parser, "$0")) return read_number(parser);
    if (accept(parser, "$1")) return join(parser, "&", read_symbol(parser, true), "");
    return read_type(parser);
}

/* A template's name and arguments refer back only to each other. */
static const char *read_template(Parser *parser) {
    Memory names = parser->names, parameters = parser->parameters;
    parser->names = parser->parameters = (Memory){0};
    const char *name = accept(parser, "?") ? read_operator(parser) : read_identifier(parser),
               *list = "";
    while (!parser->failed && !accept(parser, "@")) {
        const char *argument = read_template_argument(parser);
        list = join(parser, list, *list && *argument ? ", " : "", argument);
    }
    parser->names = names;
    parser->parameters = parameters;
    return join(parser, join(parser, name, "<", list), ">", "");
}

static const char *read_scope(Parser *parser) {
    if (is_digit(*parser->next)) return recall(parser, &parser->names);
    if (accept(parser, "?$")) return remember_name(parser, read_template(parser));
    if (accept(parser, "?A")) return read_identifier(parser), "`anonymous namespace'";
    if (!accept(parser, "?")) return read_identifier(parser);
    /* A numbered block of a function. */
    read_number(parser);
    return accept(parser, "?") ? read_symbol(parser, true) : fail(parser);
}

static const char *read_scopes(Parser *parser, const char *name) {
    for (bool is_first = true; !parser->failed && !accept(parser, "@"); is_first = false) {
        const char *scope = read_scope(parser);
        bool is_destructor = name[0] == '~',
             takes_class = !name[0] || is_destructor || name[0] == '<';
        if (is_first && takes_class && !text_starts_with(name, "<lambda") &&
            !text_starts_with(name, "<unnamed")) {
            name = join(parser, is_destructor ? "~" : "", scope, name + is_destructor);
        }
        name = join(parser, scope, "::", name);
    }
    return name;
}

static const char *read_qualifiers(Parser *parser) {
    static const char *const names[] = {"", " const", " volatile", " const volatile"};
    /* Marks of 64-bit, unaligned and restricted pointers, and of a method's reference. */
    while (*parser->next && strchr("EFIGH", *parser->next)) parser->next++;
    unsigned index = (unsigned)(take(parser) - 'A');
    return index < COUNT_OF(names) ? names[index] : fail(parser);
}

static const char *read_parameters(Parser *parser) {
    const char *list = "";
    for (bool is_done = accept(parser, "X"); !is_done && !parser->failed && !accept(parser, "@");) {
        const char *start = parser->next, *type;
        if ((is_done = accept(parser, "Z"))) {
            type = "...";
        } else if (is_digit(*start)) {
            type = recall(parser, &parser->parameters);
        } else {
            type = read_type(parser);
            Memory *memory = &parser->parameters;
            bool is_long = !parser->failed && parser->next - start > 1;
            if (is_long && memory->count < REMEMBERED) memory->items[memory->count++] = type;
        }
        list = join(parser, list, *list ? ", " : "", type);
    }
    if (!accept(parser, "_E") && !accept(parser, "Z")) fail(parser);
    return join(parser, "(", list, ")");
}

/* The calling convention, the result and the parameters, around `name`. */
static const char *read_function(Parser *parser, const char *name, bool shows_result) {
    take(parser);
    const char *result = accept(parser, "@") ? "" : read_type(parser);
    const char *call = join(parser, name, read_parameters(parser), "");
    return shows_result ? join(parser, result, " ", call) : call;
}

static const char *read_pointer(Parser *parser, const char *sign) {
    if (accept(parser, "6")) return read_function(parser, join(parser, "(", sign, ")"), true);
    const char *qualifiers = read_qualifiers(parser);
    return join(parser, read_type(parser), qualifiers, sign);
}

static const char *read_type_at_depth(Parser *parser) {
    static const struct {
        const char *code, *name;
    } simple[] =
        {
            {"C", "signed char"},  {"D", "char"},           {"E", "unsigned char"},
            {"F", "short"},        {"G", "unsigned short"}, {"H", "int"},
            {"I", "unsigned int"}, {"J", "long"},           {"K", "unsigned long"},
            {"M", "float"},        {"N", "double"},         {"O", "long double"},
            {"X", "void"},         {"_J", "__int64"},       {"_K", "unsigned __int64"},
            {"_N", "bool"},        {"_Q", "char8_t"},       {"_S", "char16_t"},
            {"_U", "char32_t"},    {"_W", "wchar_t"},       {"$$T", "std::nullptr_t"},
        },
      pointers[] = {{"P", "*"}, {"Q", "* const"}, {"R", "* volatile"}, {"S", "* const volatile"},
                    {"A", "&"}, {"$$Q", "&&"}};
    for (size_t i = 0; i < COUNT_OF(simple); i++) {
        if (accept(parser, simple[i].code)) return simple[i].name;
    }
    for (size_t i = 0; i < COUNT_OF(pointers); i++) {
        if (accept(parser, pointers[i].code)) return read_pointer(parser, pointers[i].name);
    }
    if (accept(parser, "T") || accept(parser, "U") || accept(parser, "V") || accept(parser, "W4")) {
        return read_scopes(parser, read_scope(parser));
    }
    if (accept(parser, "?") || accept(parser, "$$C")) return read_pointer(parser, "");
    if (accept(parser, "$$A6")) return read_function(parser, "", true);
    if (!accept(parser, "Y0")) return fail(parser);
    const char *length = join(parser, "[", read_number(parser), "]");
    return join(parser, read_type(parser), length, "");
}

static const char *read_type(Parser *parser) {
    const char *type = ++parser->depth < MAX_DEPTH ? read_type_at_depth(parser) : fail(parser);
    parser->depth--;
    return type;
}

/* What follows a name: a digit for data, or a letter for a function's access and storage. */
static const char *read_declaration(Parser *parser, const char *name) {
    char kind = take(parser);
    if (kind >= '0' && kind <= '4') {
        read_type(parser);
        read_qualifiers(parser);
        return name;
    }
    if (kind < 'A' || kind > 'Z') return fail(parser);
    enum { STATIC = 1, THUNK = 3 };
    unsigned storage = (unsigned)(kind - 'A') / 2 % 4;
    if (kind < 'Y' && storage == THUNK) read_number(parser);
    const char *qualifiers = kind < 'Y' && storage != STATIC ? read_qualifiers(parser) : "";
    return join(parser, read_function(parser, name, false), qualifiers, "");
}

static const char *read_symbol(Parser *parser, bool with_parameters) {
    if (++parser->depth >= MAX_DEPTH || !accept(parser, "?")) return fail(parser);
    const char *name = accept(parser, "?$")  ? read_template(parser)
                       : accept(parser, "?") ? read_operator(parser)
                                             : read_scope(parser);
    name = read_scopes(parser, name);
    if (with_parameters) name = read_declaration(parser, name);
    parser->depth--;
    return name;
}

const char *demangle_msvc(const char *symbol, bool with_parameters, Arena *arena) {
    Parser parser = {symbol};
    const char *text = read_symbol(&parser, with_parameters);
    text = parser.failed || !*text ? NULL : arena_text(arena, text, strlen(text));
    arena_free(&parser.arena);
    return text || !with_parameters ? text : demangle_msvc(symbol, false, arena);
}
