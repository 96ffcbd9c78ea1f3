/* Positions here count characters from the hit, and may be negative. */
#include "engine/evidence/hidden_bounds.h"

enum { LONGEST = 2048, LONGEST_PREFIX = 256, PADDING = 4, READABLE = 60, END_OF_FILE = -1 };

static int64_t step_of(const XorHit *hit) {
    return hit->is_wide ? 2 : 1;
}

static uint64_t offset_of(const XorHit *hit, int64_t position) {
    return hit->offset + (uint64_t)(position * step_of(hit));
}

/* A wide character above 0xff counts as a byte that is not text. */
static int character_at(Bytes file, const XorHit *hit, int64_t position, bool is_decoded) {
    uint64_t offset = offset_of(hit, position);
    if (offset >= file.size || file.size - offset < (uint64_t)step_of(hit)) return END_OF_FILE;
    int value = 0;
    for (int64_t i = 0, size = hit->key.size; i < step_of(hit); i++) {
        uint8_t key = hit->key.bytes[((position * step_of(hit) + i) % size + size) % size];
        value |= (file.data[offset + i] ^ (is_decoded ? key : 0)) << 8 * i;
    }
    return MIN(value, 0xff);
}

static bool is_text_at(Bytes file, const XorHit *hit, int64_t position) {
    return is_text_byte((uint8_t)character_at(file, hit, position, true));
}

static bool is_raw_zero(Bytes file, const XorHit *hit, int64_t position) {
    return character_at(file, hit, position, false) == 0;
}

/* Zeros decode to the key, which is often a letter, so a run of them ends the text. */
uint32_t hidden_run_length(const Image *image, const XorHit *hit) {
    uint32_t length = hit->known.length, zeros = 0;
    for (; length < LONGEST && is_text_at(image->file, hit, length); length++) {
        zeros = is_raw_zero(image->file, hit, length) ? zeros + 1 : 0;
        if (zeros == PADDING) return length + 1 - PADDING;
    }
    return length;
}

static Bytes decode(const HiddenSearch *search, const XorHit *hit, int64_t first, int64_t end) {
    uint8_t *text = arena_new(search->arena, uint8_t, end - first + 1);
    for (int64_t i = first; i < end; i++) {
        text[i - first] = (uint8_t)character_at(search->program->image->file, hit, i, true);
    }
    return (Bytes){text, (size_t)(end - first)};
}

/* Whether some object starts here. Unrolled code also reads the middle of one, so reads do not
 * count. */
static bool is_pointed_at(const Program *program, const XorHit *hit, int64_t position) {
    uint64_t address;
    if (!image_offset_to_address(program->image, offset_of(hit, position), &address)) return false;
    ReferenceIndexSpan span = program_references_to(program, address, 1);
    for (uint32_t i = 0; i < span.count; i++) {
        uint32_t kind = program->references.items[span.items[i]].kind;
        if (kind == REFERENCE_ADDRESS || kind == REFERENCE_POINTER) return true;
    }
    return image_symbol_at(program->image, address) != NULL;
}

uint64_t hidden_find_start(const HiddenSearch *search, const XorHit *hit) {
    Bytes file = search->program->image->file;
    if (hit->known.is_start && (is_pointed_at(search->program, hit, 0) ||
                                !strchr(" =\"'(", character_at(file, hit, -1, true))))
        return hit->offset;
    int64_t first = 0;
    while (first > -LONGEST_PREFIX && is_text_at(file, hit, first - 1) &&
           !(is_raw_zero(file, hit, first - 1) && is_raw_zero(file, hit, first - 2)))
        first--;
    /* The farthest object that reads as text up to the hit; else as far back as text goes. */
    Bytes prefix = decode(search, hit, first, 1);
    for (int64_t start = first; start <= 0; start++) {
        if (is_pointed_at(search->program, hit, start) &&
            (start == 0 ||
             string_likeness(search->classifier, bytes_slice(prefix, start - first, SIZE_MAX)) >=
                 READABLE - 15))
            return offset_of(hit, start);
    }
    if (first < 0 && is_raw_zero(file, hit, first)) first++;
    bool is_junk = hit->known.is_start && string_likeness(search->classifier, prefix) < READABLE;
    return offset_of(hit, is_junk ? 0 : first);
}

