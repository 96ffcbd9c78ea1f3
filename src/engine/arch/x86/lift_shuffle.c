/* SSE and AVX instructions that move lanes without computing: moves, shuffles, packs, blends.
 * Most treat each 16-byte half of a ymm register apart. */
#include "engine/arch/x86/lift.h"

typedef enum {
    UNPACK_LOW,
    UNPACK_HIGH,
    PACK_SIGNED,
    PACK_UNSIGNED,
    PICK_FROM_BOTH, /* By the immediate: the lower lanes from a, the upper ones from b. */
    PICK_LOW_WORDS,
    PICK_HIGH_WORDS,
    ALIGN,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    LOOK_UP,
    BLEND,
    REPEAT_EVEN,
    REPEAT_ODD,
} Shape;

/* Which lane of a and b end to end goes to lane `i` of the half numbered `half`. */
static unsigned pick(Shape shape, unsigned lane, uint8_t control, unsigned half, unsigned i) {
    unsigned count = 16 / lane;
    switch (shape) {
    case PICK_FROM_BOTH:
        return (i < count / 2 ? 0 : count) +
               (lane == 4 ? control >> 2 * i & 3 : control >> (2 * half + i) & 1);
    case PICK_LOW_WORDS: return i < 4 ? control >> 2 * i & 3u : i;
    case PICK_HIGH_WORDS: return i < 4 ? i : 4 + (control >> 2 * (i - 4) & 3u);
    case SHIFT_LEFT: return i < control ? VECTOR_ZERO_LANE : i - control;
    case SHIFT_RIGHT: return i + control < count ? i + control : VECTOR_ZERO_LANE;
    case ALIGN: return i + control < 2 * count ? (i + control) ^ count : VECTOR_ZERO_LANE;
    case BLEND: return control >> (half * count + i) % 8 & 1 ? count + i : i;
    case REPEAT_EVEN: return i & ~1u;
    default: return i | 1;
    }
}

static Vector pack(IrInstruction *ir, unsigned lane, bool is_signed, Vector both) {
    uint64_t half_range = ir_sign_bit(lane / 2);
    both = vector_with_const(ir, IR_SMAX, lane, both, is_signed ? -half_range : 0);
    both = vector_with_const(ir, IR_SMIN, lane, both, (is_signed ? 1 : 2) * half_range - 1);
    return vector_narrow(ir, lane, both);
}

static Vector shuffle_half(X86Lifter *x, Shape shape, unsigned lane, Vector a, Vector b,
                           unsigned half) {
    IrInstruction *ir = x->ir;
    uint8_t control = x86_last_immediate(x), picks[VECTOR_MAX_LANES];
    switch (shape) {
    case UNPACK_LOW:
    case UNPACK_HIGH: return vector_interleave(ir, lane, a, b, shape == UNPACK_HIGH);
    case PACK_SIGNED:
    case PACK_UNSIGNED: return pack(ir, lane, shape == PACK_SIGNED, vector_join(a, b));
    case LOOK_UP:
        return vector_look_up(ir, a, vector_with_const(ir, IR_AND, 8, b, 0x8f8f8f8f8f8f8f8f));
    case ALIGN:
    case SHIFT_LEFT:
    case SHIFT_RIGHT:
        /* Whole lanes move as such, which later passes see through. */
        lane = control % 8 == 0 ? 8 : control % 4 == 0 ? 4 : 1;
        control /= lane;
        break;
    default: break;
    }
    for (unsigned i = 0; i < 16 / lane; i++) picks[i] = pick(shape, lane, control, half, i);
    return vector_permute(ir, lane, a, b, picks, 2);
}

static void lift_halves(X86Lifter *x, Shape shape, unsigned lane, unsigned first, unsigned second) {
    Vector a = x86_read_vector(x, first), b = first == second ? a : x86_read_vector(x, second);
    /* Zydis gives some memory operands the size of the part that is used. */
    while (a.count < 2) a = vector_join(a, a);
    while (b.count < a.count) b = vector_join(b, b);
    Vector result = {0};
    for (unsigned i = 0; i < a.count; i += 2) {
        Vector left = vector_slice(a, i, 2), right = vector_slice(b, i, 2);
        result = vector_join(result, shuffle_half(x, shape, lane, left, right, i / 2));
    }
    x86_write_vector(x, 0, result);
}

