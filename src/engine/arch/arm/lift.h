/* What the files of the ARM lifter share. a32.c and the two files for Thumb only decode; what the
 * instructions do is in operations.c and transfers.c, and in float.c for VFP, whose encodings are
 * the same in both sets. Fields are named as in the architecture manual. */
#pragma once

#include "engine/arch/arm/arm.h"
#include "engine/arch/nzcv.h"
#include "engine/arch/scan.h"

enum {
    ARM_SP = 13,
    ARM_LINK,
    ARM_PC,
    ARM_FLAGS,
    ARM_FLOAT_FLAGS = ARM_FLAGS + NZCV_COUNT,
    ARM_THREAD = ARM_FLOAT_FLAGS + NZCV_COUNT,
    ARM_DOUBLES, /* s0 to s31 are the halves of the first 16. */
    ARM_REGISTER_COUNT = ARM_DOUBLES + 32,
};

enum { ARM_ALWAYS = 14, ARM_NO_VALUE = 0xffff };

typedef struct {
    IrInstruction *ir;
    uint32_t word; /* A long Thumb instruction has its first half on top. */
    uint32_t address, next;
    bool is_thumb;
    bool is_in_block;  /* Of an IT, where short instructions set no flags. */
    bool follows_link; /* It comes after `mov lr, pc`, so a jump is a call. */
    bool has_set_flags;

    /* The transfer of control that is to end the instruction; IR_CONST for none. */
    IrOp transfer;
    IrValue target, test;
} ArmLifter;

/* Each is false if the word is no instruction. */
bool arm_lift_a32(ArmLifter *a);
bool arm_lift_thumb_short(ArmLifter *a);
bool arm_lift_thumb_long(ArmLifter *a);
bool arm_lift_coprocessor(ArmLifter *a);

/* conditions.c */
bool arm_lift_step(const CodePlace *place, IrInstruction *ir);
bool thumb_lift_step(const CodePlace *place, IrInstruction *ir);
/* The address of the IT whose block holds the instruction at the place, or that address itself. */
uint64_t thumb_find_block(const CodePlace *place);

static inline bool thumb_is_long(uint32_t first_half) {
    return first_half >= 0xe800;
}
static inline uint32_t arm_field(const ArmLifter *a, unsigned low, unsigned width) {
    return word_field(a->word, low, width);
}
static inline bool arm_bit(const ArmLifter *a, unsigned bit) {
    return a->word >> bit & 1;
}
static inline bool arm_matches(const ArmLifter *a, uint32_t mask, uint32_t value) {
    return (a->word & mask) == value;
}
static inline uint32_t arm_pc(const ArmLifter *a) {
    return a->address + (a->is_thumb ? 4 : 8);
}
static inline IrValue arm_const(ArmLifter *a, uint32_t value) {
    return ir_const(a->ir, 4, value);
}

/* operations.c */

IrValue arm_get(ArmLifter *a, unsigned reg);
/* The same, but the program counter is rounded down to a word, as it is for an address. */
IrValue arm_get_base(ArmLifter *a, unsigned reg);
/* Writing the program counter jumps. */
void arm_put(ArmLifter *a, unsigned reg, IrValue value);

/* The carry is ARM_NO_VALUE if the flag stays as it is. */
typedef struct {
    IrValue value, carry;
} ArmOperand;

typedef enum { ARM_LSL, ARM_LSR, ARM_ASR, ARM_ROR } ArmShift;

ArmOperand arm_plain(IrValue value);
ArmOperand arm_rotated(ArmLifter *a, uint32_t value, unsigned by);
/* The amount is as encoded: 0 may stand for 32, or for rrx. */
ArmOperand arm_shifted(ArmLifter *a, unsigned reg, ArmShift shift, unsigned amount);
ArmOperand arm_shifted_by(ArmLifter *a, unsigned reg, ArmShift shift, unsigned amount_register);

