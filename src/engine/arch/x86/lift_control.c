/* x86 branches, calls, the stack, and instructions that do nothing. */
#include "engine/arch/x86/lift.h"

static IrValue stack_pointer(X86Lifter *x) {
    return ir_get(x->ir, X86_SP, x->word_size);
}

static void push(X86Lifter *x, IrValue value) {
    IrValue top = ir_with_const(x->ir, IR_ADD, stack_pointer(x), -(uint64_t)ir_size(x->ir, value));
    ir_store(x->ir, top, value);
    ir_put(x->ir, X86_SP, top);
}

static IrValue pop(X86Lifter *x, unsigned size, uint64_t extra) {
    IrValue top = stack_pointer(x), value = ir_load(x->ir, top, size);
    ir_put(x->ir, X86_SP, ir_with_const(x->ir, IR_ADD, top, size + extra));
    return value;
}

static void lift_branch(X86Lifter *x) {
    IrInstruction *ir = x->ir;
    enum { LOOPNE = 0xe0, LOOP = 0xe2, JCXZ = 0xe3 };
    unsigned opcode = x->decoded.opcode;
    IrValue condition;
    if (opcode < LOOPNE) {
        condition = x86_condition(x, opcode);
    } else if (opcode == JCXZ) {
        condition = ir_with_const(ir, IR_EQ, x86_get(x, X86_CX, x->decoded.address_width / 8), 0);
    } else {
        IrValue count = x86_get(x, X86_CX, x->decoded.address_width / 8);
        count = ir_with_const(ir, IR_SUB, count, 1);
        x86_put(x, X86_CX, count);
        condition = ir_with_const(ir, IR_NE, count, 0);
        IrValue zero = ir_get(ir, X86_ZF, 1);
        if (opcode == LOOPNE) zero = ir_not(ir, zero);
        if (opcode != LOOP) condition = ir_binary(ir, IR_BOOL_AND, condition, zero);
    }
    ir_binary(ir, IR_BRANCH, condition, x86_read(x, 0));
}

static IrValue read_target(X86Lifter *x) {
    return ir_resize(x->ir, x86_read(x, 0), x->word_size, false);
}

static void lift_call(X86Lifter *x) {
    IrInstruction *ir = x->ir;
    uint64_t next = ir->address + ir->length;
    IrValue target = read_target(x);
    push(x, ir_address(ir, x->word_size, next));
    /* A call to the next instruction is how 32-bit code learns where it is. */
    bool only_pushes =
        x->word_size == 4 && ir_is_const(ir, target) && ir->nodes[target].immediate == next;
    if (!only_pushes) ir_unary(ir, IR_CALL, target);
}

static void lift_all_registers(X86Lifter *x, bool pushes) {
    IrValue old_top = stack_pointer(x);
    for (unsigned i = 0; i < 8; i++) {
        if (pushes) {
            push(x, i == X86_SP ? old_top : x86_get(x, i, 4));
        } else {
            IrValue value = pop(x, 4, 0);
            if (7 - i != X86_SP) x86_put(x, 7 - i, value);
        }
    }
}

static bool does_nothing(const X86Lifter *x) {
    switch (x->decoded.mnemonic) {
    case MNEMONIC(NOP):
    case MNEMONIC(FNOP):
    case MNEMONIC(FWAIT):
    case MNEMONIC(PAUSE):
    case MNEMONIC(ENDBR32):
    case MNEMONIC(ENDBR64): return true;
    default: return x->decoded.meta.category == ZYDIS_CATEGORY_PREFETCH;
    }
}

bool x86_lift_control(X86Lifter *x) {
    IrInstruction *ir = x->ir;
    unsigned width = x->decoded.operand_width / 8;
    switch (x->decoded.mnemonic) {
    case MNEMONIC(PUSH):
        x->size = width;
        push(x, x86_read(x, 0));
        break;
    case MNEMONIC(POP): x86_write(x, 0, pop(x, width, 0)); break;
    case MNEMONIC(PUSHAD): lift_all_registers(x, true); break;
    case MNEMONIC(POPAD): lift_all_registers(x, false); break;
    case MNEMONIC(ENTER):
        if (x->operands[1].imm.value.u || width != x->word_size) return false;
        push(x, x86_get(x, X86_BP, width));
        ir_put(ir, X86_BP, stack_pointer(x));
        ir_put(ir, X86_SP, ir_with_const(ir, IR_SUB, stack_pointer(x), x->operands[0].imm.value.u));
        break;
    case MNEMONIC(LEAVE):
        ir_put(ir, X86_SP, x86_get(x, X86_BP, x->word_size));
        x86_put(x, X86_BP, pop(x, width, 0));
        break;
    case MNEMONIC(JMP): ir_unary(ir, IR_JUMP, read_target(x)); break;
    case MNEMONIC(CALL):
        if (x86_calls_kernel(x)) return false;
        lift_call(x);
        break;
    case MNEMONIC(RET): {
        uint64_t popped = x->operand_count ? x->operands[0].imm.value.u : 0;
        ir_unary(ir, IR_RETURN, pop(x, x->word_size, popped));
        break;
    }
    case MNEMONIC(HLT):
    case MNEMONIC(INT3):
    case MNEMONIC(UD0):
    case MNEMONIC(UD1):
    case MNEMONIC(UD2): ir_emit(ir, (IrNode){IR_TRAP}); break;
    default:
        if (x->decoded.meta.category != ZYDIS_CATEGORY_COND_BR ||
            x->decoded.meta.isa_ext == ZYDIS_ISA_EXT_RTM) {
            return does_nothing(x);
        }
        lift_branch(x);
    }
    return true;
}
