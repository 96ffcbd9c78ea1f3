/* Each operation jumps straight to the code of the next, so that the host predicts each apart. */
#include "engine/unpack/trace.h"

static uint64_t evaluate(const Operation *operation, const uint64_t *slots) {
    const uint8_t *sizes = operation->evaluation->sizes;
    IrOperand operands[3] = {{slots[operation->a], sizes[0]},
                             {sizes[1] ? slots[operation->b] : 0, sizes[1]},
                             {sizes[2] ? slots[operation->c] : 0, sizes[2]}};
    return ir_evaluate(&operation->evaluation->node, operands);
}

/* A trace has its own operations for the byte order, and the space's must be undone. */
static uint64_t in_order(const Space *space, uint64_t value, unsigned size) {
    return space->big_endian ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
}

static const Operation *find_trace(Cpu *cpu, Exit *way) {
    const Step *step = cpu_step_at(cpu, way->place);
    return way->link = step ? step->trace : NULL;
}

#define A slots[operation->a]
#define B slots[operation->b]
#define SIGNED(value) ((int64_t)((value) << operation->shift))
#define GO(to) goto *labels[(operation = (to))->code]
#define GIVE(value)                                                                                \
    slots[operation->to] = (value);                                                                \
    GO(operation + 1)
#define TEST(condition)                                                                            \
    if (condition) GO(operation + operation->distance);                                            \
    GO(operation + 1)
/* An access that ends in another page finds another address in the cache. */
#define LOOK_UP(cache, size)                                                                       \
    address = (A + B) & address_mask;                                                              \
    cached = &space->cache[space_slot(address)];                                                   \
    if (__builtin_expect(cached->address != ((address + (size)-1) & -(uint64_t)SPACE_PAGE), 0))
#define STORE(size)                                                                                \
    LOOK_UP(writes, size) goto store_slowly;                                                       \
    memcpy(cached->page->bytes + address % SPACE_PAGE, &slots[operation->c], size);                \
    memcpy(cached->page->waves + address % SPACE_PAGE, &waves, size);                              \
    GO(operation + 1)

// NOLINTNEXTLINE(readability-function-cognitive-complexity,readability-function-size)
static bool run(Cpu *cpu, const Operation *operation, uint64_t *slots) {
#define LABEL(name) &&do_##name,
    static const void *const labels[] = {TRACE_CODES(LABEL)};
    Space *space = cpu->space;
    const uint64_t address_mask = ir_mask(cpu->arch->bits / 8),
                   waves = space->wave * 0x0101010101010101u;
    int64_t budget = (int64_t)cpu->ir.budget, withheld = 0;
    uint64_t address, value;
    const CachedPage *cached;
    Exit *way;
    GO(operation);
    // clang-format off
do_ADD: GIVE((A + B) & operation->mask);
do_SUB: GIVE((A - B) & operation->mask);
do_MUL: GIVE(A * B & operation->mask);
do_AND: GIVE(A & B);
do_OR: GIVE(A | B);
do_XOR: GIVE((A ^ B) & operation->mask);
do_SHL: GIVE(B < 64 ? A << B & operation->mask : 0);
do_SHR: GIVE(B < 64 ? A >> B & operation->mask : 0);
do_SEXT: GIVE((uint64_t)(SIGNED(A) >> operation->shift) & operation->mask);
do_INSERT: GIVE((A & operation->mask) | B << operation->shift);
do_EQ: GIVE(A == B);
do_NE: GIVE(A != B);
do_ULT: GIVE(A < B);
do_ULE: GIVE(A <= B);
do_SLT: GIVE(SIGNED(A) < SIGNED(B));
do_SELECT: GIVE(A ? B : slots[operation->c]);
do_EVALUATE: GIVE(evaluate(operation, slots));
do_SWAP: GIVE(__builtin_bswap64(A) >> operation->shift);
do_MOVE: slots[operation->c] = B; GIVE(A);
do_IF_EQ: TEST(A == B);
do_IF_NE: TEST(A != B);
do_IF_ULT: TEST(A < B);
do_IF_ULE: TEST(A <= B);
do_IF_SLT: TEST(SIGNED(A) < SIGNED(B));
do_IF_SLE: TEST(SIGNED(A) <= SIGNED(B));
do_STORE_1: STORE(1);
do_STORE_2: STORE(2);
do_STORE_4: STORE(4);
do_STORE_8: STORE(8);
    // clang-format on
do_LOAD:
    LOOK_UP(reads, operation->distance) {
        if (!space_load(space, address, operation->distance, &value)) goto fault;
        GIVE(in_order(space, value, operation->distance));
    }
    /* The waves follow the bytes, so this stays inside the page's struct. */
    memcpy(&value, (const uint8_t *)cached->page + address % SPACE_PAGE, sizeof value);
    GIVE(value & operation->mask);
store_slowly:
    value = in_order(space, slots[operation->c], operation->distance);
    if (!space_store(space, address, operation->distance, value, operation->to)) goto fault;
    if (space->is_code_stale) withheld += budget, budget = 0;
    GO(operation + 1);
do_LEAVE_INDIRECTLY:
    address = cpu_place_of(cpu, A);
    way = &cpu->translations->recent[address % TRACE_RECENT];
    if (way->place != address) *way = (Exit){address};
    goto leave;
do_LEAVE:
    way = operation->exit;
leave:
    budget -= operation->c;
    if (budget > 0 && (way->link || find_trace(cpu, way))) GO(way->link);
    cpu->place = way->place;
    cpu->previous = operation->exit->previous;
    cpu->ir.budget = (uint64_t)MAX(budget + withheld, 0);
    return true;
fault:
    cpu->fault = address;
    while (operation->code < CODE_LEAVE) operation++;
    cpu->place = operation->exit->previous;
    cpu->ir.budget = (uint64_t)MAX(budget + withheld, 0);
    return false;
}

bool trace_run(Cpu *cpu, const Operation *trace) {
    uint64_t *slots = cpu->translations->slots;
    memcpy(slots, cpu->ir.registers, sizeof cpu->ir.registers);
    bool is_sound = run(cpu, trace, slots);
    memcpy(cpu->ir.registers, slots, sizeof cpu->ir.registers);
    return is_sound;
}
