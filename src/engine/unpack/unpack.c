/* Chooses where to start. A file that looks packed runs from its entry point. Any other runs only
 * if it has data that may be encrypted, or little code and a way to make more: from main, and from
 * the functions that use that data. */
#include "base/words.h"
#include "engine/analysis/strings.h"
#include "engine/format/texture.h"
#include "engine/unpack/attempt.h"

#define FILE_BUDGET 1500000000u
enum {
    PACKED_BUDGET = 200000000,
    ODD_BUDGET = 3000000,
    FUNCTION_BUDGET = 400000,
    GUESS_BUDGET = 200000
};
enum {
    BLOB = 512,
    MOST_BLOBS = 4,
    NEAR = 16, /* A loop may name the place just before its data. */
    MOST_STARTS = 12,
    TINY_CODE = 16 << 10,
    SMALL_CODE = 64 << 10,
    LARGEST_CODE = 4 << 20,
    LARGEST_LOOSE_CODE = 4 << 20
};

typedef struct {
    uint64_t rank; /* The largest come first. */
    uint64_t address, size;
} Blob;

typedef VEC(Blob) BlobVec;

/* Tables have zeros, and texts have blanks. What a cipher makes of a program has few of either. */
static bool may_be_encrypted(Bytes bytes) {
    unsigned zeros = 0, blanks = 0, letters = 0;
    if (bytes.size < BLOB) return false;
    for (size_t i = 0; i < BLOB; i++) {
        zeros += !bytes.data[i];
        blanks += bytes.data[i] == ' ';
        letters += is_text_byte(bytes.data[i]);
    }
    if (letters + zeros > BLOB - BLOB / 64) return !zeros && !blanks;
    return zeros < BLOB / 5;
}

static bool is_known(const UnpackRequest *request, uint64_t offset) {
    uint32_t next = vec_lower_bound(request->known, offset + BLOB);
    return next &&
           offset < request->known->items[next - 1].offset + request->known->items[next - 1].size;
}

static uint64_t extent_of_blob(const UnpackRequest *request, uint64_t address, uint64_t most) {
    Bytes bytes = image_bytes_at(request->image, address);
    uint64_t size = 0, offset = 0;
    image_address_to_offset(request->image, address, &offset);
    while (size < most && may_be_encrypted(bytes_slice(bytes, size, BLOB)) &&
           !is_known(request, offset + size))
        size += BLOB;
    return size;
}

static bool has_such_data(const UnpackRequest *request, uint64_t least) {
    const Image *image = request->image;
    vec_each (segment, &image->segments) {
        for (uint64_t at = 0; at < segment->file_size; at += least / 2) {
            if (!image_code_at(image, segment->address + at) &&
                extent_of_blob(request, segment->address + at, least / 2) >= least / 2)
                return true;
        }
    }
    return false;
}

static bool has_such_overlay(const UnpackRequest *request) {
    const Image *image = request->image;
    return may_be_encrypted(bytes_slice(image->file, image->overlay_offset, image->overlay_size)) &&
           !is_known(request, image->overlay_offset);
}

static bool imports_any(const Image *image, const char *names) {
    vec_each (import, &image->imports) {
        if (*import->name && strstr(names, import->name) && words_contain(names, import->name))
            return true;
    }
    return false;
}

static BlobVec find_blobs(const UnpackRequest *request, const Program *program, uint64_t least,
                          Arena *arena) {
    BlobVec blobs = {0};
    const IndexVec *order = &program->by_target;
    for (uint32_t i = 0; i < order->count; i++) {
        uint64_t address = program->references.items[order->items[i]].to;
        uint64_t room = (i + 1 < order->count ? program->references.items[order->items[i + 1]].to
                                              : UINT64_MAX) -
                        address;
        if (room < 2 * BLOB || program_function_containing(program, address) != NONE) continue;
        uint64_t size = extent_of_blob(request, address, MIN(room, 1 << 16));
        Bytes head =
            bytes_slice(image_bytes_at(program->image, address), 0, MIN(size, TEXTURE_WINDOW));
        if (size >= least || (size >= 3 * BLOB && texture_of(head) == TEXTURE_DENSE))
            vec_push(arena, &blobs, {~size << 16 | (uint16_t)blobs.count, address, size});
    }
    vec_sort(&blobs, vec_by_key);
    blobs.count = MIN(blobs.count, MOST_BLOBS);
    return blobs;
}

