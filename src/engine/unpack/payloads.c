/* Programs and archives in the memory that a process has written, and how they came to be there. */
#include "base/find.h"
#include "engine/unpack/attempt.h"

enum {
    SMALLEST = 128,
    PROBE = 64,
    PADDING = 64,
    MOST_LAYERS = 16,
    LARGEST = 256 << 20,
    TAIL = 2 * SPACE_PAGE
};

static bool is_permutation_at(const uint8_t *bytes, size_t stride) {
    uint8_t seen[256] = {0};
    unsigned in_place = 0;
    for (size_t i = 0; i < 256; i++) {
        if (seen[bytes[i * stride]]++) return false;
        in_place += bytes[i * stride] == i;
    }
    return in_place < 32;
}

static bool has_written_permutation(const Page *page) {
    for (size_t stride = 1; stride <= 4 && page->is_written; stride *= 4) {
        for (size_t at = 0; at + 256 * stride <= SPACE_PAGE; at += stride) {
            if (page->waves[at] && is_permutation_at(page->bytes + at, stride)) return true;
        }
    }
    return false;
}

/* By the constants in the code that ran, and the tables in the memory that it touched. */
static const char *guess_cipher(const Process *process) {
    static const struct {
        uint32_t number;
        const char *name;
    } constants[] = {
        {0x61707865, "ChaCha or Salsa"}, {0x9e3779b9, "TEA or XTEA"}, {0x61c88647, "TEA or XTEA"}};
    for (size_t i = 0; i < COUNT_OF(constants); i++) {
        if (map_get(&process->cpu.constants, constants[i].number) != NONE) return constants[i].name;
    }
    if (process->aes_boxes) return "AES";
    const char *guess = NULL;
    for (uint32_t i = 0; i < MIN(process->space.pages.count, 256); i++) {
        const Page *page = process->space.pages.items[i];
        Bytes bytes = {page->bytes, SPACE_PAGE};
        if (bytes_find(bytes, "\x63\x7c\x77\x7b\xf2\x6b\x6f\xc5", 8)) return "AES";
        if (bytes_find(bytes, "expand 32-byte k", 16)) return "ChaCha or Salsa";
        if (!guess && has_written_permutation(page)) guess = "RC4";
    }
    return guess;
}

void payloads_explain(Attempts *attempts, uint64_t address, Layer *layer) {
    static const char *const operations[] = {"XOR", "addition", "shifts", "multiplication"};
    Process *process = attempts->process;
    const Page *page = space_page(&process->space, address);
    StoreSite site =
        page && page->writer ? process->cpu.stores.items[page->writer - 1] : (StoreSite){0};
    bool is_own = site.address && image_segment_at(process->image, site.address - process->bias);
    layer->routine = is_own ? site.address - process->bias : attempts->start.address;
    Text how = {attempts->arena};
    text_format(&how, "written by %.100s",
                site.function  ? site.function
                : site.address ? "a loop"
                               : "its code");
    for (unsigned i = 0; i < COUNT_OF(operations); i++) {
        if (site.made_by >> i & 1)
            text_format(&how, "%s %s", site.made_by % (1u << i) ? " and" : " of", operations[i]);
    }
    const char *cipher =
        site.function || layer->kind == LAYER_UNPACKED ? NULL : guess_cipher(process);
    if (cipher) text_format(&how, ", with signs of %s", cipher);
    layer->how = text_string(&how);
}

/* Copying hides nothing. */
static bool is_in_file(const Image *image, Bytes file) {
    for (unsigned part = 0; part < 4; part++) {
        Bytes probe = bytes_slice(file, file.size / 4 * part, 4 * PROBE);
        if (!bytes_find(image->file, probe.data, probe.size)) return false;
    }
    return true;
}

static uint64_t count_written(Space *space, uint64_t address, uint64_t most) {
    uint64_t count = 0;
    for (const Page *page; count < most && (page = space_page(space, address + count));) {
        uint64_t at = (address + count) % SPACE_PAGE;
        const uint8_t *gap = memchr(page->waves + at, 0, SPACE_PAGE - at);
        count += (gap ? (uint64_t)(gap - page->waves) : SPACE_PAGE) - at;
        if (gap) break;
    }
    return MIN(count, most);
}

