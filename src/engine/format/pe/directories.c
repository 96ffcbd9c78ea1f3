/* PE's smaller directories: base relocations, TLS, load configuration, debug records and .NET. */
#include <inttypes.h>

#include "engine/format/pe/pe.h"

void pe_read_relocations(Pe *pe) {
    enum { TYPE_HIGH_LOW = 3, TYPE_DIR64 = 10 };
    Image *image = pe->image;
    Reader table = pe_directory_reader(pe, PE_RELOCATIONS);
    while (reader_left(&table) >= 8) {
        uint32_t page = read_u32(&table), size = read_u32(&table);
        if (size < 8) break;
        for (Reader block = {read_bytes(&table, size - 8)}; reader_left(&block) >= 2;) {
            uint16_t entry = read_u16(&block);
            if (entry >> 12 != (pe->word == 8 ? TYPE_DIR64 : TYPE_HIGH_LOW)) {
                if (entry >> 12) loader_skip_relocation(image, entry >> 12);
                continue;
            }
            uint64_t address = image->base + page + (entry & 0xfff);
            loader_add_pointer(image, address, loader_stored_word(image, address));
            image->is_movable = true;
        }
    }
    if (table.failed) loader_note_anomaly(image, "a block of relocations runs past its table");
}

void pe_read_tls(Pe *pe) {
    enum { MAX_CALLBACKS = 256 };
    Image *image = pe->image;
    Reader directory = pe_reader(pe, pe->directories[PE_TLS].rva);
    uint64_t start = read_uint(&directory, pe->word),
             size = read_uint(&directory, pe->word) - start;
    reader_skip(&directory, pe->word);
    uint64_t list = read_uint(&directory, pe->word), callback;
    if (start) loader_start_threads(image, (Range){start, size}, size + read_u32(&directory));
    if (!list) return;
    Reader callbacks = image_reader(image, list);
    Text addresses = {&pe->scratch};
    for (unsigned i = 0; i < MAX_CALLBACKS && (callback = read_uint(&callbacks, pe->word)); i++) {
        loader_add_hint(image, (CodeHint){callback, .kind = HINT_ENTRY});
        text_format(&addresses, "%s0x%" PRIx64, i ? " " : "", callback);
    }
    loader_add_fact(image, NULL, "tls_callbacks", "%s", text_string(&addresses));
}

/* Reads a table's address and count from the configuration, and gives a reader of the table. */
static Reader read_table(const Pe *pe, Reader *config, unsigned stride) {
    uint64_t address = read_uint(config, pe->word), count = read_uint(config, pe->word);
    return reader_at(image_bytes_at(pe->image, address), 0,
                     MIN(count, LOADER_MAX_ENTRIES) * stride);
}

static void add_functions(Pe *pe, Reader table, unsigned stride) {
    while (reader_left(&table) >= stride) {
        loader_add_hint(pe->image,
                        (CodeHint){pe->image->base + read_u32(&table), .kind = HINT_FUNCTION});
        reader_skip(&table, stride - 4);
    }
}

static bool name_variable(Pe *pe, Reader *config, const char *name) {
    uint64_t address = read_uint(config, pe->word);
    if (address) loader_add_symbol(pe->image, (Symbol){address, pe->word, name, SYMBOL_DATA});
    return address != 0;
}

void pe_read_load_config(Pe *pe) {
    Reader config = pe_reader(pe, pe->directories[PE_LOAD_CONFIG].rva);
    uint32_t size = read_u32(&config);
    config = reader_at(config.bytes, 0, size);
    reader_skip(&config, pe->word == 8 ? 88 : 60);
    if (config.failed) return;
    loader_add_hardening(pe->image, "stack_canary",
                         name_variable(pe, &config, "__security_cookie"));
    Reader handlers = read_table(pe, &config, 4);
    if (pe->machine == PE_MACHINE_X86) {
        loader_add_hardening(pe->image, "safe_seh", reader_left(&handlers) > 0);
        add_functions(pe, handlers, 4);
    }
    name_variable(pe, &config, "__guard_check_icall_fptr");
    name_variable(pe, &config, "__guard_dispatch_icall_fptr");
    /* The size of an entry is in the flags, which follow the table's address and count. */
    Reader flags = config;
    reader_skip(&flags, 2 * pe->word);
    unsigned stride = 4 + (read_u32(&flags) >> 28);
    add_functions(pe, read_table(pe, &config, stride), stride);
}

