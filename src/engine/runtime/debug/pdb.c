#include "engine/runtime/debug/pdb.h"

#include "base/words.h"

enum {
    SYMBOL_LOCAL_DATA = 0x110c,
    SYMBOL_GLOBAL_DATA = 0x110d,
    SYMBOL_PUBLIC = 0x110e,
    SYMBOL_LOCAL_PROCEDURE = 0x110f,
    SYMBOL_GLOBAL_PROCEDURE = 0x1110,
};

struct Stream {
    uint32_t size;
    Bytes blocks;
};

static Bytes gather(Pdb *pdb, struct Stream stream) {
    if (stream.size > pdb->bytes_left) {
        pdb->is_damaged = true;
        return (Bytes){0};
    }
    pdb->bytes_left -= stream.size;
    uint8_t *copy = arena_new(pdb->arena, uint8_t, stream.size);
    Reader numbers = {stream.blocks};
    for (uint64_t done = 0; done < stream.size; done += pdb->block_size) {
        uint64_t size = MIN(pdb->block_size, stream.size - done);
        Bytes block = bytes_slice(pdb->file, (uint64_t)read_u32(&numbers) * pdb->block_size, size);
        if (numbers.failed || block.size < size) {
            pdb->is_damaged = true;
            return (Bytes){copy, done};
        }
        memcpy(copy + done, block.data, size);
    }
    return (Bytes){copy, stream.size};
}

bool pdb_open(Pdb *pdb, Bytes file, Arena *arena) {
    static const char magic[] = "Microsoft C/C++ MSF 7.00\r\n";
    *pdb = (Pdb){file, arena, .bytes_left = 2 * (uint64_t)file.size};
    if (file.size < sizeof magic || memcmp(file.data, magic, strlen(magic)) != 0) return false;
    Reader header = reader_at(file, 32, 24);
    pdb->block_size = read_u32(&header);
    reader_skip(&header, 8);
    struct Stream directory = {read_u32(&header)};
    reader_skip(&header, 4);
    directory.blocks = bytes_slice(file, (uint64_t)read_u32(&header) * pdb->block_size, UINT64_MAX);
    if (pdb->block_size < 512) return false;
    Reader lists = {gather(pdb, directory)};
    Reader sizes = {read_bytes(&lists, 4 * (uint64_t)read_u32(&lists))};
    while (reader_left(&sizes)) {
        struct Stream stream = {read_u32(&sizes)};
        if (stream.size == UINT32_MAX) stream.size = 0;
        stream.blocks = read_bytes(
            &lists, 4 * (((uint64_t)stream.size + pdb->block_size - 1) / pdb->block_size));
        vec_push(arena, &pdb->streams, stream);
    }
    return !lists.failed;
}

Bytes pdb_stream(Pdb *pdb, uint32_t number) {
    return number < pdb->streams.count ? gather(pdb, pdb->streams.items[number]) : (Bytes){0};
}

const char *pdb_identity(Bytes file, Arena *arena) {
    Pdb pdb;
    if (!pdb_open(&pdb, file, arena)) return NULL;
    Reader guid = reader_at(pdb_stream(&pdb, PDB_INFO_STREAM), 12, 16);
    Text identity = {arena};
    text_format(&identity, "%08x", read_u32(&guid));
    for (unsigned i = 0; i < 2; i++) text_format(&identity, "%04x", read_u16(&guid));
    for (unsigned i = 0; i < 8; i++) text_format(&identity, "%02x", read_u8(&guid));
    return identity.data;
}

bool pdb_next_record(Reader *stream, PdbRecord *record) {
    if (reader_left(stream) < 4) return false;
    record->fields = (Reader){read_bytes(stream, read_u16(stream))};
    record->kind = read_u16(&record->fields);
    return !stream->failed;
}

static void visit_stream(Pdb *pdb, Reader stream, const Image *image, PdbVisitor *visit,
                         void *context) {
    enum { IS_FUNCTION = 2 };
    for (PdbRecord record; pdb_next_record(&stream, &record);) {
        if (record.kind < SYMBOL_LOCAL_DATA || record.kind > SYMBOL_GLOBAL_PROCEDURE) continue;
        Reader *fields = &record.fields;
        PdbSymbol symbol = {.is_code = record.kind >= SYMBOL_LOCAL_PROCEDURE,
                            .is_public = record.kind == SYMBOL_PUBLIC,
                            .locals = stream};
        if (symbol.is_code) reader_skip(fields, 24);
        symbol.type = read_u32(fields);
        uint32_t offset = read_u32(fields), section = read_u16(fields);
        if (symbol.is_code) reader_skip(fields, 1);
        symbol.name = read_text(fields);
        /* A public symbol has flags in place of a type. */
        if (symbol.is_public) symbol.is_code = symbol.type & IS_FUNCTION;
        if (!*symbol.name || !section || section > image->sections.count) continue;
        symbol.address = image->sections.items[section - 1].address + offset;
        visit(context, &symbol);
    }
    pdb->is_damaged |= stream.failed;
}

typedef struct {
    uint16_t stream;
    uint32_t symbols_size;
    const char *archive;
} Module;

typedef struct {
    uint16_t globals;
    VEC(Module) modules;
    Reader contributions;
} Directory;

