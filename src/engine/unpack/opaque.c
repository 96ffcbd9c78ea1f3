/* Instructions that the IR leaves opaque, and that stubs and decoders use. */
#include "base/words.h"
#include "engine/arch/x86/registers.h"
#include "engine/unpack/process.h"

/* Zeros will do for what these give. */
static const char harmless[] =
    "cpuid|xgetbv|lfence|mfence|sfence|clflush|emms|vzeroupper|cli|sti|fninit|fnclex|ffree|fincstp|"
    "fdecstp|"
    "fxam|fldenv|stmxcsr|ldmxcsr|rdsspq|rdsspd|dmb|dsb|isb|dc|ic|sys|mrs|msr|clrex|hint|pld|sync|"
    "synci|cache|"
    "pref|rdhwr|mcr|fcmovb|fcmove|fcmovbe|fcmovu|fcmovnb|fcmovne|fcmovnbe|fcmovnu";

/* Where the x86's flags are in the word that pushf stores. */
static const uint8_t flag_bits[][2] = {{X86_CF, 0}, {X86_PF, 2},  {X86_ZF, 6},
                                       {X86_SF, 7}, {X86_DF, 10}, {X86_OF, 11}};

static uint64_t pack_flags(const uint64_t *registers) {
    uint64_t word = 0x202;
    for (size_t i = 0; i < COUNT_OF(flag_bits); i++)
        word |= registers[flag_bits[i][0]] << flag_bits[i][1];
    return word;
}

static void unpack_flags(uint64_t *registers, uint64_t word) {
    for (size_t i = 0; i < COUNT_OF(flag_bits); i++)
        registers[flag_bits[i][0]] = word >> flag_bits[i][1] & 1;
    registers[X86_BELOW_EQUAL] = registers[X86_CF] | registers[X86_ZF];
    registers[X86_LESS] = registers[X86_SF] != registers[X86_OF];
    registers[X86_LESS_EQUAL] = registers[X86_LESS] | registers[X86_ZF];
}

static uint8_t multiply(uint8_t a, uint8_t b) {
    uint8_t product = 0;
    for (; b; b >>= 1, a = (uint8_t)(a << 1 ^ (a >> 7) * 0x1b)) product ^= b & 1 ? a : 0;
    return product;
}

static const uint8_t *aes_boxes(Process *process) {
    if (process->aes_boxes) return process->aes_boxes;
    uint8_t *boxes = arena_new(&process->arena, uint8_t, 512);
    /* 3 generates the field, and 0xf6 is its inverse. */
    for (unsigned i = 0, x = 1, inverse = 1; i < 255;
         i++, x = multiply((uint8_t)x, 3), inverse = multiply((uint8_t)inverse, 0xf6)) {
        unsigned spread = inverse ^ inverse << 1 ^ inverse << 2 ^ inverse << 3 ^ inverse << 4;
        boxes[x] = (uint8_t)(spread ^ spread >> 8 ^ 0x63);
    }
    boxes[0] = 0x63;
    for (unsigned i = 0; i < 256; i++) boxes[256 + boxes[i]] = (uint8_t)i;
    return process->aes_boxes = boxes;
}

static void mix_columns(uint8_t state[16], bool is_inverse) {
    static const uint8_t factors[2][4] = {{2, 3, 1, 1}, {14, 11, 13, 9}};
    uint8_t mixed[16] = {0};
    for (unsigned i = 0; i < 16; i++) {
        for (unsigned k = 0; k < 4; k++)
            mixed[i] ^= multiply(state[i / 4 * 4 + (i + k) % 4], factors[is_inverse][k]);
    }
    memcpy(state, mixed, sizeof mixed);
}

