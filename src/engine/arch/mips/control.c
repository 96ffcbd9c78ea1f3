/* Jumps, branches and calls, each with its delay slot. */
#include "engine/arch/mips/lift.h"

enum { STEP_TEST, STEP_SLOT, STEP_TRANSFER };
enum { SPECIAL, REGIMM, J, JAL, BEQ, BNE, BLEZ, BGTZ, COP1 = 17, LIKELY = 16 };
enum { JR = 8, JALR, BC = 8 };

typedef struct {
    bool is_conditional, is_indirect;
    bool is_likely; /* The slot runs only if the branch is taken. */
    unsigned link;  /* The register that gets the return address, or 0. */
    uint32_t target;
} Jump;

/* False if no word is there. */
static bool mips_decode(MipsLifter *m, const CodePlace *place, uint64_t address,
                        IrInstruction *ir) {
    uint32_t word;
    bool exists = place_read(place, address, 4, &word);
    *m = (MipsLifter){ir,
                      place,
                      (uint32_t)address,
                      word,
                      word >> 26,
                      word_field(word, 21, 5),
                      word_field(word, 16, 5),
                      word_field(word, 11, 5),
                      word_field(word, 6, 5),
                      word_field(word, 0, 6),
                      word_signed(word & 0xffff, 16)};
    return exists;
}

static bool is_comparison(unsigned op) {
    return (op & ~LIKELY) >= BEQ && (op & ~LIKELY) <= BGTZ;
}

static bool as_jump(const MipsLifter *m, Jump *jump) {
    *jump = (Jump){.target = m->address + 4 + (m->immediate << 2)};
    if (m->op == SPECIAL && (m->function == JR || m->function == JALR) && !m->rt) {
        *jump = (Jump){.is_indirect = true, .link = m->function == JALR ? m->rd : 0};
    } else if (m->op == J || m->op == JAL) {
        jump->target = ((m->address + 4) & 0xf0000000) | word_field(m->word, 0, 26) << 2;
        jump->link = m->op == JAL ? MIPS_RA : 0;
    } else if (m->op == REGIMM && !(m->rt & 12)) {
        jump->is_conditional = m->rs || !(m->rt & 1);
        jump->is_likely = m->rt & 2;
        jump->link = m->rt & 16 ? MIPS_RA : 0;
    } else if (is_comparison(m->op)) {
        jump->is_conditional = (m->op & ~LIKELY) != BEQ || m->rs != m->rt;
        jump->is_likely = m->op & LIKELY;
        return (m->op & ~LIKELY) < BLEZ || !m->rt;
    } else if (m->op == COP1 && m->rs == BC) {
        jump->is_conditional = true;
        jump->is_likely = m->rt & 2;
    } else {
        return false;
    }
    return true;
}

static IrValue test(MipsLifter *m) {
    IrInstruction *ir = m->ir;
    if (m->op == COP1) return mips_float_test(m);
    IrValue x = mips_get(m, m->rs), y = mips_get(m, m->op == REGIMM ? 0 : m->rt);
    switch (m->op & ~LIKELY) {
    case BEQ: return ir_binary(ir, IR_EQ, x, y);
    case BNE: return ir_binary(ir, IR_NE, x, y);
    case BLEZ: return ir_binary(ir, IR_SLE, x, y);
    case BGTZ: return ir_binary(ir, IR_SLT, y, x);
    default: return m->rt & 1 ? ir_binary(ir, IR_SLE, y, x) : ir_binary(ir, IR_SLT, x, y);
    }
}

static bool lift_plain(MipsLifter *m) {
    enum { COP1X = 19, FIRST_ACCESS = 32 };
    if (m->op == COP1) return mips_lift_float(m);
    if (m->op == COP1X) return mips_lift_indexed_float(m);
    return m->op >= FIRST_ACCESS ? mips_lift_memory(m) : mips_lift_integer(m);
}

static bool slot_writes(MipsLifter slot, unsigned reg) {
    IrInstruction ir;
    ir_begin(&ir, slot.address, 4);
    slot.ir = &ir;
    bool writes = false;
    for (uint32_t i = lift_plain(&slot) ? ir.count : 0; i--;)
        writes |= ir.nodes[i].op == IR_PUT && ir.nodes[i].immediate == reg;
    return writes;
}

static IrValue after_slot(MipsLifter *m) {
    return ir_address(m->ir, 4, m->address + 8);
}

static void lift_test(MipsLifter *m, const Jump *jump, bool latches_target) {
    IrInstruction *ir = m->ir;
    IrValue holds = jump->is_conditional ? test(m) : 0;
    if (latches_target) ir_put(ir, MIPS_TARGET, mips_get(m, m->rs));
    if (jump->link) mips_put(m, jump->link, after_slot(m));
    if (jump->is_conditional && jump->is_likely) {
        ir_binary(ir, IR_BRANCH, ir_not(ir, holds), after_slot(m));
    } else if (jump->is_conditional) {
        ir_put(ir, MIPS_TAKEN, holds);
    }
    ir->traits = SCAN_PRELUDE | (ir->count ? 0 : SCAN_MARKER);
}

static void lift_transfer(MipsLifter *m, const Jump *jump, bool latches_target) {
    IrInstruction *ir = m->ir;
    /* Code learns its own address by calling the next instruction, or by a call never taken. */
    if (!jump->is_indirect && jump->link &&
        (jump->target == m->address + 8 || (jump->is_conditional && !m->rs)))
        return;
    IrValue target = !jump->is_indirect ? ir_address(ir, 4, jump->target)
                                        : mips_get(m, latches_target ? MIPS_TARGET : m->rs);
    if (!jump->is_conditional || jump->is_likely) {
        bool returns = jump->is_indirect && m->rs == MIPS_RA;
        ir_unary(ir, jump->link ? IR_CALL : returns ? IR_RETURN : IR_JUMP, target);
        if (jump->is_conditional) ir->traits |= SCAN_STAYS;
    } else if (jump->link) { /* The call is one more step. */
        ir->length = 1;
        ir->traits = SCAN_PRELUDE;
        ir_binary(ir, IR_BRANCH, ir_not(ir, ir_get(ir, MIPS_TAKEN, 1)), after_slot(m));
    } else {
        ir_binary(ir, IR_BRANCH, ir_get(ir, MIPS_TAKEN, 1), target);
    }
}

bool mips_lift_step(const CodePlace *place, IrInstruction *ir) {
    unsigned step = place->address % 4;
    MipsLifter m, slot;
    Jump jump, other;
    if (!mips_decode(&m, place, place->address - step, ir)) return false;
    ir_begin(ir, place->address, 4);
    if (!as_jump(&m, &jump)) return !step && lift_plain(&m);
    if (!mips_decode(&slot, place, m.address + 4, ir) || as_jump(&slot, &other)) return false;
    ir->length = step < STEP_TRANSFER ? 1 : 8 - step;
    if (step == STEP_SLOT) {
        bool is_valid = lift_plain(&slot);
        ir->traits &= ~SCAN_PROLOGUE;
        return is_valid;
    }
    bool latches_target = jump.is_indirect && (m.rs == jump.link || slot_writes(slot, m.rs));
    if (step == STEP_TEST) {
        lift_test(&m, &jump, latches_target);
    } else {
        jump.is_conditional &= step == STEP_TRANSFER;
        lift_transfer(&m, &jump, latches_target);
    }
    return true;
}

uint64_t mips_origin(uint64_t step) {
    return step % 4 == STEP_SLOT ? step + 3 : step & ~(uint64_t)3;
}
