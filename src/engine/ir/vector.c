#include "engine/ir/vector.h"

Vector vector_slice(Vector vector, unsigned first, unsigned count) {
    Vector slice = {.count = count};
    for (unsigned i = 0; i < count; i++) slice.parts[i] = vector.parts[first + i];
    return slice;
}

Vector vector_join(Vector low, Vector high) {
    for (unsigned i = 0; i < high.count; i++) low.parts[low.count++] = high.parts[i];
    return low;
}

Vector vector_load(IrInstruction *ir, IrValue address, unsigned count) {
    Vector vector = {.count = count};
    for (unsigned i = 0; i < count; i++) {
        vector.parts[i] = ir_load(ir, ir_with_const(ir, IR_ADD, address, 8 * i), 8);
    }
    return vector;
}

void vector_store(IrInstruction *ir, IrValue address, Vector vector) {
    for (unsigned i = 0; i < vector.count; i++) {
        ir_store(ir, ir_with_const(ir, IR_ADD, address, 8 * i), vector.parts[i]);
    }
}

IrValue vector_lane(IrInstruction *ir, Vector vector, unsigned lane, unsigned index) {
    return ir_extract(ir, vector.parts[index * lane / 8], index * lane % 8, lane);
}

Vector vector_with_lane(IrInstruction *ir, Vector vector, unsigned index, IrValue value) {
    unsigned offset = index * ir_size(ir, value);
    vector.parts[offset / 8] = ir_insert(ir, vector.parts[offset / 8], offset % 8, value);
    return vector;
}

Vector vector_of_lanes(IrInstruction *ir, const IrValue *lanes, unsigned count) {
    Vector vector = {0};
    for (unsigned i = 0; i < count; i++) {
        if (i * ir_size(ir, lanes[i]) % 8) {
            vector = vector_with_lane(ir, vector, i, lanes[i]);
        } else {
            vector.parts[vector.count++] = ir_resize(ir, lanes[i], 8, false);
        }
    }
    return vector;
}

Vector vector_splat(IrInstruction *ir, IrValue value, unsigned count) {
    unsigned lane = ir_size(ir, value);
    if (lane == 4) value = ir_concat(ir, value, value);
    if (lane < 4) {
        uint64_t ones = UINT64_MAX / ir_mask(lane);
        value = ir_with_const(ir, IR_MUL, ir_resize(ir, value, 8, false), ones);
    }
    return (Vector){{value, value, value, value}, count};
}

Vector vector_constant(IrInstruction *ir, unsigned lane, uint64_t value, unsigned count) {
    return vector_splat(ir, ir_const(ir, lane, value), count);
}

/* `node` says what to do; its operands are filled in for each part or lane. */
static Vector map_lanes(IrInstruction *ir, IrNode node, unsigned lane, const Vector inputs[3]) {
    bool is_packed = lane < 4, compares = ir_ops[node.op].result_class == IR_CLASS_BOOL;
    unsigned size = is_packed ? 8 : lane, count = vector_lane_count(inputs[0], size);
    node.lane = is_packed ? lane : 0;
    node.size = compares && !is_packed ? 1 : size;
    IrValue results[VECTOR_MAX_LANES];
    for (unsigned i = 0; i < count; i++) {
        for (unsigned k = 0; k < 3 && inputs[k].count; k++) {
            node.operands[k] = vector_lane(ir, inputs[k], size, i);
        }
        results[i] = ir_emit(ir, node);
        if (compares && !is_packed) {
            results[i] = ir_unary(ir, IR_NEG, ir_resize(ir, results[i], size, false));
        }
    }
    return vector_of_lanes(ir, results, count);
}

Vector vector_unary(IrInstruction *ir, IrOp op, unsigned lane, Vector a, uint64_t immediate) {
    return map_lanes(ir, (IrNode){op, .immediate = immediate}, lane, (Vector[3]){a});
}

Vector vector_binary(IrInstruction *ir, IrOp op, unsigned lane, Vector a, Vector b) {
    return map_lanes(ir, (IrNode){op}, lane, (Vector[3]){a, b});
}

