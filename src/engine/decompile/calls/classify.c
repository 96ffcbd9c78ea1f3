/* Where each ABI puts the parameters and the result of a declared function. A struct is taken
 * apart into its scalars, each of which gets a place; one that stays in memory goes by address. */
#include "engine/decompile/calls/call.h"

enum { MAX_SCALARS = 64, MAX_SCALARS_ON_STACK = 8, MAX_ALIKE_FLOATS = 4 };

typedef struct {
    const Type *type;
    uint32_t position;
    bool is_float; /* It may go in a float register. */
} Scalar;

/* An aggregate's scalars, in order. */
typedef struct {
    const Type *whole;
    Scalar items[MAX_SCALARS];
    unsigned count, alignment;
    unsigned vectors; /* Members that fill a vector register. Each is two of the scalars. */
    bool is_misaligned, has_x87;
    bool has_gaps; /* The scalars may not be all that it holds. */
} Scalars;

typedef struct {
    const Decompiler *decompiler;
    const Convention *convention;
    Arena *arena;
    SlotCursor cursor;
    PortVec *ports;
    const char *name; /* Of the parameter. */
    unsigned word;
    bool is_variadic;
} Classifier;

/* Types limit their own nesting. */
static void flatten(Scalars *scalars, const Type *type, uint32_t position, bool may_be_float) {
    uint32_t covered = 0;
    if (type_is_scalar(type)) {
        scalars->alignment = MAX(scalars->alignment, type->size);
        scalars->is_misaligned |= position % type->size != 0;
        scalars->has_gaps |= scalars->count == MAX_SCALARS;
        if (scalars->count < MAX_SCALARS)
            scalars->items[scalars->count++] =
                (Scalar){type, position, may_be_float && type->kind == TYPE_FLOAT};
        return;
    }
    scalars->alignment = MAX(scalars->alignment, type->alignment);
    scalars->has_x87 |= type->wide == WIDE_X87;
    scalars->vectors += type->wide == WIDE_VECTOR;
    for (uint32_t i = 0; i < type->count && !scalars->has_gaps; i++) {
        bool is_array = type->kind == TYPE_ARRAY;
        const Type *part = is_array ? type->target : type->members[i].type;
        flatten(scalars, part, position + (is_array ? covered : type->members[i].offset),
                may_be_float && !type->hides_integers);
        covered += part->size;
        if (type->wide == WIDE_VECTOR) scalars->items[scalars->count - 1].is_float = may_be_float;
    }
    scalars->has_gaps |= !covered || (type->hides_integers && covered != type->size);
}

/* Where members will not do, words stand in for them. */
static void cut_into_words(Scalars *scalars, unsigned word) {
    scalars->count = 0;
    for (uint32_t at = 0; at < scalars->whole->size && scalars->count < MAX_SCALARS; at += word)
        scalars->items[scalars->count++] = (Scalar){type_integer(word, false), at};
}

static Scalars scalars_of(const Classifier *classifier, const Type *type) {
    Scalars scalars = {type, .alignment = 1};
    flatten(&scalars, type, 0, true);
    if (scalars.has_gaps || scalars.is_misaligned) cut_into_words(&scalars, classifier->word);
    return scalars;
}

static uint32_t words_in(const Classifier *classifier, const Type *type) {
    return (type->size + classifier->word - 1) / classifier->word;
}

static void add_port(Classifier *classifier, Port port) {
    port.name = classifier->name;
    vec_push(classifier->arena, classifier->ports, port);
}

/* `offset` counts from the least significant byte of the slot. */
static void add_scalar(Classifier *classifier, const Scalars *scalars, unsigned index,
                       uint32_t slot, unsigned offset) {
    const Scalar *scalar = &scalars->items[index];
    add_port(classifier,
             (Port){slot, scalar->type->size, scalar->type, .offset = offset,
                    .whole = scalars->whole, .position = scalar->position, .continues = index > 0});
}

static void add_address(Classifier *classifier, PortKind kind, const Type *type, uint32_t slot) {
    add_port(classifier,
             (Port){slot, classifier->word, type_pointer(classifier->arena, type, classifier->word),
                    .kind = kind, .whole = type});
}

/* As it is in memory: `registers` words from the slot `first`, and the rest from `stack`. */
static void add_in_words(Classifier *classifier, const Scalars *scalars, uint32_t first,
                         uint32_t registers, uint32_t stack) {
    unsigned word = classifier->word;
    for (unsigned i = 0; i < scalars->count; i++) {
        const Scalar *scalar = &scalars->items[i];
        uint32_t index = scalar->position / word, offset = scalar->position % word;
        if (classifier->decompiler->image->big_endian && scalar->type->size < word)
            offset = word - offset - scalar->type->size;
        add_scalar(classifier, scalars, i,
                   index < registers ? first + index : stack + index - registers, offset);
    }
}

