/* x86 string instructions: movs, stos, lods, cmps and scas, alone or repeated. */
#include "engine/arch/x86/lift.h"

enum { MOVS = 0xa4, CMPS = 0xa6, STOS = 0xaa, LODS = 0xac, SCAS = 0xae };

static IrValue get_word(X86Lifter *x, unsigned reg) {
    return ir_get(x->ir, reg, x->word_size);
}

static IrValue directed(X86Lifter *x, IrValue count) {
    return ir_select(x->ir, ir_get(x->ir, X86_DF, 1), ir_unary(x->ir, IR_NEG, count), count);
}

static void advance(X86Lifter *x, unsigned kind, IrValue bytes) {
    IrInstruction *ir = x->ir;
    if (kind != LODS) ir_put(ir, X86_DI, ir_binary(ir, IR_ADD, get_word(x, X86_DI), bytes));
    if (kind != STOS && kind != SCAS) {
        ir_put(ir, X86_SI, ir_binary(ir, IR_ADD, get_word(x, X86_SI), bytes));
    }
}

static void lift_once(X86Lifter *x, unsigned kind) {
    IrInstruction *ir = x->ir;
    IrValue value = kind == STOS || kind == SCAS ? x86_get(x, X86_AX, x->size)
                                                 : ir_load(ir, get_word(x, X86_SI), x->size);
    if (kind == LODS) {
        x86_put(x, X86_AX, value);
    } else if (kind == MOVS || kind == STOS) {
        ir_store(ir, get_word(x, X86_DI), value);
    } else {
        x86_compare(x, value, ir_load(ir, get_word(x, X86_DI), x->size));
    }
    advance(x, kind, directed(x, ir_const(ir, x->word_size, x->size)));
}

static void lift_repeated_write(X86Lifter *x, unsigned kind) {
    IrInstruction *ir = x->ir;
    IrValue count = directed(x, get_word(x, X86_CX)), to = get_word(x, X86_DI);
    IrValue from = kind == MOVS ? get_word(x, X86_SI) : x86_get(x, X86_AX, x->size);
    ir_emit(ir, (IrNode){kind == MOVS ? IR_COPY : IR_FILL, .operands = {to, from, count},
                         .immediate = x->size});
    advance(x, kind, ir_with_const(ir, IR_MUL, count, x->size));
    ir_put(ir, X86_CX, ir_const(ir, x->word_size, 0));
}

/* repe cmpsb and repne scasb, the inlined forms of memcmp and strlen. Both are taken to run
 * upwards, and the flags are those of a count that is not zero. */
static void lift_repeated_scan(X86Lifter *x, unsigned kind) {
    IrInstruction *ir = x->ir;
    IrValue limit = get_word(x, X86_CX), second = get_word(x, X86_DI);
    IrValue first = kind == CMPS ? get_word(x, X86_SI) : x86_get(x, X86_AX, 1);
    IrValue passed = kind == CMPS ? ir_ternary(ir, IR_MISMATCH, first, second, limit)
                                  : ir_ternary(ir, IR_FIND, second, first, limit);
    IrValue ran_out = ir_binary(ir, IR_EQ, passed, limit);
    IrValue steps = ir_select(ir, ran_out, limit, ir_with_const(ir, IR_ADD, passed, 1));
    IrValue last = ir_with_const(ir, IR_SUB, steps, 1);
    if (kind == CMPS) first = ir_load(ir, ir_binary(ir, IR_ADD, first, last), 1);
    x86_compare(x, first, ir_load(ir, ir_binary(ir, IR_ADD, second, last), 1));
    advance(x, kind, steps);
    ir_put(ir, X86_CX, ir_binary(ir, IR_SUB, limit, steps));
}

bool x86_lift_string(X86Lifter *x) {
    unsigned kind = x->decoded.opcode & ~1u;
    ZydisInstructionAttributes prefixes = x->decoded.attributes;
    if (kind < MOVS || kind > SCAS || x->decoded.address_width != 8 * x->word_size ||
        prefixes & (ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS)) {
        return false;
    }
    bool while_equal = prefixes & ZYDIS_ATTRIB_HAS_REPE;
    if (!(prefixes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE))) {
        lift_once(x, kind);
    } else if (kind == MOVS || kind == STOS) {
        lift_repeated_write(x, kind);
    } else if (x->size == 1 && kind == (while_equal ? CMPS : SCAS)) {
        lift_repeated_scan(x, kind);
    } else {
        return false;
    }
    return true;
}
