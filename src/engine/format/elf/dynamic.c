/* The dynamic table, and all that it leads to. Nothing here needs a section. */
#include "base/map.h"
#include "engine/format/elf/elf.h"

enum { TAG_RELR_SIZE = 35, TAG_RELR = 36, TAG_COUNT, MAX_TAGS = 4096, MAX_VERSIONS = 0x8000 };

enum { TAG_ANDROID_REL = 0x6000000f, TAG_ANDROID_RELR = 0x6fffe000 };

typedef struct {
    uint64_t packed[4]; /* Android's tables without addends and with them, and their sizes. */
    uint64_t tags[TAG_COUNT];
    uint64_t gnu_hash, symbol_versions, needed_versions;
    uint64_t mips_symbol_count, mips_local_count, mips_first_symbol;
    Bytes names;
} Dynamic;

typedef struct {
    const char *library, *name;
} Version;

static bool is_address(uint64_t tag) {
    static const uint32_t tags[] = {DT_PLTGOT,       DT_HASH,         DT_STRTAB,
                                    DT_SYMTAB,       DT_RELA,         DT_INIT,
                                    DT_FINI,         DT_REL,          DT_JMPREL,
                                    DT_INIT_ARRAY,   DT_FINI_ARRAY,   DT_PREINIT_ARRAY,
                                    TAG_RELR,        DT_GNU_HASH,     DT_VERSYM,
                                    DT_VERNEED,      TAG_ANDROID_REL, TAG_ANDROID_REL + 2,
                                    TAG_ANDROID_RELR};
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        if (tags[i] == tag) return true;
    }
    return false;
}

static Dynamic read_tags(Elf *elf) {
    Image *image = elf->image;
    Dynamic dynamic = {0};
    AddressVec needed = {0};
    Reader table = image_reader(image, elf->dynamic);
    if (!reader_left(&table)) loader_note_anomaly(image, "the dynamic table lies outside the file");
    for (unsigned i = 0; i < MAX_TAGS; i++) {
        uint64_t tag = elf_read_word(elf, &table), value = elf_read_word(elf, &table);
        if (tag == DT_NULL) break;
        /* A loader relocates some of these in place, and leaves others. */
        if (is_address(tag) && value && value - elf->stated_base < image->file.size)
            value += elf->bias;
        if (tag < TAG_COUNT) dynamic.tags[tag] = value;
        if (tag - TAG_ANDROID_REL < COUNT_OF(dynamic.packed))
            dynamic.packed[tag - TAG_ANDROID_REL] = value;
        if (tag - TAG_ANDROID_RELR < 2)
            dynamic.tags[tag == TAG_ANDROID_RELR ? TAG_RELR : TAG_RELR_SIZE] = value;
        if (tag == DT_NEEDED) vec_push(&elf->scratch, &needed, value);
        if (tag == DT_GNU_HASH) dynamic.gnu_hash = value;
        if (tag == DT_VERSYM) dynamic.symbol_versions = value;
        if (tag == DT_VERNEED) dynamic.needed_versions = value;
        if (tag == DT_MIPS_SYMTABNO && elf->machine == EM_MIPS) dynamic.mips_symbol_count = value;
        if (tag == DT_MIPS_LOCAL_GOTNO) dynamic.mips_local_count = value;
        if (tag == DT_MIPS_GOTSYM) dynamic.mips_first_symbol = value;
        elf->is_marked_pie |= tag == DT_FLAGS_1 && (value & DF_1_PIE);
        elf->binds_now |= tag == DT_BIND_NOW || (tag == DT_FLAGS && (value & DF_BIND_NOW)) ||
                          (tag == DT_FLAGS_1 && (value & DF_1_NOW));
        if (tag == DT_TEXTREL)
            loader_note_anomaly(image, "relocations change the code as it loads");
    }
    if (dynamic.tags[DT_STRTAB]) dynamic.names = image_bytes_at(image, dynamic.tags[DT_STRTAB]);
    vec_each (name, &needed) {
        vec_push(&image->arena, &image->libraries, loader_name(image, dynamic.names, *name));
    }
    return dynamic;
}