static uint32_t take_stack(Classifier *classifier, uint32_t words, unsigned alignment) {
    SlotCursor *cursor = &classifier->cursor;
    if (alignment >= 2 * classifier->word && classifier->convention->return_address_size != 4)
        cursor->words += cursor->words % 2;
    cursor->words += words;
    return SLOT_STACK + cursor->words - words;
}

static void pass_on_stack(Classifier *classifier, const Scalars *scalars) {
    uint32_t words = words_in(classifier, scalars->whole);
    uint32_t slot = take_stack(classifier, words, scalars->alignment);
    if (scalars->count > MAX_SCALARS_ON_STACK || words > MAX_SCALARS_ON_STACK) {
        add_address(classifier, PORT_BLOCK, scalars->whole, slot);
    } else {
        add_in_words(classifier, scalars, 0, 0, slot);
    }
}

static uint32_t take_word(Classifier *classifier) {
    return call_next_slot(classifier->convention, classifier->word, &classifier->cursor, false,
                          classifier->word);
}

/* System V for x86-64: whether each of at most two words holds only floats. False for memory. */
static bool sort_words(const Scalars *scalars, bool is_float[2], unsigned *floats) {
    if (scalars->whole->size > 16 || scalars->is_misaligned || scalars->has_x87) return false;
    is_float[0] = true;
    is_float[1] = scalars->whole->size > 8;
    for (unsigned i = 0; i < scalars->count; i++)
        is_float[scalars->items[i].position / 8] &= scalars->items[i].is_float;
    *floats = is_float[0] + is_float[1];
    return true;
}

/* Takes its registers from the two counters. `float_slots` is the first slot for floats. */
static void add_sorted(Classifier *classifier, const Scalars *scalars, const bool is_float[2],
                       SlotCursor *cursor, uint32_t float_slots) {
    uint32_t slots[2] = {0};
    bool is_vector = scalars->vectors && is_float[0];
    for (unsigned i = 0; i < (is_vector ? 1 : words_in(classifier, scalars->whole)); i++)
        slots[i] = is_float[i] ? float_slots + cursor->floats++ : cursor->integers++;
    for (unsigned i = 0; i < scalars->count; i++) {
        uint32_t position = scalars->items[i].position;
        add_scalar(classifier, scalars, i, slots[is_vector ? 0 : position / 8],
                   is_vector ? position : position % 8);
    }
}

/* ARM's homogeneous aggregate: how many floats or vectors of one size it is made of, or 0. */
static unsigned count_alike(const Classifier *classifier, const Scalars *scalars) {
    if (!classifier->convention->standard_floats || classifier->convention->floats_only_lead)
        return 0;
    unsigned size = scalars->items[0].type->size;
    for (unsigned i = 0; i < scalars->count; i++) {
        if (!scalars->items[i].is_float || scalars->items[i].type->size != size) return 0;
    }
    bool are_vectors = scalars->vectors && classifier->word == 8;
    unsigned count = are_vectors ? scalars->vectors : scalars->count;
    bool is_even = !are_vectors || scalars->count == 2 * count;
    return is_even && count <= MAX_ALIKE_FLOATS && size * scalars->count == scalars->whole->size
               ? count
               : 0;
}

/* One to a register from `first`; or two, where they are packed. */
static void add_alike(Classifier *classifier, const Scalars *scalars, unsigned count,
                      uint32_t first, unsigned skipped) {
    unsigned each = classifier->convention->packs_floats ? 8 : scalars->whole->size / count;
    for (unsigned i = 0; i < scalars->count; i++) {
        uint32_t at = scalars->items[i].position + skipped;
        add_scalar(classifier, scalars, i, first + at / each, at % each);
    }
}

static bool pass_alike(Classifier *classifier, const Scalars *scalars) {
    const Convention *convention = classifier->convention;
    SlotCursor *cursor = &classifier->cursor;
    unsigned count = cursor->has_closed_floats ? 0 : count_alike(classifier, scalars);
    if (!count) return false;
    bool is_packed = convention->packs_floats && scalars->items[0].type->size == 4;
    bool fills_half = is_packed && cursor->free_half &&
                      (count == 1 || cursor->free_half + 1 == SLOT_FLOATS + cursor->floats);
    unsigned registers = is_packed ? (count - fills_half + 1) / 2 : count;
    if (cursor->floats + registers > convention->standard_floats) {
        cursor->floats = convention->standard_floats;
        cursor->free_half = 0;
        pass_on_stack(classifier, scalars);
        return true;
    }
    add_alike(classifier, scalars, count,
              fills_half ? cursor->free_half : SLOT_FLOATS + cursor->floats, fills_half ? 4 : 0);
    cursor->floats += registers;
    if (fills_half) cursor->free_half = 0;
    if (is_packed && (count - fills_half) % 2 && !cursor->free_half)
        cursor->free_half = SLOT_FLOATS + cursor->floats - 1;
    return true;
}

