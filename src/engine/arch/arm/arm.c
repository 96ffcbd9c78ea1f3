/* ARM's registers, calling conventions and text. */
#include "engine/arch/arm/lift.h"

#include "engine/arch/capstone_text.h"

#define D(n) (ARM_DOUBLES + (n))
#define AAPCS                                                                                      \
    .integers = REGISTERS(0, 1, 2, 3), .standard_integers = 4, .integer_results = REGISTERS(0, 1), \
    .preserved =                                                                                   \
        REGISTERS(4, 5, 6, 7, 8, 9, 10, 11, D(8), D(9), D(10), D(11), D(12), D(13), D(14), D(15)), \
    .link_register = ARM_LINK, .thread_register = ARM_THREAD, .aggregates = AGGREGATES_IN_WORDS,   \
    .aligns_pairs = true, .has_routines = true

static const Convention soft_floats = {AAPCS};
static const Convention hard_floats = {
    AAPCS,
    .floats = REGISTERS(D(0), D(1), D(2), D(3), D(4), D(5), D(6), D(7)),
    .standard_floats = 8,
    .float_results = REGISTERS(D(0), D(1), D(2), D(3)),
    .packs_floats = true,
};

/* All is passed on the stack. r10 holds the goroutine. */
static const Convention go = {
    .closure_register = 7,
    .integer_results = REGISTERS(0, 1, 2, 3, 4, 5),
    .preserved = REGISTERS(10),
    .home_size = 4,
};

static const Convention *convention(const Image *image) {
    if (image->has_go_stack) return &go;
    return image->has_soft_floats ? &soft_floats : &hard_floats;
}

// clang-format off
#define R(n) {"r" #n, 4}
#define V(n) {"d" #n, 8, REGISTER_VECTOR}
#define TEN(X, tens) X(tens##0), X(tens##1), X(tens##2), X(tens##3), X(tens##4),                   \
                     X(tens##5), X(tens##6), X(tens##7), X(tens##8), X(tens##9)
#define FLAG(name) {name, 1, REGISTER_FLAG}
#define FLAGS(of) FLAG(of "n"), FLAG(of "z"), FLAG(of "c"), FLAG(of "v"),                          \
                  FLAG(of "lower_same"), FLAG(of "less"), FLAG(of "less_equal")

static const Register registers[ARM_REGISTER_COUNT] = {
    TEN(R, ), R(10), R(11), R(12), {"sp", 4}, {"lr", 4}, {"pc", 0},
    FLAGS(""), FLAGS("float_"),
    {"tpidr", 4, REGISTER_SPECIAL},
    TEN(V, ), TEN(V, 1), TEN(V, 2), V(30), V(31),
};
// clang-format on

const Semantics arm_semantics = {registers, ARM_REGISTER_COUNT, ARM_SP,
                                 4,         arm_lift_step,      convention};
const Semantics thumb_semantics = {registers, ARM_REGISTER_COUNT, ARM_SP,
                                   4,         thumb_lift_step,    convention};

uint64_t arm_origin(uint64_t step) {
    return step & ~(uint64_t)1;
}

/* Nearly all of A32 runs always, and has that condition at the top of its word. In Thumb, only a
 * jump or the first half of one of a few long instructions looks the same there. */
bool arm_resembles_a32(const CodePlace *place) {
    enum { SAMPLE = 8, BX_LR = 0xe12fff1e, POP = 0xe8bd, B = 0xea };
    unsigned always = 0, count = 0;
    uint32_t word;
    while (place->address % 4 == 0 && count < SAMPLE &&
           place_read(place, place->address + 4 * count, 4, &word)) {
        always += word >> 28 == ARM_ALWAYS;
        if (!count++ && !always) return false;
        bool is_near_jump = word >> 24 == B && (word_field(word, 20, 4) + 1) % 16 < 2;
        bool ends =
            word == BX_LR || is_near_jump || (word >> 16 == POP && word >> ARM_PC & 1 && count > 2);
        if (ends) return word == BX_LR ? 2 * always > count : 4 * always >= 3 * count;
    }
    return count && 8 * always >= 5 * count;
}

static unsigned print(const CodePlace *place, cs_mode mode, uint64_t start, unsigned size,
                      Text *out) {
    uint32_t word;
    IrInstruction ir;
    if (!place_read(place, place->address, size, &word)) return 0;
    Bytes code = bytes_slice(place_bytes_at(place, start), 0, place->address + size - start);
    if (capstone_print(CS_ARCH_ARM, mode, code, start, place->address, out) ||
        capstone_print(CS_ARCH_ARM, mode | CS_MODE_V8, code, start, place->address, out))
        return size;
    if (!(mode == CS_MODE_THUMB ? thumb_lift_step : arm_lift_step)(place, &ir)) return 0;
    text_format(out, ".inst 0x%0*x", 2 * (int)size, word);
    return size;
}

unsigned arm_print(const CodePlace *place, Text *out) {
    return place->address % 4 ? 0 : print(place, CS_MODE_ARM, place->address, 4, out);
}

unsigned thumb_print(const CodePlace *place, Text *out) {
    uint32_t half;
    if (place->address % 2 || !place_read(place, place->address, 2, &half)) return 0;
    return print(place, CS_MODE_THUMB, thumb_find_block(place), thumb_is_long(half) ? 4 : 2, out);
}