static void add_start(IndexVec *starts, uint32_t function, Arena *arena) {
    vec_each (known, starts) {
        if (*known == function) return;
    }
    if (function != NONE && starts->count < MOST_STARTS) vec_push(arena, starts, function);
}

/* Also through one pointer in the data. */
static void add_users(const Program *program, Range used, IndexVec *starts, Arena *arena) {
    enum { MOST_USERS = 2 };
    ReferenceIndexSpan uses = program_references_to(program, used.address, used.size);
    for (uint32_t i = 0; i < MIN(uses.count, MOST_USERS); i++) {
        const Reference *use = &program->references.items[uses.items[uses.count - 1 - i]];
        ReferenceIndexSpan further = program_references_to(program, use->from, 1);
        add_start(starts,
                  use->function == NONE && further.count
                      ? program->references.items[further.items[0]].function
                      : use->function,
                  arena);
    }
}

static uint64_t entry_pointer(const Image *image) {
    vec_each (start, &image->thumb_starts) {
        if (*start == image->entry) return image->entry + 1;
    }
    return image->entry;
}

/* A test of the arguments, the time or the machine may keep a run from the data. These runs start
 * past any such test, in the blocks that name the data. */
static void run_blocks(Attempts *attempts, const Arch *arch, const Program *program,
                       const Blob *blob, Arena *arena) {
    enum { MOST_BLOCKS = 3 };
    ReferenceIndexSpan uses = program_references_to(program, blob->address - NEAR, NEAR + 1);
    for (uint32_t i = 0; i < MIN(uses.count, MOST_BLOCKS) && !attempts->found->layers.count; i++) {
        const Reference *use = &program->references.items[uses.items[i]];
        if (use->function == NONE) continue;
        Flow flow = program_flow(program, use->function, arena);
        uint32_t next = vec_lower_bound(&flow.blocks, use->from + 1);
        bool is_alternate = program->functions.items[use->function].flags & FUNCTION_ALTERNATE;
        if (next)
            attempt_run(attempts, (Start){arch, flow.blocks.items[next - 1].address + is_alternate,
                                          false, FUNCTION_BUDGET});
    }
}

static void run_functions(Attempts *attempts, const Arch *arch, const Program *program,
                          uint64_t least, bool needs_main) {
    const Image *image = program->image;
    Arena scratch = {0};
    IndexVec starts = {0};
    BlobVec blobs = find_blobs(attempts->request, program, least, &scratch);
    bool loads = false;
    vec_each (resource, &image->resources)
        loads |= !words_contain("icon|bitmap|cursor|manifest", resource->type) &&
                 extent_of_blob(attempts->request, resource->address, least) >= least;
    for (uint32_t i = 0; i < program->functions.count && (needs_main || blobs.count || loads);
         i++) {
        if (program->functions.items[i].flags & (FUNCTION_MAIN | FUNCTION_MODULE_MAIN))
            add_start(&starts, i, &scratch);
    }
    vec_each (blob, &blobs)
        add_users(program, (Range){blob->address - NEAR, NEAR + 1}, &starts, &scratch);
    vec_each (import, &image->imports) {
        if (loads && text_equal(import->name, "LoadResource"))
            add_users(program, (Range){import->slot, 1}, &starts, &scratch);
    }
    /* The key, or the data, may be a caller's to give. */
    for (uint32_t i = 0, count = starts.count; i < count; i++) {
        const Function *function = &program->functions.items[starts.items[i]];
        if (!(function->flags & FUNCTION_MAIN))
            add_users(program, (Range){function->address, 1}, &starts, &scratch);
    }
    for (uint32_t i = 0; i < starts.count && !attempts->found->layers.count; i++) {
        const Function *function = &program->functions.items[starts.items[i]];
        /* A C library that is linked in must set itself up first. */
        bool needs_start_up =
            function->flags & FUNCTION_MAIN && image->format == FORMAT_ELF && !image->imports.count;
        Start start = {arch, function->address + !!(function->flags & FUNCTION_ALTERNATE), false,
                       FUNCTION_BUDGET, .is_first = function->flags & FUNCTION_MAIN};
        /* A small program has little else to spend time on than making an analyst wait. */
        if (start.is_first && least == 2 * BLOB && blobs.count && blobs.items[0].size >= 12 * BLOB)
            start.budget = PACKED_BUDGET;
        attempt_run(attempts,
                    needs_start_up ? (Start){arch, entry_pointer(image), true, ODD_BUDGET} : start);
    }
    if (blobs.count && blobs.items[0].size >= 12 * BLOB)
        run_blocks(attempts, arch, program, blobs.items, &scratch);
    arena_free(&scratch);
}