static void of_two(X86Lifter *x, Shape shape, unsigned lane) {
    lift_halves(x, shape, lane, x86_first_source(x), x86_first_source(x) + 1);
}

static void of_one(X86Lifter *x, Shape shape, unsigned lane, unsigned source) {
    lift_halves(x, shape, lane, source, source);
}

static void lift_variable_blend(X86Lifter *x, unsigned lane) {
    unsigned first = x86_first_source(x);
    Vector zeros = x86_read_vector(x, first), ones = x86_read_vector(x, first + 1);
    Vector mask = vector_with_const(x->ir, IR_SLT, lane, x86_read_vector(x, first + 2), 0);
    x86_write_vector(x, 0, vector_blend(x->ir, mask, ones, zeros));
}

static bool lift_within_halves(X86Lifter *x) {
    switch (x->decoded.mnemonic) {
    case SSE(PUNPCKLBW): of_two(x, UNPACK_LOW, 1); break;
    case SSE(PUNPCKLWD): of_two(x, UNPACK_LOW, 2); break;
    case SSE(PUNPCKLDQ):
    case SSE(UNPCKLPS): of_two(x, UNPACK_LOW, 4); break;
    case SSE(PUNPCKLQDQ):
    case SSE(MOVLHPS):
    case SSE(UNPCKLPD): of_two(x, UNPACK_LOW, 8); break;
    case SSE(PUNPCKHBW): of_two(x, UNPACK_HIGH, 1); break;
    case SSE(PUNPCKHWD): of_two(x, UNPACK_HIGH, 2); break;
    case SSE(PUNPCKHDQ):
    case SSE(UNPCKHPS): of_two(x, UNPACK_HIGH, 4); break;
    case SSE(PUNPCKHQDQ):
    case SSE(UNPCKHPD): of_two(x, UNPACK_HIGH, 8); break;
    case SSE(MOVHLPS):
        lift_halves(x, UNPACK_HIGH, 8, x86_first_source(x) + 1, x86_first_source(x));
        break;
    case SSE(PACKSSWB): of_two(x, PACK_SIGNED, 2); break;
    case SSE(PACKSSDW): of_two(x, PACK_SIGNED, 4); break;
    case SSE(PACKUSWB): of_two(x, PACK_UNSIGNED, 2); break;
    case SSE(PACKUSDW): of_two(x, PACK_UNSIGNED, 4); break;
    case SSE(SHUFPS): of_two(x, PICK_FROM_BOTH, 4); break;
    case SSE(SHUFPD): of_two(x, PICK_FROM_BOTH, 8); break;
    case MNEMONIC(VPERMILPS):
    case MNEMONIC(VPERMILPD):
        if (!x86_is_immediate(x, 2)) return false;
        of_one(x, PICK_FROM_BOTH, x->decoded.mnemonic == MNEMONIC(VPERMILPS) ? 4 : 8, 1);
        break;
    case SSE(PSHUFD): of_one(x, PICK_FROM_BOTH, 4, 1); break;
    case SSE(PSHUFLW): of_one(x, PICK_LOW_WORDS, 2, 1); break;
    case SSE(PSHUFHW): of_one(x, PICK_HIGH_WORDS, 2, 1); break;
    case SSE(MOVDDUP): of_one(x, REPEAT_EVEN, 8, 1); break;
    case SSE(MOVSLDUP): of_one(x, REPEAT_EVEN, 4, 1); break;
    case SSE(MOVSHDUP): of_one(x, REPEAT_ODD, 4, 1); break;
    case SSE(PSLLDQ): of_one(x, SHIFT_LEFT, 1, x86_first_source(x)); break;
    case SSE(PSRLDQ): of_one(x, SHIFT_RIGHT, 1, x86_first_source(x)); break;
    case SSE(PALIGNR): of_two(x, ALIGN, 1); break;
    case SSE(PSHUFB): of_two(x, LOOK_UP, 1); break;
    case SSE(PBLENDW): of_two(x, BLEND, 2); break;
    case SSE(BLENDPS):
    case MNEMONIC(VPBLENDD): of_two(x, BLEND, 4); break;
    case SSE(BLENDPD): of_two(x, BLEND, 8); break;
    case SSE(PBLENDVB): lift_variable_blend(x, 1); break;
    case SSE(BLENDVPS): lift_variable_blend(x, 4); break;
    case SSE(BLENDVPD): lift_variable_blend(x, 8); break;
    default: return false;
    }
    return true;
}