static Directory read_directory(Pdb *pdb) {
    enum { HEADER_SIZE = 64 };
    Reader header = {pdb_stream(pdb, PDB_MODULE_STREAM)};
    reader_skip(&header, 20);
    Directory directory = {read_u16(&header)};
    reader_skip(&header, 2);
    uint64_t size = read_u32(&header);
    Reader modules = reader_at(header.bytes, HEADER_SIZE, size);
    directory.contributions = reader_at(header.bytes, HEADER_SIZE + size, read_u32(&header));
    pdb->is_damaged |= header.failed;
    while (reader_left(&modules) > HEADER_SIZE) {
        reader_skip(&modules, 34);
        Module module = {read_u16(&modules)};
        module.symbols_size = read_u32(&modules);
        reader_skip(&modules, 24);
        read_text(&modules);
        module.archive = read_text(&modules);
        reader_skip(&modules, -modules.position % 4);
        vec_push(pdb->arena, &directory.modules, module);
    }
    return directory;
}

static void visit_directory(Pdb *pdb, const Directory *directory, const Image *image,
                            PdbVisitor *visit, void *context) {
    vec_each (module, &directory->modules) {
        if (module->symbols_size > 4)
            visit_stream(pdb,
                         reader_at(pdb_stream(pdb, module->stream), 4, module->symbols_size - 4),
                         image, visit, context);
    }
    visit_stream(pdb, (Reader){pdb_stream(pdb, directory->globals)}, image, visit, context);
}

void pdb_visit_symbols(Pdb *pdb, const Image *image, PdbVisitor *visit, void *context) {
    Directory directory = read_directory(pdb);
    visit_directory(pdb, &directory, image, visit, context);
}

typedef VEC(Range) RangeVec;

static bool is_microsofts(const char *archive, Arena *arena) {
    const char *slash = strrchr(archive, '\\');
    char *name = arena_format(arena, "%.40s", slash ? slash + 1 : archive);
    text_make_lower(name);
    return words_contain("libcmt.lib|libucrt.lib|libvcruntime.lib|libcpmt.lib|libconcrt.lib|"
                         "msvcrt.lib|msvcprt.lib|delayimp.lib",
                         name);
}

/* What the objects of Microsoft's runtime have put into the program, by address. */
static RangeVec find_runtime(Pdb *pdb, const Directory *directory, const Image *image) {
    static const uint32_t with_coff_section = 0xeffe0000 + 20140516;
    Reader table = directory->contributions;
    unsigned entry_size = read_u32(&table) == with_coff_section ? 32 : 28;
    bool *is_runtime = arena_new(pdb->arena, bool, directory->modules.count);
    for (uint32_t i = 0; i < directory->modules.count; i++)
        is_runtime[i] = is_microsofts(directory->modules.items[i].archive, pdb->arena);
    RangeVec ranges = {0};
    while (reader_left(&table) >= entry_size) {
        Reader entry = {read_bytes(&table, entry_size)};
        uint32_t section = (uint16_t)read_u32(&entry) - 1u, offset = read_u32(&entry),
                 size = read_u32(&entry);
        reader_skip(&entry, 4);
        uint16_t module = read_u16(&entry);
        if (section < image->sections.count && module < directory->modules.count &&
            is_runtime[module])
            vec_push(pdb->arena, &ranges, {image->sections.items[section].address + offset, size});
    }
    vec_sort(&ranges, vec_by_key);
    return ranges;
}

typedef struct {
    Metadata *metadata;
    RangeVec runtime;
    Map named;
} Naming;

/* A public name is the linker's, and comes after that of the source. On x86 it is decorated. */
static void add_name(void *context, const PdbSymbol *symbol) {
    Naming *naming = context;
    Metadata *metadata = naming->metadata;
    Image *image = metadata->image;
    const char *name = symbol->name;
    size_t length = strlen(name);
    bool is_literal = text_starts_with(name, "??_C@") || text_starts_with(name, "__real@") ||
                      text_starts_with(name, "__xmm@");
    if (map_get(&naming->named, symbol->address) != NONE || is_literal ||
        metadata_import_at(metadata, symbol->address))
        return;
    if (symbol->is_public && image->bits == 32 && strchr("_@", name[0]))
        length = strcspn(++name, "@");
    map_put(&metadata->scratch, &naming->named, symbol->address, 0);
    name = arena_text(&image->arena, name, length);
    if (symbol->is_code) {
        uint32_t range = vec_lower_bound(&naming->runtime, symbol->address + 1) - 1;
        if (metadata_name_function(metadata, symbol->address, name) && range != NONE &&
            symbol->address - naming->runtime.items[range].address <
                naming->runtime.items[range].size)
            vec_last(&metadata->symbols).authorship = BY_RUNTIME;
    } else if (!image_code_at(image, symbol->address)) {
        metadata_name_data(metadata, symbol->address, 0, name);
    }
}

bool pdb_read_names(Metadata *metadata, Bytes file) {
    Pdb pdb;
    pdb_open(&pdb, file, &metadata->scratch);
    Directory directory = read_directory(&pdb);
    Naming naming = {metadata, find_runtime(&pdb, &directory, metadata->image)};
    visit_directory(&pdb, &directory, metadata->image, add_name, &naming);
    return !pdb.is_damaged;
}
