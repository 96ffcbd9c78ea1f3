/* Loads, stores, and transfers of control. */
#include "engine/arch/arm/lift.h"

ArmAddress arm_offset(ArmLifter *a, unsigned rn, uint32_t offset) {
    return (ArmAddress){rn, arm_const(a, offset)};
}

/* Gives the address of the access; `moved` is the base with its offset. */
static IrValue locate(ArmLifter *a, ArmAddress address, IrValue *moved) {
    IrInstruction *ir = a->ir;
    IrValue base = arm_get_base(a, address.rn);
    if (ir_is_const(ir, address.offset)) {
        uint64_t offset = ir->nodes[address.offset].immediate;
        *moved = ir_with_const(ir, IR_ADD, base, address.subtracts ? -offset : offset);
    } else {
        *moved = ir_binary(ir, address.subtracts ? IR_SUB : IR_ADD, base, address.offset);
    }
    return address.adds_after ? base : *moved;
}

static void write_back(ArmLifter *a, ArmAddress address, IrValue moved) {
    if (!address.writes_back) return;
    if (address.rn == ARM_PC) a->ir->traits |= SCAN_UNUSUAL;
    if (address.rn != ARM_PC) arm_put(a, address.rn, moved);
}

void arm_access(ArmLifter *a, bool loads, unsigned rt, ArmAddress address, unsigned size,
                bool is_signed) {
    IrInstruction *ir = a->ir;
    IrValue moved, at = locate(a, address, &moved);
    bool uses_stack = address.rn == ARM_SP && address.writes_back;
    if (!loads) ir_store(ir, at, ir_extract(ir, arm_get(a, rt), 0, size));
    if (!loads && uses_stack && rt == ARM_LINK) ir->traits |= SCAN_PROLOGUE;
    IrValue loaded = loads ? ir_resize(ir, ir_load(ir, at, size), 4, is_signed) : 0;
    write_back(a, address, moved);
    if (loads) arm_put(a, rt, loaded);
    if (loads && uses_stack && rt == ARM_PC) a->transfer = IR_RETURN;
}

void arm_access_pair(ArmLifter *a, bool loads, unsigned rt, unsigned rt2, ArmAddress address) {
    IrInstruction *ir = a->ir;
    IrValue moved, at = locate(a, address, &moved), next = ir_with_const(ir, IR_ADD, at, 4);
    if (loads) {
        arm_put(a, rt, ir_load(ir, at, 4));
        arm_put(a, rt2, ir_load(ir, next, 4));
    } else {
        ir_store(ir, at, arm_get(a, rt));
        ir_store(ir, next, arm_get(a, rt2));
        if (address.rn == ARM_SP && address.writes_back) ir->traits |= SCAN_PROLOGUE;
    }
    write_back(a, address, moved);
}

bool arm_access_many(ArmLifter *a, bool loads, unsigned rn, uint32_t list, bool goes_down,
                     bool moves_first, bool writes_back) {
    enum { FRAME_POINTER = 11 };
    IrInstruction *ir = a->ir;
    if (!list || rn == ARM_PC) return false;
    uint32_t size = 4 * (uint32_t)__builtin_popcount(list);
    uint32_t offset = (goes_down ? -size : 0) + (moves_first != goes_down ? 4 : 0);
    IrValue base = arm_get(a, rn);
    for (uint32_t left = list; left; left &= left - 1, offset += 4) {
        unsigned reg = (unsigned)__builtin_ctz(left);
        IrValue at = ir_with_const(ir, IR_ADD, base, offset);
        if (loads) arm_put(a, reg, ir_load(ir, at, 4));
        if (!loads) ir_store(ir, at, arm_get(a, reg));
    }
    if (writes_back && !(loads && list >> rn & 1))
        arm_put(a, rn, ir_with_const(ir, IR_ADD, base, goes_down ? -size : size));
    if (a->transfer == IR_JUMP && (rn == ARM_SP || rn == FRAME_POINTER)) a->transfer = IR_RETURN;
    if (!loads && writes_back && rn == ARM_SP) ir->traits |= SCAN_PROLOGUE;
    return true;
}

void arm_jump(ArmLifter *a, uint32_t offset) {
    a->transfer = a->follows_link ? IR_CALL : IR_JUMP;
    a->target = ir_address(a->ir, 4, arm_pc(a) + offset);
}

void arm_branch(ArmLifter *a, IrValue test, uint32_t offset) {
    arm_jump(a, offset);
    a->transfer = IR_BRANCH;
    a->test = test;
}

static void link(ArmLifter *a) {
    ir_put(a->ir, ARM_LINK, ir_address(a->ir, 4, a->next + a->is_thumb));
    a->transfer = IR_CALL;
}

void arm_call(ArmLifter *a, uint32_t offset, bool switches_mode) {
    /* lld points the call of a missing weak function at the next instruction. */
    if (arm_pc(a) + offset == a->next && !switches_mode) {
        arm_put(a, ARM_LINK, ir_address(a->ir, 4, a->next + a->is_thumb));
        return;
    }
    arm_jump(a, offset - (switches_mode ? arm_pc(a) % 4 : 0));
    link(a);
    if (switches_mode) a->ir->traits |= SCAN_SWITCHES_MODE;
}

void arm_exchange(ArmLifter *a, unsigned rm, bool links) {
    arm_put(a, ARM_PC, arm_get_base(a, rm));
    if (links) link(a);
    if (rm == ARM_PC && a->is_thumb) a->ir->traits |= SCAN_SWITCHES_MODE;
}

/* Linux has the call's number in r7; its old ABI has it in the instruction. */
void arm_system_call(ArmLifter *a, uint32_t number) {
    enum { OLD_ABI = 0x900000 };
    IrInstruction *ir = a->ir;
    bool is_old = (number & 0xf00000) == OLD_ABI;
    ir_unary(ir, IR_OPAQUE_INPUT, is_old ? arm_const(a, number - OLD_ABI) : arm_get(a, 7));
    for (unsigned i = 0; i < 6; i++) ir_unary(ir, IR_OPAQUE_INPUT, arm_get(a, i));
    ir_opaque(ir, "syscall");
    arm_put(a, 0, ir_opaque_result(ir, 4, 0));
    if (number && !is_old && number != 0x80) ir->traits |= SCAN_UNUSUAL;
}
