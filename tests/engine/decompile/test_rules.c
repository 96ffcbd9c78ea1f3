/* Simplifying never changes what a value computes. Random expressions are made through the rules,
 * and compared with the same operations evaluated one by one. */
#include "support/unit.h"

#include "engine/decompile/ssa/ssa.h"

enum { INPUTS = 12, STEPS = 14, MOST = 2 * STEPS + 16, EXPRESSIONS = 3000 };

/* A value, and what it must be for each of the inputs. */
typedef struct {
    Value *value;
    uint64_t numbers[INPUTS];
} Known;

typedef struct {
    Arena arena;
    Ssa ssa;
    uint64_t seed;
    Known known[MOST];
    unsigned count;
} Trial;

static uint64_t draw(Trial *trial) {
    return trial->seed = map_mix(trial->seed, 0x2545f4914f6cdd1d);
}

/* Rules go wrong at the edges, so most numbers are there. */
static uint64_t draw_number(Trial *trial, unsigned size) {
    uint64_t kind = draw(trial) % 8, power = (uint64_t)1 << draw(trial) % (8 * (uint64_t)size);
    uint64_t numbers[] = {0,
                          UINT64_MAX,
                          power,
                          power - 1,
                          -power,
                          ir_sign_bit(size) - draw(trial) % 2,
                          draw(trial) % 34,
                          draw(trial)};
    return numbers[kind] & ir_mask(size);
}

static void start(Trial *trial, uint64_t seed, unsigned word_size) {
    *trial = (Trial){.seed = seed};
    trial->ssa = (Ssa){&trial->arena, .word_size = word_size, .knows_uses = seed & 1,
                       .work = {&trial->arena, INT64_MAX}};
    trial->ssa.cursor = ssa_new_node(&trial->ssa, 0);
    ssa_forget_shared(&trial->ssa, 64);
}

static Known *add_parameter(Trial *trial, unsigned size) {
    Known *known = &trial->known[trial->count];
    known->value = ssa_leaf(&trial->ssa, SSA_PARAMETER, size, trial->count++);
    for (unsigned i = 0; i < INPUTS; i++) known->numbers[i] = draw_number(trial, size);
    return known;
}

static Known constant(Trial *trial, unsigned size, uint64_t number) {
    Known known = {ssa_const(&trial->ssa, size, number)};
    for (unsigned i = 0; i < INPUTS; i++) known.numbers[i] = number & ir_mask(size);
    return known;
}

static uint64_t evaluate(const Trial *trial, const Value *value, unsigned input) {
    if (value->op == SSA_PARAMETER) return trial->known[value->immediate].numbers[input];
    IrOperand operands[3] = {0};
    for (uint32_t i = 0; i < value->count; i++)
        operands[i] = (IrOperand){evaluate(trial, value->in[i], input), value->in[i]->size};
    return ir_evaluate(
        &(IrNode){value->op, value->size, value->lane, .immediate = value->immediate}, operands);
}

static Known apply(Trial *trial, IrNode node, const Known operands[3]) {
    Known known = {
        ssa_make(&trial->ssa, node, operands[0].value, operands[1].value, operands[2].value)};
    assert_int_equal(known.value->size, node.size);
    for (unsigned input = 0; input < INPUTS; input++) {
        IrOperand numbers[3] = {0};
        for (unsigned i = 0; i < 3 && operands[i].value; i++)
            numbers[i] = (IrOperand){operands[i].numbers[input], operands[i].value->size};
        known.numbers[input] = ir_evaluate(&node, numbers);
        assert_int_equal(evaluate(trial, known.value, input), known.numbers[input]);
        assert_int_equal(known.numbers[input] & ~known.value->possible, 0);
    }
    return known;
}

/* Recent values are the likeliest, so that operations nest. Size 0 is any, and 9 a truth value. */
static Known pick(Trial *trial, unsigned size) {
    for (unsigned tries = 0; tries < 12 && (!size || draw(trial) % 16); tries++) {
        const Known *known =
            &trial->known[trial->count - 1 - draw(trial) % MIN(trial->count, 2 + 2 * tries)];
        if (!size || (size == 9 ? ssa_is_bool(known->value) : known->value->size == size))
            return *known;
    }
    return size == 9 ? constant(trial, 1, draw(trial) & 1)
                     : constant(trial, size, draw_number(trial, size));
}

