/* Decodes one x86 instruction with Zydis and offers it to each group of lifters in turn. */
#include "engine/arch/x86/lift.h"

#include "engine/arch/scan.h"

#include "engine/arch/semantics.h"

/* MMX, AVX-512, segment, control and debug registers are not modelled. */
static bool has_modelled_operands(const X86Lifter *x) {
    if (x->decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
        x->decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_VEX) {
        return false;
    }
    for (unsigned i = 0; i < x->operand_count; i++) {
        const ZydisDecodedOperand *operand = &x->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_POINTER) return false;
        if (x86_is_memory(x, i) && operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB) return false;
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && !x86_is_general(operand->reg.value) &&
            !x86_is_vector(x, i) &&
            ZydisRegisterGetClass(operand->reg.value) != ZYDIS_REGCLASS_X87) {
            return false;
        }
    }
    return x->decoded.meta.branch_type != ZYDIS_BRANCH_TYPE_FAR;
}

static bool lift_modelled(X86Lifter *x) {
    if (!has_modelled_operands(x)) return false;
    if (x->decoded.meta.category == ZYDIS_CATEGORY_STRINGOP) return x86_lift_string(x);
    return x86_lift_integer(x) || x86_lift_control(x) || x86_lift_bits(x) || x86_lift_shuffle(x) ||
           x86_lift_vector(x) || x86_lift_float(x) || x86_lift_x87(x);
}

static bool lift(unsigned word_size, Bytes code, uint64_t address, IrInstruction *ir) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder,
                     word_size == 8 ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                     word_size == 8 ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    X86Lifter x;
    if (!code.size || !ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data, code.size,
                                                           &x.decoded, x.operands))) {
        return false;
    }
    x.ir = ir;
    x.word_size = word_size;
    x.size = x86_size(&x, 0);
    x.operand_count = x.decoded.operand_count_visible;
    x.has_address = false;
    ir_begin(ir, address, x.decoded.length);
    if (!lift_modelled(&x)) {
        ir_begin(ir, address, x.decoded.length);
        x.has_address = false;
        x86_lift_opaque(&x);
    }
    if (x.decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK) ir->traits |= SCAN_ATOMIC;
    return true;
}

static bool lift_32(const CodePlace *place, IrInstruction *ir) {
    return lift(4, place_bytes_at(place, place->address), place->address, ir);
}

static bool lift_64(const CodePlace *place, IrInstruction *ir) {
    return lift(8, place_bytes_at(place, place->address), place->address, ir);
}

// clang-format off
#define GENERAL(prefix, size)                                                                      \
    {prefix "ax", size}, {prefix "cx", size}, {prefix "dx", size}, {prefix "bx", size},            \
    {prefix "sp", size}, {prefix "bp", size}, {prefix "si", size}, {prefix "di", size}
#define FLAG(name) {name, 1, REGISTER_FLAG}
#define PART(name) {name, 8, REGISTER_VECTOR}
#define VECTOR(n) PART("xmm" #n), PART("xmm" #n "_1"), PART("ymm" #n "_2"), PART("ymm" #n "_3")
#define OF_BOTH_MODES(size)                                                                        \
    [X86_CF] = FLAG("cf"), FLAG("pf"), FLAG("zf"), FLAG("sf"), FLAG("of"),                         \
    FLAG("below_equal"), FLAG("less"), FLAG("less_equal"), FLAG("df"),                             \
    {"fs", size, REGISTER_SPECIAL}, {"gs", size, REGISTER_SPECIAL},                                \
    PART("st0"), PART("st1"), PART("st2"), PART("st3"),                                            \
    PART("st4"), PART("st5"), PART("st6"), PART("st7"),                                            \
    FLAG("c0"), FLAG("c1"), FLAG("c2"), FLAG("c3"), {"fpu_control", 2, REGISTER_SPECIAL},                      \
    VECTOR(0), VECTOR(1), VECTOR(2), VECTOR(3), VECTOR(4), VECTOR(5), VECTOR(6), VECTOR(7)

static const Register registers_32[X86_REGISTER_COUNT] = {GENERAL("e", 4), OF_BOTH_MODES(4)};

static const Register registers_64[X86_REGISTER_COUNT] = {
    GENERAL("r", 8),
    {"r8", 8}, {"r9", 8}, {"r10", 8}, {"r11", 8}, {"r12", 8}, {"r13", 8}, {"r14", 8}, {"r15", 8},
    OF_BOTH_MODES(8),
    VECTOR(8), VECTOR(9), VECTOR(10), VECTOR(11), VECTOR(12), VECTOR(13), VECTOR(14), VECTOR(15),
};
// clang-format on

const Semantics x86_semantics = {registers_32, X86_REGISTER_COUNT, X86_SP, 4,
                                 lift_32,      x86_convention};
const Semantics x86_64_semantics = {registers_64, X86_REGISTER_COUNT, X86_SP, 8,
                                    lift_64,      x86_64_convention};
