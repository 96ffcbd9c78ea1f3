/* Questions to a loaded Image. Its tables are sorted by address, so each is a binary search. */
#include <math.h>

#include "engine/format/loader.h"

/* In a vector sorted by address, the last item at or below an address, or NULL. */
#define last_at_or_below(vec, address)                                                             \
    ((__typeof__((vec)->items))find_floor((vec)->items, (vec)->count, sizeof *(vec)->items,        \
                                          address))

static inline const void *find_floor(const void *items, uint32_t count, size_t size,
                                     uint64_t address) {
    /* Segments and code ranges are few, and are asked for at nearly every instruction. */
    enum { FEW = 8 };
    if (count > FEW && address < UINT64_MAX)
        count = vec_search_keys(items, count, size, address + 1);
    for (; count; count--) {
        const void *item = (const char *)items + (count - 1) * size;
        if (*(const uint64_t *)item <= address) return item;
    }
    return NULL;
}

const char *image_format_name(Format format) {
    static const char *const names[] = {
        [FORMAT_RAW] = "raw", [FORMAT_ELF] = "elf", [FORMAT_PE] = "pe", [FORMAT_MACHO] = "macho"};
    return names[format];
}

bool image_has_trait(const Image *image, const char *trait) {
    vec_each (present, &image->traits) {
        if (text_equal(*present, trait)) return true;
    }
    return false;
}

const char *image_fact(const Image *image, const char *key) {
    vec_each (fact, &image->facts) {
        if (!fact->group && text_equal(fact->key, key)) return fact->value;
    }
    return NULL;
}

const Segment *image_segment_at(const Image *image, uint64_t address) {
    const Segment *segment = last_at_or_below(&image->segments, address);
    return segment && address - segment->address < segment->size ? segment : NULL;
}

const Section *image_section_at(const Image *image, uint64_t address) {
    const struct SectionKey *key = last_at_or_below(&image->section_order, address);
    const Section *section = key ? &image->sections.items[key->section] : NULL;
    return section && address - section->address < section->size ? section : NULL;
}

const Section *image_section_named(const Image *image, const char *name) {
    vec_each (section, &image->sections) {
        if (text_equal(section->name, name)) return section;
    }
    return NULL;
}

const Range *image_code_at(const Image *image, uint64_t address) {
    const Range *range = last_at_or_below(&image->code, address);
    return range && address - range->address < range->size ? range : NULL;
}

const Symbol *image_symbol_at(const Image *image, uint64_t address) {
    uint32_t index = vec_lower_bound(&image->symbols, address);
    if (index == image->symbols.count) return NULL;
    return image->symbols.items[index].address == address ? &image->symbols.items[index] : NULL;
}

const Symbol *image_symbol_containing(const Image *image, uint64_t address) {
    const Symbol *last = last_at_or_below(&image->symbols, address);
    if (!last) return NULL;
    const Symbol *best = image_symbol_at(image, last->address);
    return address - best->address < MAX(best->size, 1) ? best : NULL;
}

const Pointer *image_pointer_at(const Image *image, uint64_t address) {
    const Pointer *pointer = last_at_or_below(&image->pointers, address);
    return pointer && pointer->address == address ? pointer : NULL;
}

const Literal *image_literal_at(const Image *image, uint64_t offset) {
    uint32_t index = vec_lower_bound(&image->literals, offset);
    if (index == image->literals.count) return NULL;
    return image->literals.items[index].offset == offset ? &image->literals.items[index] : NULL;
}

bool image_address_to_offset(const Image *image, uint64_t address, uint64_t *offset) {
    const Segment *segment = image_segment_at(image, address);
    if (!segment || address - segment->address >= segment->file_size) return false;
    *offset = segment->offset + (address - segment->address);
    return true;
}

bool image_offset_to_address(const Image *image, uint64_t offset, uint64_t *address) {
    vec_each (segment, &image->segments) {
        if (offset < segment->offset || offset - segment->offset >= segment->file_size) continue;
        *address = segment->address + (offset - segment->offset);
        return true;
    }
    return false;
}

