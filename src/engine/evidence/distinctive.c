#include "engine/evidence/distinctive.h"

#include "base/words.h"
#include "engine/analysis/knowledge.h"
#include "engine/library/library.h"

enum {
    SHORTEST_STRING = 8,
    LONGEST_STRING = 100,
    SHARED_START = 10, /* Strings that start alike are one piece of evidence. */
    SHORTEST_CODE = 28,
    LONGEST_CODE = 56,
    FEWEST_VALUES = 16,
    WORTH_HIDDEN = 400,
    WORTH_USED = 100,
};

static int by_worth(const void *left, const void *right) {
    const Pattern *a = left, *b = right;
    return a->worth != b->worth ? COMPARE(b->worth, a->worth) : COMPARE(a->offset, b->offset);
}

/* Instructions can read as text, as the pushes of a prologue do; so can headers and the linker's
 * tables. */
static bool is_by_chance(const Program *program, uint64_t offset) {
    const Image *image = program->image;
    uint64_t address;
    const Section *tools = image_section_named(image, ".comment");
    if (tools && offset - tools->offset < tools->file_size) return true;
    if (!image_offset_to_address(image, offset, &address)) return false;
    const Section *section = image_section_at(image, address);
    return section ? words_contain(".reloc|.pdata|.xdata|.eh_frame|.eh_fram|.eh_frame_hdr|"
                                   ".gcc_except_table",
                                   section->name) ||
                         program_function_containing(program, address) != NONE
                   : image->sections.count || program_function_containing(program, address) != NONE;
}

/* Whether the nearest data on each side that code names is named by a library. */
static bool is_amid_library_data(const Program *program, uint64_t offset) {
    enum { REACH = 4096 };
    uint64_t address;
    if (!program->library || !program->library->libraries.count ||
        !image_offset_to_address(program->image, offset, &address))
        return false;
    const IndexVec *order = &program->by_target;
    int64_t here = program_references_to(program, 0, address).count;
    unsigned sides = 0;
    for (int64_t way = -1; way <= 1; way += 2) {
        uint32_t user = NONE;
        for (int64_t at = here - (way < 0), left = REACH;
             user == NONE && left-- && at >= 0 && at < order->count; at += way)
            user = program->references.items[order->items[at]].function;
        sides += library_of(program->library, user) != NULL;
    }
    return sides == 2;
}

/* 0 for what libraries, the linker or chance put there. */
static unsigned worth_of(const HiddenSearch *search, const FoundString *string, Bytes text,
                         const TextMap *linked) {
    const Program *program = search->program;
    if (text.size < SHORTEST_STRING || string_classify(search->classifier, text).is_noise ||
        text_map_get(linked, arena_text(search->arena, (const char *)text.data, text.size)) != NONE)
        return 0;
    IndexVec uses = string_uses(program, string->offset, string->size, search->arena);
    bool is_authors = false, is_in_code = false;
    vec_each (use, &uses) {
        uint32_t user = program->references.items[*use].function;
        is_authors |= !library_of(program->library, user);
        is_in_code |= user != NONE && !library_of(program->library, user);
    }
    if (uses.count && !is_authors) return 0;
    if (!is_in_code && (library_has_text(program->library, text, NONE) ||
                        is_amid_library_data(program, string->offset)))
        return 0;
    if (is_by_chance(program, string->offset)) return 0;
    unsigned likeness = string_likeness(search->classifier, text);
    return (is_authors ? WORTH_USED : 0) + string->rank + likeness / 2 +
           (unsigned)MIN(text.size, 40);
}

PatternVec distinctive_strings(const HiddenSearch *search, const StringVec *strings,
                               const HiddenVec *hidden, uint32_t most) {
    const Image *image = search->program->image;
    Arena *arena = search->arena;
    PatternVec all = {0}, chosen = {0};
    TextMap linked = {0};
    vec_each (import, &image->imports) text_map_put(arena, &linked, import->name, 0);
    vec_each (library, &image->libraries) text_map_put(arena, &linked, *library, 0);
    vec_each (section, &image->sections) text_map_put(arena, &linked, section->name, 0);
    vec_each (symbol, &image->symbols) {
        uint32_t function = program_function_at(search->program, symbol->address);
        if (!symbol->is_exported || library_of(search->program->library, function))
            text_map_put(arena, &linked, symbol->name, 0);
    }
    vec_each (string, hidden) {
        Bytes bytes =
            bytes_slice(image->file, string->place.offset, MIN(string->place.size, LONGEST_CODE));
        const Program *program = search->program;
        if (bytes.size >= SHORTEST_STRING && bytes_entropy(bytes) > 2.5 &&
            !library_vouches(program->library, program_function_containing(program, string->site)))
            vec_push(arena, &all, {string->place.offset, bytes, .worth = WORTH_HIDDEN});
    }
    Text scratch = {arena};
    vec_each (string, strings) {
        if (string->encoding == ENCODING_UTF32) continue; /* YARA has no word for it. */
        bool is_wide = string->encoding == ENCODING_UTF16;
        Pattern pattern = {
            string->offset,
            bytes_slice(image->file, string->offset, MIN(string->size, LONGEST_STRING)),
            .is_text = true, .is_wide = is_wide};
        pattern.worth = worth_of(search, string, string_bytes(image, string, &scratch), &linked);
        if (pattern.worth) vec_push(arena, &all, pattern);
    }
    vec_sort(&all, by_worth);
    Map starts = {0};
    vec_each (pattern, &all) {
        uint64_t start =
            map_hash_bytes(pattern->bytes.data,
                           MIN(pattern->bytes.size, (size_t)SHARED_START << pattern->is_wide));
        if (chosen.count == most || map_get(&starts, start) != NONE) continue;
        map_put(arena, &starts, start, 0);
        vec_push(arena, &chosen, *pattern);
    }
    return chosen;
}

