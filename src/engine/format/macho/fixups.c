/* The two ways in which a Mach-O file tells dyld about its pointers: programs of rebase and bind
 * opcodes, and the newer chains that run through the pointers themselves. */
#include "engine/format/macho/macho.h"

/* A repeat count can ask for any number of fixups. */
static bool has_room(const Macho *macho) {
    return macho->image->pointers.count <= macho->image->file.size / 4;
}

static uint64_t read_place(const Macho *macho, Reader *program, unsigned segment) {
    uint64_t offset = read_uleb128(program);
    if (segment >= macho->segments.count) program->failed = true;
    return program->failed ? 0 : macho->segments.items[segment].address + offset;
}

static void run_rebases(Macho *macho) {
    enum {
        DONE,
        SET_TYPE,
        SET_PLACE,
        ADD,
        ADD_WORDS,
        REBASE_SOME,
        REBASE_MANY,
        REBASE_ADD,
        REBASE_SPACED
    };
    uint64_t address = 0;
    for (Reader program = {macho->rebases}; reader_left(&program);) {
        unsigned byte = read_u8(&program), immediate = byte & 15;
        uint64_t count = 0, skip = 0;
        switch (byte >> 4) {
        case SET_TYPE: break;
        case SET_PLACE: address = read_place(macho, &program, immediate); break;
        case ADD: address += read_uleb128(&program); break;
        case ADD_WORDS: address += immediate * macho->word; break;
        case REBASE_SOME: count = immediate; break;
        case REBASE_MANY: count = read_uleb128(&program); break;
        case REBASE_ADD: count = 1, skip = read_uleb128(&program); break;
        case REBASE_SPACED: count = read_uleb128(&program), skip = read_uleb128(&program); break;
        default: return;
        }
        for (; count && has_room(macho); count--, address += macho->word + skip) {
            loader_add_pointer(macho->image, address, loader_stored_word(macho->image, address));
        }
    }
}

static void run_bindings(Macho *macho, Bytes opcodes) {
    enum {
        DONE,
        SET_LIBRARY,
        SET_FAR_LIBRARY,
        SET_SPECIAL_LIBRARY,
        SET_NAME,
        SET_TYPE,
        SET_ADDEND,
        SET_PLACE,
        ADD,
        BIND,
        BIND_ADD,
        BIND_ADD_WORDS,
        BIND_SPACED
    };
    uint64_t address = 0, addend = 0;
    int64_t library = 0;
    const char *name = "";
    for (Reader program = {opcodes}; reader_left(&program);) {
        unsigned byte = read_u8(&program), immediate = byte & 15;
        uint64_t count = 0, skip = 0;
        switch (byte >> 4) {
        case DONE: /* Ends each lazy binding, and pads the others. */
        case SET_TYPE: break;
        case SET_LIBRARY: library = immediate; break;
        case SET_FAR_LIBRARY: library = (int64_t)read_uleb128(&program); break;
        case SET_SPECIAL_LIBRARY: library = 0; break;
        case SET_NAME:
            name = loader_name(macho->image, opcodes, program.position);
            read_text(&program);
            break;
        case SET_ADDEND: addend = (uint64_t)read_sleb128(&program); break;
        case SET_PLACE: address = read_place(macho, &program, immediate); break;
        case ADD: address += read_uleb128(&program); break;
        case BIND: count = 1; break;
        case BIND_ADD: count = 1, skip = read_uleb128(&program); break;
        case BIND_ADD_WORDS: count = 1, skip = immediate * macho->word; break;
        case BIND_SPACED: count = read_uleb128(&program), skip = read_uleb128(&program); break;
        default: loader_note_anomaly(macho->image, "bind opcode 0x%x is not known", byte); return;
        }
        for (; count && has_room(macho); count--, address += macho->word + skip) {
            macho_bind(macho, address, name, library, addend);
        }
    }
}

typedef struct {
    Bytes imports, names;
    uint32_t import_count, import_format;
} ChainedImports;

