/* The layout, and the names that are hashed, are those that EMBER's models were trained on: they
 * came from LIEF 0.9 and scikit-learn's FeatureHasher, quirks included. */
#include "engine/evidence/ember.h"

#include <math.h>

#include "base/map.h"
#include "base/words.h"

enum { WINDOW = 2048, STEP = 1024, PRINTABLES = 96, DIRECTORIES = 15 };

typedef struct {
    const Image *image;
    Arena arena;
    double values[EMBER_FEATURE_COUNT];
    unsigned used;
} Vector;

static double *take(Vector *vector, unsigned count) {
    vector->used += count;
    return vector->values + vector->used - count;
}

static uint32_t rotate(uint32_t word, unsigned count) {
    return word << count | word >> (32 - count);
}

static uint32_t murmur3(const char *text) {
    Reader reader = {bytes_of_text(text)};
    uint32_t hash = 0;
    while (reader_left(&reader)) {
        unsigned size = (unsigned)MIN(reader_left(&reader), 4);
        hash ^= rotate((uint32_t)read_uint(&reader, size) * 0xcc9e2d51, 15) * 0x1b873593;
        if (size == 4) hash = rotate(hash, 13) * 5 + 0xe6546b64;
    }
    hash ^= (uint32_t)reader.bytes.size;
    hash = (hash ^ hash >> 16) * 0x85ebca6b;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35;
    return hash ^ hash >> 16;
}

static void add_hashed(double *bins, unsigned count, const char *name, double value) {
    int64_t hash = (int32_t)murmur3(name);
    bins[llabs(hash) % count] += hash < 0 ? -value : value;
}

/* `names` has one for each bit, from the lowest. */
static void add_flags(Vector *vector, double *bins, unsigned count, uint32_t flags,
                      const char *names) {
    TextVec all = words_split(&vector->arena, names, '|');
    for (uint32_t bit = 0; bit < all.count; bit++) {
        if (flags >> bit & 1 && *all.items[bit]) add_hashed(bins, count, all.items[bit], 1);
    }
}

static void normalise(double *values, unsigned count) {
    double sum = 0;
    for (unsigned i = 0; i < count; i++) sum += values[i];
    for (unsigned i = 0; sum && i < count; i++) values[i] /= sum;
}

static void add_histograms(Vector *vector) {
    Bytes file = vector->image->file;
    double *bytes = take(vector, 256), *joint = take(vector, 256);
    for (size_t i = 0; i < file.size; i++) bytes[file.data[i]]++;
    for (size_t start = 0; !start || start + WINDOW <= file.size; start += STEP) {
        Bytes window = bytes_slice(file, start, WINDOW);
        unsigned counts[16] = {0};
        float entropy = 0;
        for (size_t i = 0; i < window.size; i++) counts[window.data[i] >> 4]++;
        for (unsigned i = 0; i < 16; i++) {
            float share = (float)counts[i] / WINDOW;
            if (counts[i]) entropy -= share * log2f(share);
        }
        for (unsigned i = 0; i < 16; i++)
            joint[16 * MIN((unsigned)(4 * entropy), 15) + i] += counts[i];
    }
    normalise(bytes, 256);
    normalise(joint, 256);
}

static double count_text(Bytes file, const char *text, bool ignores_case) {
    size_t length = strlen(text), count = 0;
    for (size_t i = 0; i + length <= file.size; i++) {
        const char *at = (const char *)file.data + i;
        if ((*at | 0x20) == (*text | 0x20))
            count += !(ignores_case ? strncasecmp : strncmp)(at, text, length);
    }
    return (double)count;
}

static void add_strings(Vector *vector) {
    Bytes file = vector->image->file;
    double *totals = take(vector, 3), *shares = take(vector, PRINTABLES), *rest = take(vector, 5);
    for (size_t start = 0, end; start < file.size; start = end + 1) {
        for (end = start; end < file.size && file.data[end] >= 0x20 && file.data[end] <= 0x7f;)
            end++;
        if (end - start < 5) continue;
        totals[0]++;
        totals[2] += (double)(end - start);
        for (size_t i = start; i < end; i++) shares[file.data[i] - 0x20]++;
    }
    totals[1] = totals[0] ? totals[2] / totals[0] : 0;
    normalise(shares, PRINTABLES);
    for (unsigned i = 0; i < PRINTABLES; i++)
        rest[0] -= shares[i] ? shares[i] * log2(shares[i]) : 0;
    rest[1] = count_text(file, "c:\\", true);
    rest[2] = count_text(file, "http://", true) + count_text(file, "https://", true);
    rest[3] = count_text(file, "HKEY_", false);
    rest[4] = count_text(file, "MZ", false);
}

