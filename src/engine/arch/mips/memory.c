/* Loads and stores. */
#include "engine/arch/mips/lift.h"

enum { LWL = 34, LWR = 38, SWL = 42, SWR = 46, CACHE, LL, LWC1, PREF = 51, LDC1 = 53 };
enum { SC = 56, SWC1, SDC1 = 61 };

static bool is_left(const MipsLifter *m) {
    return m->op == LWL || m->op == SWL;
}

/* The left half of a pair names the word's most significant byte, and the right its least. */
static bool names_last_byte(const MipsLifter *m) {
    return is_left(m) != m->place->big_endian;
}

/* Whether the other half of an unaligned access is near, as it is in all that compilers emit. */
static bool has_partner(const MipsLifter *m) {
    enum { REACH = 16 };
    uint32_t offset = m->immediate + (names_last_byte(m) ? -3u : 3);
    uint32_t partner = ((m->word ^ (LWL ^ LWR) << 26) & 0xffff0000) | (offset & 0xffff), word;
    for (int distance = -REACH; distance <= REACH; distance++) {
        if (place_read(m->place, m->address + 4 * distance, 4, &word) && word == partner)
            return true;
    }
    return false;
}

/* lwl, lwr, swl and swr. A pair becomes one access of the whole word. */
static void lift_unaligned(MipsLifter *m, IrValue base) {
    IrInstruction *ir = m->ir;
    bool loads = m->op < SWL;
    IrValue whole = ir_with_const(ir, IR_ADD, base, m->immediate - (names_last_byte(m) ? 3 : 0));
    if (has_partner(m)) {
        if (loads) mips_put(m, m->rt, ir_load(ir, whole, 4));
        if (m->op == SWL) ir_store(ir, whole, mips_get(m, m->rt));
        return;
    }
    IrValue named = ir_with_const(ir, IR_ADD, base, m->immediate);
    if (names_last_byte(m)) named = ir_unary(ir, IR_NOT, named);
    IrValue left_out = ir_with_const(ir, IR_SHL, ir_with_const(ir, IR_AND, named, 3), 3);
    IrValue mask = ir_binary(ir, is_left(m) ? IR_SHL : IR_SHR, ir_const(ir, 4, ~0u), left_out);
    IrValue memory = ir_load(ir, whole, 4), reg = mips_get(m, m->rt);
    IrValue moved = ir_binary(ir, IR_AND, loads ? memory : reg, mask);
    IrValue kept = ir_binary(ir, IR_AND, loads ? reg : memory, ir_unary(ir, IR_NOT, mask));
    if (loads) mips_put(m, m->rt, ir_binary(ir, IR_OR, moved, kept));
    if (!loads) ir_store(ir, whole, ir_binary(ir, IR_OR, moved, kept));
}

bool mips_lift_memory(MipsLifter *m) {
    static const uint8_t sizes[16] = {1, 2, 0, 4, 1, 2, 0, 0, 1, 2, 0, 4};
    IrInstruction *ir = m->ir;
    IrValue base = mips_get(m, m->rs), address = ir_with_const(ir, IR_ADD, base, m->immediate);
    bool loads = !(m->op & 8);
    unsigned size = m->op == LL || m->op == SC ? 4 : m->op < LL ? sizes[m->op % 16] : 0;
    if (m->op == LWL || m->op == LWR || m->op == SWL || m->op == SWR) {
        lift_unaligned(m, base);
    } else if (m->op == LWC1 || m->op == SWC1 || m->op == LDC1 || m->op == SDC1) {
        mips_access_float(m, loads, m->rt, address, m->op & 4 ? 8 : 4);
    } else if (!size) {
        return m->op == PREF || m->op == CACHE;
    } else if (loads) {
        mips_put(m, m->rt, ir_resize(ir, ir_load(ir, address, size), 4, !(m->op & 4)));
    } else {
        ir_store(ir, address, ir_extract(ir, mips_get(m, m->rt), 0, size));
        /* One thread runs, so a conditional store succeeds. */
        if (m->op == SC) mips_put(m, m->rt, ir_const(ir, 4, 1));
    }
    return true;
}