/* In the order of A32's opcodes. */
// clang-format off
typedef enum {
    ARM_AND, ARM_EOR, ARM_SUB, ARM_RSB, ARM_ADD, ARM_ADC, ARM_SBC, ARM_RSC,
    ARM_TST, ARM_TEQ, ARM_CMP, ARM_CMN, ARM_ORR, ARM_MOV, ARM_BIC, ARM_MVN, ARM_ORN,
} ArmOperation;
// clang-format on

void arm_compute(ArmLifter *a, ArmOperation operation, unsigned rd, unsigned rn, ArmOperand operand,
                 bool sets_flags);
void arm_set_upper_half(ArmLifter *a, unsigned rd, uint32_t half);
/* rd = ra + x * y, or ra - x * y. If ra is the program counter, it is only the product. */
void arm_multiply(ArmLifter *a, unsigned rd, IrValue x, IrValue y, unsigned ra, bool subtracts,
                  bool sets_flags);
typedef enum { ARM_ADDS_NOTHING, ARM_ADDS_PAIR, ARM_ADDS_EACH } ArmAddend;
void arm_multiply_long(ArmLifter *a, unsigned low, unsigned high, IrValue x, IrValue y,
                       bool is_signed, ArmAddend addend);
/* The upper word of a signed product, as smmul and smmla give it. */
void arm_multiply_high(ArmLifter *a, unsigned rd, IrValue x, IrValue y, unsigned ra);
/* Half of a register, with its sign. */
IrValue arm_get_half(ArmLifter *a, unsigned reg, bool is_upper);
/* If rn is the program counter, nothing is added. */
void arm_extend(ArmLifter *a, unsigned rd, unsigned rn, unsigned rm, unsigned rotation,
                unsigned size, bool is_signed);
/* uxtb16 */
void arm_extend_bytes(ArmLifter *a, unsigned rd, unsigned rm, unsigned rotation);
bool arm_extract_bits(ArmLifter *a, unsigned rd, unsigned rn, unsigned low, unsigned width,
                      bool is_signed);
/* If rn is the program counter, the bits are cleared. */
bool arm_insert_bits(ArmLifter *a, unsigned rd, unsigned rn, unsigned low, unsigned high);
void arm_saturate(ArmLifter *a, unsigned rd, IrValue value, unsigned field, bool is_signed);
void arm_add_saturating(ArmLifter *a, unsigned rd, unsigned rm, unsigned rn, bool subtracts);
void arm_pack(ArmLifter *a, unsigned rd, unsigned rn, IrValue shifted, bool keeps_upper);
typedef enum { ARM_REV, ARM_REV16, ARM_RBIT, ARM_REVSH } ArmReversal;
void arm_reverse(ArmLifter *a, ArmReversal kind, unsigned rd, unsigned rm);
/* An instruction that is not modelled. Any of the registers may be NO_REGISTER. Always true. */
bool arm_opaque(ArmLifter *a, unsigned result, unsigned first, unsigned second);

/* transfers.c: loads, stores and control. */

typedef struct {
    unsigned rn;
    IrValue offset;
    bool subtracts, adds_after, writes_back;
} ArmAddress;

ArmAddress arm_offset(ArmLifter *a, unsigned rn, uint32_t offset);
void arm_access(ArmLifter *a, bool loads, unsigned rt, ArmAddress address, unsigned size,
                bool is_signed);
void arm_access_pair(ArmLifter *a, bool loads, unsigned rt, unsigned rt2, ArmAddress address);
/* ldm and stm. `list` has a bit for each register. */
bool arm_access_many(ArmLifter *a, bool loads, unsigned rn, uint32_t list, bool goes_down,
                     bool moves_first, bool writes_back);
/* To the program counter plus an offset. */
void arm_jump(ArmLifter *a, uint32_t offset);
void arm_branch(ArmLifter *a, IrValue test, uint32_t offset);
void arm_call(ArmLifter *a, uint32_t offset, bool switches_mode);
/* bx and blx. */
void arm_exchange(ArmLifter *a, unsigned rm, bool links);
void arm_system_call(ArmLifter *a, uint32_t number);