static void pass_by_class(Classifier *classifier, const Scalars *scalars) {
    const Convention *convention = classifier->convention;
    SlotCursor *cursor = &classifier->cursor;
    bool is_float[2];
    unsigned floats;
    if (sort_words(scalars, is_float, &floats) &&
        cursor->floats + floats - (floats && scalars->vectors) <= convention->standard_floats &&
        cursor->integers + words_in(classifier, scalars->whole) - floats <=
            convention->standard_integers) {
        add_sorted(classifier, scalars, is_float, cursor, SLOT_FLOATS);
    } else {
        pass_on_stack(classifier, scalars);
    }
}

/* AArch64 never splits one between registers and the stack. ARM and MIPS do. */
static void pass_in_words(Classifier *classifier, Scalars *scalars, bool may_split) {
    SlotCursor *cursor = &classifier->cursor;
    unsigned all = classifier->convention->standard_integers;
    uint32_t words = words_in(classifier, scalars->whole);
    cursor->has_closed_floats |= classifier->convention->floats_only_lead;
    if (scalars->alignment >= 2 * classifier->word) cursor->integers += cursor->integers % 2;
    uint32_t first = cursor->integers, left = all - MIN(first, all);
    cursor->integers = MIN(first + words, all);
    if (!left || (words > left && (!may_split || cursor->words))) {
        pass_on_stack(classifier, scalars);
        return;
    }
    uint32_t registers = MIN(words, left);
    uint32_t stack = take_stack(classifier, words - registers, 1);
    if (words <= MAX_SCALARS_ON_STACK) {
        add_in_words(classifier, scalars, first, registers, stack);
        return;
    }
    add_address(classifier, PORT_BLOCK, scalars->whole, first);
    vec_last(classifier->ports).position = registers * classifier->word;
}

static bool is_integer_sized(const Type *type) {
    return type->size <= 8 && !(type->size & (type->size - 1));
}

static void pass_aggregate(Classifier *classifier, const Type *type) {
    Scalars scalars = scalars_of(classifier, type);
    switch (classifier->convention->aggregates) {
    case AGGREGATES_ON_STACK:
    case AGGREGATES_SMALL_RETURNED: pass_on_stack(classifier, &scalars); break;
    case AGGREGATES_BY_CLASS: pass_by_class(classifier, &scalars); break;
    case AGGREGATES_AS_INTEGERS:
        if (is_integer_sized(type)) {
            add_in_words(classifier, &scalars, take_word(classifier), 1, 0);
        } else {
            add_address(classifier, PORT_COPY, type, take_word(classifier));
        }
        break;
    case AGGREGATES_UP_TO_TWO_WORDS:
        if (pass_alike(classifier, &scalars)) break;
        if (type->size > 16) {
            add_address(classifier, PORT_COPY, type, take_word(classifier));
        } else {
            pass_in_words(classifier, &scalars, false);
        }
        break;
    case AGGREGATES_IN_WORDS:
        if (!pass_alike(classifier, &scalars)) pass_in_words(classifier, &scalars, true);
        break;
    }
}

static void pass(Classifier *classifier, const Type *type) {
    SlotCursor *cursor = &classifier->cursor;
    if (type->wide == WIDE_X87 && !type_is_scalar(type)) {
        uint32_t slot = take_stack(classifier, words_in(classifier, type), type->alignment);
        add_port(classifier, (Port){slot, 8, &type_x87, .kind = PORT_X87});
        return;
    }
    if (!type_is_scalar(type)) {
        pass_aggregate(classifier, type);
        return;
    }
    bool is_float = type->kind == TYPE_FLOAT;
    bool is_half = classifier->convention->packs_floats && is_float && type->size == 4;
    if (is_half && cursor->free_half) {
        add_port(classifier, (Port){cursor->free_half, 4, type, .offset = 4});
        cursor->free_half = 0;
        return;
    }
    uint32_t slot =
        call_next_slot(classifier->convention, classifier->word, cursor, is_float, type->size);
    if (is_half && call_is_float_slot(slot)) cursor->free_half = slot;
    add_port(classifier, (Port){slot, type->size, type});
}

