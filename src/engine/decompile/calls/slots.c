/* Where a convention puts arguments and results, and whom a call reaches. */
#include "engine/decompile/calls/call.h"

#include <stdio.h>

static uint32_t listed(const RegisterList *list, unsigned index) {
    return index < list->count ? list->items[index] : NONE;
}

uint32_t call_argument_register(const Convention *convention, unsigned slot) {
    if (slot < SLOT_FLOATS) return listed(&convention->integers, slot);
    return slot < SLOT_STACK ? listed(&convention->floats, slot - SLOT_FLOATS) : NONE;
}

uint32_t call_result_register(const Convention *convention, unsigned slot) {
    return slot < RESULT_FLOATS ? listed(&convention->integer_results, slot)
                                : listed(&convention->float_results, slot - RESULT_FLOATS);
}

int64_t call_stack_offset(const Ssa *ssa, unsigned slot) {
    const Convention *convention = ssa->convention;
    return convention->return_address_size + convention->home_size +
           (int64_t)(slot - SLOT_STACK) * ssa->word_size;
}

Value *call_join(Ssa *ssa, Value *first, Value *second) {
    bool is_big = ssa->image->big_endian;
    return ssa_insert(ssa, ssa_resize(ssa, is_big ? second : first, 8, false), 4,
                      is_big ? first : second);
}

Value *call_half(Ssa *ssa, Value *whole, unsigned index) {
    return ssa_extract(ssa, whole, index != ssa->image->big_endian ? 4 : 0, 4);
}

/* The registers and the stack are one row of words, in which a pair starts at an even one. */
static unsigned next_aligned_slot(const Convention *convention, SlotCursor *cursor, bool is_float,
                                  unsigned size) {
    bool has_register =
        is_float && !cursor->has_closed_floats && cursor->floats < convention->standard_floats;
    if (has_register && !convention->floats_only_lead) return SLOT_FLOATS + cursor->floats++;
    cursor->has_closed_floats |= convention->floats_only_lead && !is_float;
    unsigned words = size > 4 ? 2 : 1;
    cursor->integers += cursor->integers % words;
    bool is_on_stack = cursor->integers >= convention->standard_integers ||
                       (is_float && convention->packs_floats && !cursor->has_closed_floats);
    unsigned *next = is_on_stack ? &cursor->words : &cursor->integers;
    *next += *next % words + words;
    if (has_register) return SLOT_FLOATS + cursor->floats++;
    return !is_on_stack                       ? *next - words
           : SLOT_STACK + *next <= SLOT_COUNT ? SLOT_STACK + *next - words
                                              : SLOT_COUNT;
}

unsigned call_next_slot(const Decompiler *decompiler, SlotCursor *cursor, bool is_float,
                        unsigned size) {
    const Convention *convention = decompiler->convention;
    if (convention->aligns_pairs) return next_aligned_slot(convention, cursor, is_float, size);
    unsigned *next = is_float && !convention->is_positional ? &cursor->floats : &cursor->integers;
    if (*next < (is_float ? convention->standard_floats : convention->standard_integers)) {
        return (is_float ? SLOT_FLOATS : 0) + (*next)++;
    }
    unsigned slot = SLOT_STACK + cursor->words;
    cursor->words += size > decompiler->word_size ? 2 : 1;
    return SLOT_STACK + cursor->words <= SLOT_COUNT ? slot : SLOT_COUNT;
}

SlotCursor call_cursor_after(const Decompiler *decompiler, const Parameters *parameters) {
    const Convention *convention = decompiler->convention;
    SlotCursor cursor = {0};
    vec_each (port, &parameters->ports) {
        if (port->slot >= SLOT_STACK) {
            cursor.words = port->slot - SLOT_STACK + (port->size > decompiler->word_size ? 2 : 1);
        } else if (port->slot >= SLOT_FLOATS) {
            *(convention->is_positional ? &cursor.integers : &cursor.floats) =
                port->slot - SLOT_FLOATS + 1;
        } else if (port->slot < convention->standard_integers) {
            cursor.integers = port->slot + (port->size > decompiler->word_size ? 2u : 1u);
        }
    }
    if (convention->aligns_pairs) {
        cursor.has_closed_floats = true;
        cursor.floats = convention->standard_floats;
        if (cursor.words) cursor.integers = convention->standard_integers;
    }
    if (convention->variadics_on_stack) cursor.integers = cursor.floats = SLOT_STACK;
    return cursor;
}

/* A small struct passes as the integer of its size. */
static const Type *as_scalar(const Decompiler *decompiler, const Type *type) {
    if (type_is_scalar(type)) return type;
    return type_integer(type->size == 4 || type->size == 8 ? type->size : decompiler->word_size,
                        false);
}

