#include "engine/arch/arch.h"

#include "engine/arch/aarch64/print.h"
#include "engine/arch/aarch64/scan.h"
#include "engine/arch/arm/arm.h"
#include "engine/arch/mips/mips.h"
#include "engine/arch/x86/print.h"
#include "engine/arch/x86/scan.h"

/* Results are r0, r1 and the link register; r2, r3 and ip are not kept either. Stubs use ip. */
#define ARM                                                                                        \
    .name = "arm", .bits = 32, .origin = arm_origin, .results = 0x4003, .caller_saved = 0x500f,    \
    .stub_scratch = 0x1000, .arguments = {0, 2}, .windows_arguments = {0, 2},                      \
    .got_register = NO_REGISTER

static const Arch thumb = {ARM, .alignment = 2, .semantics = &thumb_semantics, .print = thumb_print,
                           .opcode = opcode_of_thumb};

static const Arch processors[] = {
    {
        .name = "x86",
        .bits = 32,
        .alignment = 1,
        .semantics = &x86_semantics,
        .scan = x86_scan,
        .print = x86_print,
        .opcode = opcode_of_x86,
        .program_counter_thunk = x86_program_counter_thunk,
        .results = 0x5,      /* eax, edx */
        .caller_saved = 0x7, /* and ecx */
        .arguments = {NO_REGISTER, NO_REGISTER},
        .windows_arguments = {NO_REGISTER, NO_REGISTER},
        .got_register = 3, /* ebx */
    },
    {
        .name = "x86_64",
        .bits = 64,
        .alignment = 1,
        .semantics = &x86_64_semantics,
        .scan = x86_64_scan,
        .print = x86_64_print,
        .opcode = opcode_of_x86_64,
        .results = 0x5,              /* rax, rdx */
        .caller_saved = 0xf07,       /* and rcx, r8 to r11; Windows keeps rsi and rdi */
        .stub_scratch = 0x800,       /* r11 */
        .arguments = {7, 2},         /* rdi, rdx */
        .windows_arguments = {1, 8}, /* rcx, r8 */
        .got_register = NO_REGISTER,
    },
    {
        .name = "aarch64",
        .bits = 64,
        .alignment = 4,
        .semantics = &aarch64_semantics,
        .scan = aarch64_scan,
        .print = aarch64_print,
        .opcode = opcode_of_aarch64,
        .results = 0x40000003,      /* x0, x1, and the link register */
        .caller_saved = 0x4003ffff, /* and up to x17 */
        .stub_scratch = 0x30000,    /* x16, x17 */
        .arguments = {0, 2},
        .windows_arguments = {0, 2},
        .got_register = NO_REGISTER,
    },
    {
        ARM,
        .alignment = 4,
        .semantics = &arm_semantics,
        .print = arm_print,
        .opcode = opcode_of_arm,
        .alternate = &thumb,
        .resembles = arm_resembles_a32,
    },
    {
        .name = "mips",
        .bits = 32,
        .has_both_orders = true,
        .alignment = 4,
        .semantics = &mips_semantics,
        .print = mips_print,
        .opcode = opcode_of_mips,
        .origin = mips_origin,
        .results = 0x8200000c,      /* v0, v1, t9, ra */
        .caller_saved = 0x8300fffe, /* and at, a0 to t8 */
        .stub_scratch = 0x3008000,  /* t7, t8, t9 */
        .arguments = {4, 6},
        .windows_arguments = {4, 6},
        .got_register = NO_REGISTER,
    },
};

const Arch *arch_find(const char *name, unsigned bits, bool big_endian) {
    for (size_t i = 0; i < COUNT_OF(processors) && name; i++) {
        if (text_equal(processors[i].name, name) && processors[i].bits == bits &&
            (!big_endian || processors[i].has_both_orders))
            return &processors[i];
    }
    return NULL;
}
