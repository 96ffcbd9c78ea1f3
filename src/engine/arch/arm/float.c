/* The coprocessors: VFP, and the register that holds the thread pointer. */
#include <math.h>

#include "engine/arch/arm/lift.h"
#include "engine/ir/evaluate_float.h"

#define RN arm_field(a, 16, 4)
#define RT arm_field(a, 12, 4)

/* A register's number is four bits and one more, which is its top for a double and else its end. */
static unsigned number_at(const ArmLifter *a, unsigned low, unsigned extra, unsigned size) {
    unsigned field = arm_field(a, low, 4), bit = arm_bit(a, extra);
    return size == 8 ? bit << 4 | field : field << 1 | bit;
}

#define VD(size) number_at(a, 12, 22, size)
#define VN(size) number_at(a, 16, 7, size)
#define VM(size) number_at(a, 0, 5, size)

static IrValue get(ArmLifter *a, unsigned number, unsigned size) {
    IrValue whole = ir_get(a->ir, ARM_DOUBLES + number * size / 8, 8);
    return ir_extract(a->ir, whole, number * size % 8, size);
}

static void put(ArmLifter *a, unsigned number, IrValue value) {
    unsigned size = ir_size(a->ir, value), reg = ARM_DOUBLES + number * size / 8;
    if (size < 8) value = ir_insert(a->ir, ir_get(a->ir, reg, 8), number * size % 8, value);
    ir_put(a->ir, reg, value);
}

static bool not_modelled(ArmLifter *a) {
    return arm_opaque(a, NO_REGISTER, NO_REGISTER, NO_REGISTER);
}

/* vldr, vstr, vldm and vstm. */
static bool lift_access(ArmLifter *a, unsigned size) {
    IrInstruction *ir = a->ir;
    bool is_single = arm_bit(a, 24) && !arm_bit(a, 21), goes_up = arm_bit(a, 23);
    uint32_t bytes = 4 * arm_field(a, 0, 8), count = is_single ? 1 : bytes / size;
    if (!is_single &&
        (arm_bit(a, 24) == goes_up || !count || VD(size) + count > 32 || RN == ARM_PC))
        return false;
    IrValue base = arm_get_base(a, RN);
    uint32_t change = goes_up ? bytes : -bytes, offset = arm_bit(a, 24) ? change : 0;
    for (unsigned i = 0; i < count; i++, offset += size) {
        IrValue at = ir_with_const(ir, IR_ADD, base, offset);
        if (arm_bit(a, 20)) put(a, VD(size) + i, ir_load(ir, at, size));
        if (!arm_bit(a, 20)) ir_store(ir, at, get(a, VD(size) + i, size));
    }
    if (arm_bit(a, 21)) arm_put(a, RN, ir_with_const(ir, IR_ADD, base, change));
    return true;
}

static void move_word(ArmLifter *a, unsigned single, unsigned reg) {
    if (arm_bit(a, 20)) arm_put(a, reg, get(a, single, 4));
    if (!arm_bit(a, 20)) put(a, single, arm_get(a, reg));
}

static bool lift_pair_move(ArmLifter *a, unsigned size) {
    unsigned first = VM(size) * size / 4;
    if (!arm_bit(a, 20) && first % 2 == 0) {
        IrValue low = arm_get(a, RT);
        put(a, first / 2, ir_concat(a->ir, low, arm_get(a, RN)));
    } else {
        move_word(a, first, RT);
        move_word(a, first + 1, RN);
    }
    return RT != ARM_PC && RN != ARM_PC && arm_matches(a, 0xd0, 0x10);
}

static bool lift_move(ArmLifter *a) {
    if (arm_matches(a, 0x0fffffff, 0x0ef1fa10)) { /* vmrs APSR_nzcv, fpscr */
        for (unsigned i = 0; i < NZCV_COUNT; i++)
            ir_put(a->ir, ARM_FLAGS + i, ir_get(a->ir, ARM_FLOAT_FLAGS + i, 1));
        a->has_set_flags = true;
        return true;
    }
    if (arm_matches(a, 0x00e0017f, 0x10)) {
        move_word(a, VN(4), RT);
    } else if (arm_matches(a, 0x00c0017f, 0x110)) {
        move_word(a, 2 * VN(8) + arm_bit(a, 21), RT);
    } else {
        bool reads = arm_bit(a, 20);
        arm_opaque(a, reads ? RT : NO_REGISTER, reads ? NO_REGISTER : RT, NO_REGISTER);
    }
    return RT != ARM_PC;
}

