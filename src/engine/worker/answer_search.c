/* Searching strings, names, bytes and constants. */
#include "base/find.h"
#include "base/os_thread.h"
#include "base/words.h"
#include "engine/evidence/constants.h"
#include "engine/worker/describe.h"
#include "engine/worker/search.h"

enum { BYTES_SHOWN = 32, LONGEST_PATTERN = 256, SMALLEST_IN_DATA = 0x10000 };

json_t *search_offer(Search *search, const char *kind) {
    if (!window_holds(search->window, search->total++)) return NULL;
    json_t *item = append_object(search->result, "matches");
    put_text(item, "kind", kind);
    return item;
}

static void search_names(Search *search, const char *query) {
    vec_each (name, sample_names(search->request->sample)) {
        if (!strcasestr(name->name, query) && !strcasestr(name->spelling, query)) continue;
        json_t *item = search_offer(search, name->kind);
        if (!item) continue;
        put_address(item, "addr", name->address);
        put_name(item, "text", name->name);
    }
}

/* The user's own words. Their names for functions and data are among the other names. */
static void search_notes(Search *search, const char *query, bool types_only) {
    Request *request = search->request;
    vec_each (note, &request->sample->annotations.notes) {
        bool is_variable = note->kind == NOTE_NAME && *note->part;
        bool is_wanted = note->kind == NOTE_DECLARATION ||
                         (!types_only && (is_variable || note->kind == NOTE_COMMENT));
        if (!is_wanted || !strcasestr(note->value, query)) continue;
        json_t *item = search_offer(search, is_variable                  ? "variable"
                                            : note->kind == NOTE_COMMENT ? "comment"
                                                                         : "type");
        if (!item) continue;
        put_text(item, "text", note->value);
        if (note->kind == NOTE_DECLARATION) continue;
        put_address(item, "addr", note->address);
        uint32_t function =
            program_function_containing(sample_program(request->sample), note->address);
        if (function != NONE) put_text(item, "function", describe_function(request, function));
    }
}

/* Finding them all would take seconds in a large file. */
static void search_hidden_strings(Search *search, const char *query) {
    enum { LARGE_FILE = 16 << 20 };
    Request *request = search->request;
    if (request->image->file.size > LARGE_FILE && request->sample->profile != PROFILE_DEEP) {
        if (!field_has(request->result, "limitations"))
            append_text(request->result, "limitations",
                        "Hidden strings were not searched, as the file is large; strings with a "
                        "filter searches them.");
        return;
    }
    vec_each (hidden, &sample_hidden(request->sample)->strings) {
        json_t *item = strcasestr(hidden->text, query) ? search_offer(search, "string") : NULL;
        if (item) put_hidden_string(request, item, hidden);
    }
}

static void search_strings(Search *search, const char *query) {
    Request *request = search->request;
    search_hidden_strings(search, query);
    Text scratch = {request->arena};
    const StringVec *strings = sample_strings(request->sample);
    vec_each (string, strings) {
        json_t *item = find_ignoring_case(string_bytes(request->image, string, &scratch), query)
                           ? search_offer(search, "string")
                           : NULL;
        FoundString unranked = *string; /* So that the answer does not depend on earlier calls. */
        unranked.class = CLASS_NONE;
        if (item) put_string(request, item, &unranked, query);
    }
}

/* The next offset, from `from`, at which the masked pattern lies; SIZE_MAX if there is none. */
static size_t find_pattern(Bytes file, size_t from, Bytes pattern, Bytes mask) {
    size_t anchor = 0, anchor_size = 0; /* The longest run without wildcards. */
    for (size_t i = 0, run = 0; i < mask.size; i++) {
        run = mask.data[i] == 0xff ? run + 1 : 0;
        if (run <= anchor_size) continue;
        anchor_size = run;
        anchor = i + 1 - run;
    }
    for (; from + pattern.size <= file.size; from++) {
        const uint8_t *at = bytes_find(
            bytes_slice(file, from + anchor, file.size - from - pattern.size + anchor_size),
            pattern.data + anchor, anchor_size);
        if (!at) break;
        from = (size_t)(at - file.data) - anchor;
        size_t same = 0;
        while (same < pattern.size &&
               (file.data[from + same] & mask.data[same]) == pattern.data[same])
            same++;
        if (same == pattern.size) return from;
    }
    return SIZE_MAX;
}

