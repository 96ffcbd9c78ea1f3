/* Go's line table, which the runtime needs for its stack traces and so no stripping removes. It has
 * had four layouts, each named here for the first release that wrote it. */
#include "engine/runtime/go/go.h"

static const uint32_t GO_1_2 = 0xfffffffb, GO_1_16 = 0xfffffffa, GO_1_18 = 0xfffffff0,
                      GO_1_20 = 0xfffffff1;

enum { MODULE_TEXT_FIELD = 22, ENTRIES_CHECKED = 8, MOST_TABLES_TRIED = 64 };

typedef struct {
    uint64_t count;
    uint64_t entries;        /* Pairs of a start and the place of a record. */
    uint64_t records, names; /* What those places, and those of names, count from. */
    uint64_t text;           /* What starts count from. */
    unsigned field_size;
} Table;

/* Since 1.26 only the module's record, which starts with a pointer to the table, has this. */
static uint64_t find_text(Metadata *metadata, uint64_t table) {
    const Image *image = metadata->image;
    vec_each (pointer, metadata_pointers(metadata)) {
        if (pointer->target != table) continue;
        uint64_t text =
            metadata_word(metadata, pointer->address + MODULE_TEXT_FIELD * metadata->word);
        if (image_code_at(image, text)) return text;
    }
    return image->code.count ? image->code.items[0].address : 0;
}

static Table table_at(Metadata *metadata, uint64_t address, uint32_t magic) {
    uint64_t fields[8], word = metadata->word;
    for (unsigned i = 0; i < COUNT_OF(fields); i++)
        fields[i] = metadata_word(metadata, address + 8 + i * word);
    if (magic == GO_1_2)
        return (Table){fields[0], address + 8 + word, address, address, 0, metadata->word};
    if (magic == GO_1_16) {
        return (Table){fields[0], address + fields[6], address + fields[6], address + fields[2],
                       0,         metadata->word};
    }
    return (Table){fields[0],
                   address + fields[7],
                   address + fields[7],
                   address + fields[3],
                   fields[2] ? fields[2] : find_text(metadata, address),
                   4};
}

static uint64_t field_at(const Metadata *metadata, const Table *table, uint64_t index) {
    uint64_t value;
    return image_read(metadata->image, table->entries + index * table->field_size,
                      table->field_size, &value)
               ? value
               : 0;
}

/* Its name is "" if the entry makes no sense. */
static Symbol function_at(const Metadata *metadata, const Table *table, uint64_t index) {
    uint64_t start = field_at(metadata, table, 2 * index),
             end = field_at(metadata, table, 2 * index + 2);
    uint64_t record = table->records + field_at(metadata, table, 2 * index + 1);
    uint64_t name = table->names + metadata_u32(metadata, record + table->field_size);
    bool is_sound = end >= start && end - start < INT32_MAX &&
                    (image_code_at(metadata->image, table->text + start) || end - start <= 1);
    return (Symbol){
        table->text + start, end - start,
        is_sound ? loader_name(metadata->image, image_bytes_at(metadata->image, name), 0) : "",
        SYMBOL_FUNCTION, .is_derived = true};
}

static bool read_header(Metadata *metadata, uint64_t address, uint32_t magic, Table *table) {
    Reader header = image_reader(metadata->image, address + 4);
    uint16_t padding = read_u16(&header);
    uint8_t quantum = read_u8(&header), word = read_u8(&header);
    if (padding || !quantum || quantum > 4 || word != metadata->word) return false;
    *table = table_at(metadata, address, magic);
    size_t room = image_bytes_at(metadata->image, table->entries).size;
    if (table->count < ENTRIES_CHECKED || table->count > room / 2 / table->field_size) return false;
    unsigned sound = 0;
    for (unsigned i = 0; i < ENTRIES_CHECKED; i++)
        sound += *function_at(metadata, table, i).name != 0;
    return 2 * sound > ENTRIES_CHECKED;
}

