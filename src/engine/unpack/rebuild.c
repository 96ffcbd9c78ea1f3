#include "engine/unpack/rebuild.h"

#include "base/find.h"
#include "engine/format/dump.h"
#include "engine/unpack/writing.h"

enum {
    LARGEST_IMAGE = 256 << 20,
    HEADER_ENTRY = 40,
    EXPORTS = 0,
    RESOURCES = 2,
    MOST_SECTIONS = 90
};

/* Wherever the program has stored the address of a function of the system, there is a slot. */
static void find_slots(Process *process, uint64_t start, Bytes memory, Blueprint *blueprint,
                       Arena *arena) {
    for (uint64_t at = 0; at + process->word <= memory.size; at++) {
        if (memory.data[at + 3] >> 4 != 7) continue;
        uint32_t index = map_get(&process->cpu.gates,
                                 read_uint(&(Reader){bytes_slice(memory, at, 8)}, process->word));
        const Gate *gate = index == NONE ? NULL : &process->gates.items[index];
        if (gate && gate->library && space_wave_at(&process->space, start + at))
            vec_push(arena, &blueprint->imports,
                     {start + at, gate->name, gate->library, .ordinal = gate->ordinal});
    }
}

/* Code without imports of its own may keep no address for long. */
static void add_called(Process *process, Blueprint *blueprint, Arena *arena) {
    TextMap listed = {0};
    vec_each (import, &blueprint->imports) text_map_put(arena, &listed, import->name, 0);
    vec_each (index, &process->called) {
        const Gate *gate = &process->gates.items[*index];
        if (gate->library && (!gate->was_asked_for || !process->image->imports.count) &&
            text_map_get(&listed, gate->name) == NONE)
            vec_push(arena, &blueprint->imports,
                     {0, gate->name, gate->library, .ordinal = gate->ordinal});
    }
}

static uint64_t field_of(Bytes header, uint64_t offset, unsigned size) {
    Reader reader = reader_at(header, offset, size);
    return read_uint(&reader, size);
}

static void add_sections(Bytes header, Bytes memory, Blueprint *blueprint, Arena *arena) {
    Reader table = reader_at(header, 24 + field_of(header, 20, 2), SIZE_MAX);
    for (uint64_t i = 0, end = 1; i < MIN(field_of(header, 6, 2), MOST_SECTIONS); i++) {
        Bytes row = read_bytes(&table, PE_SECTION_HEADER_SIZE);
        uint64_t size = field_of(row, 8, 4), rva = field_of(row, 12, 4),
                 flags = field_of(row, 36, 4);
        Bytes bytes = bytes_slice(memory, rva, size ? size : field_of(row, 16, 4));
        if (!bytes.size || rva < end) continue;
        end = rva + bytes.size;
        vec_push(arena, &blueprint->pieces,
                 {blueprint->base + rva, bytes, arena_text(arena, (const char *)row.data, 8),
                  ACCESS_READ | (flags >> 31 ? ACCESS_WRITE : 0) |
                      (flags >> 29 & 1 ? ACCESS_EXECUTE : 0)});
    }
}

/* Many packers keep the header that the program had. It is known by its entry point. */
static Bytes find_first_header(Bytes memory, uint64_t entry, uint64_t machine) {
    for (const uint8_t *at; (at = bytes_find(memory, "PE\0\0", 4));) {
        memory = bytes_slice(memory, (size_t)(at - memory.data), SIZE_MAX);
        if (field_of(memory, 4, 2) == machine && field_of(memory, HEADER_ENTRY, 4) == entry)
            return memory;
        memory = bytes_slice(memory, 4, SIZE_MAX);
    }
    return (Bytes){0};
}

/* The system reads exports and resources before any code runs, so a packer has moved their tables.
 */
