/* Arithmetic, and the system's instructions. */
#include <stdio.h>

#include "engine/arch/mips/lift.h"

bool mips_opaque(MipsLifter *m, unsigned result, unsigned first, unsigned second) {
    if (first) ir_unary(m->ir, IR_OPAQUE_INPUT, mips_get(m, first));
    if (second) ir_unary(m->ir, IR_OPAQUE_INPUT, mips_get(m, second));
    char name[sizeof m->ir->opaque_name];
    snprintf(name, sizeof name, "inst_%08x", m->word);
    ir_opaque(m->ir, name);
    if (result) mips_put(m, result, ir_opaque_result(m->ir, 4, 0));
    return true;
}

static bool is_zero(const MipsLifter *m, IrValue value) {
    return ir_is_const(m->ir, value) && !m->ir->nodes[value].immediate;
}

/* A copy is written as a sum or an `or` with zero. */
static void compute(MipsLifter *m, unsigned rd, IrOp op, IrValue x, IrValue y) {
    bool may_copy = op == IR_ADD || op == IR_OR;
    IrValue result = may_copy && is_zero(m, y)   ? x
                     : may_copy && is_zero(m, x) ? y
                                                 : ir_binary(m->ir, op, x, y);
    mips_put(m, rd, ir_resize(m->ir, result, 4, false));
    if (!rd) m->ir->traits |= SCAN_UNUSUAL;
}

static void put_pair(MipsLifter *m, IrValue low, IrValue high) {
    mips_put(m, MIPS_LO, low);
    mips_put(m, MIPS_HI, high);
}

/* Linux has the call's number in v0, and says in a3 whether it failed. */
static void lift_system_call(MipsLifter *m) {
    ir_unary(m->ir, IR_OPAQUE_INPUT, mips_get(m, MIPS_V0));
    for (unsigned reg = MIPS_A0; reg <= MIPS_A3; reg++)
        ir_unary(m->ir, IR_OPAQUE_INPUT, mips_get(m, reg));
    ir_opaque(m->ir, "syscall");
    mips_put(m, MIPS_V0, ir_opaque_result(m->ir, 4, 0));
    mips_put(m, MIPS_A3, ir_opaque_result(m->ir, 4, 1));
}

static bool lift_shift(MipsLifter *m) {
    static const IrOp shifts[] = {IR_SHL, IR_CONST, IR_SHR, IR_SAR};
    bool is_variable = m->function & 4;
    unsigned rotates = is_variable ? m->shift : m->rs;
    IrOp op = shifts[m->function % 4];
    if (rotates > (op == IR_SHR)) return false;
    if (!m->word) m->ir->traits |= SCAN_PADDING;
    if (!m->rd && !m->rt && !m->function) return true; /* nop, ehb and their kin. */
    IrValue amount = is_variable ? ir_with_const(m->ir, IR_AND, mips_get(m, m->rs), 31)
                                 : ir_const(m->ir, 4, m->shift);
    compute(m, m->rd, rotates ? IR_ROR : op, mips_get(m, m->rt), amount);
    return true;
}

static bool lift_special(MipsLifter *m) {
    enum { MOVCI = 1, MOVZ = 10, MOVN, SYSCALL, BREAK, SYNC = 15, MFHI, MTHI, MFLO, MTLO };
    enum { MULT = 24, MULTU, DIV, DIVU, ADD = 32, NOR = 39, SLT = 42, SLTU, TGE = 48, TEQ = 52 };
    static const IrOp arithmetic[] = {IR_ADD, IR_ADD, IR_SUB, IR_SUB, IR_AND, IR_OR, IR_XOR};
    IrInstruction *ir = m->ir;
    unsigned function = m->function;
    if (function < 8 && function % 4 != 1) return lift_shift(m);
    IrValue x = mips_get(m, m->rs), y = mips_get(m, m->rt);
    switch (function) {
    case MOVCI:
    case MOVZ:
    case MOVN: {
        IrValue moves = function == MOVCI
                            ? mips_float_test(m)
                            : ir_with_const(ir, function == MOVZ ? IR_EQ : IR_NE, y, 0);
        mips_put(m, m->rd, ir_select(ir, moves, x, mips_get(m, m->rd)));
        break;
    }
    case SYSCALL: lift_system_call(m); return true;
    case BREAK: ir_emit(ir, (IrNode){IR_TRAP}); return true;
    case SYNC: return true;
    case MFHI:
    case MFLO: mips_put(m, m->rd, mips_get(m, function == MFHI ? MIPS_HI : MIPS_LO)); break;
    case MTHI:
    case MTLO: mips_put(m, function == MTHI ? MIPS_HI : MIPS_LO, x); break;
    case MULT:
    case MULTU: {
        IrValue low = ir_binary(ir, IR_MUL, x, y);
        put_pair(m, low, ir_binary(ir, function == MULT ? IR_SMUL_HIGH : IR_UMUL_HIGH, x, y));
        return !m->rd && !m->shift;
    }
    case DIV:
    case DIVU: {
        IrValue quotient = ir_binary(ir, function == DIV ? IR_SDIV : IR_UDIV, x, y);
        put_pair(m, quotient, ir_binary(ir, function == DIV ? IR_SREM : IR_UREM, x, y));
        return !m->rd && !m->shift;
    }
    case NOR:
        x = !m->rs ? y : !m->rt ? x : ir_binary(ir, IR_OR, x, y);
        mips_put(m, m->rd, ir_unary(ir, IR_NOT, x));
        break;
    case SLT:
    case SLTU: compute(m, m->rd, function == SLT ? IR_SLT : IR_ULT, x, y); break;
    case TEQ:
        /* Otherwise it guards a division, and the IR's division by zero is no fault. */
        if (m->rs == m->rt) ir_emit(ir, (IrNode){IR_TRAP});
        return true;
    default:
        if (function >= TGE && function < TGE + 7) return mips_opaque(m, 0, m->rs, m->rt);
        if (function - ADD >= COUNT_OF(arithmetic)) return false;
        compute(m, m->rd, arithmetic[function - ADD], x, y);
    }
    return !m->shift;
}

