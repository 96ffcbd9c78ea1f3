/* Turns conditional execution into ordinary branches.
 *
 * The step at an instruction's odd second byte does its work, whatever its condition. In A32 the
 * step at its first byte tests the condition; in Thumb, the IT instruction does. Until the flags
 * change, one test settles the following instructions too, so steps lead straight to the next one
 * that runs, and `ite` comes out as an if with an else.
 *
 * Where a whole row only computes, each of its results is a selection instead. Compilers spread the
 * halves of a choice among other instructions, and selections still come together again. */
#include "engine/arch/arm/lift.h"

enum { LONGEST_ROW = 8, LONGEST_BLOCK = 4, MOV_LR_PC = 0x01a0e00f };
/* What lld puts between functions. */
static const uint32_t LINKER_FILLER = 0xd4d4d4d4;
static const uint32_t TOP_PAGE_TO_R0 = 0xe3e00a0f, JUMP_BELOW_R0 = 0xe240f01f;

/* Instructions that follow each other and have conditions, and then the one after them. */
typedef struct {
    uint32_t addresses[LONGEST_ROW + 1];
    uint8_t conditions[LONGEST_ROW];
    unsigned count;
} Row;

/* The next step from the instruction `index` on, given that `condition` holds. */
static uint32_t next_step(const Row *row, unsigned index, unsigned condition) {
    while (index < row->count && row->conditions[index] != condition) index++;
    return row->addresses[index] + (index < row->count);
}

static void go_on_at(IrInstruction *ir, uint32_t step) {
    ir->length = step - (uint32_t)ir->address;
}

/* Ends a step with the test for the instruction `index`. */
static void test_for(IrInstruction *ir, const Row *row, unsigned index) {
    unsigned condition = row->conditions[index];
    go_on_at(ir, row->addresses[index] + 1);
    if (condition >= ARM_ALWAYS) return;
    IrValue fails = nzcv_condition(ir, ARM_FLAGS, condition ^ 1);
    ir_binary(ir, IR_BRANCH, fails, ir_address(ir, 4, next_step(row, index, condition ^ 1)));
}

/* Ends the step of the instruction `index`, which left the flags alone. */
static void go_on_after(IrInstruction *ir, const Row *row, unsigned index) {
    uint32_t step = next_step(row, index + 1, row->conditions[index]);
    if (step - row->addresses[index + 1] <= 1) {
        go_on_at(ir, step);
    } else {
        ir_unary(ir, IR_JUMP, ir_address(ir, 4, step));
        ir->traits = (ir->traits & ~SCAN_PADDING) | SCAN_STAYS;
    }
}

static ArmLifter begin(const CodePlace *place, IrInstruction *ir, uint32_t word, unsigned size) {
    uint32_t address = (uint32_t)arm_origin(place->address);
    ir_begin(ir, place->address, size - place->address % 2);
    return (ArmLifter){ir, word, address, address + size};
}

/* False if the instruction transfers no control. */
static bool end_with_transfer(const ArmLifter *a) {
    if (a->transfer == IR_TRAP) {
        ir_emit(a->ir, (IrNode){IR_TRAP});
    } else if (a->transfer == IR_BRANCH) {
        ir_binary(a->ir, IR_BRANCH, a->test, a->target);
    } else if (a->transfer != IR_CONST) {
        ir_unary(a->ir, a->transfer, a->target);
    }
    return a->transfer != IR_CONST;
}

static bool only_computes(const ArmLifter *a) {
    for (const IrNode *node = a->ir->nodes; node < a->ir->nodes + a->ir->count; node++) {
        bool is_plain = node->op == IR_PUT ? node->immediate != ARM_SP
                                           : node->op == IR_GET || ir_is_pure(node->op);
        if (!is_plain || node->is_address) return false;
    }
    return a->transfer == IR_CONST;
}

/* Makes each register keep its value unless the condition holds. */
static void select_results(IrInstruction *ir, unsigned condition) {
    IrNode puts[2 * NZCV_COUNT + 2];
    unsigned count = 0;
    for (IrNode *node = ir->nodes; node < ir->nodes + ir->count; node++) {
        if (node->op != IR_PUT || count == COUNT_OF(puts)) continue;
        puts[count++] = *node;
        *node = (IrNode){IR_GET, node->size, .immediate = node->immediate};
        puts[count - 1].operands[1] = (IrValue)(node - ir->nodes);
    }
    IrValue holds = nzcv_condition(ir, ARM_FLAGS, condition);
    for (const IrNode *put = puts; put < puts + count; put++)
        ir_put(ir, (unsigned)put->immediate,
               ir_select(ir, holds, put->operands[0], put->operands[1]));
}

typedef bool Decoder(const CodePlace *place, IrInstruction *ir, ArmLifter *a);

static bool row_only_computes(CodePlace place, const Row *row, Decoder *decode) {
    IrInstruction ir;
    ArmLifter a;
    for (unsigned i = 0; i < row->count; i++) {
        place.address = row->addresses[i] + 1;
        if (!decode(&place, &ir, &a) || !only_computes(&a)) return false;
    }
    return true;
}

static bool has_a32_condition(uint32_t word) {
    bool is_branch = word_field(word, 24, 4) == 10;
    return word >> 28 < ARM_ALWAYS && !is_branch;
}