/* Clears the mask where an instruction holds an address, or a distance to one. */
static void mask_instruction(const Program *program, const Scan *scan, Bytes code, bool refers,
                             uint8_t *mask) {
    bool transfers = scan->control == CONTROL_CALL || scan->control == CONTROL_JUMP ||
                     scan->control == CONTROL_BRANCH;
    if (!refers && !transfers && !(scan->traits & SCAN_RELATIVE)) return;
    if (program->knowledge->arch->alignment > 1) {
        memset(mask, 0, scan->length);
    } else if (transfers) {
        unsigned size = scan->length > 4 ? 4 : 1;
        memset(mask + scan->length - size, 0, size);
    } else if (scan->length > 4) {
        /* An opcode and one byte of operands come before any address, and a prefix before them. */
        unsigned kept = scan->length == 5 ? 1 : 2 + (code.data[0] >> 4 == 4);
        memset(mask + kept, 0, scan->length - kept);
    }
}

static Pattern pattern_of_block(const Program *program, uint32_t function, const Block *block,
                                Arena *arena) {
    Pattern pattern = {0};
    ReferenceSpan references = program_references_from(program, function);
    uint8_t mask[LONGEST_CODE + 16];
    memset(mask, 0xff, sizeof mask);
    Bytes code = bytes_slice(knowledge_code(program->knowledge, block->address), 0, block->size);
    size_t size = 0;
    for (Scan scan; size < MIN(code.size, LONGEST_CODE); size += scan.length) {
        uint64_t at = block->address + size, origin = program_origin(program, at);
        Bytes rest = bytes_slice(code, size, SIZE_MAX);
        if (!program_scan(program, at, &scan)) return pattern;
        uint32_t next = vec_lower_bound(&references, origin);
        bool refers = next < references.count && references.items[next].from == origin;
        /* A step's bytes are those of its instruction, which may come after the next step's. */
        size_t first = MAX(origin, block->address) - block->address;
        Scan whole = scan;
        if (origin != at || (scan.traits & SCAN_PRELUDE)) whole.length = 4;
        mask_instruction(program, &whole, rest, refers, mask + first);
    }
    while (size && !mask[size - 1]) size--;
    bool has[256] = {0};
    unsigned values = 0, masked = 0;
    for (size_t i = 0; i < size; i++) {
        masked += !mask[i];
        values += mask[i] && !has[code.data[i]];
        has[code.data[i]] |= mask[i] != 0;
    }

    if (size < SHORTEST_CODE || values < FEWEST_VALUES || !mask[0] || 2 * masked > size ||
        !image_address_to_offset(program->image, block->address, &pattern.offset))
        return pattern;
    pattern.bytes = bytes_slice(program->image->file, pattern.offset, size);
    pattern.mask = arena_copy(arena, mask, size);
    pattern.worth = 3 * masked > size ? 1 : values;
    return pattern;
}

/* All functions start alike. */
static void skip_prologue(const Program *program, Block *block) {
    Scan scan;
    while (program_scan(program, block->address, &scan) &&
           scan.traits & (SCAN_PROLOGUE | SCAN_MARKER) && scan.length < block->size) {
        block->address += scan.length;
        block->size -= scan.length;
    }
}

PatternVec distinctive_code(const Program *program, const IndexVec *functions, uint32_t most,
                            Arena *arena) {
    PatternVec chosen = {0};
    vec_each (function, functions) {
        if (chosen.count == most) break;
        Flow flow = program_flow(program, *function, arena);
        Pattern best = {0};
        if (flow.blocks.count) skip_prologue(program, &flow.blocks.items[flow.entry]);
        vec_each (block, &flow.blocks) {
            Pattern pattern = block->size < SHORTEST_CODE
                                  ? best
                                  : pattern_of_block(program, *function, block, arena);
            if (pattern.worth > best.worth) best = pattern;
        }
        if (best.worth) vec_push(arena, &chosen, best);
    }
    return chosen;
}
