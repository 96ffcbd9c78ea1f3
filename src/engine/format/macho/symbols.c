/* Mach-O's names: the symbol table, the trie of exports, and the imports that fixups bind. */
#include "engine/format/macho/macho.h"

enum { TYPE_EXTERNAL = 1, TYPE_MASK = 0xee, TYPE_IN_SECTION = 0xe, TYPE_PRIVATE = 0x10 };

static const char *without_underscore(const char *name) {
    return name + (name[0] == '_');
}

static SymbolKind kind_at(const Image *image, uint64_t address, uint64_t *budget) {
    vec_each (range, &image->code) {
        if (!*budget) break;
        --*budget;
        if (address - range->address < range->size) return SYMBOL_FUNCTION;
    }
    return SYMBOL_DATA;
}

void macho_read_symbols(Macho *macho) {
    Image *image = macho->image;
    Reader table = macho_reader(macho, macho->symbol_table);
    while (reader_left(&table) >= 8 + macho->word && macho->symbols.count < LOADER_MAX_ENTRIES) {
        const char *name = loader_name(image, macho->names, read_u32(&table));
        MachoSymbol symbol = {without_underscore(name)};
        symbol.type = read_u8(&table);
        symbol.section = read_u8(&table);
        symbol.description = read_u16(&table);
        symbol.address = read_uint(&table, macho->word);
        if (macho->type == MACHO_TYPE_OBJECT) symbol.address += image->base;
        vec_push(&macho->scratch, &macho->symbols, symbol);
        if ((symbol.type & TYPE_MASK) != TYPE_IN_SECTION) continue;
        /* The assembler's own labels start with an l. */
        if (name[0] == 'l' || !symbol.section || symbol.section > image->sections.count) continue;
        const Section *section = &image->sections.items[symbol.section - 1];
        bool is_code = (section->access & ACCESS_EXECUTE) && symbol.address >= section->address;
        bool is_exported = (symbol.type & (TYPE_EXTERNAL | TYPE_PRIVATE)) == TYPE_EXTERNAL;
        loader_add_symbol(image, (Symbol){symbol.address, 0, symbol.name,
                                          is_code ? SYMBOL_FUNCTION : SYMBOL_DATA, is_exported});
        if (is_exported && !macho->export_trie.size) {
            vec_push(&image->arena, &image->exports, {symbol.address, symbol.name});
        }
    }
}

static const char *library_name(const Image *image, int64_t ordinal) {
    return ordinal >= 1 && ordinal <= image->libraries.count ? image->libraries.items[ordinal - 1]
                                                             : NULL;
}

static void add_export(Macho *macho, Reader terminal, const Text *path, uint64_t *budget) {
    enum { KIND_MASK = 3, IS_REEXPORT = 8 };
    Image *image = macho->image;
    const char *name =
        without_underscore(arena_text(&image->arena, text_string(path), path->length));
    uint64_t flags = read_uleb128(&terminal), value = read_uleb128(&terminal);
    Export export = {image->base + value, name};
    *budget -= MIN(*budget, path->length);
    if (flags & IS_REEXPORT) {
        const char *library = library_name(image, (int64_t)value);
        export = (Export){0, name, library ? library : ""};
    } else if (!(flags & KIND_MASK)) {
        loader_add_symbol(
            image, (Symbol){export.address, 0, name, kind_at(image, export.address, budget), true});
    }
    vec_push(&image->arena, &image->exports, export);
}

/* Each edge of the trie adds letters to a name. It may loop, so its names are held to a budget. */
void macho_read_exports(Macho *macho) {
    typedef struct {
        uint64_t offset;
        size_t prefix_length;
        const char *label;
    } Edge;
    VEC(Edge) pending = {0};
    Text path = {&macho->scratch};
    uint64_t budget = 32 * (uint64_t)macho->export_trie.size;
    if (budget) vec_push(&macho->scratch, &pending, {0, 0, ""});
    while (pending.count && budget) {
        Edge edge = vec_pop(&pending);
        text_truncate(&path, edge.prefix_length);
        text_add(&path, edge.label);
        Reader node = reader_at(macho->export_trie, edge.offset, UINT64_MAX);
        Reader terminal = {read_bytes(&node, read_uleb128(&node))};
        if (terminal.bytes.size) add_export(macho, terminal, &path, &budget);
        for (unsigned count = read_u8(&node); count && budget && !node.failed; count--) {
            const char *label = read_text(&node);
            budget -= MIN(budget, strlen(label) + 32);
            vec_push(&macho->scratch, &pending, {read_uleb128(&node), path.length, label});
        }
    }
    if (pending.count) loader_note_anomaly(macho->image, "the trie of exports does not end");
}

/* Imports and this file's exports share the map: an export's index has this bit. */
static const uint32_t IS_EXPORT = 0x80000000;

void macho_bind(Macho *macho, uint64_t address, const char *name, int64_t library,
                uint64_t addend) {
    Image *image = macho->image;
    if (!macho->import_by_name.entries.count) {
        for (uint32_t i = 0; i < image->exports.count; i++) {
            if (!image->exports.items[i].address) continue;
            text_map_put(&macho->scratch, &macho->import_by_name, image->exports.items[i].name,
                         i | IS_EXPORT);
        }
    }
    name = without_underscore(name);
    uint32_t index = text_map_get(&macho->import_by_name, name);
    if (index != NONE && (index & IS_EXPORT) && library <= 0) {
        loader_add_pointer(image, address,
                           image->exports.items[index & ~IS_EXPORT].address + addend);
        return;
    }
    if (index & IS_EXPORT) {
        index = loader_add_import(image, (Import){0, name, library_name(image, library)});
        text_map_put(&macho->scratch, &macho->import_by_name, name, index);
    }
    if (!image->imports.items[index].slot && !addend) image->imports.items[index].slot = address;
    loader_add_import_pointer(image, address, index, addend);
}

void macho_bind_indirect_symbols(Macho *macho) {
    enum { POINTERS = 6, LAZY_POINTERS = 7 };
    Image *image = macho->image;
    uint64_t budget = macho->indirect_symbols.size / 4;
    for (uint32_t i = 0; i < image->sections.count; i++) {
        const MachoSection *extra = &macho->sections.items[i];
        const Section *section = &image->sections.items[i];
        if ((extra->flags & 0xff) != POINTERS && (extra->flags & 0xff) != LAZY_POINTERS) continue;
        Reader indices = macho_reader(macho, macho->indirect_symbols);
        reader_seek(&indices, 4 * (uint64_t)extra->first_indirect_symbol);
        for (uint64_t at = 0; at < section->size && budget; at += macho->word, budget--) {
            uint32_t index = read_u32(&indices);
            if (indices.failed || index >= macho->symbols.count) continue;
            const MachoSymbol *symbol = &macho->symbols.items[index];
            if ((symbol->type & TYPE_MASK) == TYPE_IN_SECTION) continue;
            const char *name = arena_format(&image->arena, "_%.512s", symbol->name);
            macho_bind(macho, section->address + at, name, symbol->description >> 8, 0);
        }
    }
}
