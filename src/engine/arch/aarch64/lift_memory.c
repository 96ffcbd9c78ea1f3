/* AArch64 loads, stores and atomics, as one thread sees them: an exclusive store succeeds. */
#include "engine/arch/aarch64/lift.h"

#include "engine/arch/scan.h"

typedef struct {
    unsigned size;
    bool is_vector, loads;
    unsigned signed_size; /* What a load is sign-extended to, or 0. */
} Access;

typedef enum { OFFSET, POST_INDEX, PRE_INDEX } Indexing;

/* Up to two registers. All memory is read before any register changes. */
static void transfer(A64Lifter *a, Access access, IrValue address, const unsigned *registers,
                     unsigned count) {
    IrInstruction *ir = a->ir;
    Vector loaded[2];
    for (unsigned i = 0; i < count; i++) {
        IrValue at = ir_with_const(ir, IR_ADD, address, i * access.size);
        if (access.size == 16 && access.loads) {
            loaded[i] = vector_load(ir, at, 2);
        } else if (access.size == 16) {
            vector_store(ir, at, a64_get_vector(a, registers[i], 2));
        } else if (access.loads) {
            IrValue value = ir_load(ir, at, access.size);
            if (access.signed_size) value = ir_resize(ir, value, access.signed_size, true);
            loaded[i] = vector_of_lanes(ir, &value, 1);
        } else {
            ir_store(ir, at,
                     (access.is_vector ? a64_get_scalar : a64_get)(a, registers[i], access.size));
        }
    }
    for (unsigned i = 0; access.loads && i < count; i++) {
        if (access.is_vector) {
            a64_put_vector(a, registers[i], loaded[i]);
        } else {
            a64_put(a, registers[i], loaded[i].parts[0]);
        }
    }
}

static void transfer_indexed(A64Lifter *a, Access access, uint64_t offset, Indexing indexing,
                             unsigned count) {
    IrValue base = a64_get_sp(a, a->rn, 8), moved = ir_with_const(a->ir, IR_ADD, base, offset);
    unsigned registers[] = {a->rd, a64_field(a, 10, 5)};
    transfer(a, access, indexing == POST_INDEX ? base : moved, registers, count);
    if (indexing != OFFSET) a64_put_sp(a, a->rn, moved);
}

static bool lift_literal(A64Lifter *a) {
    unsigned opc = a64_field(a, 30, 2);
    Access access = {4u << opc, a64_bit(a, 26), true};
    if (opc == 3) return !access.is_vector;
    if (opc == 2 && !access.is_vector) access = (Access){4, false, true, 8};
    uint64_t address = a->ir->address + (a64_signed_field(a, 5, 19) << 2);
    transfer(a, access, ir_address(a->ir, 8, address), &a->rd, 1);
    return true;
}

static bool lift_pair(A64Lifter *a) {
    static const Indexing indexings[] = {OFFSET, POST_INDEX, OFFSET, PRE_INDEX};
    unsigned opc = a64_field(a, 30, 2);
    Access access = {4u << opc, a64_bit(a, 26), a64_bit(a, 22)};
    if (opc == 3 || (opc == 1 && !access.is_vector && !access.loads)) return false;
    if (!access.is_vector) access.size = opc == 2 ? 8 : 4;
    if (!access.is_vector && opc == 1) access.signed_size = 8;
    uint64_t offset = a64_signed_field(a, 15, 7) * access.size;
    transfer_indexed(a, access, offset, indexings[a64_field(a, 23, 2)], 2);
    return true;
}

static bool lift_atomic(A64Lifter *a, unsigned size) {
    static const IrOp ops[] = {IR_ADD, IR_AND, IR_XOR, IR_OR, IR_SMAX, IR_SMIN, IR_UMAX, IR_UMIN};
    enum { CLEAR = 1, SWAP = 8, LOAD_ACQUIRE = 12 };
    IrInstruction *ir = a->ir;
    unsigned opc = a64_field(a, 12, 4);
    if (opc > SWAP && opc != LOAD_ACQUIRE) return false;
    if (opc != LOAD_ACQUIRE) ir->traits |= SCAN_ATOMIC;
    IrValue address = a64_get_sp(a, a->rn, 8), old = ir_load(ir, address, size);
    IrValue value = a64_get(a, a->rm, size);
    if (opc == CLEAR) value = ir_unary(ir, IR_NOT, value);
    if (opc < SWAP) value = ir_binary(ir, ops[opc], old, value);
    if (opc <= SWAP) ir_store(ir, address, value);
    a64_put(a, a->rd, old);
    return true;
}

static bool lift_single(A64Lifter *a) {
    static const Indexing indexings[] = {OFFSET, POST_INDEX, OFFSET, PRE_INDEX};
    unsigned scale = a64_field(a, 30, 2), opc = a64_field(a, 22, 2), form = a64_field(a, 10, 2);
    bool is_vector = a64_bit(a, 26), has_register = !a64_bit(a, 24) && a64_bit(a, 21);
    if (has_register && form != 2) return form == 0 && !is_vector && lift_atomic(a, 1u << scale);
    if (opc >= 2 && is_vector) {
        if (scale) return false;
        scale = 4;
    }
    Access access = {1u << scale, is_vector, is_vector ? opc & 1 : opc != 0};
    if (opc >= 2 && !is_vector) {
        if (scale == 3) return opc == 2; /* A prefetch. */
        access.signed_size = opc == 2 ? 8 : 4;
    }
    if (has_register) {
        IrValue index = a64_get_extended(a, a->rm, a64_field(a, 13, 3), 8, a64_bit(a, 12) * scale);
        transfer(a, access, ir_binary(a->ir, IR_ADD, a64_get_sp(a, a->rn, 8), index), &a->rd, 1);
    } else if (a64_bit(a, 24)) {
        transfer_indexed(a, access, (uint64_t)a64_field(a, 10, 12) << scale, OFFSET, 1);
    } else {
        transfer_indexed(a, access, a64_signed_field(a, 12, 9), indexings[form], 1);
    }
    return true;
}

