/* Tells a variadic function by what it does on entry: it takes the address of its arguments on the
 * stack, and stores the argument registers that it has no name for in a row. */
#include "engine/decompile/calls/survey.h"

/* Where in the frame each register is first stored, as it arrived. */
typedef struct {
    uint64_t slots;
    uint64_t computed_with; /* The slots that are also operands. */
    uint64_t offsets[SLOT_STACK];
} Saves;

static Saves find_saves(const Ssa *ssa) {
    Saves saves = {0};
    vec_each (item, &ssa->values) {
        const Value *store = *item, *stored = store->op == IR_STORE ? store->in[1] : NULL;
        for (uint32_t i = 0; ssa_is_pure(store) && i < store->count; i++) {
            if (store->in[i]->op == SSA_PARAMETER)
                saves.computed_with |= call_slot_bit((unsigned)store->in[i]->immediate);
        }
        if (!stored || stored->op != SSA_PARAMETER || stored->immediate >= SLOT_STACK ||
            store->in[0]->op != SSA_FRAME)
            continue;
        if (saves.slots & call_slot_bit((unsigned)stored->immediate)) continue;
        saves.slots |= call_slot_bit((unsigned)stored->immediate);
        saves.offsets[stored->immediate] = store->in[0]->immediate;
    }
    return saves;
}

/* The slots from `first` that are stored in a row, `step` bytes apart, up to the last before `end`.
 */
static uint64_t saved_row(const Saves *saves, unsigned first, unsigned end, unsigned step) {
    uint64_t row = 0;
    for (unsigned slot = end; slot-- > first && saves->slots & call_slot_bit(slot);) {
        if (row && saves->offsets[slot] + step != saves->offsets[slot + 1]) break;
        row |= call_slot_bit(slot);
    }
    return row;
}

void survey_find_variadic(const Ssa *ssa, FrameFacts frame, Survey *survey) {
    const Convention *convention = ssa->convention;
    unsigned integers = convention->standard_integers, floats = convention->standard_floats;
    Saves saves = find_saves(ssa);
    uint64_t unnamed = saved_row(&saves, 1, integers, ssa->word_size);
    /* On ARM, and on Windows for AArch64, the row leads straight on to the arguments on the stack.
     */
    bool leads_on = unnamed && !convention->return_address_size &&
                    saves.offsets[integers - 1] == -(uint64_t)ssa->word_size;
    survey->exposed_slot = frame.exposed_slot;
    if (frame.loads_beyond) {
        survey->rest_slot =
            leads_on || frame.exposes_home ? SLOT_STACK : MIN(frame.exposed_slot, SLOT_COUNT - 1);
        survey->rest_lead = leads_on ? (uint8_t)(__builtin_popcountll(unnamed) * ssa->word_size)
                            : frame.exposes_home ? convention->home_size
                                                 : 0;
        return;
    }
    if (frame.exposed_slot == NONE && !leads_on) return;
    if (!integers || convention->variadics_on_stack) {
        if (frame.exposed_slot == NONE) return;
        survey->named_slots = call_slot_bit(frame.exposed_slot) - call_slot_bit(SLOT_STACK);
        /* A compiler may fetch the first few straight, and still step through the rest. */
        survey->is_variadic =
            (frame.loaded_slots >> frame.exposed_slot == 0 || frame.walks_arguments) &&
            (survey->named_slots || integers);
        if (survey->is_variadic && frame.walks_arguments)
            survey->unnamed_slots = UINT64_MAX << frame.exposed_slot;
        return;
    }
    /* Microsoft's home for the registers is a row too, but only the unnamed ones are pointed at. */
    for (unsigned slot = 1; convention->home_size && slot < integers; slot++) {
        if ((int64_t)saves.offsets[slot] < frame.lowest_argument) unnamed &= ~call_slot_bit(slot);
    }
    bool has_float_row = !convention->is_positional && !convention->aligns_pairs;
    uint64_t unnamed_floats =
        has_float_row ? saved_row(&saves, SLOT_FLOATS, SLOT_FLOATS + floats, 16) : 0;
    uint64_t named_floats =
        unnamed_floats ? (call_slot_bit(floats) - 1) << SLOT_FLOATS & ~unnamed_floats : 0;
    /* Where the named ones take every integer register, the floats' row shows the rest. Without
     * such a row, it is a pointer to arguments that are not read in any other way. */
    bool saves_floats = __builtin_popcountll(unnamed_floats) > 1;
    if (!unnamed && frame.exposed_slot != NONE &&
        (has_float_row ? saves_floats
                       : !frame.exposes_home && frame.loaded_slots >> frame.exposed_slot == 0)) {
        survey->is_variadic = true;
        survey->named_slots = (call_slot_bit(frame.exposed_slot) - call_slot_bit(SLOT_STACK)) |
                              (call_slot_bit(integers) - 1) | named_floats;
        if (saves_floats) survey->unnamed_slots = unnamed_floats | UINT64_MAX << frame.exposed_slot;
        return;
    }
    survey->is_variadic = unnamed;
    if (!unnamed) return;
    /* A compiler that knows the count reads some straight from their registers. Naming is safe. */
    if (unnamed & saves.computed_with)
        unnamed &= ~(UINT64_MAX >> __builtin_clzll(unnamed & saves.computed_with));
    survey->unnamed_slots = unnamed | unnamed_floats | UINT64_MAX << SLOT_STACK;
    survey->named_slots = ((call_slot_bit(integers) - 1) & ~unnamed) | named_floats;
}