static void add_random_operation(Trial *trial) {
    IrOp op = IR_ADD + draw(trial) % (IR_SELECT + 1 - IR_ADD);
    const IrOpInfo *info = &ir_ops[op];
    Known in[3] = {pick(trial, info->operand_class == IR_CLASS_BOOL || op == IR_SELECT ? 9 : 0)};
    unsigned size = in[0].value->size, other = 1u << draw(trial) % 4;
    IrNode node = {op, info->result_class == IR_CLASS_BOOL                      ? 1
                       : op == IR_SELECT || (op >= IR_ZEXT && op <= IR_EXTRACT) ? other
                                                                                : size};
    if (op == IR_EXTRACT || op == IR_INSERT) node.immediate = draw(trial) % 2 * other;
    uint8_t sizes[3] = {size};
    for (unsigned i = 1; i < info->operand_count; i++) {
        sizes[i] = op == IR_SELECT || op == IR_INSERT ? other : size;
        in[i] = info->operand_class == IR_CLASS_BOOL ? pick(trial, 9)
                : draw(trial) % 3                    ? pick(trial, sizes[i])
                                                     : constant(trial, sizes[i],
                                             ir_is_shift(op) ? draw(trial) % (8 * size + 1)
                                                                                : draw_number(trial, sizes[i]));
    }
    if (ir_has_valid_sizes(&node, sizes)) trial->known[trial->count++] = apply(trial, node, in);
}

TEST(random_expressions_keep_their_values) {
    static Trial trial;
    for (uint64_t seed = 1; seed <= EXPRESSIONS; seed++) {
        start(&trial, seed, seed & 2 ? 8 : 4);
        for (unsigned i = 0; i < 4; i++) add_parameter(&trial, 1u << (draw(&trial) % 4 | (i & 2)));
        for (unsigned step = 0; step < 2 * STEPS; step++) add_random_operation(&trial);
        arena_free(&trial.arena);
    }
}

static Known by_constant(Trial *trial, IrOp op, Known a, uint64_t b) {
    return apply(trial, (IrNode){op, a.value->size},
                 (Known[3]){a, constant(trial, a.value->size, b)});
}

/* A reciprocal that is one too small or too large is right for most numbers, and is no division. */
TEST(only_an_exact_reciprocal_becomes_a_division) {
    static Trial trial;
    unsigned divisions = 0;
    for (uint64_t divisor = 3; divisor < 200; divisor++) {
        for (unsigned shift = 16; shift < 24; shift++) {
            for (uint64_t error = 0; error < 3; error++) {
                uint64_t multiplier = ((uint64_t)1 << shift) / divisor + error;
                start(&trial, divisor, 8);
                Known x =
                    apply(&trial, (IrNode){IR_ZEXT, 8}, (Known[3]){*add_parameter(&trial, 2)});
                const Value *result =
                    by_constant(&trial, IR_SHR, by_constant(&trial, IR_MUL, x, multiplier), shift)
                        .value;
                while (result->op == IR_ZEXT) result = result->in[0];
                uint64_t found = result->op == IR_UDIV ? result->in[1]->immediate : 0;
                /* The error is greatest just below each multiple. */
                for (uint64_t n = found - 1; found && n <= UINT16_MAX; n += found)
                    assert_int_equal(n * multiplier >> shift, n / found);
                divisions += found != 0;
                arena_free(&trial.arena);
            }
        }
    }
    assert_true(divisions > 100);
}

/* Bytes are few enough to try every multiplier, with the limits and the biases near the right ones.
 */
TEST(only_an_exact_test_of_divisibility_becomes_a_remainder) {
    static Trial trial;
    unsigned remainders = 0;
    for (uint64_t inverse = 3; inverse < 256; inverse += 2) {
        uint64_t odd = 1;
        while (odd * inverse % 256 != 1) odd += 2;
        for (unsigned form = 0; form < 3 * 2 * 3 * 2; form++) {
            unsigned k = form % 3, is_signed = form / 3 % 2, error = form / 6 % 3;
            uint64_t bias = is_signed ? 127 / odd >> k << k : 0;
            uint64_t limit = (is_signed ? 2 * bias >> k : 255 / (odd << k)) + error - 1;
            start(&trial, inverse, 8);
            Known *x = add_parameter(&trial, 1);
            Known sum = by_constant(&trial, IR_ADD, by_constant(&trial, IR_MUL, *x, inverse), bias);
            Known turned = by_constant(&trial, IR_ROR, sum, k), bound = constant(&trial, 1, limit);
            bool is_negated = form / 18;
            const Value *test =
                is_negated ? apply(&trial, (IrNode){IR_ULT, 1}, (Known[3]){bound, turned}).value
                           : apply(&trial, (IrNode){IR_ULE, 1}, (Known[3]){turned, bound}).value;
            remainders += test->count && (test->in[0]->op == IR_UREM || test->in[0]->op == IR_SREM);
            for (uint64_t n = 0; n < 256; n++) {
                uint8_t byte = (uint8_t)(n * inverse + bias);
                x->numbers[0] = n;
                bool passes = (uint8_t)(byte >> k | byte << (8 - k)) <= (uint8_t)limit;
                assert_int_equal(evaluate(&trial, test, 0), passes != is_negated);
            }
            arena_free(&trial.arena);
        }
    }
    assert_true(remainders > 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_expressions_keep_their_values),
        cmocka_unit_test(only_an_exact_reciprocal_becomes_a_division),
        cmocka_unit_test(only_an_exact_test_of_divisibility_becomes_a_remainder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
