#include "engine/format/regions.h"

#include "base/text.h"

enum {
    ENCODING_BASE = 0x70,
    ENCODING_PC_RELATIVE = 0x10,
    ENCODING_INDIRECT = 0x80,
    MOST_RECORDS = 1 << 18, /* For one function. */
    MOST_CLAUSES = 64,      /* For one range. */
    CATCHES_REFERENCE = 8,
};

typedef struct {
    const Image *image;
    const ExceptionTable *table;
    Arena *arena;
    Regions *regions;
    uint32_t budget;
    uint64_t unwind_map; /* Of a FuncInfo; 0 for the compressed kind. */
} RegionReader;

uint64_t regions_read_encoded(const Image *image, Reader *reader, uint64_t origin,
                              uint8_t encoding) {
    if (encoding == ENCODING_OMITTED) return 0;
    uint64_t here = origin + reader->position, value = 0;
    switch (encoding & ENCODING_FORMAT) {
    case 0x0: value = read_uint(reader, image->bits / 8); break;
    case 0x1: value = read_uleb128(reader); break;
    case 0x2: value = read_u16(reader); break;
    case 0x3: value = read_u32(reader); break;
    case 0x9: value = (uint64_t)read_sleb128(reader); break;
    case 0xa: value = (uint64_t)(int16_t)read_u16(reader); break;
    case 0xb: value = (uint64_t)(int32_t)read_u32(reader); break;
    case 0x4:
    case 0xc: value = read_u64(reader); break;
    default: reader->failed = true;
    }
    if (value && (encoding & ENCODING_BASE) == ENCODING_PC_RELATIVE) value += here;
    return image->bits == 32 ? (uint32_t)value : value;
}

/* The low bits of the first byte say how many more follow. */
uint32_t regions_read_compressed(Reader *reader) {
    uint32_t first = read_u8(reader);
    unsigned extra = (unsigned)__builtin_ctz(~first | 16);
    if (extra == 4) return read_u32(reader);
    return (first | (extra ? (uint32_t)read_uint(reader, extra) << 8 : 0)) >> (extra + 1);
}

static bool spend(RegionReader *reader) {
    reader->regions->is_cut |= !reader->budget;
    return reader->budget && reader->budget--;
}

static void open_range(RegionReader *reader, uint64_t start, uint64_t end) {
    Regions *regions = reader->regions;
    vec_push(reader->arena, &regions->ranges,
             {{start, end - MIN(start, end)}, regions->clauses.count});
}

static void add_clause(RegionReader *reader, Clause clause) {
    Regions *regions = reader->regions;
    if (vec_last(&regions->ranges).count == MOST_CLAUSES) {
        regions->is_cut = true;
        return;
    }
    vec_push(reader->arena, &regions->clauses, clause);
    vec_last(&regions->ranges).count++;
}

CallSites regions_open_call_sites(const Image *image, uint64_t table, uint64_t start) {
    Reader reader = image_reader(image, table);
    uint8_t base_encoding = read_u8(&reader);
    CallSites sites = {regions_read_encoded(image, &reader, table, base_encoding)};
    if (base_encoding == ENCODING_OMITTED) sites.pad_base = start;
    sites.type_encoding = read_u8(&reader);
    if (sites.type_encoding != ENCODING_OMITTED) {
        uint64_t distance = read_uleb128(&reader);
        sites.types = table + reader.position + distance;
    }
    sites.site_encoding = read_u8(&reader) & ENCODING_FORMAT;
    uint64_t size = read_uleb128(&reader);
    sites.sites = (Reader){read_bytes(&reader, size), .big_endian = image->big_endian};
    sites.actions = table + reader.position;
    return sites;
}

CallSite regions_next_call_site(const Image *image, CallSites *table) {
    CallSite site;
    site.start = regions_read_encoded(image, &table->sites, 0, table->site_encoding);
    site.size = regions_read_encoded(image, &table->sites, 0, table->site_encoding);
    site.pad = regions_read_encoded(image, &table->sites, 0, table->site_encoding);
    site.action = read_uleb128(&table->sites);
    return site;
}

