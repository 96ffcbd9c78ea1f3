/* SSE, AVX and FMA floating point. An instruction is one function of a lane, applied to the lowest
 * lane (ss, sd) or to all (ps, pd). The rounding mode is taken to be the default, to nearest. */
#include "engine/arch/x86/lift.h"

#include <string.h>

typedef IrValue LaneFunction(X86Lifter *x, const IrValue *inputs);

/* The four forms of an instruction, in SSE and AVX. */
#define FORMS(name) SSE(name##SS) : case SSE(name##SD) : case SSE(name##PS) : case SSE(name##PD)

static const char *name_of(const X86Lifter *x) {
    return ZydisMnemonicGetString(x->decoded.mnemonic);
}

static bool is_scalar(const X86Lifter *x) {
    return name_of(x)[strlen(name_of(x)) - 2] == 's';
}

static unsigned lane_size(const X86Lifter *x) {
    return name_of(x)[strlen(name_of(x)) - 1] == 's' ? 4 : 8;
}

/* The other lanes come from the operand `rest`. */
static void write_lowest(X86Lifter *x, unsigned rest, IrValue value) {
    x86_write_vector(x, 0, vector_with_lane(x->ir, x86_read_vector(x, rest), 0, value));
}

/* Applies a function to `count` operands, from the operand `first` on. */
static void lift_lanes(X86Lifter *x, unsigned first, unsigned count, LaneFunction *function) {
    unsigned lane = lane_size(x);
    IrValue inputs[3], results[VECTOR_MAX_LANES];
    if (is_scalar(x)) {
        for (unsigned k = 0; k < count; k++) inputs[k] = x86_read_scalar(x, first + k, lane);
        write_lowest(x, count == 3 ? 0 : x86_first_source(x), function(x, inputs));
        return;
    }
    Vector vectors[3];
    for (unsigned k = 0; k < count; k++) vectors[k] = x86_read_vector(x, first + k);
    unsigned lane_count = vector_lane_count(vectors[0], lane);
    for (unsigned i = 0; i < lane_count; i++) {
        for (unsigned k = 0; k < count; k++) inputs[k] = vector_lane(x->ir, vectors[k], lane, i);
        results[i] = function(x, inputs);
    }
    x86_write_vector(x, 0, vector_of_lanes(x->ir, results, lane_count));
}

static IrValue arithmetic(X86Lifter *x, const IrValue *inputs) {
    IrInstruction *ir = x->ir;
    IrValue a = inputs[0], b = inputs[1];
    switch (x->decoded.opcode) {
    case 0x58: return ir_binary(ir, IR_FADD, a, b);
    case 0x59: return ir_binary(ir, IR_FMUL, a, b);
    case 0x5c: return ir_binary(ir, IR_FSUB, a, b);
    case 0x5e: return ir_binary(ir, IR_FDIV, a, b);
    case 0x5d: return ir_select(ir, ir_binary(ir, IR_FLT, a, b), a, b);
    default: return ir_select(ir, ir_binary(ir, IR_FLT, b, a), a, b);
    }
}

static IrValue square_root(X86Lifter *x, const IrValue *inputs) {
    return ir_unary(x->ir, IR_FSQRT, inputs[0]);
}

static IrValue rounded(X86Lifter *x, const IrValue *inputs) {
    uint8_t mode = x86_last_immediate(x);
    return ir_convert(x->ir, IR_FROUND, lane_size(x), inputs[0], mode & 4 ? 0 : mode & 3);
}

/* Bit 2 of the predicate negates it, and AVX's bit 3 flips its answer for a NaN. */
static IrValue compared(X86Lifter *x, const IrValue *inputs) {
    static const IrOp ops[] = {IR_FEQ, IR_FLT, IR_FLE, IR_FUNORDERED};
    IrInstruction *ir = x->ir;
    uint8_t predicate = x86_last_immediate(x) & (x86_first_source(x) ? 15 : 7);
    IrValue holds = ir_binary(ir, ops[predicate & 3], inputs[0], inputs[1]);
    if (predicate & 8) {
        holds = ir_binary(ir, IR_NE, holds, ir_binary(ir, IR_FUNORDERED, inputs[0], inputs[1]));
    }
    if (predicate & 4) holds = ir_not(ir, holds);
    return ir_unary(ir, IR_NEG, ir_resize(ir, holds, lane_size(x), false));
}

/* The opcode's upper digit gives the order (132, 213, 231), and its lower one the signs. */
static IrValue fused(X86Lifter *x, const IrValue *inputs) {
    static const uint8_t orders[3][3] = {{0, 2, 1}, {1, 0, 2}, {1, 2, 0}};
    const uint8_t *order = orders[x->decoded.opcode / 16 - 9];
    IrValue factor = inputs[order[0]], addend = inputs[order[2]];
    if (x->decoded.opcode & 4) factor = ir_unary(x->ir, IR_FNEG, factor);
    if (x->decoded.opcode & 2) addend = ir_unary(x->ir, IR_FNEG, addend);
    return ir_ternary(x->ir, IR_FMA, factor, inputs[order[1]], addend);
}