Parameters call_declared_parameters(const Decompiler *decompiler, const Type *type, Arena *arena) {
    Parameters parameters = {.is_variadic = type->is_variadic};
    SlotCursor cursor = {.has_closed_floats = type->is_variadic};
    const uint8_t *fast = decompiler->convention->fastcall_slots;
    unsigned fast_left = decompiler->convention->standard_integers ? 0 : type->register_arguments;
    for (uint32_t i = 0; i < type->count; i++) {
        const Type *scalar = as_scalar(decompiler, type->members[i].type);
        if (fast_left && scalar == type->members[i].type && scalar->kind != TYPE_FLOAT &&
            scalar->size <= decompiler->word_size) {
            fast_left--;
            vec_push(arena, &parameters.ports,
                     {*fast++, scalar->size, scalar, type->members[i].name});
            continue;
        }
        bool is_half =
            decompiler->convention->packs_floats && scalar->kind == TYPE_FLOAT && scalar->size == 4;
        if (is_half && cursor.free_half) {
            vec_push(arena, &parameters.ports,
                     {cursor.free_half, 4, scalar, type->members[i].name, 4});
            cursor.free_half = 0;
            continue;
        }
        unsigned slot =
            call_next_slot(decompiler, &cursor, scalar->kind == TYPE_FLOAT, scalar->size);
        if (slot == SLOT_COUNT) break;
        if (is_half && call_is_float_slot(slot)) cursor.free_half = slot;
        vec_push(arena, &parameters.ports, {slot, scalar->size, scalar, type->members[i].name});
    }
    return parameters;
}

Results call_declared_results(const Decompiler *decompiler, const Type *type) {
    if (type->target->kind == TYPE_VOID) return (Results){0};
    const Type *scalar = as_scalar(decompiler, type->target);
    bool is_float = scalar->kind == TYPE_FLOAT && decompiler->convention->float_results.count;
    return (Results){{{is_float ? RESULT_FLOATS : 0, scalar->size, scalar}}, 1};
}

void call_finish_results(Decompiler *decompiler, Results *results) {
    static const char *const names[RESULT_COUNT] = {"first", "second", "third",   "fourth",
                                                    "fifth", "sixth",  "seventh", "eighth",
                                                    "ninth", "tenth"};
    if (decompiler->word_size == 4 && !decompiler->image->has_go_stack && results->count &&
        results->ports[results->count - 1].slot == 1) {
        *results = (Results){{{0, 8, type_integer(8, false)}}, 1};
    }
    if (results->count < 2) return;
    Member members[RESULT_COUNT];
    char name[64] = "struct tuple";
    for (unsigned i = 0; i < results->count; i++) {
        Port *port = &results->ports[i];
        bool is_float = port->slot >= RESULT_FLOATS;
        port->type = is_float ? type_float(port->size) : type_integer(port->size, false);
        members[i] = (Member){names[i], port->type, 8 * i};
        snprintf(name + strlen(name), sizeof name - strlen(name), "_%c%u", is_float ? 'f' : 'u',
                 8 * port->size);
    }
    Type tuple = {TYPE_STRUCT, 8 * results->count, .count = results->count,
                  .name = context_keep(decompiler, name, strlen(name) + 1),
                  .members = context_keep(decompiler, members, results->count * sizeof *members)};
    results->tuple = context_keep(decompiler, &tuple, sizeof tuple);
}

Callee call_resolve(const Program *program, uint32_t function, uint64_t from, uint64_t target) {
    ReferenceSpan span = program_references_from(program, function);
    for (uint32_t i = vec_lower_bound(&span, from); i < span.count && span.items[i].from == from;
         i++) {
        if (span.items[i].kind <= REFERENCE_JUMP) target = span.items[i].to;
    }
    Callee callee = {program_function_at(program, target), NONE};
    for (unsigned hops = 0; callee.function != NONE && hops < 4; hops++) {
        const Function *reached = &program->functions.items[callee.function];
        if (reached->target == NONE) break;
        callee.function = reached->target;
        target = program->functions.items[callee.function].address;
    }
    callee.import = program_import_at(program, target);
    if (callee.import != NONE) callee.function = NONE;
    return callee;
}

const ApiFunction *call_api(const Decompiler *decompiler, Callee callee) {
    if (callee.import == NONE) return NULL;
    return api_function(decompiler->api, decompiler->image->imports.items[callee.import].name);
}

bool call_sends_message(const Image *image, Callee callee) {
    return callee.import != NONE &&
           text_equal(image->imports.items[callee.import].name, "objc_msgSend");
}