/* A field of the headers, counted from the signature. */
static uint64_t field(const Vector *vector, uint64_t offset, unsigned size) {
    Reader pointer = reader_at(vector->image->file, 0x3c, 4);
    Reader reader = reader_at(vector->image->file, read_u32(&pointer) + offset, size);
    return read_uint(&reader, size);
}

enum { OPTIONAL = 24 };

/* `part` is 0 for the address, and 4 for the size. */
static uint32_t directory(const Vector *vector, unsigned index, unsigned part) {
    unsigned first = OPTIONAL + (vector->image->bits == 64 ? 112 : 96);
    return index < field(vector, first - 4, 4)
               ? (uint32_t)field(vector, first + 8 * index + part, 4)
               : 0;
}

static uint64_t section_field(const Vector *vector, unsigned index, unsigned offset,
                              unsigned size) {
    return field(vector, OPTIONAL + field(vector, 20, 2) + 40 * (uint64_t)index + offset, size);
}

static void add_general(Vector *vector) {
    const Image *image = vector->image;
    uint64_t end = 0, alignment = MAX(field(vector, OPTIONAL + 32, 4), 1), imports = 0, exports = 0,
             symbols = 0;
    for (unsigned i = 0; i < field(vector, 6, 2); i++)
        end = MAX(end, section_field(vector, i, 12, 4) + section_field(vector, i, 8, 4));
    vec_each (import, &image->imports) imports += !import->is_delayed && !import->is_managed;
    vec_each (export, &image->exports) exports += *export->name != '#';
    Reader table = reader_at(image->file, field(vector, 12, 4),
                             field(vector, 12, 4) ? 18 * field(vector, 16, 4) : 0);
    for (; reader_left(&table) >= 18; symbols++) {
        reader_skip(&table, 17);
        reader_skip(&table, 18 * (uint64_t)read_u8(&table));
    }
    const uint64_t values[] = {image->file.size,
                               (end + alignment - 1) / alignment * alignment,
                               !!directory(vector, 6, 0),
                               exports,
                               imports,
                               !!directory(vector, 5, 0),
                               !!directory(vector, 2, 0),
                               !!directory(vector, 4, 0),
                               !!directory(vector, 9, 0),
                               symbols};
    for (size_t i = 0; i < COUNT_OF(values); i++) *take(vector, 1) = (double)values[i];
}

static void add_header(Vector *vector) {
    static const uint8_t numbers[][2] = {{44, 2}, {46, 2}, {2, 1},  {3, 1}, {40, 2},
                                         {42, 2}, {48, 2}, {50, 2}, {4, 4}, {60, 4}};
    uint64_t machine = field(vector, 4, 2);
    bool is_wide = vector->image->bits == 64;
    *take(vector, 1) = (double)field(vector, 8, 4);
    add_hashed(take(vector, 10), 10,
               machine == 0x14c    ? "I386"
               : machine == 0x8664 ? "AMD64"
               : machine == 0x1c4  ? "ARMNT"
               : machine == 0xaa64 ? "ARM64"
                                   : "???",
               1);
    add_flags(vector, take(vector, 10), 10, (uint32_t)field(vector, 22, 2),
              "RELOCS_STRIPPED|EXECUTABLE_IMAGE|LINE_NUMS_STRIPPED|LOCAL_SYMS_STRIPPED|"
              "AGGRESSIVE_WS_TRIM|LARGE_ADDRESS_AWARE||BYTES_REVERSED_LO|CHARA_32BIT_MACHINE|"
              "DEBUG_STRIPPED|REMOVABLE_RUN_FROM_SWAP|NET_RUN_FROM_SWAP|SYSTEM|DLL|UP_SYSTEM_ONLY|"
              "BYTES_REVERSED_HI");
    add_flags(vector, take(vector, 10), 10, 1u << MIN(field(vector, OPTIONAL + 68, 2), 31),
              "UNKNOWN|NATIVE|WINDOWS_GUI|WINDOWS_CUI||OS2_CUI||POSIX_CUI|NATIVE_WINDOWS|"
              "WINDOWS_CE_GUI|EFI_APPLICATION|EFI_BOOT_SERVICE_DRIVER|EFI_RUNTIME_DRIVER|EFI_ROM|"
              "XBOX||WINDOWS_BOOT_APPLICATION");
    add_flags(vector, take(vector, 10), 10, (uint32_t)field(vector, OPTIONAL + 70, 2),
              "|||||HIGH_ENTROPY_VA|DYNAMIC_BASE|FORCE_INTEGRITY|NX_COMPAT|NO_ISOLATION|NO_SEH|"
              "NO_BIND|APPCONTAINER|WDM_DRIVER|GUARD_CF|TERMINAL_SERVER_AWARE");
    add_hashed(take(vector, 10), 10, is_wide ? "PE32_PLUS" : "PE32", 1);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        *take(vector, 1) = (double)field(vector, OPTIONAL + numbers[i][0], numbers[i][1]);
    *take(vector, 1) = (double)field(vector, OPTIONAL + (is_wide ? 96 : 84), is_wide ? 8 : 4);
}