static Clause pad_clause(const Image *image, const CallSites *table, uint64_t pad,
                         int64_t selector) {
    /* ARM's entries lead through the GOT, whatever their encoding says. */
    uint8_t encoding = text_equal(image->arch, "arm") ? 0x9b : table->type_encoding;
    unsigned format = encoding & 7, size = format ? 1u << (format - 1) : image->bits / 8;
    uint64_t at = table->types - (uint64_t)selector * size;
    Reader entry = image_reader(image, at);
    const Pointer *pointer = image_pointer_at(image, at);
    return (Clause){CLAUSE_PAD,
                    pad,
                    pointer ? at : regions_read_encoded(image, &entry, at, encoding),
                    selector,
                    .is_reference = true,
                    .is_indirect = pointer || encoding & ENCODING_INDIRECT};
}

static void read_call_sites(RegionReader *reader) {
    const Image *image = reader->image;
    uint64_t start = reader->table->owner, mode_bit = text_equal(image->arch, "arm");
    CallSites table = regions_open_call_sites(image, reader->table->address, start);
    while (reader_left(&table.sites) && spend(reader)) {
        CallSite site = regions_next_call_site(image, &table);
        if (table.sites.failed) return;
        uint64_t pad = (table.pad_base + site.pad) & ~mode_bit,
                 first = (start + site.start) & ~mode_bit;
        open_range(reader, first, first + site.size);
        bool cleans = !site.action, takes_all = false;
        for (uint64_t at = table.actions + site.action - 1;
             site.pad && site.action && !takes_all && spend(reader);) {
            Reader action = image_reader(image, at);
            int64_t selector = read_sleb128(&action);
            at += action.position;
            int64_t distance = read_sleb128(&action);
            cleans |= !selector;
            if (selector > 0 && table.types) {
                Clause clause = pad_clause(image, &table, pad, selector);
                add_clause(reader, clause);
                takes_all = !clause.type;
            }
            if (!distance) break;
            at += (uint64_t)distance;
        }
        if (site.pad && cleans && !takes_all) add_clause(reader, (Clause){CLAUSE_CLEANUP, pad});
    }
}

/* 32-bit files hold whole addresses, and the others relative ones. */
static uint64_t read_address(const Image *image, Reader *reader) {
    uint32_t value = read_u32(reader);
    return value && image->bits == 64 ? image->base + value : value;
}

static Reader follow(const Image *image, Reader *reader) {
    uint64_t address = read_address(image, reader);
    return address ? image_reader(image, address) : (Reader){0};
}

static Clause read_catch(const Image *image, Reader *reader) {
    Clause clause = {CLAUSE_CATCH, .is_reference = read_u32(reader) & CATCHES_REFERENCE};
    clause.type = read_address(image, reader);
    clause.object = (int32_t)read_u32(reader);
    clause.code = read_address(image, reader);
    if (image->bits == 64) reader_skip(reader, 4);
    return clause;
}

Clause regions_read_compressed_catch(const Image *image, Reader *reader, uint64_t start) {
    enum { HAS_ADJECTIVES = 1, HAS_TYPE = 2, HAS_OBJECT = 4, RESUMES_ANYWHERE = 8 };
    uint8_t flags = read_u8(reader);
    Clause clause = {CLAUSE_CATCH};
    if (flags & HAS_ADJECTIVES)
        clause.is_reference = regions_read_compressed(reader) & CATCHES_REFERENCE;
    if (flags & HAS_TYPE) clause.type = read_address(image, reader);
    if (flags & HAS_OBJECT) clause.object = (int32_t)regions_read_compressed(reader);
    clause.code = read_address(image, reader);
    for (unsigned i = 0; i < MIN(flags >> 4 & 3u, COUNT_OF(clause.resumes)); i++)
        clause.resumes[i] = flags & RESUMES_ANYWHERE ? read_address(image, reader)
                                                     : start + regions_read_compressed(reader);
    return clause;
}

static uint32_t read_number(const RegionReader *reader, Reader *from) {
    return reader->table->kind == TABLE_COMPRESSED_INFO ? regions_read_compressed(from)
                                                        : read_u32(from);
}

/* Gives a clause the funclets of the states from this one down to `least`. */
static Clause with_cleanups(RegionReader *reader, Clause clause, uint32_t state, uint32_t least) {
    AddressVec *cleanups = &reader->regions->cleanups;
    clause.first_cleanup = cleanups->count;
    for (uint32_t above = INT32_MAX;
         reader->unwind_map && state >= least && state < above && spend(reader);) {
        Reader entry = image_reader(reader->image, reader->unwind_map + 8ull * state);
        above = state;
        state = read_u32(&entry);
        uint64_t action = read_address(reader->image, &entry);
        if (action) vec_push(reader->arena, cleanups, action);
    }
    clause.cleanup_count = cleanups->count - clause.first_cleanup;
    return clause;
}

