#include "engine/sample/guest.h"

#include "engine/format/loader.h"
#include "engine/sample/names.h"

typedef struct {
    Sample *sample;
    Arena *arena;
    Image *image;
    Program *program;
    Reader reader;
} Tables;

bool guest_shares_addresses(const Image *native) {
    return native->arch && native->memory.data == native->file.data;
}

/* False if the guest has not loaded that place. */
static bool from_native(const Sample *sample, uint64_t *address) {
    const Image *native = &sample->guest->native->image;
    uint64_t offset;
    if (guest_shares_addresses(native)) return image_segment_at(&sample->image, *address) != NULL;
    return image_address_to_offset(native, *address, &offset) &&
           image_offset_to_address(&sample->image, offset, address);
}

/* The guest's function that starts where a native one does, or NONE. */
static uint32_t counterpart(const Sample *sample, uint64_t address) {
    return from_native(sample, &address) ? program_function_at(&sample->program, address) : NONE;
}

static bool has_row(Tables *tables) {
    return read_u8(&tables->reader) != 0;
}

static void require(Tables *tables, bool holds) {
    if (!holds) tables->reader.failed = true;
}

static const char *read_name(Tables *tables) {
    return arena_format(tables->arena, "%s", read_text(&tables->reader));
}

/* As source code says it, which is how an Image has its names. */
static const char *unadorned(const Image *image, const char *name) {
    return name + (image->format == FORMAT_MACHO && name[0] == '_' && name[1]);
}

/* Of several at an address, the first is the one that is shown. */
static void add_label(Tables *tables, Label label, bool is_shown) {
    Guest *guest = tables->sample->guest;
    if (is_shown && map_get(&guest->label_at, label.address) == NONE)
        map_put(tables->arena, &guest->label_at, label.address, guest->labels.count);
    vec_push(tables->arena, &guest->labels, label);
}

static const char *label_at(const void *context, uint64_t address) {
    const Guest *guest = context;
    uint32_t index = map_get(&guest->label_at, address);
    return index == NONE ? NULL : guest->labels.items[index].name;
}

static void read_blocks(Tables *tables) {
    Image *image = tables->image;
    Reader *reader = &tables->reader;
    while (has_row(tables)) {
        Segment block = {read_u64(reader), .access = ACCESS_READ};
        block.size = read_u64(reader);
        block.offset = read_u64(reader);
        block.file_size = bytes_slice(image->file, block.offset, block.size).size;
        if (!block.file_size) block.offset = 0;
        if (read_u8(reader)) block.access |= ACCESS_WRITE;
        if (read_u8(reader)) block.access |= ACCESS_EXECUTE;
        const char *name = read_name(tables);
        const Segment *last = image->segments.count ? &vec_last(&image->segments) : NULL;
        require(tables, block.size && block.size - 1 <= UINT64_MAX - block.address &&
                            (!last || block.address > last->address + (last->size - 1)));
        vec_push(tables->arena, &image->segments, block);
        vec_push(tables->arena, &image->section_order, {block.address, image->sections.count});
        vec_push(tables->arena, &image->sections,
                 {block.address, block.size, block.offset, block.file_size, name, block.access});
        if (block.access & ACCESS_EXECUTE && block.file_size)
            vec_push(tables->arena, &image->code, {block.address, block.file_size});
    }
}

static void read_imports(Tables *tables) {
    Image *image = tables->image;
    while (has_row(tables)) {
        uint64_t slot = read_u64(&tables->reader);
        const char *spelling = read_name(tables), *name = read_name(tables);
        if (slot) vec_push(tables->arena, &image->pointers, {slot, 0, image->imports.count});
        if (slot) add_label(tables, (Label){slot, name}, true);
        vec_push(tables->arena, &image->imports, {slot, unadorned(image, spelling)});
    }
}

