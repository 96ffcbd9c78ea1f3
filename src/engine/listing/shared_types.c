#include "engine/listing/shared_types.h"

typedef struct {
    uint64_t index;
    const char *text;
    uint32_t length;
} Shown;

typedef struct SharedType {
    const char *name;
    uint32_t count;
    VEC(Shown) members;
} SharedType;

void shared_types_add(SharedTypes *shared, const Decompilation *code) {
    uint32_t number = NONE;
    vec_each (member, &code->shared) {
        if (member == code->shared.items || member->owner_offset != member[-1].owner_offset) {
            const char *name =
                arena_text(shared->arena, code->code + member->owner_offset, member->owner_length);
            if ((number = text_map_get(&shared->by_name, name)) == NONE) {
                text_map_put(shared->arena, &shared->by_name, name, number = shared->types.count);
                vec_push(shared->arena, &shared->types, {name, member->count});
            }
        }
        uint64_t key = (uint64_t)number << 32 | member->index;
        if (map_get(&shared->seen, key) != NONE) continue;
        map_put(shared->arena, &shared->seen, key, 0);
        vec_push(shared->arena, &shared->types.items[number].members,
                 {member->index, code->code + member->offset, member->length});
    }
}

const char *shared_types_text(SharedTypes *shared) {
    CodeWriter writer = {{shared->arena}};
    vec_each (type, &shared->types) {
        vec_sort(&type->members, vec_by_key);
        text_format(&writer.out, "%s {", type->name);
        vec_each (member, &type->members) {
            write_gap(&writer);
            text_add_bytes(&writer.out, member->text, member->length);
        }
        if (type->members.count < type->count) {
            write_gap(&writer);
            text_format(&writer.out, "/* %u more */", type->count - type->members.count);
        }
        write_text(&writer, " };");
        write_newline(&writer);
    }
    return writer.out.length ? writer.out.data : NULL;
}

Decompilation shared_types_strip(const Decompilation *code, Arena *arena) {
    if (!code->shared_size) return *code;
    Decompilation rest = {NULL, code->code + code->shared_size, code->signature,
                          .warnings = code->warnings};
    uint32_t lines = 0;
    for (uint32_t i = 0; i < code->shared_size; i++) lines += code->code[i] == '\n';
    if (lines < code->lines.count)
        rest.lines = (AddressVec){code->lines.items + lines, code->lines.count - lines};
    vec_each (token, &code->tokens) {
        if (token->offset < code->shared_size) continue;
        vec_push(arena, &rest.tokens, *token);
        vec_last(&rest.tokens).offset -= code->shared_size;
    }
    return rest;
}