static void take_outer_tables(Bytes outer, Bytes memory, Blueprint *blueprint, Arena *arena) {
    unsigned directories = writing_pe_directories(blueprint->bits);
    uint8_t *header = arena_copy(arena, blueprint->header.data, MIN(blueprint->header.size, 512));
    blueprint->header = (Bytes){header, MIN(blueprint->header.size, 512)};
    Blueprint packed = {.base = blueprint->base};
    add_sections(outer, memory, &packed, arena);
    for (unsigned index = EXPORTS; index <= RESOURCES && blueprint->pieces.count;
         index += RESOURCES) {
        uint64_t at = directories + PE_DIRECTORY_SIZE * index, directory = field_of(outer, at, 8);
        if (!directory || at + 8 > blueprint->header.size) continue;
        memcpy(header + at, &directory, 8);
        vec_each (piece, &packed.pieces) {
            const Piece *last = &vec_last(&blueprint->pieces);
            if (blueprint->base + (uint32_t)directory - piece->address < piece->bytes.size &&
                piece->address >= last->address + last->bytes.size)
                vec_push(arena, &blueprint->pieces,
                         {piece->address, piece->bytes, ".moved", ACCESS_READ});
        }
    }
}

static bool holds_entry(const Blueprint *blueprint, const Piece *piece) {
    return blueprint->entry - piece->address < piece->bytes.size;
}

/* A packer's sections have its names, and allow everything. */
static void tame_sections(const Process *process, Blueprint *blueprint) {
    vec_each (piece, &blueprint->pieces) {
        bool is_code = holds_entry(blueprint, piece);
        if (is_code) piece->access = ACCESS_READ | ACCESS_EXECUTE;
        if (!is_code && piece->access & ACCESS_WRITE) piece->access &= ~ACCESS_EXECUTE;
        if (process->image->packagings.count && !text_equal(piece->name, ".rsrc"))
            piece->name = is_code ? ".text" : ".data";
    }
}

Bytes rebuild_pe(Process *process, const Area *area, uint64_t entry, Arena *arena) {
    const Image *image = process->image;
    bool is_own = area->kind == AREA_IMAGE;
    uint64_t base = is_own ? image->base : area->address;
    uint64_t size =
        is_own ? vec_last(&image->segments).address + vec_last(&image->segments).size - base
               : area->size;
    if (size > LARGEST_IMAGE) return (Bytes){0};
    Arena scratch = {0};
    Bytes memory = space_copy(&process->space, base, size, &scratch), file = {0};
    Bytes outer = bytes_slice(image->file, field_of(image->file, 0x3c, 4), SIZE_MAX);
    Blueprint blueprint = {process->cpu.arch->name, 8 * process->word, .base = base, entry};
    blueprint.header = find_first_header(memory, entry - base,
                                         image->format == FORMAT_PE ? field_of(outer, 4, 2)
                                         : process->word == 8       ? 0x8664
                                                                    : 0x14c);
    add_sections(blueprint.header, memory, &blueprint, &scratch);
    bool is_whole = false;
    vec_each (piece, &blueprint.pieces) is_whole |= holds_entry(&blueprint, piece);
    if (is_whole && is_own) take_outer_tables(outer, memory, &blueprint, &scratch);
    if (!is_whole && is_own) {
        blueprint.pieces.count = 0;
        add_sections(blueprint.header = outer, memory, &blueprint, &scratch);
        tame_sections(process, &blueprint);
    }
    find_slots(process, base, memory, &blueprint, &scratch);
    /* Those that the loader has filled are the stub's own, unless it has added few. */
    bool keeps_imports = is_own && !is_whole && blueprint.imports.count < image->imports.count;
    for (uint32_t i = 0; keeps_imports && i < image->imports.count; i++) {
        const Import *import = &image->imports.items[i];
        if (import->library && !import->is_delayed && !space_wave_at(&process->space, import->slot))
            vec_push(&scratch, &blueprint.imports, *import);
    }
    if (is_whole || is_own) {
        file = writing_pe(&blueprint, &scratch);
        file.data = arena_copy(arena, file.data, file.size);
    }
    arena_free(&scratch);
    return file;
}