static const char *section_name(Vector *vector, unsigned index) {
    uint64_t letters = section_field(vector, index, 0, 8);
    return arena_text(&vector->arena, (const char *)&letters, sizeof letters);
}

static void add_sections(Vector *vector) {
    enum { BINS = 50, EXECUTE = 29, READ = 30, WRITE = 31 };
    double *totals = take(vector, 5), *sizes = take(vector, BINS), *entropies = take(vector, BINS),
           *spans = take(vector, BINS), *entry_letters = take(vector, BINS),
           *entry_flags = take(vector, BINS);
    const char *entry = NULL;
    unsigned count = (unsigned)MIN(field(vector, 6, 2), 1000);
    totals[0] = count;
    for (unsigned i = 0; i < count; i++) {
        const char *name = section_name(vector, i);
        uint64_t size = section_field(vector, i, 16, 4), flags = section_field(vector, i, 36, 4);
        totals[1] += !size;
        totals[2] += !*name;
        totals[3] += (double)(flags >> READ & flags >> EXECUTE & 1);
        totals[4] += (double)(flags >> WRITE);
        add_hashed(sizes, BINS, name, (double)size);
        add_hashed(
            entropies, BINS, name,
            bytes_entropy(bytes_slice(vector->image->file, section_field(vector, i, 20, 4), size)));
        add_hashed(spans, BINS, name, (double)section_field(vector, i, 8, 4));
        /* EMBER looks its entry address up as a file offset, fails, and takes this instead. */
        if (!entry && flags >> EXECUTE & 1) entry = name;
    }
    for (const char *letter = entry; letter && *letter; letter++)
        add_hashed(entry_letters, BINS, (char[]){*letter, 0}, 1);
    for (unsigned i = 0; i < count; i++) {
        uint32_t flags = (uint32_t)section_field(vector, i, 36, 4);
        if (!text_equal(section_name(vector, i), entry ? entry : "")) continue;
        add_flags(vector, entry_flags, BINS, flags,
                  "|||TYPE_NO_PAD||CNT_CODE|CNT_INITIALIZED_DATA|CNT_UNINITIALIZED_DATA|LNK_OTHER|"
                  "LNK_INFO||LNK_REMOVE|LNK_COMDAT|||GPREL||MEM_16BIT|MEM_LOCKED|MEM_PRELOAD|||||"
                  "LNK_NRELOC_OVFL|MEM_DISCARDABLE|MEM_NOT_CACHED|MEM_NOT_PAGED|MEM_SHARED|"
                  "MEM_EXECUTE|MEM_READ|MEM_WRITE");
        /* LIEF names every alignment that shares a bit with the section's. */
        for (unsigned code = 1; code < 15; code++) {
            if (flags >> 20 & code)
                add_hashed(entry_flags, BINS,
                           arena_format(&vector->arena, "ALIGN_%uBYTES", 1u << (code - 1)), 1);
        }
    }
}

static void add_linkage(Vector *vector) {
    double *libraries = take(vector, 256), *imports = take(vector, 1024),
           *exports = take(vector, 128);
    TextMap seen = {0};
    vec_each (import, &vector->image->imports) {
        if (import->is_managed) continue;
        if (import->is_delayed || !import->library) continue;
        char *library = arena_format(&vector->arena, "%s", import->library);
        text_make_lower(library);
        if (text_map_get(&seen, library) == NONE) add_hashed(libraries, 256, library, 1);
        text_map_put(&vector->arena, &seen, library, 0);
        add_hashed(imports, 1024,
                   import->ordinal
                       ? arena_format(&vector->arena, "%s:ordinal%u", library, import->ordinal)
                       : arena_format(&vector->arena, "%s:%s", library, import->name),
                   1);
    }
    vec_each (export, &vector->image->exports) {
        if (*export->name != '#') add_hashed(exports, 128, export->name, 1);
    }
}

void ember_features(const Image *image, float features[EMBER_FEATURE_COUNT]) {
    Vector vector = {image};
    add_histograms(&vector);
    add_strings(&vector);
    add_general(&vector);
    add_header(&vector);
    add_sections(&vector);
    add_linkage(&vector);
    for (unsigned i = 0; i < DIRECTORIES; i++) {
        *take(&vector, 1) = directory(&vector, i, 4);
        *take(&vector, 1) = directory(&vector, i, 0);
    }
    for (unsigned i = 0; i < EMBER_FEATURE_COUNT; i++) features[i] = (float)vector.values[i];
    arena_free(&vector.arena);
}
