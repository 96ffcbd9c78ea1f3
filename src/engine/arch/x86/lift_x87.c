/* The x87. Its registers are modelled as doubles, which is the precision that Windows runs it at;
 * a long double loses its last 11 bits. Pushing and popping move every register, and SSA makes
 * those moves vanish. */
#include "engine/arch/x86/lift.h"

#include "engine/ir/evaluate_float.h"

static IrValue top(X86Lifter *x) {
    return ir_get(x->ir, X86_ST0, 8);
}

static void push(X86Lifter *x, IrValue value) {
    for (unsigned i = 7; i; i--) ir_put(x->ir, X86_ST0 + i, ir_get(x->ir, X86_ST0 + i - 1, 8));
    ir_put(x->ir, X86_ST0, value);
}

static void pop(X86Lifter *x, unsigned times) {
    for (unsigned i = 0; times && i + times < 8; i++) {
        ir_put(x->ir, X86_ST0 + i, ir_get(x->ir, X86_ST0 + i + times, 8));
    }
}

static unsigned register_of(const X86Lifter *x, unsigned index) {
    return X86_ST0 + (unsigned)ZydisRegisterGetId(x->operands[index].reg.value);
}

static IrValue read_operand(X86Lifter *x, unsigned index) {
    IrInstruction *ir = x->ir;
    if (!x86_is_memory(x, index)) return ir_get(ir, register_of(x, index), 8);
    if (x86_size(x, index) == 10) {
        IrValue address = x86_address(x, index), significand = ir_load(ir, address, 8);
        IrValue exponent = ir_load(ir, ir_with_const(ir, IR_ADD, address, 8), 2);
        return ir_binary(ir, IR_FROM_EXTENDED, significand, exponent);
    }
    IrValue value = x86_read(x, index);
    if (x->operands[index].element_type == ZYDIS_ELEMENT_TYPE_INT) {
        return ir_convert(ir, IR_SINT_TO_FLOAT, 8, value, 0);
    }
    return ir_size(ir, value) == 8 ? value : ir_convert(ir, IR_FRESIZE, 8, value, 0);
}

/* The operand that is not the top of the stack, unless both are. */
static unsigned other_operand(const X86Lifter *x) {
    return x86_is_memory(x, 0) || register_of(x, 0) != X86_ST0 ? 0 : 1;
}

static void lift_store(X86Lifter *x, unsigned pops) {
    IrInstruction *ir = x->ir;
    IrValue value = top(x);
    if (!x86_is_memory(x, 0)) {
        ir_put(ir, register_of(x, 0), value);
    } else if (x->size == 10) {
        IrValue address = x86_address(x, 0), upper = ir_with_const(ir, IR_ADD, address, 8);
        ir_store(ir, address, ir_convert(ir, IR_EXTENDED_SIGNIFICAND, 8, value, 0));
        ir_store(ir, upper, ir_convert(ir, IR_EXTENDED_EXPONENT, 2, value, 0));
    } else {
        x86_write(x, 0, x->size == 8 ? value : ir_convert(ir, IR_FRESIZE, 4, value, 0));
    }
    pop(x, pops);
}

/* The control word's two rounding bits count as IrRounding does. */
static IrValue rounded_top(X86Lifter *x) {
    IrInstruction *ir = x->ir;
    IrValue mode = ir_with_const(ir, IR_AND, ir_get(ir, X86_FPU_CONTROL, 2), 3 << 10);
    IrValue value = top(x), result = ir_convert(ir, IR_FROUND, 8, value, IR_ROUND_EVEN);
    for (unsigned rounding = IR_ROUND_DOWN; rounding <= IR_ROUND_TO_ZERO; rounding++) {
        IrValue applies = ir_with_const(ir, IR_EQ, mode, rounding << 10);
        result = ir_select(ir, applies, ir_convert(ir, IR_FROUND, 8, value, rounding), result);
    }
    return result;
}

static void store_integer(X86Lifter *x, IrValue value, unsigned pops) {
    x86_write(x, 0, ir_convert(x->ir, IR_FLOAT_TO_SINT, x->size, value, true));
    pop(x, pops);
}

static void lift_arithmetic(X86Lifter *x, IrOp op, bool is_reversed, unsigned pops) {
    bool has_memory = x86_is_memory(x, 0) || x86_is_memory(x, 1);
    unsigned target = has_memory ? X86_ST0 : register_of(x, 0);
    IrValue a = ir_get(x->ir, target, 8), b = read_operand(x, x86_is_memory(x, 0) ? 0 : 1);
    ir_put(x->ir, target, ir_binary(x->ir, op, is_reversed ? b : a, is_reversed ? a : b));
    pop(x, pops);
}

