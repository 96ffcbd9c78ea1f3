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

PointerVec image_guess_pointers(const Image *image, Arena *arena) {
    PointerVec found = {0};
    if (!image->segments.count || image->is_movable || !image->bits) return found;
    unsigned word = image->bits / 8;
    uint64_t lowest = MAX(image->segments.items[0].address, 0x1000),
             budget = 2 * (uint64_t)image->file.size;
    uint64_t highest = vec_last(&image->segments).address + vec_last(&image->segments).size;
    vec_each (segment, &image->segments) {
        uint64_t address = segment->address + -segment->address % word;
        Reader reader = image_reader(image, address);
        reader.bytes = bytes_slice(reader.bytes, 0, budget);
        budget -= reader.bytes.size;
        for (; reader_left(&reader) >= word; address += word) {
            uint64_t target = read_uint(&reader, word);
            if (target < lowest || target >= highest || !image_segment_at(image, target)) continue;
            const Section *section = image_section_at(image, address);
            bool is_data = section ? may_hold_pointers(section)
                                   : !image->section_order.count && !image_code_at(image, address);
            if (is_data && !image_pointer_at(image, address))
                vec_push(arena, &found, {address, target, NONE});
        }
    }
    return found;
}