/* The catches of each try block that holds a state. Inner blocks come first. */
static void add_catches(RegionReader *reader, Reader tries, uint32_t count, uint32_t state) {
    const Image *image = reader->image;
    bool is_compressed = reader->table->kind == TABLE_COMPRESSED_INFO;
    for (; count && !tries.failed && spend(reader); count--) {
        uint32_t low = read_number(reader, &tries), high = read_number(reader, &tries);
        read_number(reader, &tries);
        uint32_t catch_count = is_compressed ? 0 : read_u32(&tries);
        Reader catches = follow(image, &tries);
        if (state < low || state > high) continue;
        if (is_compressed) catch_count = regions_read_compressed(&catches);
        for (; catch_count && reader_left(&catches) && spend(reader); catch_count--)
            add_clause(reader,
                       is_compressed
                           ? regions_read_compressed_catch(image, &catches, reader->table->owner)
                           : with_cleanups(reader, read_catch(image, &catches), state, low));
    }
    Clause passing = with_cleanups(reader, (Clause){CLAUSE_CLEANUP}, state, 0);
    if (passing.cleanup_count) add_clause(reader, passing);
}

static void read_function_info(RegionReader *reader) {
    const Image *image = reader->image;
    Reader info = image_reader(image, reader->table->address + 4);
    uint32_t state_count = read_u32(&info);
    reader->unwind_map = read_address(image, &info);
    uint32_t try_count = read_u32(&info);
    Reader tries = follow(image, &info);
    uint32_t step_count = read_u32(&info);
    Reader steps = follow(image, &info);
    for (uint32_t state = 0; reader->regions->is_by_state && state < state_count && spend(reader);
         state++) {
        open_range(reader, state, state + 1);
        add_catches(reader, tries, try_count, state);
    }
    for (; !reader->regions->is_by_state && step_count && !steps.failed && spend(reader);
         step_count--) {
        uint64_t start = read_address(image, &steps);
        uint32_t state = read_u32(&steps);
        Reader ahead = steps;
        open_range(reader, start, step_count > 1 ? read_address(image, &ahead) : UINT64_MAX);
        add_catches(reader, tries, try_count, state);
    }
}

/* Nothing ends the last range of a function, and its own catches lie after it. */
static void end_before_funclets(Regions *regions) {
    ProtectedRange *last = &vec_last(&regions->ranges);
    for (uint32_t i = 0; i < regions->clauses.count; i++)
        last->range.size =
            MIN(last->range.size, regions->clauses.items[i].code - last->range.address);
}

static void read_compressed_steps(RegionReader *reader, Reader steps, uint64_t start,
                                  Reader tries) {
    uint32_t try_count = regions_read_compressed(&tries);
    for (uint32_t count = regions_read_compressed(&steps); count && !steps.failed && spend(reader);
         count--) {
        start += regions_read_compressed(&steps);
        uint32_t state = regions_read_compressed(&steps) - 1;
        Reader ahead = steps;
        open_range(reader, start, count > 1 ? start + regions_read_compressed(&ahead) : UINT64_MAX);
        add_catches(reader, tries, try_count, state);
        if (count == 1) end_before_funclets(reader->regions);
    }
}

static void read_compressed_info(RegionReader *reader) {
    enum { IS_SEPARATED = 2, HAS_BBT = 4, HAS_STATES = 8, HAS_TRIES = 16 };
    const Image *image = reader->image;
    Reader info = image_reader(image, reader->table->address);
    uint8_t flags = read_u8(&info);
    /* This ends the last range of the code before it. */
    open_range(reader, reader->table->owner, reader->table->owner);
    if (!(flags & HAS_TRIES)) return;
    if (flags & HAS_BBT) regions_read_compressed(&info);
    if (flags & HAS_STATES) reader_skip(&info, 4);
    Reader tries = follow(image, &info), steps = follow(image, &info);
    if (!(flags & IS_SEPARATED)) {
        read_compressed_steps(reader, steps, reader->table->owner, tries);
        return;
    }
    for (uint32_t count = regions_read_compressed(&steps); count && !steps.failed && spend(reader);
         count--) {
        uint64_t start = read_address(image, &steps);
        Reader own = follow(image, &steps);
        if (start == reader->table->owner) read_compressed_steps(reader, own, start, tries);
    }
}

