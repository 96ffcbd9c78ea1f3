/* The steps that build an Image: each adds one thing, within limits that no file can exceed. */
#include "engine/format/loader.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_ANOMALIES = 48, MAX_FACTS = 1024, MAX_NAME = 8192, CUT_NAME = 60 };

void loader_note_anomaly(Image *image, const char *format, ...) {
    image->is_malformed = true;
    if (image->anomalies.count > MAX_ANOMALIES) return;
    char sentence[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    vec_each (earlier, &image->anomalies) {
        if (text_equal(*earlier, sentence)) return;
    }
    const char *kept = image->anomalies.count == MAX_ANOMALIES
                           ? "there are more anomalies than are listed"
                           : arena_text(&image->arena, sentence, strlen(sentence));
    vec_push(&image->arena, &image->anomalies, kept);
}

void loader_add_fact(Image *image, const char *group, const char *key, const char *format, ...) {
    if (image->facts.count >= MAX_FACTS) return;
    va_list arguments;
    va_start(arguments, format);
    const char *value = arena_vformat(&image->arena, format, arguments);
    va_end(arguments);
    if (*value) vec_push(&image->arena, &image->facts, {group, key, value});
}

void loader_add_hardening(Image *image, const char *key, bool is_present) {
    loader_add_fact(image, "hardening", key, is_present ? "yes" : "no");
}

void loader_add_trait(Image *image, const char *trait) {
    if (!image_has_trait(image, trait)) vec_push(&image->arena, &image->traits, trait);
}

void loader_add_segment(Image *image, Segment segment) {
    /* Keeps room above every address, so that adding an instruction's length cannot wrap. */
    uint64_t top = image->bits == 32 ? (uint64_t)1 << 32 : UINT64_MAX - 0xffff;
    if (!segment.size || segment.address >= top) return;
    segment.size = MIN(segment.size, top - segment.address);
    uint64_t wanted = MIN(segment.file_size, segment.size);
    segment.file_size = bytes_slice(image->file, segment.offset, wanted).size;
    if (segment.file_size < wanted) {
        loader_note_anomaly(
            image, "the file is truncated: it lacks %" PRIu64 " bytes of the part at 0x%" PRIx64,
            wanted - segment.file_size, segment.address);
    }
    vec_push(&image->arena, &image->segments, segment);
}

void loader_add_section(Image *image, Section section) {
    section.size = MIN(section.size, UINT64_MAX - section.address);
    section.file_size = bytes_slice(image->file, section.offset, section.file_size).size;
    vec_push(&image->arena, &image->sections, section);
}

static int compare_segments(const void *left, const void *right) {
    const Segment *a = left, *b = right;
    if (a->address != b->address) return COMPARE(a->address, b->address);
    return a->size != b->size ? COMPARE(a->size, b->size) : COMPARE(a->offset, b->offset);
}

void loader_settle_segments(Image *image) {
    vec_sort(&image->segments, compare_segments);
    uint32_t kept = 0;
    vec_each (segment, &image->segments) {
        Segment *last = kept ? &image->segments.items[kept - 1] : NULL;
        if (last && segment->address - last->address < last->size) {
            loader_note_anomaly(image, "two parts are mapped at 0x%" PRIx64, segment->address);
            last->size = segment->address - last->address;
            last->file_size = MIN(last->file_size, last->size);
            kept -= last->size == 0;
        }
        image->segments.items[kept++] = *segment;
    }
    image->segments.count = kept;
}

void loader_add_symbol(Image *image, Symbol symbol) {
    if (!*symbol.name || image->symbols.count >= LOADER_MAX_ENTRIES) return;
    vec_push(&image->arena, &image->symbols, symbol);
}

uint32_t loader_add_import(Image *image, Import import) {
    vec_push(&image->arena, &image->imports, import);
    return image->imports.count - 1;
}

static uint64_t word_mask(const Image *image) {
    return image->bits == 32 ? UINT32_MAX : UINT64_MAX;
}

void loader_add_import_pointer(Image *image, uint64_t address, uint32_t import, uint64_t addend) {
    /* The limit follows the file's size, as repeat counts let a few bytes fill any amount. */
    if (image->pointers.count > image->file.size / 4 + 1024) {
        loader_note_anomaly(image, "there are more relocations than words in the file");
        return;
    }
    vec_push(&image->arena, &image->pointers, {address, addend & word_mask(image), import});
}

void loader_add_pointer(Image *image, uint64_t address, uint64_t target) {
    loader_add_import_pointer(image, address, NONE, target);
}

/* Of two for one word, an import wins: a lazily bound slot is rebased first, then bound. */
static int compare_pointers(const void *left, const void *right) {
    const Pointer *a = left, *b = right;
    if (a->address != b->address) return COMPARE(a->address, b->address);
    return a->import != b->import ? COMPARE(a->import, b->import) : COMPARE(a->target, b->target);
}

void loader_settle_pointers(Image *image) {
    vec_sort(&image->pointers, compare_pointers);
    uint32_t kept = 0;
    vec_each (pointer, &image->pointers) {
        if (kept && image->pointers.items[kept - 1].address == pointer->address) continue;
        image->pointers.items[kept++] = *pointer;
    }
    image->pointers.count = kept;
}

void loader_skip_relocation(Image *image, uint32_t type) {
    if (!image->skipped_relocations++) image->first_skipped_type = type;
}

void loader_add_hint(Image *image, CodeHint hint) {
    if (image->hints.count < LOADER_MAX_ENTRIES) vec_push(&image->arena, &image->hints, hint);
}

void loader_add_entry_array(Image *image, uint64_t address, uint64_t size) {
    unsigned word = image->bits / 8;
    size = MIN(size, image_bytes_at(image, address).size);
    for (uint64_t at = 0, target; at + word <= size; at += word) {
        if (image->hints.count >= LOADER_MAX_ENTRIES) return;
        if (!image_read(image, address + at, word, &target)) continue;
        loader_add_hint(image, (CodeHint){target, .kind = HINT_ENTRY});
    }
}

void loader_set_overlay(Image *image, uint64_t end) {
    if (end >= image->file.size) return;
    image->overlay_offset = end;
    image->overlay_size = image->file.size - end;
}

const char *loader_padded_name(Image *image, Bytes field) {
    if (!field.size) return "";
    const char *text = (const char *)field.data;
    return arena_text(&image->arena, text, strnlen(text, field.size));
}

const char *loader_name(Image *image, Bytes table, uint64_t offset) {
    Reader reader = reader_at(table, offset, MAX_NAME);
    const char *name = read_text(&reader);
    return reader.failed ? loader_padded_name(image, bytes_slice(table, offset, CUT_NAME)) : name;
}

const char *loader_hex(Image *image, Bytes bytes) {
    Text hex = {&image->arena};
    for (Reader reader = {bytes}; reader_left(&reader);)
        text_format(&hex, "%02x", read_u8(&reader));
    return text_string(&hex);
}

uint64_t loader_stored_word(const Image *image, uint64_t address) {
    Reader reader = image_reader(image, address);
    return read_uint(&reader, image->bits / 8);
}

uint8_t *loader_copy_memory(Image *image) {
    uint8_t *copy = arena_copy(&image->arena, image->file.data, image->file.size);
    image->memory.data = copy;
    return copy;
}

void loader_note_dump(Image *image) {
    image->description = arena_format(&image->arena, "%s, dumped from memory", image->description);
    loader_add_trait(image, "dump");
    vec_push(&image->arena, &image->limitations,
             {"It was read as it lay in memory, so its data is as the program had left it."});
}
