/* Reads and writes the operands of an x86 instruction: partial registers, addresses, vectors. */
#include "engine/arch/x86/lift.h"

bool x86_is_general(ZydisRegister reg) {
    return reg >= ZYDIS_REGISTER_AL && reg <= ZYDIS_REGISTER_R15;
}

static bool is_high_byte(ZydisRegister reg) {
    return reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH;
}

static unsigned general_number(ZydisRegister reg) {
    if (reg >= ZYDIS_REGISTER_AX) return (reg - ZYDIS_REGISTER_AX) % 16;
    return reg >= ZYDIS_REGISTER_AH ? reg - ZYDIS_REGISTER_AH : reg - ZYDIS_REGISTER_AL;
}

static unsigned general_size(ZydisRegister reg) {
    return reg < ZYDIS_REGISTER_AX ? 1 : 2u << (reg - ZYDIS_REGISTER_AX) / 16;
}

/* 0 if it is no vector register of ours. */
static unsigned vector_part_count(ZydisRegister reg) {
    if (reg >= ZYDIS_REGISTER_XMM0 && reg <= ZYDIS_REGISTER_XMM15) return 2;
    return reg >= ZYDIS_REGISTER_YMM0 && reg <= ZYDIS_REGISTER_YMM15 ? 4 : 0;
}

bool x86_is_vector(const X86Lifter *x, unsigned index) {
    const ZydisDecodedOperand *operand = &x->operands[index];
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && vector_part_count(operand->reg.value);
}

bool x86_are_same_register(const X86Lifter *x, unsigned first, unsigned second) {
    const ZydisDecodedOperand *a = &x->operands[first], *b = &x->operands[second];
    return a->type == ZYDIS_OPERAND_TYPE_REGISTER && b->type == a->type &&
           a->reg.value == b->reg.value;
}

IrValue x86_get(X86Lifter *x, unsigned reg, unsigned size) {
    return ir_extract(x->ir, ir_get(x->ir, reg, x->word_size), 0, size);
}

void x86_put(X86Lifter *x, unsigned reg, IrValue value) {
    IrInstruction *ir = x->ir;
    ir_put(ir, reg,
           ir_size(ir, value) >= 4 ? ir_resize(ir, value, x->word_size, false)
                                   : ir_insert(ir, ir_get(ir, reg, x->word_size), 0, value));
}

static IrValue read_general(X86Lifter *x, ZydisRegister reg) {
    IrValue whole = ir_get(x->ir, general_number(reg), x->word_size);
    return ir_extract(x->ir, whole, is_high_byte(reg), general_size(reg));
}

IrValue x86_address(X86Lifter *x, unsigned index) {
    if (x->has_address) return x->address;
    IrInstruction *ir = x->ir;
    const ZydisDecodedOperandMem *memory = &x->operands[index].mem;
    uint64_t displacement = (uint64_t)memory->disp.value;
    bool is_relative = memory->base == ZYDIS_REGISTER_RIP || memory->base == ZYDIS_REGISTER_EIP;
    if (is_relative) displacement += ir->address + ir->length;
    bool has_base = x86_is_general(memory->base), has_index = x86_is_general(memory->index);
    IrValue sum = has_base ? read_general(x, memory->base) : 0;
    if (has_index) {
        IrValue scaled = read_general(x, memory->index);
        if (memory->scale > 1) scaled = ir_with_const(ir, IR_MUL, scaled, memory->scale);
        sum = has_base ? ir_binary(ir, IR_ADD, sum, scaled) : scaled;
    }
    if (has_base || has_index) {
        sum = ir_with_const(ir, IR_ADD, sum, displacement);
    } else {
        sum = (is_relative ? ir_address : ir_const)(ir, x->decoded.address_width / 8, displacement);
    }
    sum = ir_resize(ir, sum, x->word_size, false);
    if (memory->type == ZYDIS_MEMOP_TYPE_MEM &&
        (memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS)) {
        unsigned base = memory->segment == ZYDIS_REGISTER_FS ? X86_FS_BASE : X86_GS_BASE;
        sum = ir_binary(ir, IR_ADD, ir_get(ir, base, x->word_size), sum);
    }
    x->has_address = true;
    return x->address = sum;
}

IrValue x86_read(X86Lifter *x, unsigned index) {
    const ZydisDecodedOperand *operand = &x->operands[index];
    if (x86_is_memory(x, index)) return ir_load(x->ir, x86_address(x, index), x86_size(x, index));
    if (!x86_is_immediate(x, index)) return read_general(x, operand->reg.value);
    if (!operand->imm.is_relative) return ir_const(x->ir, x->size, operand->imm.value.u);
    return ir_address(x->ir, x->word_size, x->ir->address + x->ir->length + operand->imm.value.u);
}

void x86_write(X86Lifter *x, unsigned index, IrValue value) {
    ZydisRegister reg = x->operands[index].reg.value;
    if (x86_is_memory(x, index)) {
        ir_store(x->ir, x86_address(x, index), value);
    } else if (is_high_byte(reg)) {
        IrValue whole = ir_get(x->ir, general_number(reg), x->word_size);
        ir_put(x->ir, general_number(reg), ir_insert(x->ir, whole, 1, value));
    } else {
        x86_put(x, general_number(reg), value);
    }
}

static unsigned first_part(const X86Lifter *x, unsigned index) {
    return X86_VECTOR(ZydisRegisterGetId(x->operands[index].reg.value), 0);
}

Vector x86_read_vector(X86Lifter *x, unsigned index) {
    if (x86_is_memory(x, index)) {
        unsigned size = x86_size(x, index);
        if (size >= 8) return vector_load(x->ir, x86_address(x, index), size / 8);
        return (Vector){{ir_resize(x->ir, x86_read(x, index), 8, false)}, 1};
    }
    Vector vector = {.count = vector_part_count(x->operands[index].reg.value)};
    for (unsigned i = 0; i < vector.count; i++) {
        vector.parts[i] = ir_get(x->ir, first_part(x, index) + i, 8);
    }
    return vector;
}

void x86_write_vector(X86Lifter *x, unsigned index, Vector value) {
    if (x86_is_memory(x, index)) {
        vector_store(x->ir, x86_address(x, index), value);
        return;
    }
    /* AVX clears what it does not write; SSE leaves the upper half of a ymm register alone. */
    for (unsigned i = 0; i < (x86_first_source(x) ? 4 : 2); i++) {
        IrValue part = i < value.count ? value.parts[i] : ir_const(x->ir, 8, 0);
        ir_put(x->ir, first_part(x, index) + i, part);
    }
}

IrValue x86_read_scalar(X86Lifter *x, unsigned index, unsigned size) {
    if (x86_is_memory(x, index)) return ir_load(x->ir, x86_address(x, index), size);
    IrValue whole = x86_is_vector(x, index) ? ir_get(x->ir, first_part(x, index), 8)
                                            : read_general(x, x->operands[index].reg.value);
    return ir_extract(x->ir, whole, 0, size);
}