static void add_scope(RegionReader *reader, uint64_t filter, uint64_t handler, bool is_finally) {
    if (!is_finally) add_clause(reader, (Clause){CLAUSE_FILTER, filter});
    add_clause(reader, (Clause){is_finally ? CLAUSE_FINALLY : CLAUSE_EXCEPT, handler});
}

/* Each state is a scope, which names the one around it. */
static void read_nested_scopes(RegionReader *reader) {
    for (uint32_t state = 0; state < reader->table->count; state++) {
        open_range(reader, state, state + 1);
        for (uint32_t level = state; level <= state && spend(reader);) {
            Reader scope = image_reader(reader->image, reader->table->address + 12ull * level);
            level = read_u32(&scope);
            uint32_t filter = read_u32(&scope);
            add_scope(reader, filter, read_u32(&scope), !filter);
        }
    }
}

/* Scopes overlap, the inner ones first. So the code is cut wherever one starts or ends. */
static void read_scopes(RegionReader *reader) {
    const Image *image = reader->image;
    Reader all = image_reader(image, reader->table->address), scopes = all;
    AddressVec cuts = {0};
    for (uint32_t i = 0; i < 2 * reader->table->count; i++) {
        vec_push(reader->arena, &cuts, read_address(image, &scopes));
        if (i % 2) reader_skip(&scopes, 8);
    }
    vec_sort(&cuts, vec_by_key);
    for (uint32_t i = 1; i < cuts.count; i++) {
        uint64_t start = cuts.items[i - 1];
        if (start == cuts.items[i]) continue;
        open_range(reader, start, cuts.items[i]);
        scopes = all;
        for (uint32_t k = 0; k < reader->table->count && spend(reader); k++) {
            uint64_t begin = read_address(image, &scopes), end = read_address(image, &scopes);
            uint64_t filter = read_address(image, &scopes), target = read_address(image, &scopes);
            if (begin <= start && start < end)
                add_scope(reader, filter == image->base + 1 ? 0 : filter, target ? target : filter,
                          !target);
        }
    }
}

static int by_start(const void *left, const void *right) {
    const ProtectedRange *a = left, *b = right;
    return a->range.address != b->range.address ? COMPARE(a->range.address, b->range.address)
                                                : COMPARE(a->range.size, b->range.size);
}

void regions_read(const Image *image, Range code, Arena *arena, Regions *regions) {
    for (uint32_t i = vec_lower_bound(&image->exception_tables, code.address);
         i < image->exception_tables.count; i++) {
        const ExceptionTable *table = &image->exception_tables.items[i];
        if (table->owner - code.address >= code.size) break;
        /* The funclets of a function name its table again. */
        if (regions->latest == table->address && table->kind != TABLE_COMPRESSED_INFO) continue;
        RegionReader reader = {image, table, arena, regions, MOST_RECORDS - regions->records};
        regions->latest = table->address;
        regions->kind = table->kind;
        regions->is_by_state = table->kind != TABLE_ITANIUM && image->bits == 32;
        switch (table->kind) {
        case TABLE_ITANIUM: read_call_sites(&reader); break;
        case TABLE_FUNCTION_INFO: read_function_info(&reader); break;
        case TABLE_COMPRESSED_INFO: read_compressed_info(&reader); break;
        case TABLE_SCOPES: (regions->is_by_state ? read_nested_scopes : read_scopes)(&reader);
        }
        regions->records = MOST_RECORDS - reader.budget;
        regions->records = MIN(regions->records + regions->ranges.count, MOST_RECORDS);
        if (!reader.budget) return;
        vec_sort(&regions->ranges, by_start);
    }
}

const ProtectedRange *regions_at(const Regions *regions, uint64_t key) {
    uint32_t after = vec_lower_bound(&regions->ranges, key + 1);
    const ProtectedRange *found = after ? &regions->ranges.items[after - 1] : NULL;
    return found && key - found->range.address < found->range.size ? found : NULL;
}