/* The inputs are halves of vectors; but an operand in memory is one input, its address. */
static void run_aes(Process *process, const char *name, uint64_t *inputs, uint64_t *results) {
    unsigned count = 0;
    const IrInstruction *instruction = process->cpu.instruction;
    for (uint32_t i = 0; i < instruction->count; i++)
        count += instruction->nodes[i].op == IR_OPAQUE_INPUT;
    bool is_assist = text_equal(name, "aeskeygenassist"),
         is_round = !is_assist && !text_equal(name, "aesimc");
    uint8_t constant = is_assist ? (uint8_t)inputs[--count] : 0, state[16],
            *out = (uint8_t *)results;
    if (count % 2) space_read(&process->space, inputs[count - 1], &inputs[count - 1], sizeof state);
    memcpy(state, inputs, sizeof state);
    bool is_inverse = !text_starts_with(name, "aesenc") && !is_assist;
    const uint8_t *box = aes_boxes(process) + (is_inverse ? 256 : 0);
    for (unsigned i = 0; i < 16; i++) {
        out[i] = is_round ? box[state[(i + (is_inverse ? 12 : 4) * (i % 4)) % 16]]
                 : is_assist
                     ? box[state[i / 8 * 8 + 4 + (i + i / 4 % 2) % 4]] ^ (i % 8 == 4 ? constant : 0)
                     : state[i];
    }
    if (!is_assist && !text_ends_with(name, "last")) mix_columns(out, is_inverse);
    if (is_round) results[0] ^= inputs[2], results[1] ^= inputs[3];
}

void opaque_run(Process *process) {
    enum { LATEST_X87_AT = 12, TICKS = 100, MOST_ERRNO = 4095, COST = 40 };
    Cpu *cpu = &process->cpu;
    const char *name = cpu->instruction->opaque_name;
    uint64_t inputs[CPU_MOST_OPERANDS], results[CPU_MOST_OPERANDS] = {0},
                                        *registers = cpu->ir.registers;
    bool is_x86 = text_starts_with(cpu->arch->name, "x86");
    /* AArch64's barriers, and what reads its registers or cleans its caches. */
    bool is_system_instruction = process->word == 8 && text_starts_with(name, "inst_d5");
    uint64_t flags = pack_flags(registers), top = *process_stack_pointer(process);
    cpu_opaque_inputs(cpu, inputs);
    cpu->ir.budget -= MIN(cpu->ir.budget, COST);
    if (text_equal(name, "syscall")) {
        results[0] = linux_call(process, inputs);
        if (process->stop) return;
        /* MIPS has a register that says whether the call failed. */
        if (text_equal(cpu->arch->name, "mips") && -results[0] - 1 < MOST_ERRNO)
            results[0] = -results[0], results[1] = 1;
    } else if (is_x86 && text_starts_with(name + (*name == 'v'), "aes")) {
        run_aes(process, name + (*name == 'v'), inputs, results);
    } else if (words_contain("fnstenv|fnsave", name)) {
        process_put(process, inputs[0] + LATEST_X87_AT, 4, cpu->latest_x87);
    } else if (text_starts_with(name, "rdtsc")) {
        results[0] = process->ticks += TICKS;
    } else if (!(is_x86 && (text_starts_with(name, "pushf") || text_starts_with(name, "popf") ||
                            words_contain("lahf|sahf|xlat", name))) &&
               !words_contain(harmless, name) && !is_system_instruction) {
        process->stop = arena_format(&process->arena, "the instruction %s is not modelled", name);
        return;
    }
    uint64_t ax = registers[X86_AX], item = 0;
    cpu_pass_opaque(cpu, results);
    if (!is_x86) return;
    if (text_starts_with(name, "pushf"))
        process_put(process, registers[X86_SP], (unsigned)MIN(top - registers[X86_SP], 8), flags);
    if (text_starts_with(name, "popf")) unpack_flags(registers, process_u32_at(process, top));
    if (text_equal(name, "sahf")) unpack_flags(registers, (flags & ~0xffu) | (uint8_t)(ax >> 8));
    if (text_equal(name, "lahf"))
        registers[X86_AX] = (ax & ~0xff00ull) | (uint64_t)(uint8_t)flags << 8;
    if (text_equal(name, "xlat") &&
        space_load(cpu->space, registers[X86_BX] + (uint8_t)ax, 1, &item))
        registers[X86_AX] = (ax & ~0xffull) | item;
}
