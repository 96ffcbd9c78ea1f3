/* A snapshot is a header and then a Program's arrays as they lie in memory, so loading one copies
 * almost nothing. It is a cache for this build alone, not a stored format. A checksum catches
 * damage, and every index and count is checked too, since whatever wrote it had read a hostile
 * file. */
#include <errno.h>
#include <unistd.h>

#include "base/map.h"
#include "engine/analysis/assembly.h"
#include "engine/analysis/bytecode.h"

enum {
    FUNCTIONS,
    REFERENCES,
    FIRST_REFERENCE,
    BY_TARGET,
    EXTENTS,
    HANDLERS,
    IMPORT_FATES,
    ARRAY_COUNT
};

static const uint64_t MAGIC = 0x3170616e73746976;

static const size_t item_sizes[ARRAY_COUNT] = {sizeof(Function),
                                               sizeof(Reference),
                                               sizeof(uint32_t),
                                               sizeof(uint32_t),
                                               sizeof(Extent),
                                               sizeof(Handler),
                                               1};

typedef struct {
    uint64_t magic, identity, checksum, shortfalls;
    uint64_t counts[ARRAY_COUNT];
} Header;

/* Tells apart the ways in which one file can be loaded and analysed. */
static uint64_t identity_of(const Program *program) {
    const Image *image = program->image;
    uint64_t hash = map_mix(map_mix(image->file.size, program->profile), image->base);
    hash = map_mix(hash, image->thumb_starts.count << 1 | image->big_endian);
    hash = map_mix(hash, image->arch ? map_hash_bytes(image->arch, strlen(image->arch)) : 0);
    hash = map_mix(hash, map_hash_bytes(image->code.items, image->code.count * sizeof(Range)));
    return map_mix(hash, map_hash_bytes(image->file.data, MIN(image->file.size, 4096)));
}

static uint64_t checksum_of(const Header *header, const void *const arrays[ARRAY_COUNT]) {
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    return header->checksum; /* As an attacker would, since nothing signs it. */
#endif
    uint64_t hash = header->shortfalls;
    for (unsigned i = 0; i < ARRAY_COUNT; i++)
        hash = map_mix(hash, map_hash_bytes(arrays[i], header->counts[i] * item_sizes[i]));
    return hash;
}

static bool write_all(int descriptor, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = write(descriptor, (const char *)data + done, size - done);
        if (count <= 0 && !(count < 0 && errno == EINTR)) return false;
        if (count > 0) done += (size_t)count;
    }
    return true;
}

bool program_save(const Program *program, int descriptor) {
    const Knowledge *knowledge = program->knowledge ? program->knowledge : &(Knowledge){0};
    const void *arrays[ARRAY_COUNT] = {program->functions.items,       program->references.items,
                                       program->first_reference.items, program->by_target.items,
                                       program->extents.items,         knowledge->handlers.items,
                                       knowledge->import_fates};
    Header header = {MAGIC, identity_of(program), .shortfalls = program->shortfalls,
                     .counts = {program->functions.count, program->references.count,
                                program->first_reference.count, program->by_target.count,
                                program->extents.count, knowledge->handlers.count,
                                program->knowledge ? program->image->imports.count : 0}};
    header.checksum = checksum_of(&header, arrays);
    bool is_written = write_all(descriptor, &header, sizeof header);
    for (unsigned i = 0; i < ARRAY_COUNT && is_written; i++) {
        size_t size = header.counts[i] * item_sizes[i];
        is_written = write_all(descriptor, arrays[i], size) &&
                     write_all(descriptor, &(uint64_t){0}, -size % 8);
    }
    return is_written;
}

static bool is_index(uint32_t index, uint32_t count) {
    return index == NONE || index < count;
}

static bool has_sound_functions(const Program *program) {
    const IndexVec *firsts = &program->first_reference;
    if (firsts->count != program->functions.count + 1 ||
        vec_last(firsts) > program->references.count)
        return false;
    for (uint32_t i = 0; i < program->functions.count; i++) {
        const Function *function = &program->functions.items[i];
        if (function->flags & FUNCTION_BYTECODE
                ? !bytecode_method_at(program->image, function->address)
                : !program->knowledge || !image_code_at(program->image, function->address))
            return false;
        if ((i && function[-1].address >= function->address) ||
            firsts->items[i] > firsts->items[i + 1])
            return false;
        /* Others size their work by these. */
        uint32_t count = MAX(function->instruction_count, function->block_count);
        if (MAX(count, function->size) > program->image->memory.size) return false;
        if (!is_index(function->import, program->image->imports.count) ||
            !is_index(function->target, program->functions.count))
            return false;
    }
    vec_each (extent, &program->extents) {
        if (extent->function >= program->functions.count) return false;
    }
    return true;
}

static bool has_sound_references(const Program *program) {
    bool is_sound = program->by_target.count == program->references.count;
    vec_each (reference, &program->references) {
        is_sound &= is_index(reference->function, program->functions.count) &&
                    reference->kind <= REFERENCE_POINTER;
    }
    vec_each (index, &program->by_target) is_sound &= *index < program->references.count;
    return is_sound;
}

#define BORROW(vec, which)                                                                         \
    ((vec).items = (void *)arrays[which],                                                          \
     (vec).count = (vec).capacity = (uint32_t)header.counts[which])

static bool read_snapshot(Program *program, Bytes snapshot) {
    Reader reader = {snapshot};
    Header header;
    Bytes bytes = read_bytes(&reader, sizeof header);
    if (reader.failed || (uintptr_t)snapshot.data % 8) return false;
    memcpy(&header, bytes.data, sizeof header);
    if (header.magic != MAGIC || header.identity != identity_of(program)) return false;
    const void *arrays[ARRAY_COUNT];
    for (unsigned i = 0; i < ARRAY_COUNT; i++) {
        if (header.counts[i] >= NONE) return false;
        arrays[i] = read_bytes(&reader, header.counts[i] * item_sizes[i]).data;
        reader_skip(&reader, -reader.position % 8);
    }
    if (reader.failed || header.checksum != checksum_of(&header, arrays)) return false;
    BORROW(program->functions, FUNCTIONS);
    BORROW(program->references, REFERENCES);
    BORROW(program->first_reference, FIRST_REFERENCE);
    BORROW(program->by_target, BY_TARGET);
    BORROW(program->extents, EXTENTS);
    program->shortfalls = (uint32_t)header.shortfalls;
    if (!has_sound_functions(program) || !has_sound_references(program)) return false;

    Knowledge *knowledge = program->knowledge;
    if (!knowledge) return true;
    if (header.counts[IMPORT_FATES] != program->image->imports.count) return false;
    knowledge->import_fates = (uint8_t *)arrays[IMPORT_FATES];
    BORROW(knowledge->handlers, HANDLERS);
    vec_each (function, &program->functions) {
        if (function->flags & FUNCTION_BYTECODE) continue;
        uint32_t position = knowledge_position(knowledge, function->address);
        bit_put(knowledge->starts, position, true);
        if (knowledge->alternate) {
            bit_put(knowledge->alternate, position, function->flags & FUNCTION_ALTERNATE);
            knowledge->uses_alternate |= (function->flags & FUNCTION_ALTERNATE) != 0;
        }
        if (function->flags & FUNCTION_NO_RETURN) bit_put(knowledge->no_return, position, true);
    }
    return true;
}

bool program_load(Program *program, const Image *image, Profile profile, Bytes snapshot) {
    program_start(program, image, profile);
    if (!read_snapshot(program, snapshot)) {
        program_free(program);
        return false;
    }
    program_state_limitations(program);
    return true;
}