static void add_bytes_match(Search *search, const char *kind, size_t offset, size_t size) {
    Request *request = search->request;
    json_t *item = search_offer(search, kind);
    if (!item) return;
    put_place(request, item, offset);
    put_address(item, "file_offset", offset);
    put_hex(item, "text", bytes_slice(request->image->file, offset, MIN(size, BYTES_SHOWN)));
    if (field_has(item, "addr")) put_holder(request, item, field_address(item, "addr"));
}

static bool search_bytes(Search *search, const char *query) {
    Request *request = search->request;
    Bytes pattern, mask, file = request->image->file;
    if (!words_parse_bytes(request->arena, query, &pattern, &mask) ||
        pattern.size > LONGEST_PATTERN || !memchr(mask.data, 0xff, mask.size)) {
        return error_usage(&request->error,
                           "\"%.80s\" is no byte pattern; write up to %d bytes such as \"48 8b ?? "
                           "0?\", one of them whole",
                           query, LONGEST_PATTERN);
    }
    for (size_t at = 0; (at = find_pattern(file, at, pattern, mask)) != SIZE_MAX; at++)
        add_bytes_match(search, "bytes", at, pattern.size);
    return true;
}

typedef struct {
    const Program *program;
    uint64_t value;
    bool *may_have;  /* For each function. */
    bool lies_whole; /* In the code, as an immediate does on x86. */
    Arena arenas[OS_MAX_THREADS];
    AddressVec found[OS_MAX_THREADS];
} ConstantScan;

static bool fits_32_bits(uint64_t value) {
    return value <= UINT32_MAX || (uint64_t)(int32_t)value == value;
}

/* Lifters make small constants of their own, such as the 8 of a push, which no listing shows. */
static bool is_written_in(const Program *program, uint64_t address, uint64_t value, Arena *arena) {
    Text text = {arena};
    program_print_instruction(program, address, &text);
    TextVec operands = words_split(arena, strchrnul(text_string(&text), ' '), ',');
    vec_each (operand, &operands) {
        uint64_t written;
        if (words_parse_number(*operand + strspn(*operand, " #"), &written) && written == value)
            return true;
    }
    return false;
}

static void scan_function(void *context, uint32_t function, unsigned thread) {
    ConstantScan *scan = context;
    if (!scan->may_have[function]) return;
    Arena scratch = {0};
    ConstantVec constants = {0};
    Flow flow = program_flow(scan->program, function, &scratch);
    vec_each (block, &flow.blocks) {
        Bytes code =
            bytes_slice(image_bytes_at(scan->program->image, block->address), 0, block->size);
        if (code.size && (!scan->lies_whole || memchr(code.data, (uint8_t)scan->value, code.size)))
            constants_of_block(scan->program, block, &scratch, &constants);
    }
    vec_each (constant, &constants) {
        bool is_same =
            constant->value == scan->value || (constant->size == 4 && fits_32_bits(scan->value) &&
                                               constant->value == (uint32_t)scan->value);
        if (is_same && (scan->value >= SMALLEST_IN_DATA ||
                        is_written_in(scan->program, constant->address, scan->value, &scratch)))
            vec_push(&scan->arenas[thread], &scan->found[thread], constant->address);
    }
    arena_free(&scratch);
}

/* Where an immediate lies whole in the code, only functions with those bytes need lifting. */
static void mark_candidates(ConstantScan *scan) {
    const Program *program = scan->program;
    scan->lies_whole = program->semantics && text_starts_with(program->image->arch, "x86");
    bool is_short = (uint32_t)scan->value + 0x8000 < 0x18000;
    memset(scan->may_have, !scan->lies_whole || is_short, program->functions.count);
    if (!scan->lies_whole || is_short) return;
    vec_each (range, &program->image->code) {
        Bytes code = bytes_slice(image_bytes_at(program->image, range->address), 0, range->size);
        const uint8_t *end = code.data + code.size;
        for (const uint8_t *at = code.data; (at = memmem(at, end - at, &scan->value, 4)); at++) {
            uint32_t function =
                program_function_containing(program, range->address + (at - code.data));
            if (function != NONE) scan->may_have[function] = true;
        }
    }
}

