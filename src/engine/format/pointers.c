/* Finds the pointers of a file that has no relocations to say where they are. */
#include "engine/format/loader.h"

/* Tables of the loader and of exceptions hold addresses, but are not the program's own data. */
static bool may_hold_pointers(const Section *section) {
    static const char *const prefixes[] = {
        ".dyn",   ".rel",   ".gnu",   ".hash",  ".eh_fram",   ".gcc_except", ".note", ".rsrc",
        ".pdata", ".xdata", ".idata", ".edata", ".gopclntab", ".got.plt",    ".debug"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (text_starts_with(section->name, prefixes[i])) return false;
    }
    return section->access && !(section->access & ACCESS_EXECUTE);
}

/* How many bytes from `address` on lie in one section, or between two. */
static uint64_t stretch_from(const Image *image, uint64_t address) {
    const Section *section = image_section_at(image, address);
    uint64_t size = section ? section->size - (address - section->address) : UINT64_MAX;
    uint32_t next = vec_lower_bound(&image->section_order, address + 1);
    if (next == image->section_order.count) return size;
    return MAX(1, MIN(size, image->section_order.items[next].address - address));
}

/* Looks at the words of a stretch that lies in one section, or in none. */
static void guess_in_stretch(const Image *image, Reader words, uint64_t address, PointerVec *found,
                             Arena *arena) {
    const Section *section = image_section_at(image, address);
    if (section ? !may_hold_pointers(section) : image->section_order.count) return;
    unsigned word = image->bits / 8;
    uint64_t lowest = MAX(image->segments.items[0].address, 0x1000),
             highest = vec_last(&image->segments).address + vec_last(&image->segments).size;
    for (; reader_left(&words) >= word; address += word) {
        uint64_t target = read_uint(&words, word);
        if (target >= lowest && target < highest && image_segment_at(image, target) &&
            (section || !image_code_at(image, address)) && !image_pointer_at(image, address))
            vec_push(arena, found, {address, target, NONE});
    }
}

PointerVec image_guess_pointers(const Image *image, Arena *arena) {
    PointerVec found = {0};
    if (image->is_movable || !image->bits) return found;
    unsigned word = image->bits / 8;
    uint64_t budget = 2 * (uint64_t)image->file.size;
    vec_each (segment, &image->segments) {
        uint64_t address = segment->address + -segment->address % word;
        Reader reader = image_reader(image, address);
        reader.bytes = bytes_slice(reader.bytes, 0, budget);
        budget -= reader.bytes.size;
        while (reader_left(&reader) >= word) {
            uint64_t words =
                MIN((stretch_from(image, address) - 1) / word + 1, reader_left(&reader) / word);
            Reader stretch = {read_bytes(&reader, words * word), .big_endian = image->big_endian};
            guess_in_stretch(image, stretch, address, &found, arena);
            address += words * word;
        }
    }
    return found;
}