static void compare_into_status(X86Lifter *x, IrValue other, unsigned pops) {
    IrInstruction *ir = x->ir;
    IrValue value = top(x), unordered = ir_binary(ir, IR_FUNORDERED, value, other);
    ir_put(ir, X86_C0, ir_not(ir, ir_binary(ir, IR_FLE, other, value)));
    ir_put(ir, X86_C1, ir_const(ir, 1, 0));
    ir_put(ir, X86_C2, unordered);
    ir_put(ir, X86_C3, ir_binary(ir, IR_BOOL_OR, ir_binary(ir, IR_FEQ, value, other), unordered));
    pop(x, pops);
}

/* A denormal double is a normal number at the x87's width, and no register is taken to be empty. */
static void classify(X86Lifter *x) {
    IrInstruction *ir = x->ir;
    const uint64_t infinity = (uint64_t)0x7ff << 52;
    IrValue value = top(x), magnitude = ir_with_const(ir, IR_AND, value, INT64_MAX);
    IrValue is_zero = ir_with_const(ir, IR_EQ, magnitude, 0);
    ir_put(ir, X86_C0, ir_not(ir, ir_with_const(ir, IR_ULT, magnitude, infinity)));
    ir_put(ir, X86_C1, ir_with_const(ir, IR_SLT, value, 0));
    ir_put(ir, X86_C2,
           ir_binary(ir, IR_BOOL_AND, ir_not(ir, is_zero),
                     ir_with_const(ir, IR_ULE, magnitude, infinity)));
    ir_put(ir, X86_C3, is_zero);
}

static void compare_into_flags(X86Lifter *x, unsigned pops) {
    IrValue value = top(x);
    x86_compare_floats(x, value, read_operand(x, other_operand(x)));
    pop(x, pops);
}

/* Only the condition bits: compilers read the status word for nothing else. */
static IrValue status_word(X86Lifter *x) {
    static const uint8_t positions[] = {0, 1, 2, 6};
    IrInstruction *ir = x->ir;
    IrValue upper = ir_get(ir, X86_C0, 1);
    for (unsigned i = 1; i < sizeof positions; i++) {
        IrValue bit = ir_with_const(ir, IR_SHL, ir_get(ir, X86_C0 + i, 1), positions[i]);
        upper = ir_binary(ir, IR_OR, upper, bit);
    }
    return ir_concat(ir, ir_const(ir, 1, 0), upper);
}

static void lift_conditional_move(X86Lifter *x) {
    static const uint8_t conditions[] = {2, 4, 6, 10}; /* Below, equal, either, unordered. */
    unsigned code = conditions[x->decoded.raw.modrm.reg % 4] + x->decoded.opcode % 2;
    IrValue old = top(x), new = read_operand(x, 1);
    ir_put(x->ir, X86_ST0, ir_select(x->ir, x86_condition(x, code), new, old));
}

static void push_number(X86Lifter *x, double value) {
    push(x, ir_const(x->ir, 8, ir_float_bits(value, 8)));
}

/* These are not modelled, but the depth of the stack after them must be. */
static void lift_transcendental(X86Lifter *x, unsigned inputs, unsigned results) {
    IrInstruction *ir = x->ir;
    for (unsigned i = inputs; i--;) ir_unary(ir, IR_OPAQUE_INPUT, ir_get(ir, X86_ST0 + i, 8));
    ir_opaque(ir, ZydisMnemonicGetString(x->decoded.mnemonic));
    pop(x, inputs);
    for (unsigned i = 0; i < results; i++) push(x, ir_opaque_result(ir, 8, i));
}