static void put_entry(const Process *process, uint8_t *file, uint64_t entry) {
    enum { ENTRY = 24 };
    for (unsigned i = 0; i < process->word; i++)
        file[ENTRY + (process->space.big_endian ? process->word - 1 - i : i)] =
            (uint8_t)(entry >> 8 * i);
}

Bytes rebuild_own_elf(Process *process, uint64_t entry, Arena *arena) {
    const Image *image = process->image;
    uint64_t offset;
    entry -= process->bias;
    if (!image_address_to_offset(image, entry, &offset)) return (Bytes){0};
    uint8_t *file = arena_copy(arena, image->file.data, image->file.size);
    vec_each (item, &process->space.pages) {
        const Page *page = *item;
        if (!page->is_written || space_page(&process->space, page->address) != page) continue;
        for (uint64_t i = 0; i < SPACE_PAGE; i++) {
            if (page->waves[i] &&
                image_address_to_offset(image, page->address + i - process->bias, &offset))
                file[offset] = page->bytes[i];
        }
    }
    put_entry(process, file, entry);
    return (Bytes){file, image->file.size};
}

static Bytes unmap_elf(Process *process, uint64_t start, uint64_t entry, Arena *arena) {
    const Page *page = space_page(&process->space, start);
    if (!page || !page->waves[0] || memcmp(page->bytes, "\177ELF", 4) != 0) return (Bytes){0};
    Arena scratch = {0};
    ElfLayout layout = dump_elf_layout((Bytes){page->bytes, SPACE_PAGE}, &scratch);
    bool fits = layout.size && layout.size <= LARGEST_IMAGE &&
                (!entry || (layout.entry - layout.base + start) / 2 == entry / 2);
    vec_each (segment, &layout.segments)
        fits &= !segment->file_size ||
                space_wave_at(&process->space,
                              start + segment->address - layout.base + segment->file_size - 1);
    Bytes memory = space_copy(&process->space, start, fits ? layout.size : 0, &scratch), file = {0};
    if (fits && (entry || dump_elf_is_mapped(memory, &layout)))
        file = dump_elf_as_file(memory, &layout, arena);
    arena_free(&scratch);
    return file;
}

Bytes rebuild_mapped_elf(Process *process, uint64_t entry, Arena *arena) {
    Bytes file = {0};
    for (uint32_t i = process->space.areas.count; i-- && !file.size;) {
        const Area *area = &process->space.areas.items[i];
        if (area->kind <= AREA_ALLOCATED && !(area->address >> 56))
            file = unmap_elf(process, area->address, entry, arena);
    }
    return file;
}

/* From the entry on in one direction, to the first long stretch that the program has not written.
 */
static uint64_t reach_of_writing(Process *process, const Area *area, uint64_t entry, int step) {
    enum { GAP = 256 };
    uint64_t last = entry;
    for (uint64_t at = entry; at - area->address < area->size && (at - last) * (uint64_t)step < GAP;
         at += (uint64_t)step) {
        if (space_wave_at(&process->space, at)) last = at;
    }
    return last;
}

Bytes rebuild_code(Process *process, uint64_t entry, Arena *arena) {
    const Area *area = space_area_at(&process->space, entry);
    if (!area) return (Bytes){0};
    uint64_t start = reach_of_writing(process, area, entry, -1),
             end = reach_of_writing(process, area, entry, 1) + 1;
    if (area->kind == AREA_IMAGE && process->image->format == FORMAT_RAW) {
        start = MIN(start, process->image->base + process->bias);
        end = MAX(end, process->image->base + process->bias + process->image->file.size);
    }
    Arena scratch = {0};
    Piece code = {start, space_copy(&process->space, start, end - start, &scratch)};
    Blueprint blueprint = {process->cpu.arch->name, 8 * process->word, process->space.big_endian,
                           .entry = entry};
    find_slots(process, start, code.bytes, &blueprint, &scratch);
    add_called(process, &blueprint, &scratch);
    Bytes file =
        writing_code(blueprint, code, process->modules.count && !process->has_used_kernel, arena);
    arena_free(&scratch);
    return file;
}