static bool is_listed(const AddressVec *lengths, const XorHit *hit, uint64_t length) {
    vec_each (listed, lengths) {
        if (*listed == length || *listed == length * step_of(hit)) return true;
    }
    return false;
}

/* Without an encoded terminator, the text may run on into padding or into the next object. */
static uint32_t find_bare_end(const HiddenSearch *search, const XorHit *hit, Bytes text,
                              const AddressVec *lengths) {
    const Program *program = search->program;
    Bytes file = program->image->file;
    uint32_t end = (uint32_t)text.size, least = hit->known.length + 1;
    uint64_t address;
    const Symbol *symbol = image_offset_to_address(program->image, hit->offset, &address)
                               ? image_symbol_at(program->image, address)
                               : NULL;
    if (symbol && symbol->size / step_of(hit) >= least && symbol->size / step_of(hit) <= end)
        end = (uint32_t)(symbol->size / step_of(hit));
    /* A length that the code names, where the data changes too. */
    for (uint32_t at = least; at <= end; at++) {
        bool is_boundary =
            at == end || is_raw_zero(file, hit, at) || is_pointed_at(program, hit, at);
        /* Vector code names multiples of its width, and points at the remainder. */
        bool may_be_remainder =
            at % 8 == 0 && at < end && !is_raw_zero(file, hit, at) &&
            string_likeness(search->classifier, bytes_slice(text, at - 1, 8)) >= READABLE &&
            !string_classify(search->classifier, bytes_slice(text, at, end - at)).class;
        if (is_boundary && !may_be_remainder && is_listed(lengths, hit, at)) return at;
    }
    for (uint32_t at = least; at < end; at++) {
        if (!is_raw_zero(file, hit, at) && !is_pointed_at(program, hit, at) &&
            !is_listed(lengths, hit, at))
            continue;
        if (is_raw_zero(file, hit, at) &&
            (at + 1 == end || is_pointed_at(program, hit, at + 1) ||
             (is_raw_zero(file, hit, at + 1) && !strchr("w0/lst", text.data[at]))))
            return at;
        if (string_likeness(search->classifier, bytes_slice(text, at - 1, 9)) < READABLE - 15)
            return at;
    }
    while (end > least && is_raw_zero(file, hit, end - 1)) end--;
    return end;
}

HiddenString hidden_delimit(const HiddenSearch *search, const XorHit *found, uint64_t start,
                            const AddressVec *lengths) {
    const Image *image = search->program->image;
    XorHit hit = *found;
    hit.offset = start;
    hit.key = xor_key_moved(&found->key, -(int64_t)(found->offset - start));
    hit.known.length += (uint32_t)((found->offset - start) / step_of(found));
    uint32_t length = hidden_run_length(image, &hit);
    Bytes text = decode(search, &hit, 0, length);
    bool is_terminated = character_at(image->file, &hit, length, true) == 0;
    if (!is_terminated || !is_listed(lengths, &hit, length + 1)) {
        uint32_t bare = find_bare_end(search, &hit, text, lengths);
        /* The terminator may be that of a later string, if the code names this one's length. */
        if (!is_terminated || (is_listed(lengths, &hit, bare) && bare % 8 &&
                               is_pointed_at(search->program, &hit, bare))) {
            is_terminated &= bare == length;
            length = bare;
        }
    }
    return (HiddenString){
        .place = {start, (uint32_t)(length * step_of(&hit)),
                  hit.is_wide ? ENCODING_UTF16 : ENCODING_ASCII, is_terminated},
        .text = arena_text(search->arena, (const char *)text.data, length),
        .key = hit.key,
    };
}
