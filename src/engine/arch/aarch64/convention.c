#include "engine/arch/aarch64/registers.h"

#define D(n) A64_VECTOR(n, 0)
/* x8 holds the address of a result that is too large for registers. */
#define AAPCS64(...)                                                                               \
    .integers = REGISTERS(0, 1, 2, 3, 4, 5, 6, 7, 8),                                              \
    .floats = REGISTERS(D(0), D(1), D(2), D(3), D(4), D(5), D(6), D(7)), .standard_integers = 8,   \
    .link_register = A64_LINK, .platform_register = 18, .standard_floats = 8,                      \
    .aggregates = AGGREGATES_UP_TO_TWO_WORDS, .integer_results = REGISTERS(0, 1),                  \
    .float_results = REGISTERS(D(0), D(1), D(2), D(3)),                                            \
    .preserved = REGISTERS(__VA_ARGS__ 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, A64_FRAME, D(8),    \
                           D(9), D(10), D(11), D(12), D(13), D(14), D(15))

static const Convention standard = {AAPCS64(), .thread_register = A64_THREAD};
/* x18 points at the thread's environment block. */
static const Convention windows = {AAPCS64(18, )};
static const Convention apple = {AAPCS64(), .variadics_on_stack = true};

/* x26 holds a closure's context, and x28 the goroutine.  */
static const Convention go = {
    .closure_register = 26,
    .more_integers = REGISTERS(9, 10, 11, 12, 13, 14, 15),
    .more_floats = REGISTERS(D(8), D(9), D(10), D(11), D(12), D(13), D(14)),
    .integers = REGISTERS(0, 1, 2, 3, 4, 5, 6, 7, 8, 26),
    .floats = REGISTERS(D(0), D(1), D(2), D(3), D(4), D(5), D(6), D(7)),
    .standard_integers = 9,
    .standard_floats = 8,
    .integer_results = REGISTERS(0, 1, 2, 3, 4, 5),
    .float_results = REGISTERS(D(0), D(1)),
    .preserved = REGISTERS(28, A64_FRAME),
    .home_size = 8,
};

/* Until 1.18. */
static const Convention go_stack = {
    .closure_register = 26,
    .integer_results = REGISTERS(0),
    .preserved = REGISTERS(28, A64_FRAME),
    .home_size = 8,
};

const Convention *aarch64_convention(const Image *image) {
    if (image->has_go_stack) return &go_stack;
    if (image->has_go_registers) return &go;
    return image->format == FORMAT_MACHO ? &apple
           : image->format == FORMAT_PE  ? &windows
                                         : &standard;
}