/* Exclusive and ordered accesses, and compare-and-swap. */
static bool lift_exclusive(A64Lifter *a) {
    IrInstruction *ir = a->ir;
    Access access = {1u << a64_field(a, 30, 2), false, a64_bit(a, 22)};
    bool is_exclusive = !a64_bit(a, 23), is_pair = a64_bit(a, 21);
    if (is_exclusive ? !access.loads : is_pair) ir->traits |= SCAN_ATOMIC;
    if (is_pair && !is_exclusive) {
        IrValue address = a64_get_sp(a, a->rn, 8), old = ir_load(ir, address, access.size);
        IrValue matches = ir_binary(ir, IR_EQ, old, a64_get(a, a->rm, access.size));
        ir_store(ir, address, ir_select(ir, matches, a64_get(a, a->rd, access.size), old));
        a64_put(a, a->rm, old);
        return true;
    }
    if (is_pair && access.size < 4) return false;
    transfer_indexed(a, access, 0, OFFSET, is_pair ? 2 : 1);
    if (is_exclusive && !access.loads) a64_put(a, a->rm, ir_const(ir, 4, 0));
    return true;
}

bool a64_lift_memory(A64Lifter *a) {
    if (a64_matches(a, 0x38000000, 0x38000000)) return lift_single(a);
    if (a64_matches(a, 0x38000000, 0x28000000)) return lift_pair(a);
    if (a64_matches(a, 0x3b000000, 0x18000000)) return lift_literal(a);
    return a64_matches(a, 0x3f000000, 0x08000000) && lift_exclusive(a);
}

/* ld1 to ld4 and st1 to st4 of whole registers. With a stride, lanes lie in memory in turn. */
static unsigned transfer_registers(A64Lifter *a, IrValue address) {
    static const uint8_t counts[16] = {4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2};
    IrInstruction *ir = a->ir;
    unsigned opcode = a64_field(a, 12, 4), count = counts[opcode], parts = a64_parts(a);
    unsigned lane = opcode % 4 ? 8 : 1u << a64_field(a, 10, 2), lanes = 8 * parts / lane;
    for (unsigned r = 0; r < count; r++) {
        Vector stored = a64_get_vector(a, a->rd + r, parts);
        IrValue loaded[VECTOR_MAX_LANES];
        for (unsigned i = 0; i < lanes; i++) {
            unsigned index = opcode % 4 ? r * lanes + i : i * count + r;
            IrValue at = ir_with_const(ir, IR_ADD, address, index * lane);
            if (a64_bit(a, 22)) {
                loaded[i] = ir_load(ir, at, lane);
            } else {
                ir_store(ir, at, vector_lane(ir, stored, lane, i));
            }
        }
        if (a64_bit(a, 22)) a64_put_vector(a, a->rd + r, vector_of_lanes(ir, loaded, lanes));
    }
    return count * 8 * parts;
}

/* The same for one lane of each register, and the loads that fill all lanes with one value. */
static unsigned transfer_lanes(A64Lifter *a, IrValue address) {
    IrInstruction *ir = a->ir;
    unsigned count = (a64_bit(a, 13) << 1 | a64_bit(a, 21)) + 1, scale = a64_field(a, 14, 2);
    bool repeats = scale == 3;
    if (repeats) scale = a64_field(a, 10, 2);
    if (!repeats && scale == 2 && a64_bit(a, 10)) scale = 3;
    unsigned lane = 1u << scale, index = (a64_bit(a, 30) << 3 | a64_field(a, 10, 3)) >> scale;
    for (unsigned r = 0; r < count; r++) {
        IrValue at = ir_with_const(ir, IR_ADD, address, r * lane);
        Vector old = a64_get_vector(a, a->rd + r, 2);
        if (!a64_bit(a, 22)) {
            ir_store(ir, at, vector_lane(ir, old, lane, index));
        } else {
            IrValue value = ir_load(ir, at, lane);
            a64_put_vector(a, a->rd + r,
                           repeats ? vector_splat(ir, value, a64_parts(a))
                                   : vector_with_lane(ir, old, index, value));
        }
    }
    return count * lane;
}

bool a64_lift_structure(A64Lifter *a) {
    IrValue address = a64_get_sp(a, a->rn, 8);
    unsigned size = (a64_bit(a, 24) ? transfer_lanes : transfer_registers)(a, address);
    if (a64_bit(a, 23)) {
        IrValue step = a->rm == A64_SP ? ir_const(a->ir, 8, size) : a64_get(a, a->rm, 8);
        a64_put_sp(a, a->rn, ir_binary(a->ir, IR_ADD, address, step));
    }
    return size != 0;
}