Vector vector_fma(IrInstruction *ir, unsigned lane, Vector a, Vector b, Vector addend) {
    return map_lanes(ir, (IrNode){IR_FMA}, lane, (Vector[3]){a, b, addend});
}

Vector vector_with_const(IrInstruction *ir, IrOp op, unsigned lane, Vector a, uint64_t b) {
    if (ir_is_shift(op)) return b ? vector_shift(ir, op, lane, a, ir_const(ir, 1, b)) : a;
    return vector_binary(ir, op, lane, a, vector_constant(ir, lane, b, a.count));
}

Vector vector_shift(IrInstruction *ir, IrOp op, unsigned lane, Vector a, IrValue count) {
    return map_lanes(ir, (IrNode){op, .operands = {0, count}}, lane, (Vector[3]){a});
}

Vector vector_blend(IrInstruction *ir, Vector mask, Vector ones, Vector zeros) {
    Vector kept = vector_binary(ir, IR_AND, 8, vector_unary(ir, IR_NOT, 8, mask, 0), zeros);
    return vector_binary(ir, IR_OR, 8, vector_binary(ir, IR_AND, 8, mask, ones), kept);
}

Vector vector_saturating(IrInstruction *ir, IrOp op, unsigned lane, bool is_signed, Vector a,
                         Vector b) {
    if (!is_signed) {
        Vector room = op == IR_ADD ? vector_unary(ir, IR_NOT, 8, a, 0) : a;
        return vector_binary(ir, op, lane, a, vector_binary(ir, IR_UMIN, lane, room, b));
    }
    Vector result = vector_binary(ir, op, lane, a, b);
    Vector flipped = vector_binary(ir, IR_XOR, 8, a, result);
    Vector unexpected = vector_binary(ir, IR_XOR, 8, b, op == IR_ADD ? result : a);
    Vector overflow = vector_binary(ir, IR_AND, 8, flipped, unexpected);
    Vector sign = vector_with_const(ir, IR_SAR, lane, a, 8 * lane - 1);
    Vector limit = vector_with_const(ir, IR_XOR, lane, sign, ir_sign_bit(lane) - 1);
    return vector_blend(ir, vector_with_const(ir, IR_SAR, lane, overflow, 8 * lane - 1), limit,
                        result);
}

Vector vector_average(IrInstruction *ir, unsigned lane, Vector a, Vector b) {
    Vector half = vector_with_const(ir, IR_SHR, lane, vector_binary(ir, IR_XOR, 8, a, b), 1);
    return vector_binary(ir, IR_SUB, lane, vector_binary(ir, IR_OR, 8, a, b), half);
}

static IrValue part_of_pair(Vector a, Vector b, unsigned index) {
    return index < a.count ? a.parts[index] : b.parts[index - a.count];
}

/* One part, from the numbers of its 8 source bytes. A SHUFFLE draws on two source parts, so a part
 * that draws on more is the union of several. */
static IrValue gather_bytes(IrInstruction *ir, Vector a, Vector b, uint8_t bytes[8]) {
    IrValue result = ir_const(ir, 8, 0);
    for (bool is_first = true;; is_first = false) {
        unsigned sources[2] = {0}, source_count = 0;
        uint64_t pattern = UINT64_MAX;
        for (unsigned i = 0; i < 8; i++) {
            if (bytes[i] == VECTOR_ZERO_LANE) continue;
            unsigned which = 0;
            while (which < source_count && sources[which] != bytes[i] / 8u) which++;
            if (which == 2) continue;
            if (which == source_count) sources[source_count++] = bytes[i] / 8u;
            pattern ^= (uint64_t)(0xff ^ (8 * which + bytes[i] % 8)) << 8 * i;
            bytes[i] = VECTOR_ZERO_LANE;
        }
        if (!source_count) return result;
        IrValue low = part_of_pair(a, b, sources[0]);
        IrValue high = source_count == 2 ? part_of_pair(a, b, sources[1]) : ir_const(ir, 8, 0);
        IrValue some = ir_ternary(ir, IR_SHUFFLE, low, high, ir_const(ir, 8, pattern));
        result = is_first ? some : ir_binary(ir, IR_OR, result, some);
    }
}

