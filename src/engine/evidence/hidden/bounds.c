/* Positions here count characters from the hit, and may be negative. */
#include "engine/evidence/hidden/bounds.h"

enum { LONGEST = 2048, LONGEST_PREFIX = 256, SHORTEST_CUT = 5, PADDING = 4, END_OF_FILE = -1 };
enum { READABLE = 60, JUNK = 45 }; /* Of string_likeness. */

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

/* Whether an object starts here. Unrolled code reads the middle of one, so reads do not count. */
static bool is_pointed_at(const Program *program, const XorHit *hit, int64_t position) {
    uint64_t address;
    if (!image_offset_to_address(program->image, offset_of(hit, position), &address)) return false;
    ReferenceIndexSpan span = program_references_to(program, address, 1);
    vec_each (index, &span) {
        uint32_t kind = program->references.items[*index].kind;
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
            (start == 0 || string_likeness(search->classifier,
                                           bytes_slice(prefix, start - first, SIZE_MAX)) >= JUNK))
            return offset_of(hit, start);
    }
    if (first < 0 && is_raw_zero(file, hit, first)) first++;
    bool is_junk = hit->known.is_start && string_likeness(search->classifier, prefix) < READABLE;
    return offset_of(hit, is_junk ? 0 : first);
}

/* What is known while the end of a string is sought. */
typedef struct {
    const HiddenSearch *search;
    const XorHit *hit;
    const AddressVec *lengths;
    Bytes text; /* As far as it decodes. */
} Run;

static bool is_named_by_code(const Run *run, uint64_t length) {
    vec_each (listed, run->lengths) {
        if (*listed == length || *listed == length * step_of(run->hit)) return true;
    }
    return false;
}

static bool is_junk_from(const Run *run, uint32_t at) {
    return string_likeness(run->search->classifier, bytes_slice(run->text, at - 1, 9)) < JUNK;
}

/* A zero is either padding, or a character that equals the key. Padding leads up to something. */
static bool is_padding_from(const Run *run, uint32_t at) {
    const Program *program = run->search->program;
    uint32_t after = at;
    while (after < run->text.size && is_raw_zero(program->image->file, run->hit, after)) after++;
    if (after == at) return false;
    if (after == run->text.size || is_pointed_at(program, run->hit, after)) return true;
    Bytes rest = bytes_slice(run->text, after, 8);
    if (is_named_by_code(run, at) && !is_named_by_code(run, run->text.size))
        return rest.size < 4 || string_likeness(run->search->classifier, rest) < READABLE;
    return offset_of(run->hit, after) % 4 == 0 && is_junk_from(run, after);
}

/* Vector code points at the remainder of a string too, which is no object. */
static bool is_object_at(const Run *run, uint32_t at) {
    if (!is_pointed_at(run->search->program, run->hit, at)) return false;
    if (at % 4 || is_junk_from(run, at)) return true;
    Bytes rest = bytes_slice(run->text, at, SIZE_MAX);
    Classification next = string_classify(run->search->classifier, rest);
    return next.class && next.class != CLASS_DOMAIN && next.match.data == rest.data;
}

static uint32_t length_by_symbol(const Run *run) {
    const Image *image = run->search->program->image;
    uint64_t address;
    if (!image_offset_to_address(image, run->hit->offset, &address)) return 0;
    const Symbol *symbol = image_symbol_at(image, address);
    uint64_t length = symbol ? symbol->size / step_of(run->hit) : 0;
    return length > run->hit->known.length && length <= run->text.size ? (uint32_t)length : 0;
}

/* Without an encoded terminator, the text may run on into padding or into the next object. The
 * surest end is a length that the code names, at which the data changes too. */
static uint32_t find_bare_end(const Run *run) {
    uint32_t end = (uint32_t)run->text.size, least = MAX(run->hit->known.length + 1, SHORTEST_CUT);
    /* A round length that takes in padding is more likely that of a stack frame. */
    bool may_be_whole =
        end % 8 || !is_raw_zero(run->search->program->image->file, run->hit, end - 1);
    for (uint32_t at = least; at <= end; at++) {
        if (is_named_by_code(run, at) &&
            (at == end ? may_be_whole : is_padding_from(run, at) || is_object_at(run, at)))
            return at;
    }
    for (uint32_t at = least; at < end; at++) {
        if (is_padding_from(run, at) || is_object_at(run, at)) return at;
        if (is_named_by_code(run, at) && at % 4 && is_junk_from(run, at)) return at;
    }
    return end;
}

/* A terminator may also be that of a later string, or a byte that equals the key by chance. */
static uint32_t find_terminated_end(const Run *run) {
    uint32_t end = (uint32_t)run->text.size;
    Bytes file = run->search->program->image->file;
    for (uint32_t at = SHORTEST_CUT; at < end && !is_named_by_code(run, end + 1); at++) {
        if (at % 4 == 0 || !is_named_by_code(run, at)) continue;
        uint32_t next = at;
        while (next < end && is_raw_zero(file, run->hit, next)) next++;
        if (is_object_at(run, next)) return at;
    }
    return end;
}

HiddenString hidden_delimit(const HiddenSearch *search, const XorHit *found, uint64_t start,
                            const AddressVec *lengths) {
    const Image *image = search->program->image;
    XorHit hit = *found;
    hit.offset = start;
    hit.key = xor_key_moved(&found->key, -(int64_t)(found->offset - start));
    hit.known.length += (uint32_t)((found->offset - start) / step_of(found));
    uint32_t most = hidden_run_length(image, &hit);
    Run run = {search, &hit, lengths, decode(search, &hit, 0, most)};
    bool has_terminator = character_at(image->file, &hit, most, true) == 0;
    uint32_t length = length_by_symbol(&run);
    if (!length) length = has_terminator ? find_terminated_end(&run) : find_bare_end(&run);
    /* A last character that equals the key looks like the first byte of the padding. Code names
     * multiples of 8 for many other reasons. */
    if (length == most && is_text_at(image->file, &hit, most) && !is_named_by_code(&run, most) &&
        is_named_by_code(&run, most + 1) && (most + 1) % 8)
        length++;
    return (HiddenString){
        .place = {start, (uint32_t)(length * step_of(&hit)),
                  hit.is_wide ? ENCODING_UTF16 : ENCODING_ASCII, has_terminator && length == most},
        .text = (const char *)decode(search, &hit, 0, length).data,
        .key = hit.key,
    };
}