/* The hash table covers the last symbols; its longest-reaching chain ends at the last of all. */
static uint64_t count_by_gnu_hash(const Elf *elf, uint64_t address) {
    Reader table = image_reader(elf->image, address);
    uint32_t bucket_count = read_u32(&table), first = read_u32(&table), last = 0;
    reader_skip(&table, (uint64_t)read_u32(&table) * elf->word + 4);
    for (uint32_t i = 0; i < bucket_count && !table.failed; i++) {
        uint32_t start = read_u32(&table);
        last = MAX(last, start);
    }
    if (last < first) return first;
    reader_skip(&table, 4 * (uint64_t)(last - first));
    while (!(read_u32(&table) & 1) && !table.failed) last++;
    return table.failed ? 0 : (uint64_t)last + 1;
}

static uint64_t count_by_relocations(const Elf *elf, Range range, bool has_addend) {
    Reader table = image_reader(elf->image, range.address);
    table.bytes = bytes_slice(table.bytes, 0, range.size);
    uint64_t count = 0;
    while (reader_left(&table)) {
        uint64_t symbol = elf_read_relocation(elf, &table, has_addend).symbol;
        count = MAX(count, symbol + 1);
    }
    return count;
}

/* No tag gives the number of symbols: the loader needs only those hashed or relocated. */
static uint64_t count_symbols(const Elf *elf, const Dynamic *dynamic) {
    const uint64_t *tags = dynamic->tags;
    if (dynamic->mips_symbol_count) return dynamic->mips_symbol_count;
    if (tags[DT_HASH] && !dynamic->gnu_hash) {
        Reader table = image_reader(elf->image, tags[DT_HASH] + 4);
        return read_u32(&table);
    }
    uint64_t counts[] = {
        dynamic->gnu_hash ? count_by_gnu_hash(elf, dynamic->gnu_hash) : 0,
        count_by_relocations(elf, (Range){tags[DT_JMPREL], tags[DT_PLTRELSZ]},
                             tags[DT_PLTREL] == DT_RELA),
        count_by_relocations(elf, (Range){tags[DT_RELA], tags[DT_RELASZ]}, true),
        count_by_relocations(elf, (Range){tags[DT_REL], tags[DT_RELSZ]}, false),
    };
    return MAX(MAX(counts[0], counts[1]), MAX(counts[2], counts[3]));
}

typedef struct {
    VEC(Version) list;
    Map by_index;
} Versions;

static Versions read_needed_versions(Elf *elf, const Dynamic *dynamic) {
    Image *image = elf->image;
    Versions versions = {0};
    unsigned budget = MAX_VERSIONS;
    for (uint64_t at = dynamic->needed_versions, next; at && budget; at = next ? at + next : 0) {
        Reader file = image_reader(image, at + 2);
        unsigned count = read_u16(&file);
        const char *library = loader_name(image, dynamic->names, read_u32(&file));
        uint64_t entry_address = at + read_u32(&file);
        next = read_u32(&file);
        for (budget--; count && budget; count--, budget--) {
            Reader entry = image_reader(image, entry_address + 6);
            map_put(&elf->scratch, &versions.by_index, read_u16(&entry), versions.list.count);
            const char *name = loader_name(image, dynamic->names, read_u32(&entry));
            vec_push(&elf->scratch, &versions.list, {library, name});
            entry_address += read_u32(&entry);
        }
    }
    return versions;
}

static void add_symbols(Elf *elf, const Dynamic *dynamic, ElfSymbols *symbols) {
    Image *image = elf->image;
    Versions versions = read_needed_versions(elf, dynamic);
    Reader indices = {0};
    if (dynamic->symbol_versions) indices = image_reader(image, dynamic->symbol_versions);
    vec_each (symbol, symbols) {
        uint32_t version = map_get(&versions.by_index, read_u16(&indices) & 0x7fff);
        /* A defined symbol with a needed version is a library's variable, copied into this file. */
        bool is_import = symbol->section == SHN_UNDEF || version != NONE;
        elf_define_symbol(elf, symbol, !is_import && elf_is_visible(symbol));
        if (!is_import || !*symbol->name) continue;
        Import import = {.name = symbol->name, .is_weak = symbol->binding == STB_WEAK};
        import.is_data = symbol->type == STT_OBJECT || symbol->type == STT_TLS;
        if (version != NONE) {
            import.library = versions.list.items[version].library;
            import.version = versions.list.items[version].name;
        }
        uint32_t index = loader_add_import(image, import);
        symbol->listed_import = index;
        if (symbol->section == SHN_UNDEF) symbol->import = index;
    }
}

