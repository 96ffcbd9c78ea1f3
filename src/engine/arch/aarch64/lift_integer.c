/* AArch64 data processing on general registers. */
#include "engine/arch/aarch64/lift.h"

static const IrOp shifts[] = {IR_SHL, IR_SHR, IR_SAR, IR_ROR};

static uint64_t ones(unsigned count) {
    return count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

static void add_or_subtract(A64Lifter *a, IrValue x, IrValue y, bool may_write_sp) {
    IrInstruction *ir = a->ir;
    bool subtracts = a64_bit(a, 30), sets_flags = a64_bit(a, 29);
    IrValue result = ir_binary(ir, subtracts ? IR_SUB : IR_ADD, x, y);
    if (sets_flags) a64_put_flags(a, nzcv_of_sum(a->ir, subtracts, x, y));
    /* Code that keeps the result goes on to test it, rather than its operands. */
    if (sets_flags && a->rd != A64_SP) ir_put(ir, A64_Z, ir_with_const(ir, IR_EQ, result, 0));
    (may_write_sp && !sets_flags ? a64_put_sp : a64_put)(a, a->rd, result);
}

static void logic(A64Lifter *a, IrValue y, bool may_write_sp) {
    static const IrOp ops[] = {IR_AND, IR_OR, IR_XOR, IR_AND};
    IrInstruction *ir = a->ir;
    unsigned opc = a64_field(a, 29, 2);
    bool is_move = opc == 1 && a->rn == A64_SP, sets_flags = opc == 3;
    IrValue result = is_move ? y : ir_binary(ir, ops[opc], a64_get(a, a->rn, a64_size(a)), y);
    if (sets_flags) {
        IrValue clear = ir_const(ir, 1, 0), n = ir_with_const(ir, IR_SLT, result, 0);
        a64_put_flags(a, nzcv_of(a->ir, n, ir_with_const(ir, IR_EQ, result, 0), clear, clear));
    }
    (may_write_sp && !sets_flags ? a64_put_sp : a64_put)(a, a->rd, result);
}

/* A run of ones, rotated within an element that repeats. */
static bool lift_logic_immediate(A64Lifter *a) {
    unsigned imms = a64_field(a, 10, 6), pattern = a64_bit(a, 22) << 6 | (~imms & 63);
    if (pattern < 2) return false;
    unsigned element = 1u << (31 - __builtin_clz(pattern));
    unsigned length = imms % element + 1, rotation = a64_field(a, 16, 6) % element;
    if (length == element || element > 8 * a64_size(a)) return false;
    uint64_t value = ones(length) * (UINT64_MAX / ones(element));
    if (rotation) value = value >> rotation | value << (64 - rotation);
    logic(a, ir_const(a->ir, a64_size(a), value), true);
    return true;
}

static bool lift_move_wide(A64Lifter *a) {
    IrInstruction *ir = a->ir;
    unsigned size = a64_size(a), offset = 2 * a64_field(a, 21, 2), opc = a64_field(a, 29, 2);
    uint64_t half = a64_field(a, 5, 16), value = half << 8 * offset;
    if (opc == 1 || offset >= size) return false;
    a64_put(a, a->rd,
            opc == 3 ? ir_insert(ir, a64_get(a, a->rd, size), offset, ir_const(ir, 2, half))
                     : ir_const(ir, size, opc ? value : ~value));
    return true;
}

/* The low `width` bits, extended. Widths that are sizes say so, as the source did. */
static IrValue low_bits(A64Lifter *a, IrValue value, unsigned width, bool is_signed) {
    IrInstruction *ir = a->ir;
    unsigned size = ir_size(ir, value), unused = 8 * size - width;
    if (width == 8 || width == 16 || width == 32 || !unused) {
        return ir_resize(ir, ir_extract(ir, value, 0, width / 8), size, is_signed);
    }
    if (!is_signed) return ir_with_const(ir, IR_AND, value, ones(width));
    return ir_with_const(ir, IR_SAR, ir_with_const(ir, IR_SHL, value, unused), unused);
}

static bool lift_bitfield(A64Lifter *a) {
    IrInstruction *ir = a->ir;
    unsigned size = a64_size(a), bits = 8 * size, opc = a64_field(a, 29, 2);
    unsigned immr = a64_field(a, 16, 6), imms = a64_field(a, 10, 6);
    if (opc == 3 || a64_bit(a, 22) != a64_bit(a, 31) || immr >= bits || imms >= bits) return false;
    bool is_signed = opc == 0, extracts = imms >= immr;
    unsigned from = extracts ? immr : 0, to = extracts ? 0 : bits - immr, width = imms + 1 - from;
    IrValue field = ir_with_const(ir, is_signed ? IR_SAR : IR_SHR, a64_get(a, a->rn, size), from);
    if (from + to + width < bits) field = low_bits(a, field, width, is_signed);
    field = ir_with_const(ir, IR_SHL, field, to);
    if (opc == 1) {
        IrValue kept = ir_with_const(ir, IR_AND, a64_get(a, a->rd, size), ~(ones(width) << to));
        field = ir_binary(ir, IR_OR, kept, field);
    }
    a64_put(a, a->rd, field);
    return true;
}

static bool lift_extract(A64Lifter *a) {
    IrInstruction *ir = a->ir;
    unsigned size = a64_size(a), lsb = a64_field(a, 10, 6);
    if (lsb >= 8 * size) return false;
    IrValue result =
        ir_with_const(ir, a->rn == a->rm ? IR_ROR : IR_SHR, a64_get(a, a->rm, size), lsb);
    if (a->rn != a->rm) {
        IrValue high = ir_with_const(ir, IR_SHL, a64_get(a, a->rn, size), 8 * size - lsb);
        result = ir_binary(ir, IR_OR, result, high);
    }
    a64_put(a, a->rd, result);
    return true;
}

bool a64_lift_immediate(A64Lifter *a) {
    IrInstruction *ir = a->ir;
    switch (a64_field(a, 23, 3)) {
    case 0:
    case 1: {
        uint64_t offset = a64_signed_field(a, 5, 19) << 2 | a64_field(a, 29, 2);
        uint64_t page = ir->address & ~(uint64_t)0xfff;
        a64_put(a, a->rd,
                ir_address(ir, 8, a64_bit(a, 31) ? page + (offset << 12) : ir->address + offset));
        return true;
    }
    case 2: {
        IrValue y = ir_const(ir, a64_size(a), a64_field(a, 10, 12) << 12 * a64_bit(a, 22));
        add_or_subtract(a, a64_get_sp(a, a->rn, a64_size(a)), y, true);
        return true;
    }
    case 4: return lift_logic_immediate(a);
    case 5: return lift_move_wide(a);
    case 6: return lift_bitfield(a);
    case 7: return a64_matches(a, 0x60200000, 0) && lift_extract(a);
    default: return false;
    }
}

static void lift_with_carry(A64Lifter *a) {
    IrInstruction *ir = a->ir;
    bool subtracts = a64_bit(a, 30);
    IrValue x = a64_get(a, a->rn, a64_size(a)), y = a64_get(a, a->rm, a64_size(a));
    IrValue carry = ir_get(ir, A64_C, 1);
    IrSum sum = subtracts ? ir_subtract_with_borrow(ir, x, y, ir_not(ir, carry))
                          : ir_add_with_carry(ir, x, y, carry);
    if (a64_bit(a, 29)) {
        IrValue n = ir_with_const(ir, IR_SLT, sum.value, 0);
        IrValue z = ir_with_const(ir, IR_EQ, sum.value, 0);
        IrValue c = subtracts ? ir_not(ir, sum.carries) : sum.carries;
        a64_put_flags(a, nzcv_of(a->ir, n, z, c, sum.overflows));
    }
    a64_put(a, a->rd, sum.value);
}

static void lift_select(A64Lifter *a) {
    IrInstruction *ir = a->ir;
    IrValue x = a64_get(a, a->rn, a64_size(a)), y = a64_get(a, a->rm, a64_size(a));
    if (a64_bit(a, 30)) {
        y = ir_unary(ir, a64_bit(a, 10) ? IR_NEG : IR_NOT, y);
    } else {
        y = ir_with_const(ir, IR_ADD, y, a64_bit(a, 10));
    }
    a64_put(a, a->rd, ir_select(ir, a64_condition(a, a64_field(a, 12, 4)), x, y));
}

static bool lift_two_sources(A64Lifter *a) {
    IrInstruction *ir = a->ir;
    unsigned size = a64_size(a), opcode = a64_field(a, 10, 6);
    IrValue x = a64_get(a, a->rn, size), y = a64_get(a, a->rm, size);
    if (opcode / 2 == 1) {
        a64_put(a, a->rd, ir_binary(ir, opcode == 2 ? IR_UDIV : IR_SDIV, x, y));
    } else if (opcode / 4 == 2) {
        IrValue count = ir_with_const(ir, IR_AND, ir_extract(ir, y, 0, 4), 8 * size - 1);
        a64_put(a, a->rd, ir_binary(ir, shifts[opcode % 4], x, count));
    } else {
        return false;
    }
    return true;
}

static bool lift_one_source(A64Lifter *a) {
    IrInstruction *ir = a->ir;
    unsigned size = a64_size(a), opcode = a64_field(a, 10, 6);
    /* Pointer authentication: the IR's pointers carry no signature. */
    if (a->rm == 1) return size == 8 && opcode <= 17;
    if (a->rm) return false;
    IrValue x = a64_get(a, a->rn, size);
    if (opcode == 0) {
        x = ir_unary(ir, IR_BIT_REVERSE, x);
    } else if (opcode == 1) {
        uint64_t even = 0x00ff00ff00ff00ff;
        IrValue up = ir_with_const(ir, IR_SHL, ir_with_const(ir, IR_AND, x, even), 8);
        IrValue down = ir_with_const(ir, IR_AND, ir_with_const(ir, IR_SHR, x, 8), even);
        x = ir_binary(ir, IR_OR, up, down);
    } else if (opcode == 2 || (opcode == 3 && size == 8)) {
        x = ir_unary(ir, IR_BSWAP, x);
        if (opcode == 2 && size == 8) x = ir_with_const(ir, IR_ROR, x, 32);
    } else if (opcode == 4) {
        x = ir_unary(ir, IR_CLZ, x);
    } else if (opcode == 5) {
        x = ir_binary(ir, IR_XOR, x, ir_with_const(ir, IR_SAR, x, 8 * size - 1));
        x = ir_with_const(ir, IR_SUB, ir_unary(ir, IR_CLZ, x), 1);
    } else {
        return false;
    }
    a64_put(a, a->rd, x);
    return true;
}

static bool lift_multiply(A64Lifter *a) {
    IrInstruction *ir = a->ir;
    unsigned size = a64_size(a), form = a64_field(a, 21, 2), from = form == 1 ? 4 : size;
    bool is_signed = !a64_bit(a, 23);
    if (form == 3 || (form ? size != 8 : !is_signed)) return false;
    IrValue x = ir_resize(ir, a64_get(a, a->rn, from), size, is_signed);
    IrValue y = ir_resize(ir, a64_get(a, a->rm, from), size, is_signed);
    if (form == 2) {
        a64_put(a, a->rd, ir_binary(ir, is_signed ? IR_SMUL_HIGH : IR_UMUL_HIGH, x, y));
    } else {
        IrValue product = ir_binary(ir, IR_MUL, x, y), base = a64_get(a, a64_field(a, 10, 5), size);
        a64_put(a, a->rd, ir_binary(ir, a64_bit(a, 15) ? IR_SUB : IR_ADD, base, product));
    }
    return true;
}

static bool lift_shifted_register(A64Lifter *a) {
    IrInstruction *ir = a->ir;
    unsigned size = a64_size(a), count = a64_field(a, 10, 6);
    if (count >= 8 * size) return false;
    IrValue y = ir_with_const(ir, shifts[a64_field(a, 22, 2)], a64_get(a, a->rm, size), count);
    if (a64_bit(a, 24)) {
        add_or_subtract(a, a64_get(a, a->rn, size), y, false);
    } else {
        logic(a, a64_bit(a, 21) ? ir_unary(ir, IR_NOT, y) : y, false);
    }
    return true;
}

bool a64_lift_register(A64Lifter *a) {
    unsigned size = a64_size(a);
    if (a64_matches(a, 0x1fe00000, 0x0b200000)) {
        IrValue y = a64_get_extended(a, a->rm, a64_field(a, 13, 3), size, a64_field(a, 10, 3));
        add_or_subtract(a, a64_get_sp(a, a->rn, size), y, true);
    } else if (!a64_bit(a, 28)) {
        return lift_shifted_register(a);
    } else if (a64_matches(a, 0x1fe0fc00, 0x1a000000)) {
        lift_with_carry(a);
    } else if (a64_matches(a, 0x3fe00410, 0x3a400000)) {
        IrValue y = a64_bit(a, 11) ? ir_const(a->ir, size, a->rm) : a64_get(a, a->rm, size);
        a64_put_flags_if(a, nzcv_of_sum(a->ir, a64_bit(a, 30), a64_get(a, a->rn, size), y));
    } else if (a64_matches(a, 0x3fe00800, 0x1a800000)) {
        lift_select(a);
    } else if (a64_matches(a, 0x3fe00000, 0x1ac00000)) {
        return a64_bit(a, 30) ? lift_one_source(a) : lift_two_sources(a);
    } else {
        return a64_matches(a, 0x7f000000, 0x1b000000) && lift_multiply(a);
    }
    return true;
}