Vector vector_permute(IrInstruction *ir, unsigned lane, Vector a, Vector b, const uint8_t *picks,
                      unsigned count) {
    if (lane >= 4) {
        IrValue lanes[VECTOR_MAX_LANES];
        for (unsigned i = 0; i < 8 * count / lane; i++) {
            unsigned offset = picks[i] * lane;
            lanes[i] = picks[i] == VECTOR_ZERO_LANE
                           ? ir_const(ir, lane, 0)
                           : ir_extract(ir, part_of_pair(a, b, offset / 8), offset % 8, lane);
        }
        return vector_of_lanes(ir, lanes, 8 * count / lane);
    }
    Vector result = {.count = count};
    for (unsigned part = 0; part < count; part++) {
        uint8_t bytes[8];
        for (unsigned i = 0; i < 8; i++) {
            uint8_t pick = picks[(8 * part + i) / lane];
            bytes[i] = pick == VECTOR_ZERO_LANE ? pick : pick * lane + i % lane;
        }
        result.parts[part] = gather_bytes(ir, a, b, bytes);
    }
    return result;
}

Vector vector_stride(IrInstruction *ir, unsigned lane, Vector a, Vector b, unsigned first,
                     unsigned step) {
    uint8_t picks[VECTOR_MAX_LANES];
    for (unsigned i = 0; i < vector_lane_count(a, lane); i++) {
        unsigned pick = first + i * step;
        picks[i] = pick < 8 * (a.count + b.count) / lane ? pick : VECTOR_ZERO_LANE;
    }
    return vector_permute(ir, lane, a, b, picks, a.count);
}

Vector vector_interleave(IrInstruction *ir, unsigned lane, Vector a, Vector b, bool upper) {
    uint8_t picks[VECTOR_MAX_LANES];
    unsigned count = vector_lane_count(a, lane);
    for (unsigned i = 0; i < count; i++) picks[i] = i % 2 * count + upper * count / 2 + i / 2;
    return vector_permute(ir, lane, a, b, picks, a.count);
}

Vector vector_widen(IrInstruction *ir, Vector a, unsigned lane, unsigned wider, bool is_signed,
                    unsigned count) {
    if (wider >= 4) {
        IrValue lanes[VECTOR_MAX_LANES];
        for (unsigned i = 0; i < 8 * count / wider; i++) {
            lanes[i] = ir_resize(ir, vector_lane(ir, a, lane, i), wider, is_signed);
        }
        return vector_of_lanes(ir, lanes, 8 * count / wider);
    }
    /* A signed byte goes to the top of its lane, and is shifted down from there. */
    uint8_t picks[VECTOR_MAX_LANES];
    for (unsigned i = 0; i < 8 * count; i++) {
        picks[i] = i % 2 == is_signed ? i / 2 : VECTOR_ZERO_LANE;
    }
    Vector spread = vector_permute(ir, 1, a, a, picks, count);
    return vector_with_const(ir, IR_SAR, 2, spread, is_signed ? 8 : 0);
}

Vector vector_narrow(IrInstruction *ir, unsigned lane, Vector a) {
    unsigned half = a.count / 2;
    return vector_stride(ir, lane / 2, vector_slice(a, 0, half), vector_slice(a, half, half), 0, 2);
}

Vector vector_look_up(IrInstruction *ir, Vector table, Vector indices) {
    for (unsigned i = 0; i < indices.count; i++) {
        indices.parts[i] =
            ir_ternary(ir, IR_SHUFFLE, table.parts[0], table.parts[1], indices.parts[i]);
    }
    return indices;
}

IrValue vector_reduce(IrInstruction *ir, IrOp op, unsigned lane, Vector a) {
    IrValue result = vector_lane(ir, a, lane, 0);
    for (unsigned i = 1; i < vector_lane_count(a, lane); i++) {
        result = ir_binary(ir, op, result, vector_lane(ir, a, lane, i));
    }
    return result;
}
