/* Capstone 4 prints ARMv8.0. What compilers emit from later versions is printed here: pointer
 * authentication, branch target marks and atomics. A word that neither knows, in a group that
 * exists, is printed as `.inst`, so that a listing goes on as the scan does. */
#include "engine/arch/aarch64/print.h"

#include "engine/arch/aarch64/scan.h"
#include "engine/arch/capstone_text.h"

static unsigned register_at(uint32_t word, unsigned lowest) {
    return word >> lowest & 31;
}

static void add_register(Text *out, const char *before, char width, unsigned number) {
    if (number == 31) {
        text_format(out, "%s%czr", before, width);
    } else {
        text_format(out, "%s%c%u", before, width, number);
    }
}

static void add_pointer(Text *out, const char *before, unsigned number, const char *after) {
    if (number == 31) {
        text_format(out, "%ssp%s", before, after);
    } else {
        text_format(out, "%sx%u%s", before, number, after);
    }
}

static bool print_hint(uint32_t word, Text *out) {
    static const char *const names[] = {
        [7] = "xpaclri",    [8] = "pacia1716", [10] = "pacib1716", [12] = "autia1716",
        [14] = "autib1716", [20] = "csdb",     [24] = "paciaz",    [25] = "paciasp",
        [26] = "pacibz",    [27] = "pacibsp",  [28] = "autiaz",    [29] = "autiasp",
        [30] = "autibz",    [31] = "autibsp",  [32] = "bti",       [34] = "bti c",
        [36] = "bti j",     [38] = "bti jc"};
    unsigned hint = word >> 5 & 127;
    if ((word & 0xfffff01f) != 0xd503201f || hint >= COUNT_OF(names) || !names[hint]) return false;
    text_add(out, names[hint]);
    return true;
}

static bool print_signing(uint32_t word, Text *out) {
    static const char *const names[] = {"pacia",  "pacib",  "pacda",  "pacdb",  "autia",  "autib",
                                        "autda",  "autdb",  "paciza", "pacizb", "pacdza", "pacdzb",
                                        "autiza", "autizb", "autdza", "autdzb", "xpaci",  "xpacd"};
    unsigned kind = word >> 10 & 63, modifier = register_at(word, 5);
    if (word >> 16 != 0xdac1 || kind >= COUNT_OF(names) || (kind >= 8 && modifier != 31))
        return false;
    text_add(out, names[kind]);
    add_register(out, " ", 'x', register_at(word, 0));
    if (kind < 8) add_pointer(out, ", ", modifier, "");
    return true;
}

static bool print_signed_branch(uint32_t word, Text *out) {
    char key = word >> 10 & 1 ? 'b' : 'a';
    bool has_modifier = word >> 24 & 1;
    if ((word & 0xfffffbff) == 0xd65f0bff) {
        text_format(out, "reta%c", key);
        return true;
    }
    if ((word & 0xfedff800) != 0xd61f0800 || (!has_modifier && register_at(word, 0) != 31))
        return false;
    text_format(out, "%sa%c%s", word >> 21 & 1 ? "blr" : "br", key, has_modifier ? "" : "z");
    add_register(out, " ", 'x', register_at(word, 5));
    if (has_modifier) add_pointer(out, ", ", register_at(word, 0), "");
    return true;
}

static bool print_signed_load(uint32_t word, Text *out) {
    if ((word & 0xff200400) != 0xf8200400) return false;
    int offset = 8 * ((int)(word >> 12 & 0x1ff) - (word >> 22 & 1 ? 0x200 : 0));
    add_register(out, word >> 23 & 1 ? "ldrab " : "ldraa ", 'x', register_at(word, 0));
    add_pointer(out, ", [", register_at(word, 5), "");
    if (offset) text_format(out, ", #%s0x%x", offset < 0 ? "-" : "", offset < 0 ? -offset : offset);
    text_add(out, word >> 11 & 1 ? "]!" : "]");
    return true;
}

static bool print_atomic(uint32_t word, Text *out) {
    static const char *const operations[] = {"add",  "clr",  "eor",  "set",
                                             "smax", "smin", "umax", "umin"};
    static const char *const sizes[] = {"b", "h", "", ""};
    enum { SWAP = 8 };
    const char *size = sizes[word >> 30];
    char width = word >> 30 == 3 ? 'x' : 'w';
    unsigned operation = word >> 12 & 15, source = register_at(word, 16),
             result = register_at(word, 0);
    bool has_source = true, has_result = true;
    if ((word & 0x3fa07c00) == 0x08a07c00) {
        text_format(out, "cas%s%s%s", word >> 22 & 1 ? "a" : "", word >> 15 & 1 ? "l" : "", size);
    } else if ((word & 0xbfa17c01) == 0x08207c00) {
        width = word >> 30 ? 'x' : 'w';
        text_format(out, "casp%s%s %c%u", word >> 22 & 1 ? "a" : "", word >> 15 & 1 ? "l" : "",
                    width, source);
        add_register(out, ", ", width, source + 1);
        add_register(out, ", ", width, result++);
        text_add_char(out, ',');
        has_source = false;
    } else if ((word & 0x3ffffc00) == 0x38bfc000) {
        text_format(out, "ldapr%s", size);
        has_source = false;
    } else if ((word & 0x3f200c00) == 0x38200000 && operation <= SWAP) {
        bool acquires = word >> 23 & 1;
        has_result = operation == SWAP || acquires || result != 31;
        text_add(out, operation == SWAP ? "swp" : has_result ? "ld" : "st");
        text_format(out, "%s%s%s%s", operation == SWAP ? "" : operations[operation],
                    acquires ? "a" : "", word >> 22 & 1 ? "l" : "", size);
    } else {
        return false;
    }
    if (has_source) add_register(out, " ", width, source);
    if (has_result) add_register(out, has_source ? ", " : " ", width, result);
    add_pointer(out, ", [", register_at(word, 5), "]");
    return true;
}

unsigned aarch64_print(const CodePlace *place, Text *out) {
    uint64_t address = place->address;
    Bytes code = bytes_slice(place_bytes_at(place, address), 0, 4);
    Scan scan;
    if (!aarch64_scan(code, address, &scan)) return 0;
    Reader reader = {code};
    uint32_t word = read_u32(&reader);
    if (word >> 16 == 0) {
        text_format(out, "udf #0x%x", word);
    } else if (!print_hint(word, out) && !print_signing(word, out) &&
               !print_signed_branch(word, out) && !print_signed_load(word, out) &&
               !print_atomic(word, out) &&
               !capstone_print(CS_ARCH_ARM64, CS_MODE_ARM, code, address, address, out)) {
        text_format(out, ".inst 0x%08x", word);
    }
    return 4;
}