/* A stub has few imports, or lies where a linker would not put it. */
static bool may_have_stub(const Image *image) {
    enum { FEW_IMPORTS = 12 };
    if (image->format == FORMAT_RAW || image->is_malformed) return true;
    if (!image->code.count || !text_equal(image->kind, "executable")) return false;
    const Section *section = image_section_at(image, image->entry);
    return (section && !words_contain(".text|__text|CODE", section->name)) ||
           (image->imports.count < FEW_IMPORTS && image->file.size < 2 << 20 &&
            (image->format == FORMAT_PE || image->file.size < SMALL_CODE) &&
            !image->libraries.count == (image->format == FORMAT_ELF));
}

static void run_program(Attempts *attempts, const Arch *arch) {
    const UnpackRequest *request = attempts->request;
    const Image *image = request->image;
    Unpacking *found = attempts->found;
    bool is_packed = image_has_trait(image, "packed");
    if (image->has_entry && (is_packed || may_have_stub(image))) {
        const char *stop =
            attempt_run(attempts, (Start){arch, entry_pointer(image), true,
                                          is_packed ? PACKED_BUDGET : ODD_BUDGET, true});
        if (is_packed && !found->layers.count) found->stop = stop;
    }
    uint64_t code = 0;
    vec_each (range, &image->code) code += range->size;
    if (found->layers.count || image->format == FORMAT_RAW || code > LARGEST_CODE ||
        image->packagings.count)
        return;
    /* A larger program has tables that pass for a small payload. */
    uint64_t least = code <= SMALL_CODE ? 2 * BLOB : 12 * BLOB;
    bool needs_main =
        has_such_overlay(request) || code <= TINY_CODE ||
        (code <= SMALL_CODE &&
         imports_any(
             image,
             "VirtualAlloc|VirtualAllocEx|VirtualProtect|mmap|mmap64|mprotect|memfd_create"));
    const Program *program =
        needs_main || code <= 16 * (uint64_t)SMALL_CODE || has_such_data(request, least)
            ? request->program(request->program_context)
            : NULL;
    if (program) run_functions(attempts, arch, program, least, needs_main);
    if (found->layers.count) found->stop = NULL;
}

/* Bytes of no known format may be code for either x86. A decoder often works in both. */
static void run_loose_code(Attempts *attempts) {
    Unpacking best = {0};
    for (uint64_t bits = 32, reach = 0; bits <= 64; bits *= 2) {
        *attempts->found = (Unpacking){0};
        const Arch *arch = arch_find(bits == 64 ? "x86_64" : "x86", (unsigned)bits, false);
        attempt_run(attempts, (Start){arch, attempts->request->image->base, true, GUESS_BUDGET});
        if (attempts->reach > reach) best = *attempts->found, reach = attempts->reach;
    }
    *attempts->found = best;
}

Unpacking unpack(const UnpackRequest *request, Arena *arena) {
    const Image *image = request->image;
    Unpacking found = {0};
    Attempts attempts = {request, &found, arena, FILE_BUDGET};
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    attempts.budget = ODD_BUDGET;
#endif
    const Arch *arch = image->arch ? arch_find(image->arch, image->bits, image->big_endian) : NULL;
    if (arch && !image->managed_header &&
        !words_contain("object|core dump", image->kind ? image->kind : "raw"))
        run_program(&attempts, arch);
    if (!image->arch && text_starts_with(image->description, "data of no") &&
        image->file.size <= LARGEST_LOOSE_CODE)
        run_loose_code(&attempts);
    return found;
}