static void bind_chained(Macho *macho, const ChainedImports *table, uint64_t address,
                         uint32_t index, uint64_t addend) {
    enum { PLAIN = 1, WITH_ADDEND, WITH_WIDE_ADDEND };
    if (index >= table->import_count || table->import_format - PLAIN > 2) return;
    unsigned size = 2u << table->import_format;
    Reader entry = reader_at(table->imports, (uint64_t)index * size, size);
    uint32_t first = read_u32(&entry), name = first >> 9;
    int64_t library = (first & 0xff) > 0xf0 ? 0 : first & 0xff;
    if (table->import_format == WITH_ADDEND) addend += (uint64_t)(int32_t)read_u32(&entry);
    if (table->import_format == WITH_WIDE_ADDEND) {
        library = (int16_t)first;
        name = read_u32(&entry);
        addend += read_u64(&entry);
    }
    macho_bind(macho, address, loader_name(macho->image, table->names, name), library, addend);
}

enum { ARM64E = 1, PLAIN_64 = 2, OFFSET_64 = 6, ARM64E_OFFSET = 9, ARM64E_OFFSET_24 = 12 };

static uint64_t bits(uint64_t word, unsigned lowest, unsigned count) {
    return word >> lowest & (((uint64_t)1 << count) - 1);
}

/* Applies one link, and gives the distance to the next, or 0. */
static uint64_t apply_link(Macho *macho, const ChainedImports *imports, uint64_t address,
                           unsigned format) {
    Image *image = macho->image;
    Reader reader = image_reader(image, address);
    uint64_t word = read_u64(&reader);
    if (reader.failed) return 0;
    uint64_t origin = format == PLAIN_64 || format == ARM64E ? 0 : image->base;
    if (format == PLAIN_64 || format == OFFSET_64) {
        if (word >> 63) {
            bind_chained(macho, imports, address, bits(word, 0, 24), bits(word, 24, 8));
        } else {
            loader_add_pointer(image, address, origin + bits(word, 0, 36));
        }
        return 4 * bits(word, 51, 12);
    }
    bool is_signed = word >> 63;
    if (bits(word, 62, 1)) {
        uint64_t addend = is_signed ? 0 : (bits(word, 32, 19) ^ 0x40000) - 0x40000;
        bind_chained(macho, imports, address, bits(word, 0, format == ARM64E_OFFSET_24 ? 24 : 16),
                     addend);
    } else {
        loader_add_pointer(image, address,
                           is_signed ? image->base + bits(word, 0, 32)
                                     : origin + bits(word, 0, 43));
    }
    return 8 * bits(word, 51, 11);
}

static void follow_chains(Macho *macho, const ChainedImports *imports, Reader starts) {
    enum { NO_CHAIN = 0xffff };
    reader_skip(&starts, 4);
    uint64_t page_size = read_u16(&starts);
    unsigned format = read_u16(&starts);
    uint64_t page = macho->image->base + read_u64(&starts);
    reader_skip(&starts, 4);
    if (format != ARM64E && format != PLAIN_64 && format != OFFSET_64 && format != ARM64E_OFFSET &&
        format != ARM64E_OFFSET_24) {
        loader_note_anomaly(macho->image, "chained fixups of format %u were not read", format);
        return;
    }
    for (unsigned count = read_u16(&starts); count && !starts.failed; count--, page += page_size) {
        uint64_t offset = read_u16(&starts), step = offset != NO_CHAIN;
        for (; step && offset < page_size && macho->link_budget;
             offset += step, macho->link_budget--) {
            step = apply_link(macho, imports, page + offset, format);
        }
    }
}

static void read_chained_fixups(Macho *macho) {
    Bytes all = macho->chained_fixups;
    Reader header = reader_at(all, 4, UINT64_MAX);
    Reader segments = reader_at(all, read_u32(&header), UINT64_MAX);
    ChainedImports imports = {bytes_slice(all, read_u32(&header), UINT64_MAX)};
    imports.names = bytes_slice(all, read_u32(&header), UINT64_MAX);
    imports.import_count = read_u32(&header);
    imports.import_format = read_u32(&header);
    macho->link_budget = macho->slice.size / 4;
    uint32_t count = read_u32(&segments);
    for (count = MIN(count, 256); count; count--) {
        uint32_t offset = read_u32(&segments);
        if (offset) follow_chains(macho, &imports, reader_at(segments.bytes, offset, UINT64_MAX));
    }
}

void macho_read_fixups(Macho *macho) {
    read_chained_fixups(macho);
    run_rebases(macho);
    run_bindings(macho, macho->bindings);
    run_bindings(macho, macho->lazy_bindings);
    run_bindings(macho, macho->weak_bindings);
    macho->image->is_movable = macho->chained_fixups.size || macho->rebases.size;
    if (!macho->image->pointers.count) macho_bind_indirect_symbols(macho);
    loader_settle_pointers(macho->image);
}