static void add_name_fact(Image *image, const Dynamic *dynamic, const char *key, unsigned tag) {
    if (!dynamic->tags[tag]) return;
    loader_add_fact(image, NULL, key, "%s", loader_name(image, dynamic->names, dynamic->tags[tag]));
}

static void list_calls(Elf *elf, AddressVec *list, uint64_t array, uint64_t size,
                       bool is_backwards) {
    uint64_t count = MIN(size, image_bytes_at(elf->image, array).size) / elf->word, target;
    for (uint64_t i = 0; i < count; i++) {
        if (image_read(elf->image, array + (is_backwards ? count - 1 - i : i) * elf->word,
                       elf->word, &target))
            vec_push(&elf->image->arena, list, target);
    }
}

void elf_read_dynamic(Elf *elf) {
    Image *image = elf->image;
    Dynamic dynamic = read_tags(elf);
    const uint64_t *tags = dynamic.tags;
    elf->has_soname = tags[DT_SONAME] != 0;
    add_name_fact(image, &dynamic, "soname", DT_SONAME);
    add_name_fact(image, &dynamic, "rpath", DT_RPATH);
    add_name_fact(image, &dynamic, "runpath", DT_RUNPATH);
    image->got = tags[DT_PLTGOT];

    ElfSymbols symbols = {0};
    if (tags[DT_SYMTAB]) {
        symbols = elf_read_symbols(elf, image_reader(image, tags[DT_SYMTAB]),
                                   count_symbols(elf, &dynamic), dynamic.names);
    }
    add_symbols(elf, &dynamic, &symbols);
    if (dynamic.mips_symbol_count && image->got)
        elf_add_mips_got(elf, dynamic.mips_local_count, dynamic.mips_first_symbol, &symbols);
    elf_add_relocations(elf, (Range){tags[DT_RELA], tags[DT_RELASZ]}, true, &symbols);
    elf_add_relocations(elf, (Range){tags[DT_REL], tags[DT_RELSZ]}, false, &symbols);
    elf_add_relocations(elf, (Range){tags[DT_JMPREL], tags[DT_PLTRELSZ]},
                        tags[DT_PLTREL] == DT_RELA, &symbols);
    elf_add_packed_relocations(elf, (Range){dynamic.packed[0], dynamic.packed[1]}, false, &symbols);
    elf_add_packed_relocations(elf, (Range){dynamic.packed[2], dynamic.packed[3]}, true, &symbols);
    elf_add_relr(elf, (Range){tags[TAG_RELR], tags[TAG_RELR_SIZE]});
    loader_settle_pointers(image);

    if (tags[DT_INIT]) loader_add_hint(image, (CodeHint){tags[DT_INIT], .kind = HINT_ENTRY});
    if (tags[DT_FINI]) loader_add_hint(image, (CodeHint){tags[DT_FINI], .kind = HINT_ENTRY});
    loader_add_entry_array(image, tags[DT_PREINIT_ARRAY], tags[DT_PREINIT_ARRAYSZ]);
    loader_add_entry_array(image, tags[DT_INIT_ARRAY], tags[DT_INIT_ARRAYSZ]);
    loader_add_entry_array(image, tags[DT_FINI_ARRAY], tags[DT_FINI_ARRAYSZ]);
    list_calls(elf, &image->constructors, tags[DT_PREINIT_ARRAY], tags[DT_PREINIT_ARRAYSZ], false);
    list_calls(elf, &image->constructors, tags[DT_INIT_ARRAY], tags[DT_INIT_ARRAYSZ], false);
    list_calls(elf, &image->destructors, tags[DT_FINI_ARRAY], tags[DT_FINI_ARRAYSZ], true);
}
