#include "engine/sample/kept_code.h"

static uint64_t hash_of(const Note *note) {
    uint64_t hash = map_mix(note->kind, note->address);
    hash = map_mix(hash, map_hash_bytes(note->part, strlen(note->part)));
    return map_mix(hash, map_hash_bytes(note->value, strlen(note->value)));
}

static void add_hash(Map *map, uint64_t key, uint64_t hash, Arena *arena) {
    map_put(arena, map, key, (map_get(map, key) + (uint32_t)hash) & INT32_MAX);
}

uint64_t kept_code_stamp_of_types(const Annotations *annotations) {
    uint64_t stamp = 0;
    vec_each (note, &annotations->notes) {
        if (note->value && note_bears_on_types(note)) stamp += hash_of(note);
    }
    return stamp;
}

Stamps kept_code_stamps(const Annotations *annotations, const Program *program, Arena *arena) {
    Stamps stamps = {program, .of_types = kept_code_stamp_of_types(annotations)};
    vec_each (note, &annotations->notes) {
        if (!note->value || note_bears_on_types(note)) continue;
        uint64_t hash = hash_of(note);
        if (*note->part) {
            add_hash(&stamps.by_function, program_function_at(program, note->address), hash, arena);
        } else {
            /* Functions may share code, so a comment is sought by its address too. */
            add_hash(&stamps.by_address, note->address, hash, arena);
            if (note->kind == NOTE_COMMENT)
                add_hash(&stamps.by_function, program_function_containing(program, note->address),
                         hash, arena);
        }
    }
    return stamps;
}

static uint64_t with_note_at(const Stamps *stamps, uint64_t stamp, uint64_t address) {
    uint32_t hash = map_get(&stamps->by_address, address);
    return hash == NONE ? stamp : map_mix(stamp, hash);
}

static uint64_t stamp_of(const KeptCode *code, const Stamps *stamps) {
    uint64_t stamp = map_get(&stamps->by_function, code->function);
    if (!stamps->by_address.count) return stamp;
    vec_each (address, &code->mentions) stamp = with_note_at(stamps, stamp, *address);
    /* A name turns a literal or a number into a variable. */
    ReferenceSpan references = program_references_from(stamps->program, code->function);
    vec_each (reference, &references) stamp = with_note_at(stamps, stamp, reference->to);
    return stamp;
}

static const char *copy_of(const char *text, Arena *arena) {
    return text ? arena_text(arena, text, strlen(text)) : NULL;
}

static AddressVec mentions_of(const Program *program, uint32_t function, const Decompilation *fresh,
                              Arena *arena) {
    Arena scratch = {0};
    AddressVec all = {0}, distinct = {0};
    vec_push(&scratch, &all, program->functions.items[function].address);
    vec_each (token, &fresh->tokens) {
        bool names_a_place = token->kind == TOKEN_FUNCTION || token->kind == TOKEN_IMPORT ||
                             token->kind == TOKEN_GLOBAL || token->kind == TOKEN_STRING ||
                             (token->kind == TOKEN_TYPE && program->image->assembly);
        if (names_a_place) vec_push(&scratch, &all, token->address);
    }
    /* A shared tail lies in another function's extents. */
    vec_each (line, &fresh->lines) {
        if (*line && *line - all.items[0] >= program->functions.items[function].size)
            vec_push(&scratch, &all, *line);
    }
    vec_sort(&all, vec_by_key);
    vec_each (address, &all) {
        if (!distinct.count || vec_last(&distinct) != *address)
            vec_push(&scratch, &distinct, *address);
    }
    distinct.items = arena_copy(arena, distinct.items, distinct.count * sizeof(uint64_t));
    distinct.capacity = distinct.count;
    arena_free(&scratch);
    return distinct;
}

KeptCode *kept_code_new(const Stamps *stamps, uint32_t function, const Decompilation *fresh,
                        Arena *arena) {
    KeptCode *code = arena_new(arena, KeptCode, 1);
    *code = (KeptCode){function,
                       .mentions = mentions_of(stamps->program, function, fresh, arena),
                       {copy_of(fresh->error, arena), copy_of(fresh->code, arena),
                        copy_of(fresh->signature, arena)}};
    vec_each (warning, &fresh->warnings)
        vec_push(arena, &code->decompilation.warnings, copy_of(*warning, arena));
    vec_append(arena, &code->decompilation.lines, fresh->lines.items, fresh->lines.count);
    vec_append(arena, &code->decompilation.shared, fresh->shared.items, fresh->shared.count);
    code->decompilation.shared_size = fresh->shared_size;
    code->stamp = stamp_of(code, stamps);
    return code;
}

bool kept_code_holds(const KeptCode *code, const Stamps *stamps) {
    return code->stamp == stamp_of(code, stamps);
}

static void pack_shared(Packer *packer, Decompilation *code) {
    pack_number(packer, code->shared_size, packer->in.failed ? 0 : strlen(code->code) - 1);
    pack_each (packer, member, &code->shared) {
        pack_number(packer, member->owner_offset, code->shared_size);
        pack_number(packer, member->owner_length, code->shared_size - member->owner_offset);
        pack_number(packer, member->offset, code->shared_size);
        pack_number(packer, member->length, code->shared_size - member->offset);
        pack_number(packer, member->count, UINT32_MAX);
        pack_number(packer, member->index, member->count);
    }
}

static void pack_codes(Packer *packer, void *work, const void *context) {
    const Program *program = context;
    pack_each (packer, item, (KeptCodeVec *)work) {
        if (packer->is_reading) *item = arena_new(packer->arena, KeptCode, 1);
        KeptCode *code = *item;
        Decompilation *decompilation = &code->decompilation;
        pack_number(packer, code->function, UINT32_MAX);
        pack_number(packer, code->stamp, UINT64_MAX);
        pack_each (packer, address, &code->mentions) pack_number(packer, *address, UINT64_MAX);
        pack_text(packer, &decompilation->error, true);
        pack_require(packer, code->function < program->functions.count);
        if (decompilation->error) continue;
        pack_text(packer, &decompilation->code, false);
        pack_text(packer, &decompilation->signature, true);
        pack_each (packer, warning, &decompilation->warnings) pack_text(packer, warning, false);
        /* An address has few bits that differ from its function's. */
        uint64_t start = packer->in.failed ? 0 : program->functions.items[code->function].address;
        pack_each (packer, line, &decompilation->lines)
            *line = pack_value(packer, *line ^ start, UINT64_MAX) ^ start;
        pack_require(packer, text_ends_with(decompilation->code, "\n"));
        pack_shared(packer, decompilation);
    }
}

void kept_code_save(const Snapshot *snapshot, const Stamps *stamps, KeptCodeVec *codes) {
    snapshot_save(snapshot, &(Keepsake){KEPT_CODE, stamps->of_types, pack_codes, codes,
                                        .context = stamps->program});
}

void kept_code_load(const Snapshot *snapshot, const Stamps *stamps, KeptCode **by_function,
                    Arena *arena) {
    Kept kept = {KEPT_CODE, stamps->of_types};
    for (size_t position = 0; snapshot_next(snapshot, &position, &kept);) {
        Packer packer = pack_reader(kept.parts[0], arena);
        KeptCodeVec codes = {0};
        pack_codes(&packer, &codes, stamps->program);
        for (uint32_t i = 0; i < codes.count && !packer.in.failed; i++) {
            KeptCode *code = codes.items[i];
            if (!by_function[code->function] && kept_code_holds(code, stamps))
                by_function[code->function] = code;
        }
    }
}