static IrValue convert(X86Lifter *x, IrOp op, unsigned size, IrValue value) {
    IrInstruction *ir = x->ir;
    if (op == IR_FLOAT_TO_SINT && !strstr(name_of(x), "cvtt")) {
        value = ir_convert(ir, IR_FROUND, ir_size(ir, value), value, IR_ROUND_EVEN);
    }
    return ir_convert(ir, op, size, value, op == IR_FLOAT_TO_SINT);
}

static void convert_scalar(X86Lifter *x, IrOp op, unsigned from, unsigned to) {
    IrValue result = convert(x, op, to, x86_read_scalar(x, x->operand_count - 1, from));
    if (x86_is_vector(x, 0)) {
        write_lowest(x, x86_first_source(x), result);
    } else {
        x86_write(x, 0, result);
    }
}

static void convert_packed(X86Lifter *x, IrOp op, unsigned from, unsigned to) {
    Vector source = x86_read_vector(x, 1);
    unsigned count = from < to ? x->size / to : vector_lane_count(source, from);
    IrValue lanes[VECTOR_MAX_LANES];
    for (unsigned i = 0; i < count; i++) {
        lanes[i] = convert(x, op, to, vector_lane(x->ir, source, from, i));
    }
    x86_write_vector(x, 0, vector_of_lanes(x->ir, lanes, count));
}

static bool lift_conversion(X86Lifter *x) {
    unsigned source_size = x86_size(x, x->operand_count - 1);
    switch (x->decoded.mnemonic) {
    case SSE(CVTSI2SS): convert_scalar(x, IR_SINT_TO_FLOAT, source_size, 4); break;
    case SSE(CVTSI2SD): convert_scalar(x, IR_SINT_TO_FLOAT, source_size, 8); break;
    case SSE(CVTSS2SD): convert_scalar(x, IR_FRESIZE, 4, 8); break;
    case SSE(CVTSD2SS): convert_scalar(x, IR_FRESIZE, 8, 4); break;
    case SSE(CVTSS2SI):
    case SSE(CVTTSS2SI): convert_scalar(x, IR_FLOAT_TO_SINT, 4, x->size); break;
    case SSE(CVTSD2SI):
    case SSE(CVTTSD2SI): convert_scalar(x, IR_FLOAT_TO_SINT, 8, x->size); break;
    case SSE(CVTDQ2PS): convert_packed(x, IR_SINT_TO_FLOAT, 4, 4); break;
    case SSE(CVTDQ2PD): convert_packed(x, IR_SINT_TO_FLOAT, 4, 8); break;
    case SSE(CVTPS2PD): convert_packed(x, IR_FRESIZE, 4, 8); break;
    case SSE(CVTPD2PS): convert_packed(x, IR_FRESIZE, 8, 4); break;
    case SSE(CVTPS2DQ):
    case SSE(CVTTPS2DQ): convert_packed(x, IR_FLOAT_TO_SINT, 4, 4); break;
    case SSE(CVTPD2DQ):
    case SSE(CVTTPD2DQ): convert_packed(x, IR_FLOAT_TO_SINT, 8, 4); break;
    default: return false;
    }
    return true;
}

bool x86_lift_float(X86Lifter *x) {
    unsigned first = x86_first_source(x);
    switch (x->decoded.mnemonic) {
    case FORMS(ADD):
    case FORMS(SUB):
    case FORMS(MUL):
    case FORMS(DIV):
    case FORMS(MIN):
    case FORMS(MAX): lift_lanes(x, first, 2, arithmetic); break;
    case FORMS(CMP): lift_lanes(x, first, 2, compared); break;
    case FORMS(SQRT): lift_lanes(x, x->operand_count - 1, 1, square_root); break;
    case FORMS(ROUND): lift_lanes(x, x->operand_count - 2, 1, rounded); break;
    case SSE(COMISS):
    case SSE(COMISD):
    case SSE(UCOMISS):
    case SSE(UCOMISD): {
        IrValue a = x86_read_scalar(x, 0, lane_size(x));
        x86_compare_floats(x, a, x86_read_scalar(x, 1, lane_size(x)));
        break;
    }
    default:
        if (x->decoded.meta.isa_ext != ZYDIS_ISA_EXT_FMA || x->decoded.opcode % 16 < 8) {
            return x->operand_count >= 2 && lift_conversion(x);
        }
        lift_lanes(x, 0, 3, fused);
    }
    return true;
}