static void read_code_view(Image *image, Reader record) {
    enum { RSDS = 0x53445352, NB10 = 0x3031424e };
    uint32_t signature = read_u32(&record);
    if (signature == RSDS) {
        uint32_t first = read_u32(&record), second = read_u16(&record), third = read_u16(&record);
        const char *rest = loader_hex(image, read_bytes(&record, 8));
        uint32_t age = read_u32(&record);
        if (record.failed) return;
        loader_add_fact(image, NULL, "pdb_id", "%08x%04x%04x%s%x", first, second, third, rest, age);
    } else if (signature == NB10) {
        reader_skip(&record, 12);
    } else {
        return;
    }
    loader_add_fact(image, NULL, "pdb", "%s", read_text(&record));
}

void pe_read_debug(Pe *pe) {
    enum { ENTRY_SIZE = 28, MAX_ENTRIES = 32, TYPE_CODE_VIEW = 2, TYPE_REPRODUCIBLE = 16 };
    Reader table = pe_directory_reader(pe, PE_DEBUG);
    for (unsigned i = 0; i < MAX_ENTRIES && reader_left(&table) >= ENTRY_SIZE; i++) {
        reader_skip(&table, 12);
        uint32_t type = read_u32(&table), size = read_u32(&table);
        uint32_t rva = read_u32(&table), offset = read_u32(&table);
        Reader record = reader_at(pe->image->file, pe->is_mapped ? rva : offset, MIN(size, 4096));
        if (type == TYPE_CODE_VIEW) read_code_view(pe->image, record);
        pe->is_reproducible |= type == TYPE_REPRODUCIBLE;
    }
}

/* ReadyToRun code for a system other than Windows has that system's number XORed into the machine.
 */
static void restore_machine(Pe *pe) {
    static const uint16_t systems[] = {0x7b79, 0x4644, 0xadc4, 0x1993, 0x1992};
    for (unsigned i = 0; i < COUNT_OF(systems); i++) {
        uint16_t machine = pe->machine ^ systems[i];
        if (machine == PE_MACHINE_X86 || machine == PE_MACHINE_X86_64 ||
            machine == PE_MACHINE_ARM || machine == PE_MACHINE_ARM64)
            pe->image->arch = pe_machine_name(pe->image, machine);
    }
}

void pe_read_clr(Pe *pe) {
    enum {
        METADATA_SIGNATURE = 0x424a5342,
        FLAG_IL_ONLY = 1,
        AT_NATIVE_HEADER = 64,
        READY_TO_RUN = 0x525452
    };
    Image *image = pe->image;
    Reader header = pe_reader(pe, pe->directories[PE_CLR].rva);
    reader_skip(&header, 8);
    Reader metadata = pe_reader(pe, read_u32(&header));
    reader_skip(&header, 4);
    uint32_t flags = read_u32(&header);
    if (read_u32(&metadata) != METADATA_SIGNATURE) return;
    loader_add_trait(image, "dotnet");
    image->managed_header = image->base + pe->directories[PE_CLR].rva;
    reader_skip(&metadata, 8);
    uint32_t length = read_u32(&metadata);
    loader_add_fact(image, NULL, "dotnet_runtime", "%s",
                    loader_padded_name(image, read_bytes(&metadata, MIN(length, 255))));
    reader_seek(&header, AT_NATIVE_HEADER);
    uint32_t place = read_u32(&header);
    Reader native = pe_reader(pe, place);
    image->is_ready_to_run = place && read_u32(&native) == READY_TO_RUN;
    if (image->is_ready_to_run) restore_machine(pe);
    if (!(flags & FLAG_IL_ONLY) && !image->is_ready_to_run) return;
    /* The only native code is the jump to the runtime. An empty range says that there is none. */
    image->code.count = 0;
    vec_push(&image->arena, &image->code, {image->entry, image->has_entry ? 12 : 0});
}