static void permute_by_register(X86Lifter *x) {
    IrInstruction *ir = x->ir;
    Vector indices = x86_read_vector(x, 1), table = x86_read_vector(x, 2);
    IrValue items[8], lanes[8];
    for (unsigned i = 0; i < 8; i++) items[i] = vector_lane(ir, table, 4, i);
    for (unsigned i = 0; i < 8; i++) {
        IrValue index = ir_with_const(ir, IR_AND, vector_lane(ir, indices, 4, i), 7);
        lanes[i] = items[0];
        for (unsigned k = 1; k < 8; k++)
            lanes[i] = ir_select(ir, ir_with_const(ir, IR_EQ, index, k), items[k], lanes[i]);
    }
    x86_write_vector(x, 0, vector_of_lanes(ir, lanes, 8));
}

static bool lift_across_halves(X86Lifter *x) {
    IrInstruction *ir = x->ir;
    uint8_t control = x->operand_count ? x86_last_immediate(x) : 0, picks[4];
    switch (x->decoded.mnemonic) {
    case MNEMONIC(VEXTRACTF128):
    case MNEMONIC(VEXTRACTI128):
        x86_write_vector(x, 0, vector_slice(x86_read_vector(x, 1), 2 * (control & 1), 2));
        return true;
    case MNEMONIC(VINSERTF128):
    case MNEMONIC(VINSERTI128):
        for (unsigned i = 0; i < 4; i++) picks[i] = i / 2 == (control & 1u) ? 4 + i % 2 : i;
        break;
    case MNEMONIC(VPERM2F128):
    case MNEMONIC(VPERM2I128):
        for (unsigned i = 0; i < 4; i++) {
            unsigned choice = control >> 4 * (i / 2);
            picks[i] = choice & 8 ? VECTOR_ZERO_LANE : 2 * (choice & 3) + i % 2;
        }
        break;
    case MNEMONIC(VPERMD):
    case MNEMONIC(VPERMPS): permute_by_register(x); return true;
    case MNEMONIC(VPERMQ):
    case MNEMONIC(VPERMPD):
        for (unsigned i = 0; i < 4; i++) picks[i] = control >> 2 * i & 3;
        break;
    default: return lift_within_halves(x);
    }
    Vector a = x86_read_vector(x, 1), b = x86_is_immediate(x, 2) ? a : x86_read_vector(x, 2);
    x86_write_vector(x, 0, vector_permute(ir, 8, a, b, picks, 4));
    return true;
}

static void extract_lane(X86Lifter *x, unsigned lane, unsigned index) {
    IrValue value = vector_lane(x->ir, x86_read_vector(x, 1), lane, index % (16 / lane));
    x86_write(x, 0, ir_resize(x->ir, value, x->size, false));
}

static void insert_lane(X86Lifter *x, unsigned lane, unsigned index) {
    unsigned first = x86_first_source(x);
    IrValue value = x86_read_scalar(x, first + 1, lane);
    Vector old = x86_read_vector(x, first);
    x86_write_vector(x, 0, vector_with_lane(x->ir, old, index % (16 / lane), value));
}

/* movd, movq, movss and movsd, but for the forms that merge two registers. */
static void move_scalar(X86Lifter *x, unsigned size) {
    IrValue value = x86_read_scalar(x, 1, size);
    if (x86_is_vector(x, 0)) {
        x86_write_vector(x, 0, vector_of_lanes(x->ir, &value, 1));
    } else {
        x86_write(x, 0, value);
    }
}

static void move_float(X86Lifter *x, unsigned size) {
    if (x86_is_vector(x, 0) && x86_is_vector(x, 1)) {
        insert_lane(x, size, 0);
    } else {
        move_scalar(x, size);
    }
}