static void read_functions(Tables *tables) {
    Program *program = tables->program;
    Reader *reader = &tables->reader;
    Arena scratch = {0};
    AddressVec targets = {0};
    while (has_row(tables)) {
        Function function = {read_u64(reader), .target = NONE};
        function.import = read_u32(reader);
        vec_push(&scratch, &targets, read_u64(reader));
        if (read_u8(reader)) function.flags |= FUNCTION_THUNK;
        if (read_u8(reader)) function.flags |= FUNCTION_NO_RETURN;
        if (read_u8(reader)) function.flags |= FUNCTION_EXPORTED;
        const char *name = read_name(tables);
        if (text_equal(unadorned(tables->image, name), "main")) function.flags |= FUNCTION_MAIN;
        add_label(tables, (Label){function.address, name}, true);
        while (has_row(tables)) {
            Extent part = {read_u64(reader), .function = program->functions.count};
            function.size += part.size = read_u32(reader);
            vec_push(tables->arena, &program->extents, part);
        }
        require(tables, function.address < UINT64_MAX); /* No search would find it. */
        require(tables, function.import == NONE || function.import < tables->image->imports.count);
        require(tables, !program->functions.count ||
                            function.address > vec_last(&program->functions).address);
        vec_push(tables->arena, &program->functions, function);
    }
    vec_sort(&program->extents, vec_by_key);
    for (uint32_t i = 0; i < program->functions.count; i++) {
        Function *function = &program->functions.items[i];
        if (function->flags & FUNCTION_THUNK && function->import == NONE)
            function->target = program_function_at(program, targets.items[i]);
    }
    arena_free(&scratch);
}

static void read_symbols(Tables *tables) {
    Image *image = tables->image;
    const Image *native = &tables->sample->guest->native->image;
    while (has_row(tables)) {
        Symbol symbol = {read_u64(&tables->reader)};
        symbol.size = read_u32(&tables->reader);
        const char *name = read_name(tables);
        symbol.name = unadorned(image, name);
        bool is_function = program_function_at(tables->program, symbol.address) != NONE;
        symbol.kind = is_function ? SYMBOL_FUNCTION : symbol.size ? SYMBOL_DATA : SYMBOL_LABEL;
        const Symbol *known =
            guest_shares_addresses(native) ? image_symbol_at(native, symbol.address) : NULL;
        if (known) symbol.authorship = known->authorship;
        require(tables,
                !image->symbols.count || symbol.address >= vec_last(&image->symbols).address);
        vec_push(tables->arena, &image->symbols, symbol);
        if (!is_function) add_label(tables, (Label){symbol.address, name}, true);
    }
}

/* Of those between the same two places, a call or a jump comes first. */
static int by_owner(const void *left, const void *right) {
    const Reference *a = left, *b = right;
    if (a->function != b->function) return COMPARE(a->function, b->function);
    if (a->from != b->from) return COMPARE(a->from, b->from);
    return a->to != b->to ? COMPARE(a->to, b->to) : COMPARE(a->kind, b->kind);
}

/* Callers are found through a stub's reference, which not every processor's stubs are given. */
static void add_thunk_references(Tables *tables) {
    Program *program = tables->program;
    Arena scratch = {0};
    bool *leads_on = arena_new(&scratch, bool, program->functions.count);
    uint64_t *goals = arena_new(&scratch, uint64_t, program->functions.count);
    for (uint32_t i = 0; i < program->functions.count; i++) {
        const Function *function = &program->functions.items[i];
        if (function->target != NONE) goals[i] = program->functions.items[function->target].address;
        if (function->import != NONE)
            goals[i] = tables->image->imports.items[function->import].slot;
    }
    vec_each (reference, &program->references) {
        if (reference->function != NONE && reference->to == goals[reference->function])
            leads_on[reference->function] = true;
    }
    for (uint32_t i = 0; i < program->functions.count; i++) {
        if (goals[i] && !leads_on[i])
            vec_push(tables->arena, &program->references,
                     {program->functions.items[i].address, goals[i], i, REFERENCE_JUMP});
    }
    arena_free(&scratch);
}

static void index_references(Tables *tables) {
    Program *program = tables->program;
    vec_sort(&program->references, by_owner);
    uint32_t kept = 0;
    vec_each (reference, &program->references) {
        const Reference *last = kept ? &program->references.items[kept - 1] : NULL;
        if (!last || last->from != reference->from || last->to != reference->to)
            program->references.items[kept++] = *reference;
    }
    program->references.count = kept;
    for (uint32_t function = 0, at = 0; function <= program->functions.count; function++) {
        while (at < kept && program->references.items[at].function < function) at++;
        vec_push(tables->arena, &program->first_reference, at);
    }
    program_index_targets(program);
}