static bool find_table(Metadata *metadata, Table *table) {
    const Image *image = metadata->image;
    vec_each (section, &image->sections) {
        if (!text_ends_with(section->name, "gopclntab") || !section->size) continue;
        /* Obfuscators change the number. A layout that passes the checks is the newest one. */
        if (read_header(metadata, section->address, metadata_u32(metadata, section->address),
                        table))
            return true;
        break;
    }
    const uint32_t magics[] = {GO_1_20, GO_1_18, GO_1_16, GO_1_2};
    for (size_t i = 0; i < COUNT_OF(magics); i++) {
        uint32_t start[2] = {image->big_endian ? __builtin_bswap32(magics[i]) : magics[i]};
        AddressVec places = metadata_find(metadata, start, 6);
        unsigned tried = 0;
        vec_each (place, &places) {
            if (*place % 4 || !metadata_u32(metadata, *place + 4)) continue;
            if (tried++ < MOST_TABLES_TRIED && read_header(metadata, *place, magics[i], table))
                return true;
        }
    }
    return false;
}

/* The standard library's import paths have no dot in their first part. */
static Authorship authorship_of(const char *name, const char *main_module) {
    size_t length = strlen(main_module);
    if (text_starts_with(name, "main.") ||
        (length && text_starts_with(name, main_module) && strchr("./", name[length])))
        return BY_AUTHOR;
    size_t first_part = strcspn(name, "/[(:");
    bool has_host = name[first_part] == '/' && memchr(name, '.', first_part);
    return has_host ? BY_DEPENDENCY : BY_RUNTIME;
}

/* Before 1.13 there is no build information, and the code starts with this instead. */
static bool has_build_id(const Image *image) {
    static const char marker[] = "\xff Go build ID: \"";
    Bytes code =
        image->code.count ? image_bytes_at(image, image->code.items[0].address) : (Bytes){0};
    return code.size > sizeof marker && !memcmp(code.data, marker, strlen(marker));
}

/* It does so on x86-64 since 1.17, and on AArch64 since 1.18. */
static bool passes_in_registers(const Image *image, const Table *table) {
    const char *version = image_fact(image, "go_version");
    return table->text ||
           (version && text_starts_with(version, "go1.17") && text_equal(image->arch, "x86_64"));
}

void go_read(Metadata *metadata) {
    Image *image = metadata->image;
    if (has_build_id(image)) loader_add_trait(image, "go");
    if (!image_has_trait(image, "go")) return;
    const char *main_module = go_read_build_info(metadata);
    Table table;
    if (!find_table(metadata, &table)) {
        metadata_note_limitation(metadata, "Go's line table is missing, damaged or of an unknown "
                                           "version, so functions lack its names.");
        return;
    }
    image->has_go_registers = image->bits == 64 && passes_in_registers(image, &table);
    /* With cgo, much of the code is C; an ELF file then has imports. */
    image->has_go_stack =
        image->bits == 32 && (!image->imports.count || image->format == FORMAT_PE);
    uint64_t damaged = 0;
    for (uint64_t i = 0; i < table.count; i++) {
        Symbol symbol = function_at(metadata, &table, i);
        damaged += !*symbol.name && symbol.size > 1;
        /* The linker lists its own markers too. */
        if (!*symbol.name || !symbol.size || text_starts_with(symbol.name, "go:") ||
            text_equal(symbol.name, "go.buildid"))
            continue;
        symbol.authorship = authorship_of(symbol.name, main_module);
        vec_push(&metadata->scratch, &metadata->symbols, symbol);
        vec_push(&metadata->scratch, &metadata->hints,
                 {symbol.address, .size = (uint32_t)symbol.size, .kind = HINT_UNWIND});
        if (text_equal(symbol.name, "main.main"))
            vec_push(&metadata->scratch, &metadata->hints, {symbol.address, .kind = HINT_MAIN});
    }
    if (damaged > ENTRIES_CHECKED)
        metadata_note_limitation(metadata, "Go's line table is damaged in part, so some functions "
                                           "lack its names.");
}
