/* MIPS's registers, the o32 calling convention, and text. */
#include "engine/arch/capstone_text.h"
#include "engine/arch/mips/lift.h"

#define F(n) (MIPS_DOUBLES + (n) / 2)
/* Clang passes more in registers to a function that only its own file calls. */
#define O32                                                                                        \
    .integers = REGISTERS(4, 5, 6, 7, 8, 9, 10, 11, 12, 13), .standard_integers = 4,               \
    .integer_results = REGISTERS(2, 3),                                                            \
    .preserved = REGISTERS(16, 17, 18, 19, 20, 21, 22, 23, MIPS_GP, MIPS_FP, F(20), F(22), F(24),  \
                           F(26), F(28), F(30)),                                                   \
    .home_size = 16, .thread_register = MIPS_THREAD, .aggregates = AGGREGATES_IN_WORDS,            \
    .aligns_pairs = true, .has_routines = true, .entry_register = MIPS_T9,                         \
    .global_pointer = MIPS_GP

static const Convention soft_floats = {O32};
static const Convention hard_floats = {
    O32,
    .floats = REGISTERS(F(12), F(14), F(0), F(2), F(4), F(6), F(8), F(10)),
    .standard_floats = 2,
    .float_results = REGISTERS(F(0), F(2)),
    .floats_only_lead = true,
};

/* All is passed on the stack. fp holds the goroutine. */
static const Convention go = {
    .closure_register = 22,
    .integer_results = REGISTERS(2, 3, 4, 5, 6, 7),
    .preserved = REGISTERS(MIPS_FP),
    .home_size = 4,
};

static const Convention *convention(const Image *image) {
    if (image->has_go_stack) return &go;
    return image->has_soft_floats ? &soft_floats : &hard_floats;
}

// clang-format off
#define R(name) {#name, 4}
#define FOUR(name) R(name##0), R(name##1), R(name##2), R(name##3)
#define EIGHT(name) FOUR(name), R(name##4), R(name##5), R(name##6), R(name##7)
#define FLAG(name) {#name, 1, REGISTER_FLAG}
#define D(n) {"f" #n, 8, REGISTER_VECTOR}
#define FIVE(tens) D(tens##0), D(tens##2), D(tens##4), D(tens##6), D(tens##8)

static const Register registers[MIPS_REGISTER_COUNT] = {
    {"zero", 0}, R(at), R(v0), R(v1), FOUR(a), EIGHT(t), EIGHT(s),
    R(t8), R(t9), R(k0), R(k1), R(gp), R(sp), R(fp), R(ra),
    R(hi), R(lo), R(target), FLAG(taken),
    FLAG(fcc0), FLAG(fcc1), FLAG(fcc2), FLAG(fcc3), FLAG(fcc4), FLAG(fcc5), FLAG(fcc6), FLAG(fcc7),
    {"thread", 4, REGISTER_SPECIAL},
    FIVE(), FIVE(1), FIVE(2), D(30),
};
// clang-format on

const Semantics mips_semantics = {registers, MIPS_REGISTER_COUNT, MIPS_SP,
                                  4,         mips_lift_step,      convention};

unsigned mips_print(const CodePlace *place, Text *out) {
    uint32_t word;
    IrInstruction ir;
    if (place->address % 4 || !place_read(place, place->address, 4, &word)) return 0;
    cs_mode mode = CS_MODE_MIPS32 | (place->big_endian ? CS_MODE_BIG_ENDIAN : 0);
    Bytes code = bytes_slice(place_bytes_at(place, place->address), 0, 4);
    if (capstone_print(CS_ARCH_MIPS, mode, code, place->address, place->address, out)) return 4;
    if (!mips_lift_step(place, &ir)) return 0;
    text_format(out, ".word 0x%08x", word);
    return 4;
}