static void read_references(Tables *tables) {
    Image *image = tables->image;
    Reader *reader = &tables->reader;
    Arena scratch = {0};
    Map import_in = {0};
    vec_each (slot, &image->pointers) map_put(&scratch, &import_in, slot->address, slot->import);
    while (has_row(tables)) {
        Reference reference = {read_u64(reader)};
        reference.to = read_u64(reader);
        reference.kind = read_u8(reader);
        reference.function = program_function_containing(tables->program, reference.from);
        require(tables, reference.kind <= REFERENCE_POINTER);
        bool holds_pointer = read_u8(reader);
        /* A slot leads out of the file, wherever the guest has bound it. */
        if (map_get(&import_in, reference.from) != NONE) continue;
        vec_push(tables->arena, &tables->program->references, reference);
        if (!holds_pointer) continue;
        uint32_t import = map_get(&import_in, reference.to);
        vec_push(tables->arena, &image->pointers,
                 {reference.from, import == NONE ? reference.to : 0, import});
    }
    arena_free(&scratch);
    vec_sort(&image->pointers, vec_by_key);
    add_thunk_references(tables);
    index_references(tables);
}

/* A string's label only repeats its text. */
static void read_labels(Tables *tables) {
    while (has_row(tables)) {
        uint64_t address = read_u64(&tables->reader);
        bool is_shown = !read_u8(&tables->reader);
        add_label(tables, (Label){address, read_name(tables)}, is_shown);
    }
}

/* Ghidra does not tell which function of a stripped program is main. */
static void take_entries(Sample *sample) {
    Sample *native = sample->guest->native;
    Function *functions = sample->program.functions.items;
    vec_each (function, &native->program.functions) {
        uint32_t flags = function->flags & (FUNCTION_ENTRY | FUNCTION_MAIN);
        uint32_t own = flags ? counterpart(sample, function->address) : NONE;
        if (own != NONE) functions[own].flags |= flags;
    }
    Image *image = &sample->image;
    image->entry = native->image.entry;
    image->has_entry = native->image.has_entry && from_native(sample, &image->entry);
    /* The lowest bit may only say which instruction set it has. */
    uint32_t entry = program_function_at(&sample->program, image->entry);
    if (entry == NONE) entry = program_function_at(&sample->program, image->entry & ~(uint64_t)1);
    if (!image->has_entry || entry == NONE) return;
    image->entry = functions[entry].address;
    functions[entry].flags =
        (functions[entry].flags | FUNCTION_ENTRY) & ~(uint32_t)FUNCTION_EXPORTED;
}

static void state_limitations(Sample *sample, const json_t *facts) {
    const Sample *native = sample->guest->native;
    const struct {
        bool holds;
        const char *sentence;
    } all[] = {
        {!guest_shares_addresses(&native->image),
         "Ghidra lays this file out in its own way, so its addresses and annotations are not those "
         "of the native engine."},
        {native->debug_file.size && !native->image.has_foreign_debug_file,
         "The separate debug file is read by the native engine alone."},
        {sample->profile == PROFILE_FAST,
         "The fast profile follows no switches that need Ghidra's decompiler."},
        {field_flag(facts, "strings_outside_file"),
         "Ghidra does not say where in the file some strings are, so only decompile and read show "
         "them."},
    };
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (all[i].holds) vec_push(&sample->arena, &sample->program.limitations, {all[i].sentence});
    }
}