/* Between a float and a 32-bit number with a fraction, in place. */
static bool lift_fixed_point(ArmLifter *a, unsigned size) {
    IrInstruction *ir = a->ir;
    if (!arm_bit(a, 7)) return not_modelled(a);
    int fraction = 32 - (int)VM(4);
    bool is_signed = !arm_bit(a, 16);
    IrValue value = get(a, VD(size), size);
    if (arm_bit(a, 18)) {
        value = ir_with_const(ir, IR_FMUL, value, ir_float_bits(ldexp(1, fraction), size));
        value = ir_convert(ir, is_signed ? IR_FLOAT_TO_SINT : IR_FLOAT_TO_UINT, 4, value, 0);
        put(a, VD(size), ir_resize(ir, value, size, is_signed));
    } else {
        value = ir_convert(ir, is_signed ? IR_SINT_TO_FLOAT : IR_UINT_TO_FLOAT, size,
                           ir_extract(ir, value, 0, 4), 0);
        put(a, VD(size),
            ir_with_const(ir, IR_FMUL, value, ir_float_bits(ldexp(1, -fraction), size)));
    }
    return true;
}

static bool lift_one_source(ArmLifter *a, unsigned size) {
    static const IrOp unary[] = {IR_CONST, IR_FABS, IR_FNEG, IR_FSQRT};
    IrInstruction *ir = a->ir;
    unsigned op = RN, form = 2 * op + arm_bit(a, 7);
    IrValue x = get(a, VM(size), size);
    if (!arm_bit(a, 6)) {
        put(a, VD(size), ir_const(ir, size, nzcv_float_immediate(op << 4 | (a->word & 15), size)));
    } else if (op < 2) {
        put(a, VD(size), form ? ir_unary(ir, unary[form], x) : x);
    } else if (op == 4 || op == 5) {
        if (op == 5) x = ir_const(ir, size, 0);
        nzcv_put(ir, ARM_FLOAT_FLAGS, nzcv_of_floats(ir, get(a, VD(size), size), x));
    } else if (form == 15) {
        put(a, VD(12 - size), ir_convert(ir, IR_FRESIZE, 12 - size, x, 0));
    } else if (op == 8) {
        IrOp conversion = arm_bit(a, 7) ? IR_SINT_TO_FLOAT : IR_UINT_TO_FLOAT;
        put(a, VD(size), ir_convert(ir, conversion, size, get(a, VM(4), 4), 0));
    } else if (op == 12 || op == 13) {
        if (!arm_bit(a, 7)) x = ir_convert(ir, IR_FROUND, size, x, IR_ROUND_EVEN);
        put(a, VD(4), ir_convert(ir, op == 13 ? IR_FLOAT_TO_SINT : IR_FLOAT_TO_UINT, 4, x, 0));
    } else {
        return op >= 10 ? lift_fixed_point(a, size) : not_modelled(a);
    }
    return true;
}

static bool lift_arithmetic(ArmLifter *a, unsigned size) {
    enum { VMLA, VNMLS, VMUL, VADD, VDIV, VFNMS, VFMA, OTHER };
    IrInstruction *ir = a->ir;
    unsigned op = arm_bit(a, 23) << 2 | arm_field(a, 20, 2);
    if (op == OTHER) return lift_one_source(a, size);
    bool negates = arm_bit(a, 6);
    IrValue x = get(a, VN(size), size), y = get(a, VM(size), size), result;
    if (op == VADD || op == VDIV) {
        result = ir_binary(ir, op == VDIV ? IR_FDIV : negates ? IR_FSUB : IR_FADD, x, y);
    } else if (op == VMUL) {
        result = ir_binary(ir, IR_FMUL, x, y);
        if (negates) result = ir_unary(ir, IR_FNEG, result);
    } else {
        IrValue addend = get(a, VD(size), size);
        if (op == VNMLS || op == VFNMS) addend = ir_unary(ir, IR_FNEG, addend);
        result =
            op > VDIV
                ? ir_ternary(ir, IR_FMA, negates ? ir_unary(ir, IR_FNEG, x) : x, y, addend)
                : ir_binary(ir, negates ? IR_FSUB : IR_FADD, addend, ir_binary(ir, IR_FMUL, x, y));
    }
    put(a, VD(size), result);
    return op != VDIV || !negates;
}

bool arm_lift_coprocessor(ArmLifter *a) {
    unsigned size = arm_bit(a, 8) ? 8 : 4;
    if (arm_matches(a, 0x0fff0fff, 0x0e1d0f70)) {
        arm_put(a, RT, ir_get(a->ir, ARM_THREAD, 4));
        return RT != ARM_PC;
    }
    if (!arm_matches(a, 0xe00, 0xa00)) {
        a->ir->traits |= SCAN_UNUSUAL;
        bool reads = arm_matches(a, 0x0f100010, 0x0e100010);
        return arm_opaque(a, reads ? RT : NO_REGISTER, reads ? NO_REGISTER : RT, NO_REGISTER);
    }
    if (a->word >> 28 > ARM_ALWAYS) return not_modelled(a);
    if (arm_matches(a, 0x0fe00000, 0x0c400000)) return lift_pair_move(a, size);
    if (!arm_bit(a, 25)) return lift_access(a, size);
    return arm_bit(a, 4) ? lift_move(a) : lift_arithmetic(a, size);
}