/* The instructions from the place on that have its condition or the opposite. */
static Row a32_row(const CodePlace *place) {
    Row row = {{(uint32_t)arm_origin(place->address)}};
    for (uint32_t word; row.count < LONGEST_ROW; row.count++) {
        if (!place_read(place, row.addresses[row.count], 4, &word) || !has_a32_condition(word) ||
            (row.count && word >> 29 != row.conditions[0] / 2u))
            break;
        row.conditions[row.count] = word >> 28;
        row.addresses[row.count + 1] = row.addresses[row.count] + 4;
    }
    return row;
}

static bool decode_a32(const CodePlace *place, IrInstruction *ir, ArmLifter *a) {
    uint32_t word, before;
    if (place->address % 4 > 1 || !place_read(place, arm_origin(place->address), 4, &word))
        return false;
    *a = begin(place, ir, word, 4);
    a->follows_link =
        place_read(place, a->address - 4, 4, &before) && (before & 0x0fffffff) == MOV_LR_PC;
    /* Before ARMv6, Linux has a routine at a fixed address that gives the thread pointer. */
    if (word == JUMP_BELOW_R0 && before == TOP_PAGE_TO_R0) {
        arm_put(a, 0, ir_get(ir, ARM_THREAD, 4));
        arm_put(a, ARM_PC, arm_get(a, ARM_LINK));
        return true;
    }
    return arm_lift_a32(a);
}

bool arm_lift_step(const CodePlace *place, IrInstruction *ir) {
    ArmLifter a;
    if (!decode_a32(place, ir, &a)) return false;
    if (a.word == LINKER_FILLER) {
        ir_begin(ir, place->address, 4);
        ir->traits = SCAN_PADDING | SCAN_UNUSUAL;
        return true;
    }
    Row row = a32_row(place);
    if (!row.count || place->address != a.address) {
        if (!end_with_transfer(&a) && row.count && !a.has_set_flags) go_on_after(ir, &row, 0);
    } else if (row_only_computes(*place, &row, decode_a32)) {
        select_results(ir, row.conditions[0]);
    } else {
        ir_begin(ir, place->address, 1);
        ir->traits = SCAN_PRELUDE;
        test_for(ir, &row, 0);
    }
    return true;
}

static bool is_it(uint32_t half) {
    return half >> 8 == 0xbf && half % 16;
}

/* The block of the IT instruction at an address; empty if there is none. */
static Row thumb_row(const CodePlace *place, uint64_t address) {
    Row row = {{(uint32_t)address + 2}};
    uint32_t it, half;
    if (!place_read(place, address, 2, &it) || !is_it(it)) return row;
    for (uint32_t state = it & 0xff; state % 16; state = (state & 0xe0) | (state << 1 & 0x1f)) {
        if (!place_read(place, row.addresses[row.count], 2, &half)) break;
        row.conditions[row.count] = state >> 4;
        row.addresses[row.count + 1] = row.addresses[row.count] + (thumb_is_long(half) ? 4 : 2);
        row.count++;
    }
    return row;
}

/* Whatever does not look like the first half of a long instruction ends one. */
static bool starts_instruction(const CodePlace *place, uint64_t address) {
    enum { FARTHEST = 32 };
    unsigned count = 0;
    for (uint32_t half; count < FARTHEST; count++) {
        if (!place_read(place, address - 2 * (count + 1), 2, &half) || !thumb_is_long(half)) break;
    }
    return count % 2 == 0;
}

static unsigned index_in(const Row *row, uint64_t address) {
    unsigned index = 0;
    while (index < row->count && row->addresses[index] != address) index++;
    return index;
}

uint64_t thumb_find_block(const CodePlace *place) {
    uint64_t address = arm_origin(place->address), found = address;
    for (unsigned back = 2; back < 4 * LONGEST_BLOCK; back += 2) {
        Row row = thumb_row(place, address - back);
        if (index_in(&row, address) == row.count) continue;
        if (starts_instruction(place, address - back)) return address - back;
        /* A step that is surely in a block may have data before its IT. */
        if (place->address % 2) found = address - back;
    }
    return found;
}

static bool decode_thumb(const CodePlace *place, IrInstruction *ir, ArmLifter *a) {
    uint64_t address = arm_origin(place->address);
    uint32_t word, second = 0;
    if (!place_read(place, address, 2, &word)) return false;
    bool is_long = thumb_is_long(word);
    if (is_long && !place_read(place, address + 2, 2, &second)) return false;
    *a = begin(place, ir, is_long ? word << 16 | second : word, is_long ? 4 : 2);
    a->is_thumb = true;
    a->is_in_block = place->address != address;
    if (is_it(word)) return !a->is_in_block;
    return is_long ? arm_lift_thumb_long(a) : arm_lift_thumb_short(a);
}

bool thumb_lift_step(const CodePlace *place, IrInstruction *ir) {
    ArmLifter a;
    if (!decode_thumb(place, ir, &a)) return false;
    if (a.word == (LINKER_FILLER & 0xffff)) ir->traits |= SCAN_PADDING;
    if (end_with_transfer(&a) || !(a.is_in_block || is_it(a.word))) return true;
    Row row = thumb_row(place, a.is_in_block ? thumb_find_block(place) : a.address);
    if (!row.count || row.conditions[0] > ARM_ALWAYS) return false;
    unsigned next = a.is_in_block ? index_in(&row, a.address) + 1 : 0;
    if (row_only_computes(*place, &row, decode_thumb)) {
        if (next) select_results(ir, row.conditions[next - 1]);
        if (next < row.count) go_on_at(ir, row.addresses[next] + 1);
    } else if (next < row.count) {
        if (!next || a.has_set_flags) test_for(ir, &row, next);
        if (next && !a.has_set_flags) go_on_after(ir, &row, next - 1);
    }
    return true;
}