static Sample *sample_over(Sample *native, const char *stamp, const json_t *facts) {
    sample_program(native); /* It may add literals. */
    const Image *own = &native->image;
    Arena first = {0};
    Sample *sample = arena_new(&first, Sample, 1);
    *sample = (Sample){own->file,         .snapshot.additions = -1,
                       .is_loaded = true, .threads = native->threads,
                       .arena = first,    .has_program = true};
    Arena *arena = &sample->arena;
    sample->profile = field_is(facts, "profile", "fast")   ? PROFILE_FAST
                      : field_is(facts, "profile", "deep") ? PROFILE_DEEP
                                                           : PROFILE_DEFAULT;
    Guest *guest = sample->guest = arena_new(arena, Guest, 1);
    *guest = (Guest){native, arena_format(arena, "%s", stamp),
                     arena_format(arena, "%.100s", field_text(facts, "version")),
                     arena_format(arena, "%.100s", field_text(facts, "language")),
                     arena_format(arena, "%s%s", guest_shares_addresses(own) ? "" : "ghidra:",
                                  annotations_image_name(own, arena))};
    sample->image =
        (Image){.file = own->file,
                .memory = own->file,
                .format = own->format,
                .description = own->description,
                .kind = own->kind,
                .arch = own->arch ? own->arch : guest->language,
                .bits = 8 * (unsigned)MAX(MIN(field_number(facts, "pointer_size"), 8), 1),
                .big_endian = field_flag(facts, "big_endian"),
                .base = own->base,
                .traits = own->traits,
                .literals = own->literals};
    sample->program = (Program){
        .image = &sample->image, .profile = sample->profile, .given_names = {label_at, guest}};
    return sample;
}

bool guest_adopt(Sample *native, const char *stamp, const json_t *facts, Error *error) {
    guest_forget(native);
    Sample *sample = native->as_guest = sample_over(native, stamp, facts);
    Arena scratch = {0};
    Tables tables = {sample, &sample->arena, &sample->image, &sample->program,
                     .reader = {field_bytes(facts, "tables", &scratch), .big_endian = true}};
    static void (*const readers[])(Tables *) = {read_blocks,  read_imports,    read_functions,
                                                read_symbols, read_references, read_labels};
    for (size_t i = 0; i < COUNT_OF(readers) && !tables.reader.failed; i++) readers[i](&tables);
    arena_free(&scratch);
    if (tables.reader.failed) {
        guest_forget(native);
        return error_set(error, "Ghidra's account of the program is malformed; try --fresh, or the "
                                "native engine");
    }
    take_entries(sample);
    state_limitations(sample, facts);
    field_each (annotation, facts, "annotations") {
        Note note;
        if (annotations_parse(annotation, sample->guest->image_name, &note))
            annotations_put(&sample->annotations, note);
    }
    return true;
}

void guest_forget(Sample *native) {
    Sample *sample = native->as_guest;
    if (!sample) return;
    native->as_guest = NULL;
    sample_forget_names(sample);
    annotations_free(&sample->annotations);
    arena_free(&sample->program.arena);
    Arena arena = sample->arena;
    arena_free(&arena);
}

const HiddenFindings *guest_hidden(Sample *sample) {
    Guest *guest = sample->guest;
    if (guest->hidden) return guest->hidden;
    guest->hidden = arena_new(&sample->arena, HiddenFindings, 1);
    vec_each (found, &sample_hidden(guest->native)->strings) {
        HiddenString string = *found;
        if (string.site && !from_native(sample, &string.site)) string.site = 0;
        XorSite *decoder = &string.decoder;
        decoder->function = decoder->address && from_native(sample, &decoder->address)
                                ? program_function_containing(&sample->program, decoder->address)
                                : NONE;
        if (decoder->function == NONE) decoder->address = 0;
        vec_push(&sample->arena, &guest->hidden->strings, string);
    }
    return guest->hidden;
}

const Recognition *guest_library(Sample *sample) {
    if (sample->program.library) return sample->program.library;
    const Program *native = sample_program(sample->guest->native);
    Recognition *library = arena_copy(&sample->arena, native->library, sizeof *library);
    library->marks.count = sample->program.functions.count;
    library->marks.items = arena_new(&sample->arena, Mark, library->marks.count + 1);
    library->namings.count = 0;
    for (uint32_t i = 0; i < native->functions.count; i++) {
        Mark mark = native->library->marks.items[i];
        uint32_t own =
            mark.standing ? counterpart(sample, native->functions.items[i].address) : NONE;
        if (own != NONE) library->marks.items[own] = mark;
    }
    return sample->program.library = library;
}