static void lift_insertps(X86Lifter *x) {
    unsigned first = x86_first_source(x), control = x86_last_immediate(x);
    uint8_t picks[4];
    for (unsigned i = 0; i < 4; i++) {
        unsigned source = x86_is_memory(x, first + 1) ? 0 : control >> 6;
        picks[i] = control >> i & 1 ? VECTOR_ZERO_LANE : i == (control >> 4 & 3) ? 4 + source : i;
    }
    Vector old = x86_read_vector(x, first), new = x86_read_vector(x, first + 1);
    x86_write_vector(x, 0, vector_permute(x->ir, 4, old, new, picks, 2));
}

static void broadcast(X86Lifter *x, unsigned lane) {
    x86_write_vector(x, 0, vector_splat(x->ir, x86_read_scalar(x, 1, lane), x->size / 8));
}

/* pmovsx and pmovzx: opcodes 0x20 to 0x25 and 0x30 to 0x35 of the second map. */
static bool lift_extension(X86Lifter *x) {
    static const uint8_t from[] = {1, 1, 1, 2, 2, 4}, to[] = {2, 4, 8, 4, 8, 8};
    unsigned form = (x->decoded.opcode & ~0x10u) - 0x20;
    if (x->decoded.opcode_map != ZYDIS_OPCODE_MAP_0F38 || form > 5) return false;
    bool is_signed = x->decoded.opcode < 0x30;
    Vector source = x86_read_vector(x, 1);
    x86_write_vector(x, 0,
                     vector_widen(x->ir, source, from[form], to[form], is_signed, x->size / 8));
    return true;
}

bool x86_lift_shuffle(X86Lifter *x) {
    switch (x->decoded.mnemonic) {
    case SSE(MOVAPS):
    case SSE(MOVAPD):
    case SSE(MOVUPS):
    case SSE(MOVUPD):
    case SSE(MOVDQA):
    case SSE(MOVDQU):
    case SSE(LDDQU):
    case SSE(MOVNTDQ):
    case SSE(MOVNTDQA):
    case SSE(MOVNTPS):
    case SSE(MOVNTPD): x86_write_vector(x, 0, x86_read_vector(x, 1)); break;
    case SSE(MOVD): move_scalar(x, 4); break;
    case SSE(MOVQ): move_scalar(x, 8); break;
    case SSE(MOVSS): move_float(x, 4); break;
    case SSE(MOVSD): move_float(x, 8); break;
    case SSE(MOVLPS):
    case SSE(MOVLPD): (x86_is_memory(x, 0) ? extract_lane : insert_lane)(x, 8, 0); break;
    case SSE(MOVHPS):
    case SSE(MOVHPD): (x86_is_memory(x, 0) ? extract_lane : insert_lane)(x, 8, 1); break;
    case SSE(PEXTRB): extract_lane(x, 1, x86_last_immediate(x)); break;
    case SSE(PEXTRW): extract_lane(x, 2, x86_last_immediate(x)); break;
    case SSE(EXTRACTPS):
    case SSE(PEXTRD): extract_lane(x, 4, x86_last_immediate(x)); break;
    case SSE(PEXTRQ): extract_lane(x, 8, x86_last_immediate(x)); break;
    case SSE(PINSRB): insert_lane(x, 1, x86_last_immediate(x)); break;
    case SSE(PINSRW): insert_lane(x, 2, x86_last_immediate(x)); break;
    case SSE(PINSRD): insert_lane(x, 4, x86_last_immediate(x)); break;
    case SSE(PINSRQ): insert_lane(x, 8, x86_last_immediate(x)); break;
    case SSE(INSERTPS): lift_insertps(x); break;
    case MNEMONIC(VPBROADCASTB): broadcast(x, 1); break;
    case MNEMONIC(VPBROADCASTW): broadcast(x, 2); break;
    case MNEMONIC(VBROADCASTSS):
    case MNEMONIC(VPBROADCASTD): broadcast(x, 4); break;
    case MNEMONIC(VBROADCASTSD):
    case MNEMONIC(VPBROADCASTQ): broadcast(x, 8); break;
    case MNEMONIC(VBROADCASTF128):
    case MNEMONIC(VBROADCASTI128): {
        Vector half = x86_read_vector(x, 1);
        x86_write_vector(x, 0, vector_join(half, half));
        break;
    }
    default: return lift_extension(x) || lift_across_halves(x);
    }
    return true;
}