static void search_constant_in_code(Search *search, uint64_t value) {
    Request *request = search->request;
    const Program *program = sample_program(request->sample);
    ConstantScan scan = {program, value, arena_new(request->arena, bool, program->functions.count)};
    mark_candidates(&scan);
    os_parallel_for(request->sample->threads, program->functions.count, scan_function, &scan);
    AddressVec sites = {0};
    for (unsigned thread = 0; thread < OS_MAX_THREADS; thread++) {
        vec_each (site, &scan.found[thread]) vec_push(request->arena, &sites, *site);
        arena_free(&scan.arenas[thread]);
    }
    ReferenceIndexSpan as_address = program_references_to(program, value, 1);
    vec_each (index, &as_address) {
        const Reference *reference = &program->references.items[*index];
        if (reference->function != NONE) vec_push(request->arena, &sites, reference->from);
    }
    vec_sort(&sites, vec_by_key);
    vec_each (site, &sites) {
        json_t *item =
            site > sites.items && site[-1] == *site ? NULL : search_offer(search, "code");
        if (!item) continue;
        unsigned length;
        put_address(item, "addr", *site);
        put_text(item, "text", describe_instruction(request, *site, &length));
        put_holder(request, item, *site);
    }
}

/* Small numbers are everywhere in data by chance, so those are only looked for in code. */
static void search_constant_in_data(Search *search, uint64_t value) {
    const Program *program = sample_program(search->request->sample);
    const Image *image = program->image;
    if ((uint32_t)value + SMALLEST_IN_DATA < 2 * SMALLEST_IN_DATA && fits_32_bits(value)) return;
    size_t size = fits_32_bits(value) ? 4 : 8;
    uint64_t stored = image->big_endian ? __builtin_bswap64(value) >> (64 - 8 * size) : value,
             address;
    const uint8_t *end = image->file.data + image->file.size;
    for (const uint8_t *at = image->file.data; (at = memmem(at, end - at, &stored, size)); at++) {
        size_t offset = at - image->file.data;
        if (!image_offset_to_address(image, offset, &address) ||
            program_function_containing(program, address) == NONE)
            add_bytes_match(search, "data", offset, size);
    }
}

static bool search_one(Search *search, const char *query, const char *kind) {
    Request *request = search->request;
    uint64_t value;
    Bytes pattern, mask;
    /* Another engine may search the code, and leave the rest to this one. */
    bool wants_code = !field_flag(request->arguments, "data_only");
    bool is_number = words_parse_signed(query, &value);
    if (text_equal(kind, "bytes") || (!*kind && strlen(query) > 4 && query[2] == ' ' &&
                                      words_parse_bytes(request->arena, query, &pattern, &mask)))
        return search_bytes(search, query);
    if (text_equal(kind, "constant") && !is_number)
        return error_usage(&request->error,
                           "\"%.80s\" is no constant; write one as 4660, -1 or 0x1234", query);
    if (is_number && (!*kind || text_equal(kind, "constant"))) {
        if (wants_code) search_constant_in_code(search, value);
        search_constant_in_data(search, value);
    }
    if (text_equal(kind, "api")) search_api(search, query);
    if (!*kind || text_equal(kind, "api")) search_notes(search, query, *kind);
    if (text_equal(kind, "code")) return !wants_code || search_code(search, query);
    if (wants_code && (!*kind || text_equal(kind, "symbol"))) search_names(search, query);
    if (!*kind || text_equal(kind, "string")) search_strings(search, query);
    return true;
}

bool answer_search(Request *request) {
    field_each (query, request->arguments, "queries") {
        Search search = {request, append_object(request->result, "results"),
                         window_of(request->arguments)};
        put_text(search.result, "query", item_text(query));
        if (!search_one(&search, item_text(query), field_text(request->arguments, "kind")))
            return false;
        put_window(search.result, "matches", search.window, search.total);
    }
    return true;
}
