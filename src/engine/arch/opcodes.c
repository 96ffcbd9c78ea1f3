#include "engine/arch/opcodes.h"

/* Those whose ModRM byte holds a part of the opcode. */
static bool is_x86_group(uint8_t opcode) {
    return (opcode >= 0x80 && opcode <= 0x83) || opcode == 0xc0 || opcode == 0xc1 ||
           (opcode >= 0xd0 && opcode <= 0xdf) || (opcode | 9) == 0xff;
}

static Opcode read_x86(const CodePlace *place, bool has_rex) {
    Reader code = {place_bytes_at(place, place->address)};
    uint32_t prefixes = 0, byte = read_u8(&code);
    for (;; byte = read_u8(&code)) {
        if (byte == 0x66 || byte == 0xf0 || byte == 0xf2 || byte == 0xf3 || (byte | 1) == 0x65) {
            prefixes = byte << 24;
        } else if ((byte | 0x18) != 0x3e && byte != 0x67 && !(has_rex && byte >> 4 == 4)) {
            break;
        }
    }
    if (byte == 0xc4 || byte == 0xc5 || byte == 0x62) {
        reader_skip(&code, byte == 0xc5 ? 1 : byte == 0xc4 ? 2 : 3);
        return (Opcode){byte << 8 | read_u8(&code)};
    }
    if (byte == 0x0f) {
        byte = read_u8(&code);
        if (byte >> 4 == 8) return (Opcode){byte - 0x10}; /* A branch, as if it were near. */
        return (Opcode){prefixes | 0xf00 | byte | ((byte | 2) == 0x3a ? read_u8(&code) << 16 : 0)};
    }
    if (byte >= 0x40 && byte < 0x60) byte &= 0xf8;
    if (!is_x86_group(byte)) return (Opcode){prefixes | byte};
    return (Opcode){prefixes | (byte == 0x83 ? 0x81 : byte) | (read_u8(&code) & 0x38) << 13};
}

Opcode opcode_of_x86(const CodePlace *place) {
    return read_x86(place, false);
}

Opcode opcode_of_x86_64(const CodePlace *place) {
    return read_x86(place, true);
}

static uint32_t word_at(const CodePlace *place, unsigned skipped, unsigned size) {
    uint32_t word;
    place_read(place, place->address + skipped, size, &word);
    return word;
}

Opcode opcode_of_aarch64(const CodePlace *place) {
    uint32_t word = word_at(place, 0, 4), group = word_field(word, 25, 4);
    if (word >> 24 == 0x54) return (Opcode){word & 0xff00000f};
    if (word_field(word, 25, 6) == 0x1b)
        return (Opcode){word & 0x7f000000, word_field(word, 19, 5)};
    if (word_field(word, 25, 6) == 0x1a) return (Opcode){word & 0x7f000000};
    if (group >> 1 == 4) {
        /* An addition may finish an address, and the others may not. */
        bool is_plain = word_field(word, 23, 3) != 2 || word >> 29 & 1;
        bool is_move = word_field(word, 23, 3) == 5 || word_field(word, 24, 2) == 0;
        return (Opcode){word & 0xff800000, is_plain && !is_move ? word_field(word, 10, 12) : 0};
    }
    return (Opcode){word & ((group & 5) == 4   ? 0xffc00000
                            : (group & 7) == 7 ? 0xff20fc00
                                               : 0xffe00000)};
}

Opcode opcode_of_arm(const CodePlace *place) {
    uint32_t word = word_at(place, 0, 4), group = word_field(word, 25, 3);
    if (group == 5) return (Opcode){word & 0xff000000};
    return (Opcode){word & (group ? 0xfff00000 : 0xfff000f0), group == 1 ? word & 0xfff : 0};
}

Opcode opcode_of_thumb(const CodePlace *place) {
    uint32_t first = word_at(place, 0, 2), second = word_at(place, 2, 2);
    if (first >> 12 == 0xd) return (Opcode){first & 0xff00};
    if (first >> 10 == 0x10) return (Opcode){first & 0xffc0};
    if (first >> 10 == 0x11 || first >> 12 == 0xb) return (Opcode){first & 0xfd00};
    if (first >> 11 < 0x1d) return (Opcode){first & 0xf800, first >> 11 == 5 ? first & 0xff : 0};
    /* A branch, as if it were near. */
    if (first >> 11 == 0x1e && second >> 15) return (Opcode){0xd000 | word_field(first, 6, 4) << 8};
    bool has_constant = (first & 0xfa00) == 0xf000;
    return (Opcode){(first & 0xfbf0) << 16, has_constant ? second & 0x70ff : 0};
}

Opcode opcode_of_mips(const CodePlace *place) {
    enum { SPECIAL, REGIMM, SLTI = 10, XORI = 14, COP1 = 17, SPECIAL2 = 28, SPECIAL3 = 31 };
    uint32_t word = word_at(place, 0, 4), major = word >> 26;
    if (major == SPECIAL || major == SPECIAL2 || major == SPECIAL3 || major == COP1)
        return (Opcode){word & 0xfc00003f};
    if (major == REGIMM) return (Opcode){word & 0xfc1f0000};
    return (Opcode){word & 0xfc000000, major >= SLTI && major <= XORI ? word & 0xffff : 0};
}
