/* A PE file that was dumped from memory has each section at its address, its pointers relocated,
 * and addresses in place of the names in its slots. */
#include <ctype.h>

#include "base/find.h"
#include "engine/format/pe/pe.h"

enum { SECTION_SIZE = 40, MOST_SECTIONS = 96, PAGE = 4096, GRAIN = 1 << 16, MOST_SAMPLED = 512 };

typedef struct {
    uint32_t size, rva, file_size, offset;
} Place;

typedef struct {
    Bytes file;
    Place places[MOST_SECTIONS];
    unsigned count;
    bool is_mapped;
} Guess;

static Reader reader_by(const Guess *guess, uint32_t rva) {
    for (const Place *place = guess->places; rva && place < guess->places + guess->count; place++) {
        uint32_t at = rva - place->rva,
                 size = guess->is_mapped ? MAX(place->size, place->file_size) : place->file_size;
        if (at < size)
            return reader_at(guess->file,
                             (uint64_t)(guess->is_mapped ? place->rva : place->offset) + at,
                             size - at);
    }
    return (Reader){0};
}

static bool names_library(Reader reader) {
    unsigned length = 0, dots = 0;
    for (uint8_t letter; (letter = read_u8(&reader)); length++) {
        if (!isgraph(letter) || length > 128) return false;
        dots += letter == '.';
    }
    return dots && length > 4;
}

/* How many of its tables start as they should. */
static unsigned count_sound_tables(const Pe *pe, const Guess *guess) {
    unsigned count = 0;
    for (unsigned index = PE_EXPORTS; index <= PE_IMPORTS; index++) {
        Reader table = reader_by(guess, pe->directories[index].rva);
        reader_skip(&table, 12);
        count += names_library(reader_by(guess, read_u32(&table)));
    }
    Reader relocations = reader_by(guess, pe->directories[PE_RELOCATIONS].rva);
    uint32_t page = read_u32(&relocations), size = read_u32(&relocations);
    count += page && page % PAGE == 0 && size > 8 && size <= pe->directories[PE_RELOCATIONS].size;
    Reader resources = reader_by(guess, pe->directories[PE_RESOURCES].rva);
    bool is_root = !read_u32(&resources);
    reader_skip(&resources, 16);
    uint32_t first = read_u32(&resources);
    return count + (is_root && first >> 24 == 0x80);
}

bool pe_is_mapped(const Pe *pe, Reader table, unsigned count) {
    Guess guess = {pe->image->file};
    const Place *moved = NULL;
    while (guess.count < MIN(count, MOST_SECTIONS)) {
        Reader row = {bytes_slice(read_bytes(&table, SECTION_SIZE), 8, 16)};
        Place *place = &guess.places[guess.count++];
        place->size = read_u32(&row), place->rva = read_u32(&row);
        place->file_size = read_u32(&row), place->offset = read_u32(&row);
        if (!moved && place->file_size && place->offset != place->rva) moved = place;
    }
    if (!moved || moved->rva >= guess.file.size) return false;
    unsigned as_file = count_sound_tables(pe, &guess);
    guess.is_mapped = true;
    unsigned as_memory = count_sound_tables(pe, &guess);
    if (as_file || as_memory) return as_memory > as_file;
    /* Memory has nothing between the headers and the first section. */
    return moved == guess.places && moved->offset < moved->rva &&
           bytes_are_filler(bytes_slice(guess.file, moved->offset, moved->rva - moved->offset)) &&
           !bytes_are_filler(bytes_slice(guess.file, moved->rva, PAGE));
}

static AddressVec sample_pointers(Pe *pe) {
    Bytes file = pe->image->file;
    AddressVec values = {0};
    Reader table =
        reader_at(file, pe->directories[PE_RELOCATIONS].rva, pe->directories[PE_RELOCATIONS].size);
    for (uint32_t page, size;
         (page = read_u32(&table), size = read_u32(&table)) >= 8 && values.count < MOST_SAMPLED;) {
        Reader block = {read_bytes(&table, size - 8)};
        for (unsigned taken = 0; taken < MOST_SAMPLED / 8 && reader_left(&block); taken++) {
            uint16_t entry = read_u16(&block);
            Reader word = reader_at(file, (uint64_t)page + entry % PAGE, pe->word);
            uint64_t value = entry / PAGE ? read_uint(&word, pe->word) : 0;
            if (value) vec_push(&pe->scratch, &values, value);
        }
    }
    vec_sort(&values, vec_by_key);
    return values;
}

/* Windows writes the base into the header, and other loaders do not. Then it is the one under which
 * most pointers lead to where something starts. */
uint64_t pe_find_dumped_base(Pe *pe, uint64_t size) {
    Bytes file = pe->image->file;
    AddressVec values = sample_pointers(pe);
    uint64_t middle = values.count ? values.items[values.count / 2] : 0, best = pe->image->base,
             best_score = 0;
    if (!middle || middle - best < size) return best;
    for (uint64_t base = middle / GRAIN * GRAIN; middle - base < MIN(size, file.size) && base;
         base -= GRAIN) {
        uint64_t score = 0;
        vec_each (value, &values) {
            Reader target = reader_at(file, *value - base - 1, 2);
            uint8_t before = read_u8(&target), first = read_u8(&target);
            score +=
                !target.failed + (first && first != before &&
                                  (!before || before == 0xcc || before == 0x90 || before == 0xc3));
        }
        if (score > best_score) best = base, best_score = score;
    }
    return best;
}

/* A hint of two bytes, and a name. Gives the next one's place, or 0. */
static uint32_t read_hinted_name(const Pe *pe, uint32_t rva, const char **name) {
    enum { SHORTEST = 3, LONGEST = 200 };
    Reader reader = reader_at(pe_reader(pe, rva + 2).bytes, 0, LONGEST);
    *name = read_text(&reader);
    size_t length = strlen(*name);
    bool is_name = length >= SHORTEST && !isdigit((uint8_t) * *name);
    for (size_t i = 0; i < length; i++)
        is_name &= isalnum((uint8_t)(*name)[i]) || strchr("_?@$", (*name)[i]);
    return is_name ? (rva + 2 + (uint32_t)length + 2) & ~1u : 0;
}

TextVec pe_find_left_names(Pe *pe) {
    enum { GAP = 96, MOST = 1 << 16 };
    TextVec names = {0};
    Reader table = pe_reader(pe, pe->directories[PE_IMPORTS].rva);
    for (uint32_t library = 1; library; reader_skip(&table, 4)) {
        reader_skip(&table, 12);
        library = read_u32(&table);
    }
    /* They follow the descriptors and the slots, amid the names of the libraries. */
    uint32_t at = (pe->directories[PE_IMPORTS].rva + (uint32_t)table.position) & ~1u;
    for (uint32_t missed = 0; missed < (names.count ? GAP : MOST) && names.count < MOST;) {
        const char *name;
        uint32_t next = read_hinted_name(pe, at, &name);
        Reader hint = pe_reader(pe, at + 1);
        if (next && read_u8(&hint) < ' ') vec_push(&pe->scratch, &names, name);
        missed = next ? 0 : missed + 2;
        at = next ? next : at + 2;
    }
    return names;
}
