/* An x86 instruction that is not modelled. Zydis knows which operands it reads and writes, so the
 * data flow around it stays right although its meaning is unknown. */
#include "engine/arch/x86/lift.h"

static ZydisRegister register_of(const X86Lifter *x, unsigned index) {
    const ZydisDecodedOperand *operand = &x->operands[index];
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER) return ZYDIS_REGISTER_NONE;
    /* Zydis gives syscall and sysret their 64-bit registers in any mode. */
    bool is_absent =
        x->word_size == 4 && ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_GPR64;
    return is_absent ? ZYDIS_REGISTER_NONE : operand->reg.value;
}

static void add_input(X86Lifter *x, IrValue value) {
    ir_unary(x->ir, IR_OPAQUE_INPUT, value);
}

static void add_inputs(X86Lifter *x, unsigned index) {
    const ZydisDecodedOperand *operand = &x->operands[index];
    if (x86_is_memory(x, index)) {
        x->has_address = false;
        add_input(x, x86_address(x, index));
    } else if (x86_is_immediate(x, index)) {
        add_input(x, ir_const(x->ir, 4, operand->imm.value.u));
    } else if (!(operand->actions &
                 (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE))) {
        return;
    } else if (x86_is_general(register_of(x, index))) {
        add_input(x, x86_read(x, index));
    } else if (x86_is_vector(x, index)) {
        Vector vector = x86_read_vector(x, index);
        for (unsigned i = 0; i < vector.count; i++) add_input(x, vector.parts[i]);
    } else if (ZydisRegisterGetClass(register_of(x, index)) == ZYDIS_REGCLASS_X87) {
        add_input(x, ir_get(x->ir, X86_ST0 + ZydisRegisterGetId(register_of(x, index)), 8));
    }
}

static void add_results(X86Lifter *x, unsigned index, unsigned *number) {
    IrInstruction *ir = x->ir;
    ZydisRegister reg = register_of(x, index);
    if (!(x->operands[index].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)) return;
    if (x86_is_general(reg)) {
        unsigned size = ZydisRegisterGetWidth(x->decoded.machine_mode, reg) / 8;
        x86_write(x, index, ir_opaque_result(ir, size, (*number)++));
    } else if (x86_is_vector(x, index)) {
        Vector vector = {.count = ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_XMM ? 2 : 4};
        for (unsigned i = 0; i < vector.count; i++) {
            vector.parts[i] = ir_opaque_result(ir, 8, (*number)++);
        }
        x86_write_vector(x, index, vector);
    } else if (ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_X87) {
        ir_put(ir, X86_ST0 + ZydisRegisterGetId(reg), ir_opaque_result(ir, 8, (*number)++));
    }
}

static void add_flag_results(X86Lifter *x, unsigned *number) {
    static const ZydisAccessedFlagsMask masks[] = {
        ZYDIS_CPUFLAG_CF, ZYDIS_CPUFLAG_PF, ZYDIS_CPUFLAG_ZF, ZYDIS_CPUFLAG_SF, ZYDIS_CPUFLAG_OF};
    const ZydisAccessedFlags *flags = x->decoded.cpu_flags, *fpu = x->decoded.fpu_flags;
    ZydisAccessedFlagsMask written =
        flags ? flags->modified | flags->set_0 | flags->set_1 | flags->undefined : 0;
    for (unsigned i = 0; i < 5; i++) {
        if (written & masks[i]) ir_put(x->ir, X86_CF + i, ir_opaque_result(x->ir, 1, (*number)++));
    }
    if (written) x86_combine_flags(x);
    for (unsigned flag = X86_C0; fpu && fpu->modified && flag <= X86_C3; flag++) {
        ir_put(x->ir, flag, ir_opaque_result(x->ir, 1, (*number)++));
    }
}

bool x86_calls_kernel(const X86Lifter *x) {
    const ZydisDecodedOperand *target = &x->operands[0];
    return x->word_size == 4 && x->decoded.mnemonic == MNEMONIC(CALL) &&
           target->type == ZYDIS_OPERAND_TYPE_MEMORY && target->mem.segment == ZYDIS_REGISTER_GS &&
           !target->mem.base && !target->mem.index && target->mem.disp.value == 0x10;
}

/* What a system call reads is a convention of the kernel, which no decoder knows. */
static bool lift_system_call(X86Lifter *x) {
    static const uint8_t of_64[] = {X86_AX, X86_DI, X86_SI, X86_DX, X86_R10, X86_R8, X86_R9};
    static const uint8_t of_32[] = {X86_AX, X86_BX, X86_CX, X86_DX, X86_SI, X86_DI, X86_BP};
    bool is_64 = x->decoded.mnemonic == MNEMONIC(SYSCALL) && x->word_size == 8;
    bool is_32 = x->decoded.mnemonic == MNEMONIC(INT) && x86_last_immediate(x) == 0x80;
    if (!is_64 && !is_32 && !x86_calls_kernel(x)) return false;
    for (unsigned i = 0; i < 7; i++) {
        add_input(x, x86_get(x, is_64 ? of_64[i] : of_32[i], is_64 ? 8 : 4));
    }
    ir_opaque(x->ir, "syscall");
    x86_put(x, X86_AX, ir_opaque_result(x->ir, x->word_size, 0));
    if (is_64) {
        x86_put(x, X86_CX, ir_opaque_result(x->ir, 8, 1));
        x86_put(x, X86_R11, ir_opaque_result(x->ir, 8, 2));
    }
    return true;
}

/* pushf, popf and the like still move the stack by a known amount. */
static bool moves_stack(const X86Lifter *x, unsigned index) {
    ZydisInstructionCategory category = x->decoded.meta.category;
    return (category == ZYDIS_CATEGORY_PUSH || category == ZYDIS_CATEGORY_POP) &&
           (register_of(x, index) == ZYDIS_REGISTER_ESP ||
            register_of(x, index) == ZYDIS_REGISTER_RSP);
}

void x86_lift_opaque(X86Lifter *x) {
    IrInstruction *ir = x->ir;
    if (lift_system_call(x)) return;
    unsigned count = x->decoded.operand_count, number = 0;
    for (unsigned i = 0; i < count; i++) {
        if (!moves_stack(x, i)) add_inputs(x, i);
    }
    ir_opaque(ir, ZydisMnemonicGetString(x->decoded.mnemonic));
    for (unsigned i = 0; i < count; i++) {
        if (moves_stack(x, i)) {
            IrOp op = x->decoded.meta.category == ZYDIS_CATEGORY_PUSH ? IR_SUB : IR_ADD;
            IrValue top = ir_get(ir, X86_SP, x->word_size);
            ir_put(ir, X86_SP, ir_with_const(ir, op, top, x->decoded.operand_width / 8));
        } else {
            add_results(x, i, &number);
        }
    }
    add_flag_results(x, &number);
}