/* A cipher may pad it, or pass over its zeros; and a program may have an overlay. */
static uint64_t add_payload(Attempts *attempts, uint64_t address, Bytes rest, uint64_t stated) {
    Process *process = attempts->process;
    uint64_t written = count_written(&process->space, address, rest.size);
    Bytes beyond = bytes_slice(rest, stated, written - MIN(written, stated));
    bool has_overlay = !stated || (beyond.size > PADDING && !bytes_are_filler(beyond));
    Bytes file = bytes_slice(rest, 0, has_overlay ? written : stated);
    if (!written || file.size < SMALLEST) return 0;
    /* A program that has read its own file may have decrypted the overlay there. */
    if (stated && stated == process->image->overlay_offset &&
        is_in_file(process->image, bytes_slice(rest, 0, stated)))
        return stated;
    /* A container that grows leaves its earlier, shorter copies behind. */
    if (written < stated && bytes_find(bytes_slice(rest, written, 2 * stated), file.data, PROBE))
        return 0;
    if (address - attempts->rebuilt.address < attempts->rebuilt.size ||
        is_in_file(process->image, file) || attempts->found->layers.count >= MOST_LAYERS)
        return file.size;
    vec_each (known, &attempts->found->layers) {
        if (known->file.size == file.size && !memcmp(known->file.data, file.data, file.size))
            return file.size;
        /* The first segment of a program that has been mapped. */
        if (known->kind == LAYER_UNPACKED && address % SPACE_PAGE == 0 && *file.data == 0x7f &&
            !memcmp(known->file.data, file.data, 32))
            return file.size;
    }
    Layer layer = {LAYER_DECRYPTED, {arena_copy(attempts->arena, file.data, file.size), file.size}};
    payloads_explain(attempts, address + file.size / 2, &layer);
    vec_push(attempts->arena, &attempts->found->layers, layer);
    return file.size;
}

static void search(Attempts *attempts, uint64_t start, uint64_t size, bool is_anywhere) {
    const UnpackRequest *request = attempts->request;
    Arena scratch = {0};
    Bytes memory = space_copy(&attempts->process->space, start, MIN(size, LARGEST), &scratch);
    for (uint64_t from = 0; from < memory.size;) {
        Range file = request->find(request->find_context, memory, from);
        if (file.address >= (is_anywhere ? memory.size : 1)) break;
        uint64_t taken = add_payload(attempts, start + file.address,
                                     bytes_slice(memory, file.address, SIZE_MAX), file.size);
        from = is_anywhere ? file.address + MAX(taken, 1) : SIZE_MAX;
    }
    arena_free(&scratch);
}

/* Only a file that tells its own size, and has been written to its end, is taken before the end of
 * the run. */
void payloads_consider(Attempts *attempts, uint64_t address) {
    Process *process = attempts->process;
    uint32_t mark = 0;
    if (map_get(&process->space.by_address, address - address % SPACE_PAGE) == NONE ||
        !space_wave_at(&process->space, address) || map_get(&attempts->offered, address) != NONE)
        return;
    space_read(&process->space, address, &mark, sizeof mark);
    if ((uint16_t)mark != ('M' | 'Z' << 8) && memcmp(&mark, "\177ELF", 4) != 0 &&
        memcmp(&mark, "PK\3\4", 4) != 0)
        return;
    map_put(&process->arena, &attempts->offered, address, 0);
    uint64_t size = count_written(&process->space, address, LARGEST);
    process->cpu.ir.budget -= MIN(process->cpu.ir.budget, size);
    search(attempts, address, size, false);
}

void payloads_collect(Attempts *attempts) {
    const Space *space = &attempts->process->space;
    Arena scratch = {0};
    AddressVec pages = {0};
    vec_each (page, &space->pages) {
        if ((*page)->is_written) vec_push(&scratch, &pages, (*page)->address);
    }
    vec_sort(&pages, vec_by_key);
    for (uint32_t first = 0, end; first < pages.count; first = end) {
        for (end = first + 1; end < pages.count && pages.items[end] - pages.items[end - 1] <= TAIL;)
            end++;
        search(attempts, pages.items[first], pages.items[end - 1] - pages.items[first] + TAIL,
               true);
    }
    arena_free(&scratch);
}
