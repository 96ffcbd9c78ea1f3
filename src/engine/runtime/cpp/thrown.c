#include "engine/runtime/cpp/thrown.h"

#include <inttypes.h>

#include "base/text.h"
#include "engine/runtime/demangle/demangle.h"

enum { LONGEST_NAME = 4096 };

typedef struct {
    const char *code, *name;
    unsigned size;
} Scalar;

static const Scalar scalars[] = {
    {"C", "signed char", 1}, {"D", "char", 1},           {"E", "unsigned char", 1},
    {"F", "short", 2},       {"G", "unsigned short", 2}, {"H", "int", 4},
    {"I", "unsigned", 4},    {"J", "long", 4},           {"K", "unsigned long", 4},
    {"M", "float", 4},       {"N", "double", 8},         {"X", "void", 8},
    {"_J", "long long", 8},  {"_N", "bool", 1},          {"_K", "unsigned long long", 8},
    {"_W", "wchar_t", 2}};

static const char *text_at(const Image *image, uint64_t address) {
    Reader reader = reader_at(image_bytes_at(image, address), 0, LONGEST_NAME);
    return read_text(&reader);
}

static const Scalar *scalar_coded(const char *code) {
    for (size_t i = 0; i < COUNT_OF(scalars); i++) {
        if (text_equal(code, scalars[i].code)) return &scalars[i];
    }
    return NULL;
}

const char *thrown_msvc_name(const Image *image, uint64_t descriptor, Arena *arena) {
    const char *code = text_at(image, descriptor + image->bits / 4);
    if (*code++ != '.') return NULL;
    bool is_pointer = *code == 'P';
    size_t skipped = is_pointer ? 2 + (code[1] == 'E') : *code == '?' ? 2 : 0;
    if (strlen(code) <= skipped) return NULL;
    code += skipped;
    const Scalar *scalar = scalar_coded(code);
    /* A class is named by way of the name that its vtable would have. */
    const char *name =
        scalar ? scalar->name
               : demangle_name(
                     arena_format(arena, "??_7%s6B@", code + 1 + (*code == 'W' && code[1])), arena);
    if (!name) name = code;
    const char *end = strstr(name, "::`vftable'");
    return arena_format(arena, "%.*s%s", (int)(end ? (size_t)(end - name) : strlen(name)), name,
                        is_pointer ? " *" : "");
}

const char *thrown_symbol_name(const char *symbol, Arena *arena) {
    static const char prefix[] = "typeinfo for ";
    const char *name = demangle_name(symbol, arena);
    return name && text_starts_with(name, prefix) ? name + strlen(prefix) : NULL;
}

const char *thrown_itanium_name(const Image *image, uint64_t record, Arena *arena) {
    const Symbol *symbol = image_symbol_at(image, record);
    const Pointer *slot = image_pointer_at(image, record);
    const char *name = symbol ? thrown_symbol_name(symbol->name, arena) : NULL;
    /* MinGW leaves the address of an import's slot, and its start-up code mends that. */
    if (!name && slot && slot->import != NONE)
        name = thrown_symbol_name(image->imports.items[slot->import].name, arena);
    uint64_t pointer;
    if (name || !image_read(image, record + image->bits / 8, image->bits / 8, &pointer))
        return name;
    const char *text = text_at(image, pointer & UINT64_MAX >> 8);
    return thrown_symbol_name(arena_format(arena, "_ZTI%s", text + (*text == '*')), arena);
}

const char *thrown_type_name(const Image *image, const Clause *clause, Arena *arena) {
    uint64_t record = clause->type;
    if (!record || clause->kind > CLAUSE_CATCH) return NULL;
    if (clause->is_indirect) image_read(image, clause->type, image->bits / 8, &record);
    const char *name = clause->kind == CLAUSE_CATCH ? thrown_msvc_name(image, record, arena)
                                                    : thrown_itanium_name(image, record, arena);
    return name ? name : arena_format(arena, "type_%" PRIx64, record);
}

unsigned thrown_size(const Image *image, const Clause *clause) {
    const char *code = text_at(image, clause->type + image->bits / 4);
    const Scalar *scalar = *code && !clause->is_reference ? scalar_coded(code + 1) : NULL;
    return MIN(scalar ? scalar->size : 8, image->bits / 8);
}
