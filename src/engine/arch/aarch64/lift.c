/* Sorts an AArch64 instruction into its group, and makes those that are not modelled opaque. */
#include "engine/arch/aarch64/lift.h"

#include <stdio.h>

#include "engine/arch/semantics.h"

static bool is_memory_access(const A64Lifter *a) {
    return a64_matches(a, 0x0a000000, 0x08000000);
}

static bool is_simd(const A64Lifter *a) {
    return a64_matches(a, 0x0e000000, 0x0e000000);
}

static bool lift_modelled(A64Lifter *a) {
    if (a64_matches(a, 0x1c000000, 0x10000000)) return a64_lift_immediate(a);
    if (a64_matches(a, 0x1c000000, 0x14000000)) return a64_lift_control(a);
    if (a64_matches(a, 0x0e000000, 0x0a000000)) return a64_lift_register(a);
    if (a64_matches(a, 0xbe000000, 0x0c000000)) return a64_lift_structure(a);
    if (is_memory_access(a)) return a64_lift_memory(a);
    if (a64_matches(a, 0x5e000000, 0x1e000000)) return a64_lift_float(a);
    return is_simd(a) && !a64_bit(a, 31) &&
           (a64_lift_shuffle(a) || a64_lift_vector_unary(a) || a64_lift_vector(a));
}

static void add_input(A64Lifter *a, unsigned reg, bool is_vector) {
    if (!is_vector) ir_unary(a->ir, IR_OPAQUE_INPUT, a64_get(a, reg, 8));
    for (unsigned i = 0; is_vector && i < 2; i++) {
        ir_unary(a->ir, IR_OPAQUE_INPUT, ir_get(a->ir, A64_VECTOR(reg, i), 8));
    }
}

/* The name is the encoding. The usual register fields stand for its inputs and its result. */
static void lift_opaque(A64Lifter *a) {
    IrInstruction *ir = a->ir;
    bool is_system = a64_matches(a, 0x1c000000, 0x14000000);
    bool is_vector = is_simd(a) || (is_memory_access(a) && a64_bit(a, 26));
    bool reads_system = a64_matches(a, 0xffe00000, 0xd5200000);
    if (!reads_system) add_input(a, a->rd, is_vector);
    if (is_memory_access(a)) {
        ir_unary(ir, IR_OPAQUE_INPUT, a64_get_sp(a, a->rn, 8));
    } else if (!is_system) {
        add_input(a, a->rn, is_vector);
        add_input(a, a->rm, is_vector);
    }
    char name[sizeof ir->opaque_name];
    snprintf(name, sizeof name, "inst_%08x", a->word);
    ir_opaque(ir, name);
    if (is_vector) {
        IrValue low = ir_opaque_result(ir, 8, 0);
        a64_put_vector(a, a->rd, (Vector){{low, ir_opaque_result(ir, 8, 1)}, 2});
    } else if (!is_system || reads_system) {
        a64_put(a, a->rd, ir_opaque_result(ir, 8, 0));
    }
}

static bool lift(const CodePlace *place, IrInstruction *ir) {
    uint64_t address = place->address;
    Reader reader = {place_bytes_at(place, address)};
    A64Lifter a = {ir, read_u32(&reader)};
    bool is_undefined = a.word >> 16 == 0; /* udf, which traps by design. */
    bool is_unallocated = a64_matches(&a, 0x1a000000, 0x02000000);
    if (reader.failed || is_unallocated) return false;
    a.rd = a64_field(&a, 0, 5);
    a.rn = a64_field(&a, 5, 5);
    a.rm = a64_field(&a, 16, 5);
    ir_begin(ir, address, 4);
    if (is_undefined) {
        ir_emit(ir, (IrNode){IR_TRAP});
    } else if (!lift_modelled(&a)) {
        ir_begin(ir, address, 4);
        lift_opaque(&a);
    }
    return true;
}

// clang-format off
#define X(n) {"x" #n, 8}
#define V(n) {"v" #n, 8, REGISTER_VECTOR}, {"v" #n "_1", 8, REGISTER_VECTOR}
#define TEN(R, tens) R(tens##0), R(tens##1), R(tens##2), R(tens##3), R(tens##4),                   \
                     R(tens##5), R(tens##6), R(tens##7), R(tens##8), R(tens##9)
#define FLAG(name) {name, 1, REGISTER_FLAG}

static const Register registers[A64_REGISTER_COUNT] = {
    TEN(X, ), TEN(X, 1), TEN(X, 2), X(30), {"sp", 8},
    FLAG("n"), FLAG("z"), FLAG("c"), FLAG("v"),
    FLAG("lower_same"), FLAG("less"), FLAG("less_equal"),
    {"tpidr", 8, REGISTER_SPECIAL},
    TEN(V, ), TEN(V, 1), TEN(V, 2), V(30), V(31),
};
// clang-format on

const Semantics aarch64_semantics = {registers, A64_REGISTER_COUNT, A64_SP, 8,
                                     lift,      aarch64_convention};
