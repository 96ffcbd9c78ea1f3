#include "engine/library/signatures.h"

#include <zlib.h>

#include "base/inflate.h"
#include "base/pack.h"
#include "protocol/protocol.h"

enum { LARGEST_CONTENTS = 64 << 20 };

const char *signatures_platform(const Image *image, Arena *arena) {
    return arena_format(arena, "%s%s %s", image->arch, image->big_endian ? "eb" : "",
                        image_format_name(image->format));
}

uint32_t column_find(Bytes column, uint32_t value) {
    uint32_t low = 0, count = column_count(column);
    for (uint32_t half; (half = count / 2); count -= half)
        low = column_at(column, low + half) <= value ? low + half : low;
    return count && column_at(column, low) == value ? low : NONE;
}

static void pack_span(Packer *packer, Bytes *bytes) {
    pack_number(packer, bytes->size, LARGEST_CONTENTS);
    if (packer->is_reading) {
        *bytes = read_bytes(&packer->in, bytes->size);
    } else {
        text_add_bytes(&packer->out, bytes->data, bytes->size);
    }
}

static void pack_build(Packer *packer, Build *build) {
    const char *magic = SIGNATURES_MAGIC;
    const char **texts[] = {&magic,          &build->library, &build->release,
                            &build->package, &build->licence, &build->platform};
    for (size_t i = 0; i < COUNT_OF(texts); i++) pack_text(packer, texts[i], false);
    pack_require(packer, text_equal(magic, SIGNATURES_MAGIC) && *build->library);
    pack_span(packer, &build->exacts);
    pack_span(packer, &build->uses);
    pack_span(packer, &build->packed);
}

bool signatures_list(Bytes set, Arena *arena, BuildVec *builds) {
    Packer packer = pack_reader(set, arena);
    while (reader_left(&packer.in)) {
        Build build = {0};
        pack_build(&packer, &build);
        if (!packer.in.failed) vec_push(arena, builds, build);
    }
    return !packer.in.failed;
}

/* Each is written as its distance from the one before. */
static void pack_sorted(Packer *packer, IndexVec *items, uint32_t bound) {
    uint32_t next = 0;
    pack_each (packer, item, items) {
        pack_require(packer, next < bound);
        *item =
            next + (uint32_t)pack_value(packer, *item - next, next < bound ? bound - next - 1 : 0);
        next = *item + 1;
    }
}

/* Column by column, since like things compress well together. */
static void pack_contents(Packer *packer, Roster *contents, uint32_t use_count) {
    pack_each (packer, known, &contents->functions) pack_text(packer, &known->name, false);
    pack_each (packer, name, &contents->needed) pack_text(packer, name, false);
    vec_each (known, &contents->functions) {
        uint64_t both = pack_value(
            packer, 2 * (uint64_t)known->imprint.length + known->starts_object, UINT32_MAX);
        known->imprint.length = (uint32_t)(both / 2);
        known->starts_object = both % 2;
    }
    vec_each (known, &contents->functions)
        pack_bytes(packer, known->imprint.bins, IMPRINT_BIN_BYTES);
    vec_each (known, &contents->functions) pack_sorted(packer, &known->imprint.uses, use_count);
    vec_each (known, &contents->functions)
        pack_sorted(packer, &known->imprint.callees,
                    contents->functions.count + contents->needed.count);
}

bool signatures_open(const Build *build, Arena *arena, Roster *contents) {
    Bytes bytes;
    if (!inflate_bytes(build->packed, INFLATE_ANY, LARGEST_CONTENTS, arena, &bytes)) return false;
    Packer packer = pack_reader(bytes, arena);
    *contents = (Roster){0};
    pack_contents(&packer, contents, column_count(build->uses));
    if (packer.in.failed || contents->functions.count != column_count(build->exacts)) return false;
    for (uint32_t i = 0; i < contents->functions.count; i++)
        contents->functions.items[i].imprint.exact = column_at(build->exacts, i);
    return true;
}

Bytes signatures_write(Build head, Roster *contents, const IndexVec *uses, Arena *arena) {
    IndexVec exacts = {0};
    head.uses = (Bytes){(const uint8_t *)uses->items, 4 * (size_t)uses->count};
    vec_each (known, &contents->functions) {
        vec_push(arena, &exacts, known->imprint.exact);
        vec_each (use, &known->imprint.uses) *use = column_find(head.uses, *use);
    }
    head.exacts = (Bytes){(const uint8_t *)exacts.items, 4 * (size_t)exacts.count};
    Packer plain = pack_writer(arena), whole = pack_writer(arena);
    pack_contents(&plain, contents, uses->count);
    uLongf size = compressBound(plain.out.length);
    uint8_t *packed = arena_new(arena, uint8_t, size);
    if (compress2(packed, &size, pack_written(&plain).data, plain.out.length, Z_BEST_COMPRESSION))
        arena_out_of_memory();
    head.packed = (Bytes){packed, size};
    pack_build(&whole, &head);
    return pack_written(&whole);
}