/* False if it is returned in memory. */
static bool return_aggregate(Classifier *classifier, const Type *type) {
    const Convention *convention = classifier->convention;
    Scalars scalars = scalars_of(classifier, type);
    SlotCursor cursor = {0};
    bool is_float[2], is_arm = convention->aggregates == AGGREGATES_UP_TO_TWO_WORDS ||
                               convention->aggregates == AGGREGATES_IN_WORDS;
    unsigned floats, alike = is_arm ? count_alike(classifier, &scalars) : 0;
    if (alike && !(classifier->is_variadic && convention->packs_floats)) {
        add_alike(classifier, &scalars, alike, RESULT_FLOATS, 0);
        return true;
    }
    bool is_in_words = false;
    switch (convention->aggregates) {
    case AGGREGATES_ON_STACK: break;
    case AGGREGATES_AS_INTEGERS:
    case AGGREGATES_SMALL_RETURNED:
        is_in_words = is_integer_sized(type);
        if (type->wide != WIDE_VECTOR) break;
        add_sorted(classifier, &scalars, (bool[]){true, true}, &cursor, RESULT_FLOATS);
        return true;
    case AGGREGATES_BY_CLASS:
        if (!sort_words(&scalars, is_float, &floats)) return false;
        add_sorted(classifier, &scalars, is_float, &cursor, RESULT_FLOATS);
        return true;
    case AGGREGATES_UP_TO_TWO_WORDS: is_in_words = type->size <= 16; break;
    case AGGREGATES_IN_WORDS: is_in_words = type->size <= 4 && !convention->home_size; break;
    }
    if (is_in_words) add_in_words(classifier, &scalars, 0, 2, 0);
    return is_in_words;
}

static Results classify_result(Classifier *classifier, const Type *type) {
    const Convention *convention = classifier->convention;
    Results results = {0};
    classifier->ports = &results.ports;
    if (type->wide == WIDE_X87 && call_x87_slot(convention) != NONE) {
        add_port(classifier, (Port){call_x87_slot(convention), 8, &type_x87});
    } else if (type_is_scalar(type)) {
        bool is_float = type->kind == TYPE_FLOAT && convention->float_results.count &&
                        !(classifier->is_variadic && convention->packs_floats);
        add_port(classifier, (Port){is_float ? RESULT_FLOATS : 0, type->size, type});
    } else if (type->size) {
        results.whole = type;
        results.is_in_memory = !return_aggregate(classifier, type);
        if (results.is_in_memory) results.ports.count = 0;
    }
    classifier->ports = NULL;
    return results;
}

/* fastcall and thiscall take small integers from the left. False if this goes the usual way. */
static bool pass_fast(Classifier *classifier, const Type *type, unsigned *taken, unsigned count) {
    if (*taken >= count || !type_is_scalar(type) || type->kind == TYPE_FLOAT ||
        type->size > classifier->word)
        return false;
    add_port(classifier,
             (Port){classifier->convention->fastcall_slots[(*taken)++], type->size, type});
    return true;
}

static Prototype classify(const Decompiler *decompiler, const Type *type, Arena *arena) {
    const Convention *own = decompiler->convention,
                     *convention = type->is_microsoft && own->microsoft ? own->microsoft : own;
    Classifier classifier = {decompiler, convention, arena, .word = decompiler->word_size,
                             .is_variadic = type->is_variadic};
    classifier.cursor.has_closed_floats = type->is_variadic && convention->aligns_pairs;
    Prototype prototype = {{.count = type->count, .is_variadic = type->is_variadic},
                           classify_result(&classifier, type->target)};
    Parameters *parameters = &prototype.parameters;
    classifier.ports = &parameters->ports;
    if (prototype.results.is_in_memory) {
        bool has_own_register = convention->aggregates == AGGREGATES_UP_TO_TWO_WORDS;
        add_address(&classifier, PORT_RESULT, type->target,
                    has_own_register ? convention->standard_integers : take_word(&classifier));
    }
    unsigned fast = 0, fast_count = convention->standard_integers ? 0 : type->register_arguments;
    for (uint32_t i = 0; i < type->count; i++) {
        classifier.name = type->members[i].name;
        if (!pass_fast(&classifier, type->members[i].type, &fast, fast_count))
            pass(&classifier, type->members[i].type);
    }
    vec_each (port, &parameters->ports)
        port->slot = call_translate_slot(convention, own, port->slot, classifier.word);
    parameters->is_stated = true;
    parameters->rest = convention == own ? call_cursor_for_rest(convention, classifier.cursor)
                                         : call_cursor_after(decompiler, parameters);
    if (convention->return_address_size == 4) {
        bool pops_address =
            prototype.results.is_in_memory && convention->aggregates == AGGREGATES_ON_STACK;
        prototype.pops = type->pops_arguments ? 4 * classifier.cursor.words : 4 * pops_address;
    }
    return prototype;
}

const Prototype *call_classify(Decompiler *decompiler, const Type *type) {
    Arena *arena = context_lock_arena(decompiler);
    Prototype *prototype = arena_new(arena, Prototype, 1);
    *prototype = classify(decompiler, type, arena);
    context_unlock_arena(decompiler);
    return prototype;
}
