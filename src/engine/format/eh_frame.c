/* DWARF call frame information, as ELF, Mach-O and MinGW use it for exceptions. Each FDE gives the
 * range of a function, or of a part that the compiler moved out of one, and may name an exception
 * table that lists its landing pads. */
#include "base/map.h"
#include "engine/format/loader.h"
#include "engine/format/regions.h"

/* How much of a frame the rules describe before the first instruction. */
typedef struct {
    uint64_t size;
    unsigned saved_registers;
    bool has_own_base;
} Frame;

/* What the FDEs of one CIE share. */
typedef struct {
    Frame frame;
    uint8_t address_encoding, table_encoding;
    bool has_augmentation, is_signal_frame;
} Cie;

uint64_t loader_find_eh_frame(const Image *image, uint64_t header_address) {
    Reader header = image_reader(image, header_address);
    uint8_t version = read_u8(&header), encoding = read_u8(&header);
    reader_skip(&header, 2);
    return version == 1 ? regions_read_encoded(image, &header, header_address, encoding) : 0;
}

void loader_read_landing_pads(Image *image, uint64_t table, uint64_t start, uint32_t *budget) {
    CallSites sites = regions_open_call_sites(image, table, start);
    if (reader_left(&sites.sites)) loader_add_table(image, (ExceptionTable){start, table});
    for (uint64_t last_pad = 0; reader_left(&sites.sites) && *budget; --*budget) {
        uint64_t pad = regions_next_call_site(image, &sites).pad;
        if (!pad || pad == last_pad || sites.sites.failed) continue;
        loader_add_hint(image, (CodeHint){sites.pad_base + pad, start, .kind = HINT_HANDLER});
        last_pad = pad;
    }
}

static void read_initial_rules(Reader *rules, Frame *frame) {
    enum { OFFSET = 0x80, DEF_CFA = 0x0c, DEF_CFA_REGISTER, DEF_CFA_OFFSET, DEF_CFA_EXPRESSION };
    enum { NEGATE_RA_STATE = 0x2d };
    while (reader_left(rules)) {
        uint8_t rule = read_u8(rules);
        if ((rule & 0xc0) == OFFSET) {
            read_uleb128(rules);
            frame->saved_registers++;
        } else if (rule == DEF_CFA || rule == DEF_CFA_OFFSET) {
            if (rule == DEF_CFA) read_uleb128(rules);
            frame->size = read_uleb128(rules);
        } else if (rule != NEGATE_RA_STATE) {
            frame->has_own_base |= rule == DEF_CFA_REGISTER || rule == DEF_CFA_EXPRESSION;
            return;
        }
    }
}

static Cie read_cie(const Image *image, Reader *record) {
    Cie cie = {.table_encoding = ENCODING_OMITTED};
    uint8_t version = read_u8(record);
    const char *augmentation = read_text(record);
    if (version >= 4) reader_skip(record, 2);
    read_uleb128(record); /* The alignments of code and data, and the return address's column. */
    read_sleb128(record);
    if (version == 1) {
        read_u8(record);
    } else {
        read_uleb128(record);
    }
    cie.has_augmentation = augmentation[0] == 'z';
    uint64_t length = cie.has_augmentation ? read_uleb128(record) : 0;
    uint64_t rules = record->position + length;
    for (const char *letter = augmentation; cie.has_augmentation && *letter; letter++) {
        if (*letter == 'R') cie.address_encoding = read_u8(record);
        if (*letter == 'L') cie.table_encoding = read_u8(record);
        if (*letter == 'P') regions_read_encoded(image, record, 0, read_u8(record));
        if (*letter == 'S') cie.is_signal_frame = true;
    }
    reader_seek(record, rules);
    read_initial_rules(record, &cie.frame);
    cie.frame.has_own_base = false; /* On MIPS, this is how the stack pointer is named. */
    return cie;
}

static void read_fde(Image *image, Reader *record, uint64_t origin, Cie cie, uint32_t *budget) {
    uint64_t start = regions_read_encoded(image, record, origin, cie.address_encoding);
    uint64_t size =
        regions_read_encoded(image, record, origin, cie.address_encoding & ENCODING_FORMAT);
    uint64_t table = 0;
    if (cie.has_augmentation) {
        uint64_t length = read_uleb128(record), end = record->position + length;
        if (length) table = regions_read_encoded(image, record, origin, cie.table_encoding);
        reader_seek(record, end);
    }
    /* A signal trampoline's range starts one byte early, on purpose. */
    if (record->failed || !size || size > UINT32_MAX || cie.is_signal_frame) return;
    /* On entry to a function, the frame holds the return address at most. */
    Frame frame = cie.frame;
    read_initial_rules(record, &frame);
    bool is_in_frame =
        frame.size > image->bits / 8 || frame.saved_registers > 1 || frame.has_own_base;
    HintKind kind = is_in_frame ? HINT_PART : HINT_UNWIND;
    loader_add_hint(image, (CodeHint){start, .size = (uint32_t)size, .kind = kind});
    if (table) loader_read_landing_pads(image, table, start, budget);
}

void loader_read_eh_frame(Image *image, uint64_t address, uint64_t size) {
    Arena scratch = {0};
    VEC(Cie) cies = {0};
    Map cie_at = {0};
    uint32_t budget = LOADER_MAX_ENTRIES;
    Reader frames = image_reader(image, address);
    frames.bytes = bytes_slice(frames.bytes, 0, size);
    while (reader_left(&frames)) {
        uint64_t start = frames.position, length = read_u32(&frames);
        if (length == UINT32_MAX) length = read_u64(&frames);
        if (!length && size == UINT64_MAX) break;
        uint64_t body = frames.position;
        Reader record = {read_bytes(&frames, length), .big_endian = image->big_endian};
        uint32_t distance_to_cie = read_u32(&record);
        if (record.failed) continue;
        if (!distance_to_cie) {
            map_put(&scratch, &cie_at, start, cies.count);
            vec_push(&scratch, &cies, read_cie(image, &record));
            continue;
        }
        uint32_t cie = map_get(&cie_at, body - distance_to_cie);
        if (cie != NONE) read_fde(image, &record, address + body, cies.items[cie], &budget);
    }
    arena_free(&scratch);
}
