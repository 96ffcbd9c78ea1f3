/* The table is read when a function first needs it, and a method's prototype when one calls it. */
#include <ctype.h>

#include "base/words.h"
#include "engine/decompile/languages/cpp/cpp.h"
#include "engine/types/declare.h"

extern const char com_table[];

struct Interface {
    const char *name; /* With its prefix, as that of the GUID. */
    const char *base_name, *methods;
    const Interface *base;
    uint32_t first_slot;
    const Type *type; /* NULL for a class, or an interface whose methods are not known. */
};

typedef struct {
    VEC(Interface) rows;
    Map by_guid;
    TextMap by_name;
    Scope scope; /* For whoever has locked the decompiler's arena. */
} Com;

static uint64_t key_of_text(const char *guid) {
    uint64_t first = strtoull(guid, NULL, 16) | strtoull(guid + 9, NULL, 16) << 32 |
                     strtoull(guid + 14, NULL, 16) << 48;
    return map_mix(map_mix(0, first), __builtin_bswap64(strtoull(guid + 19, NULL, 16) << 48 |
                                                        strtoull(guid + 24, NULL, 16)));
}

static uint32_t count_methods(const Interface *interface) {
    uint32_t count = *interface->methods != 0;
    for (const char *at = interface->methods; (at = strchr(at, ';')); at++) count++;
    return count;
}

static const void *find_table(Decompiler *decompiler, uint32_t index, Arena *scratch) {
    (void)index, (void)scratch;
    Arena *arena = context_lock_arena(decompiler);
    Com *com = arena_new(arena, Com, 1);
    com->scope = scope_over(api_scope(decompiler->api));
    Error error;
    declare_all(arena, &com->scope,
                "typedef struct { WORD vt, reserved[3]; PVOID value, record; } VARIANT;", &error);
    const char *cells[4];
    for (const char *table = com_table; words_next_row(arena, &table, cells, 4);) {
        Interface row = {cells[0], cells[2], cells[3]};
        if (*row.base_name) {
            const char *name = row.name + strlen("IID_");
            scope_define_type(arena, &com->scope, name, &(Type){TYPE_STRUCT});
            com->scope.waiting.count = 0;
            row.type = scope_find(&com->scope, name)->type;
            text_map_put(arena, &com->by_name, name, com->rows.count);
        }
        if (row.type || map_get(&com->by_guid, key_of_text(cells[1])) == NONE)
            map_put(arena, &com->by_guid, key_of_text(cells[1]), com->rows.count);
        vec_push(arena, &com->rows, row);
    }
    vec_each (row, &com->rows) {
        uint32_t base = row->type ? text_map_get(&com->by_name, row->base_name) : NONE;
        if (base != NONE) row->base = &com->rows.items[base];
    }
    vec_each (row, &com->rows) {
        for (const Interface *base = row->base; base; base = base->base)
            row->first_slot += count_methods(base);
    }
    context_unlock_arena(decompiler);
    return com;
}

static Com *table_of(Decompiler *decompiler) {
    return (Com *)context_fact(decompiler, FACT_COM_TABLE, 0, find_table);
}

static const Interface *row_at(Decompiler *decompiler, uint64_t address) {
    Reader reader = image_reader(decompiler->image, address);
    uint64_t first = read_u64(&reader), second = read_u64(&reader);
    if (reader.failed || !second) return NULL;
    const Com *com = table_of(decompiler);
    uint32_t row = map_get(&com->by_guid, map_mix(map_mix(0, first), second));
    return row == NONE ? NULL : &com->rows.items[row];
}

const char *com_name_at(Decompiler *decompiler, uint64_t address) {
    const Interface *row = row_at(decompiler, address);
    return row ? row->name : NULL;
}

const Interface *com_interface_at(Decompiler *decompiler, uint64_t address) {
    const Interface *row = row_at(decompiler, address);
    return row && row->type ? row : NULL;
}

const Interface *com_interface_named(Decompiler *decompiler, const char *name) {
    if (!name || decompiler->image->format != FORMAT_PE) return NULL;
    const Com *com = table_of(decompiler);
    uint32_t row = text_map_get(&com->by_name, name);
    return row == NONE ? NULL : &com->rows.items[row];
}

const Interface *com_interface_given(Decompiler *decompiler, const Type *type) {
    bool is_double = type && type->kind == TYPE_POINTER && type->target->kind == TYPE_POINTER;
    return is_double ? com_interface_named(decompiler, type->target->target->name) : NULL;
}

/* Its declaration, which ends at a semicolon or with the text; NULL if there is none. */
static const char *method_at(const Interface *interface, uint32_t slot) {
    while (slot < interface->first_slot) interface = interface->base;
    const char *at = interface->methods;
    for (slot -= interface->first_slot; at && slot; slot--) {
        at = strchr(at, ';');
        at += at != NULL;
    }
    return at && *at ? at : NULL;
}

const char *com_method_name(const Interface *interface, uint32_t slot, Arena *arena) {
    const char *method = method_at(interface, slot);
    if (!method) return NULL;
    const char *end = method + strcspn(method, "(;"), *start = end;
    while (start > method && !strchr(" *", start[-1])) start--;
    return arena_text(arena, start, (size_t)(end - start));
}

const Type *com_method_type(Decompiler *decompiler, const Interface *interface, uint32_t slot) {
    const char *method = method_at(interface, slot);
    const char *rest = method ? method + strcspn(method, "(;") : "";
    if (*rest++ != '(') return NULL;
    Com *com = table_of(decompiler);
    Arena *arena = context_lock_arena(decompiler);
    const char *text =
        arena_format(arena, "WINAPI %.*s%s *%s%.*s", (int)(rest - method), method,
                     interface->type->name, *rest == ')' ? "" : ",", (int)strcspn(rest, ";"), rest);
    Member declared;
    Error error;
    bool is_read = declare_one(arena, &com->scope, text, &declared, &error);
    context_unlock_arena(decompiler);
    return is_read ? declared.type : NULL;
}

/* IShellLinkW gives shell_link. */
static const char *variable_name(const Interface *interface, Arena *arena) {
    const char *name = interface->type->name;
    Text out = {arena};
    for (const char *at = name + (*name == 'I'); *at && (at[1] || islower(*at)); at++) {
        if (out.length && isupper(*at) && islower(at[1])) text_add_char(&out, '_');
        text_add_char(&out, (char)tolower(*at));
    }
    return out.data;
}

const Type *com_specialise(Decompiler *decompiler, const Type *type, uint32_t parameter,
                           const Interface *interface) {
    Arena *arena = context_lock_arena(decompiler);
    Type *copy = arena_copy(arena, type, sizeof *type);
    Member *members = arena_copy(arena, type->members, type->count * sizeof *members);
    members[parameter].type = type_pointer(
        arena, type_pointer(arena, interface->type, decompiler->word_size), decompiler->word_size);
    members[parameter].name = variable_name(interface, arena);
    copy->members = members;
    context_unlock_arena(decompiler);
    return copy;
}