static Bytes segment_bytes(const Image *image, const Segment *segment, uint64_t address) {
    Bytes whole = bytes_slice(image->memory, segment->offset, segment->file_size);
    return bytes_slice(whole, address - segment->address, UINT64_MAX);
}

Bytes image_bytes_at(const Image *image, uint64_t address) {
    const Segment *segment = image_segment_at(image, address);
    return segment ? segment_bytes(image, segment, address) : (Bytes){0};
}

Reader image_reader(const Image *image, uint64_t address) {
    return (Reader){image_bytes_at(image, address), .big_endian = image->big_endian};
}

bool image_read(const Image *image, uint64_t address, unsigned size, uint64_t *value) {
    const Segment *segment = image_segment_at(image, address);
    if (!segment || size < 1 || size > 8) return false;
    if (size > segment->size - (address - segment->address)) return false;
    uint8_t bytes[8] = {0};
    Bytes stored = bytes_slice(segment_bytes(image, segment, address), 0, size);
    if (stored.size) memcpy(bytes, stored.data, stored.size);

    /* Lays each pointer that overlaps the range over the stored bytes. */
    unsigned word = image->bits / 8;
    uint32_t index = vec_lower_bound(&image->pointers, address - MIN(address, word - 1));
    for (; index < image->pointers.count; index++) {
        const Pointer *pointer = &image->pointers.items[index];
        if (pointer->address >= address + size) break;
        if (pointer->import != NONE || pointer->is_indirect) return false;
        for (unsigned i = 0; i < word; i++) {
            uint64_t at = pointer->address + i - address;
            unsigned shift = 8 * (image->big_endian ? word - 1 - i : i);
            if (at < size) bytes[at] = (uint8_t)(pointer->target >> shift);
        }
    }
    Reader reader = {{bytes, size}, .big_endian = image->big_endian};
    *value = read_uint(&reader, size);
    return true;
}

bool image_is_constant(const Image *image, uint64_t address) {
    const Segment *segment = image_segment_at(image, address);
    if (!segment) return false;
    const Range *sealed = last_at_or_below(&image->sealed, address);
    return !(segment->access & ACCESS_WRITE) ||
           (sealed && address - sealed->address < sealed->size);
}

/* With one table, a run of equal bytes would wait on its own last store. */
static void count_bytes(Bytes bytes, uint64_t counts[4][256]) {
    size_t at = 0;
    for (; at + 4 <= bytes.size; at += 4) {
        counts[0][bytes.data[at]]++;
        counts[1][bytes.data[at + 1]]++;
        counts[2][bytes.data[at + 2]]++;
        counts[3][bytes.data[at + 3]]++;
    }
    for (; at < bytes.size; at++) counts[0][bytes.data[at]]++;
}

double bytes_entropy(Bytes bytes) {
    enum { MOST_COUNTED = 16 << 20, PIECE = 4096 };
    uint64_t counts[4][256] = {0}, total = 0;
    size_t stride = PIECE * (bytes.size / MOST_COUNTED + 1);
    for (size_t at = 0; at < bytes.size; at += stride) {
        Bytes piece = bytes_slice(bytes, at, PIECE);
        count_bytes(piece, counts);
        total += piece.size;
    }
    double entropy = 0;
    for (unsigned byte = 0; byte < 256; byte++) {
        uint64_t count = counts[0][byte] + counts[1][byte] + counts[2][byte] + counts[3][byte];
        if (!count) continue;
        double share = (double)count / (double)total;
        entropy -= share * log2(share);
    }
    return entropy;
}

bool image_carries_runtime(const Image *image) {
    static const char *const runtimes[] = {"msvcr", "ucrtbase", "api-ms-win-crt", "ntoskrnl"};
    if (image->format == FORMAT_ELF)
        return !image->libraries.count && image->has_entry && image->entry;
    vec_each (library, &image->libraries) {
        for (size_t i = 0; i < COUNT_OF(runtimes); i++) {
            if (!strncasecmp(*library, runtimes[i], strlen(runtimes[i]))) return false;
        }
    }
    return image->format == FORMAT_PE && !image->managed_header;
}