bool x86_lift_x87(X86Lifter *x) {
    IrInstruction *ir = x->ir;
    switch (x->decoded.mnemonic) {
    case MNEMONIC(FLD):
    case MNEMONIC(FILD):
        push(x, read_operand(x, x86_is_memory(x, 0) ? 0 : other_operand(x)));
        break;
    case MNEMONIC(FLDZ): push_number(x, 0); break;
    case MNEMONIC(FLD1): push_number(x, 1); break;
    case MNEMONIC(FLDPI): push_number(x, 3.141592653589793); break;
    case MNEMONIC(FLDL2E): push_number(x, 1.4426950408889634); break;
    case MNEMONIC(FLDL2T): push_number(x, 3.321928094887362); break;
    case MNEMONIC(FLDLG2): push_number(x, 0.3010299956639812); break;
    case MNEMONIC(FLDLN2): push_number(x, 0.6931471805599453); break;
    case MNEMONIC(FST): lift_store(x, 0); break;
    case MNEMONIC(FSTP): lift_store(x, 1); break;
    case MNEMONIC(FIST): store_integer(x, rounded_top(x), 0); break;
    case MNEMONIC(FISTP): store_integer(x, rounded_top(x), 1); break;
    case MNEMONIC(FISTTP): store_integer(x, top(x), 1); break;
    case MNEMONIC(FRNDINT): ir_put(ir, X86_ST0, rounded_top(x)); break;
    case MNEMONIC(FADD):
    case MNEMONIC(FIADD): lift_arithmetic(x, IR_FADD, false, 0); break;
    case MNEMONIC(FADDP): lift_arithmetic(x, IR_FADD, false, 1); break;
    case MNEMONIC(FMUL):
    case MNEMONIC(FIMUL): lift_arithmetic(x, IR_FMUL, false, 0); break;
    case MNEMONIC(FMULP): lift_arithmetic(x, IR_FMUL, false, 1); break;
    case MNEMONIC(FSUB):
    case MNEMONIC(FISUB): lift_arithmetic(x, IR_FSUB, false, 0); break;
    case MNEMONIC(FSUBP): lift_arithmetic(x, IR_FSUB, false, 1); break;
    case MNEMONIC(FSUBR):
    case MNEMONIC(FISUBR): lift_arithmetic(x, IR_FSUB, true, 0); break;
    case MNEMONIC(FSUBRP): lift_arithmetic(x, IR_FSUB, true, 1); break;
    case MNEMONIC(FDIV):
    case MNEMONIC(FIDIV): lift_arithmetic(x, IR_FDIV, false, 0); break;
    case MNEMONIC(FDIVP): lift_arithmetic(x, IR_FDIV, false, 1); break;
    case MNEMONIC(FDIVR):
    case MNEMONIC(FIDIVR): lift_arithmetic(x, IR_FDIV, true, 0); break;
    case MNEMONIC(FDIVRP): lift_arithmetic(x, IR_FDIV, true, 1); break;
    case MNEMONIC(FCHS): ir_put(ir, X86_ST0, ir_unary(ir, IR_FNEG, top(x))); break;
    case MNEMONIC(FABS): ir_put(ir, X86_ST0, ir_unary(ir, IR_FABS, top(x))); break;
    case MNEMONIC(FSQRT): ir_put(ir, X86_ST0, ir_unary(ir, IR_FSQRT, top(x))); break;
    case MNEMONIC(FXCH): {
        IrValue old = top(x);
        ir_put(ir, X86_ST0, read_operand(x, other_operand(x)));
        ir_put(ir, register_of(x, other_operand(x)), old);
        break;
    }
    case MNEMONIC(FFREEP): pop(x, 1); break;
    case MNEMONIC(FCOM):
    case MNEMONIC(FICOM):
    case MNEMONIC(FUCOM): compare_into_status(x, read_operand(x, other_operand(x)), 0); break;
    case MNEMONIC(FCOMP):
    case MNEMONIC(FICOMP):
    case MNEMONIC(FUCOMP): compare_into_status(x, read_operand(x, other_operand(x)), 1); break;
    case MNEMONIC(FCOMPP):
    case MNEMONIC(FUCOMPP): compare_into_status(x, ir_get(ir, X86_ST0 + 1, 8), 2); break;
    case MNEMONIC(FXAM): classify(x); break;
    case MNEMONIC(FTST): compare_into_status(x, ir_const(ir, 8, 0), 0); break;
    case MNEMONIC(FCOMI):
    case MNEMONIC(FUCOMI): compare_into_flags(x, 0); break;
    case MNEMONIC(FCOMIP):
    case MNEMONIC(FUCOMIP): compare_into_flags(x, 1); break;
    case MNEMONIC(FNSTSW): x86_write(x, 0, status_word(x)); break;
    case MNEMONIC(FNSTCW): x86_write(x, 0, ir_get(ir, X86_FPU_CONTROL, 2)); break;
    case MNEMONIC(FLDCW): ir_put(ir, X86_FPU_CONTROL, x86_read(x, 0)); break;
    case MNEMONIC(FPATAN):
    case MNEMONIC(FYL2X):
    case MNEMONIC(FYL2XP1): lift_transcendental(x, 2, 1); break;
    case MNEMONIC(FPTAN):
    case MNEMONIC(FSINCOS):
    case MNEMONIC(FXTRACT): lift_transcendental(x, 1, 2); break;
    default:
        if (x->decoded.meta.category != ZYDIS_CATEGORY_FCMOV) return false;
        lift_conditional_move(x);
    }
    return true;
}
