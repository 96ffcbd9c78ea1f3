#include "support/unit.h"

#include "engine/arch/semantics.h"
#include "engine/arch/x86/registers.h"
#include "engine/ir/interpreter.h"

static bool store_below_100(void *stores, uint64_t address, unsigned size, uint64_t value) {
    (void)size, (void)value;
    *(unsigned *)stores += address < 100;
    return address < 100;
}

static IrStep run(IrMachine *machine, const char *code, size_t size) {
    static IrInstruction instruction;
    uint64_t next;
    assert_true(x86_64_semantics.lift(&(CodePlace){(Bytes){(const uint8_t *)code, size}, 0, 0},
                                      &instruction));
    return ir_step(machine, &instruction, &next);
}

TEST(a_repeated_store_ends_at_the_budget_or_at_a_fault) {
    unsigned stores = 0;
    IrMachine machine = {.memory = &stores, .store = store_below_100, .budget = 11};
    machine.registers[X86_CX] = 1ull << 40;
    assert_int_equal(run(&machine, "\xf3\xaa", 2), IR_STEP_EXHAUSTED);
    assert_int_equal(stores, 10);
    machine.budget = 1000;
    assert_int_equal(run(&machine, "\xf3\xaa", 2), IR_STEP_FAULT);
    assert_int_equal(stores, 110);
}

TEST(an_instruction_that_is_not_modelled_changes_nothing) {
    IrMachine machine = {.budget = 1, .registers[X86_AX] = 7};
    assert_int_equal(run(&machine, "\x0f\xa2", 2), IR_STEP_OPAQUE); /* cpuid */
    assert_int_equal(machine.registers[X86_AX], 7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_repeated_store_ends_at_the_budget_or_at_a_fault),
        cmocka_unit_test(an_instruction_that_is_not_modelled_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