static bool lift_special2(MipsLifter *m) {
    enum { MUL = 2, MSUB = 4, CLZ = 32, CLO };
    IrInstruction *ir = m->ir;
    IrValue x = mips_get(m, m->rs), y = mips_get(m, m->rt);
    if (m->function == MUL) {
        compute(m, m->rd, IR_MUL, x, y);
    } else if (m->function == CLZ || m->function == CLO) {
        mips_put(m, m->rd, ir_unary(ir, IR_CLZ, m->function == CLO ? ir_unary(ir, IR_NOT, x) : x));
    } else if (!(m->function & ~5u) && !m->rd) {
        bool is_signed = m->function % 2 == 0;
        x = ir_resize(ir, x, 8, is_signed);
        IrValue product = ir_binary(ir, IR_MUL, x, ir_resize(ir, y, 8, is_signed));
        IrValue low = mips_get(m, MIPS_LO), pair = ir_concat(ir, low, mips_get(m, MIPS_HI));
        pair = ir_binary(ir, m->function & MSUB ? IR_SUB : IR_ADD, pair, product);
        low = ir_extract(ir, pair, 0, 4);
        put_pair(m, low, ir_extract(ir, pair, 4, 4));
    } else {
        return false;
    }
    return !m->shift;
}

static bool lift_special3(MipsLifter *m) {
    enum { EXT, INS = 4, BSHFL = 32, RDHWR = 59, WSBH = 2, SEB = 16, SEH = 24, USER_LOCAL = 29 };
    IrInstruction *ir = m->ir;
    IrValue x = mips_get(m, m->rs), y = mips_get(m, m->rt);
    if (m->function == EXT && m->shift + m->rd < 32) {
        mips_put(m, m->rt, ir_extract_bits(ir, x, m->shift, m->rd + 1, false));
    } else if (m->function == INS && m->shift <= m->rd) {
        mips_put(m, m->rt, ir_insert_bits(ir, y, m->shift, m->rd - m->shift + 1, x));
    } else if (m->function == BSHFL && m->shift == WSBH) {
        mips_put(m, m->rd, ir_swap_in_halves(ir, y));
    } else if (m->function == BSHFL && (m->shift == SEB || m->shift == SEH)) {
        mips_put(m, m->rd, ir_resize(ir, ir_extract(ir, y, 0, m->shift == SEB ? 1 : 2), 4, true));
    } else if (m->function == RDHWR && m->rd == USER_LOCAL) {
        mips_put(m, m->rt, ir_get(ir, MIPS_THREAD, 4));
    } else {
        return m->function == RDHWR && mips_opaque(m, m->rt, 0, 0);
    }
    return true;
}

/* Whether a `lui` starts to work out the global pointer from the function's address in t9. */
static bool adds_own_address(const MipsLifter *m) {
    enum { ADDIU = 9, ADDU = 33 };
    uint32_t second, third;
    return place_read(m->place, m->address + 4, 4, &second) &&
           place_read(m->place, m->address + 8, 4, &third) &&
           second >> 16 == (ADDIU << 10 | m->rt << 5 | m->rt) &&
           third == (m->rt << 21 | MIPS_T9 << 16 | MIPS_GP << 11 | ADDU);
}

bool mips_lift_integer(MipsLifter *m) {
    enum { SPECIAL, REGIMM, ADDI = 8, ADDIU, ANDI = 12, LUI = 15, COP0, COP2 = 18 };
    enum { SPECIAL2 = 28, SPECIAL3 = 31, ERET = 0x42000018 };
    static const IrOp with_immediate[] = {IR_ADD, IR_ADD, IR_SLT, IR_ULT, IR_AND, IR_OR, IR_XOR};
    IrInstruction *ir = m->ir;
    switch (m->op) {
    case SPECIAL: return lift_special(m);
    case SPECIAL2: return lift_special2(m);
    case SPECIAL3: return lift_special3(m);
    case REGIMM: return (m->rt >> 3 == 1 || m->rt == 31) && mips_opaque(m, 0, m->rs, 0);
    case COP0:
    case COP2:
        if (m->op == COP2) ir->traits |= SCAN_UNUSUAL;
        mips_opaque(m, m->rs < 4 ? m->rt : 0, m->rs >> 2 == 1 ? m->rt : 0, 0);
        if (m->word == ERET) ir_emit(ir, (IrNode){IR_TRAP});
        return true;
    case LUI:
        mips_put(m, m->rt, ir_const(ir, 4, m->immediate << 16));
        if (m->rt == MIPS_GP) ir->traits |= SCAN_PROLOGUE;
        if (adds_own_address(m)) ir->traits |= SCAN_PROLOGUE | SCAN_ENTRY;
        return !m->rs;
    default:
        if (m->op - ADDI >= COUNT_OF(with_immediate)) return false;
        IrValue x = mips_get(m, m->rs);
        compute(m, m->rt, with_immediate[m->op - ADDI], x,
                ir_const(ir, 4, m->op >= ANDI ? m->word & 0xffff : m->immediate));
        if (m->op == ADDIU && m->rt == MIPS_SP && m->rs == MIPS_SP && m->immediate >> 31)
            ir->traits |= SCAN_PROLOGUE;
        return true;
    }
}
