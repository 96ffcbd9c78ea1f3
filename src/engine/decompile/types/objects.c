/* Divides the frame and the image into objects. One begins wherever an address is taken. It takes
 * in what follows if that is only written or only read, since the other half goes through it. */
#include <inttypes.h>

#include "engine/decompile/types/groups.h"
#include "engine/decompile/types/solution.h"

enum { MAX_ROOM = 1 << 28, LAST_ROOM = 64 };

typedef struct {
    uint64_t key;
    const Value *place;
    uint32_t size; /* Of its largest access, or of what it is declared to point at. */
    uint16_t first_bytes;
    bool is_loaded, is_stored, is_taken, is_indexed, is_whole;
} Mention;

typedef VEC(Mention) MentionVec;

/* The frame sorts after the image. */
static uint64_t key_of(unsigned space, int64_t offset) {
    return space == SSA_FRAME ? (uint64_t)offset - ((uint64_t)1 << 40) : (uint64_t)offset;
}

const Port *objects_port(const Value *call, uint32_t operand) {
    const Parameters *parameters =
        call->op == IR_CALL || call->is_system_call ? call->call->parameters : NULL;
    bool is_named = parameters && operand && operand <= parameters->ports.count;
    return is_named && (call->call->api || !call->call->has_candidates)
               ? &parameters->ports.items[operand - 1]
               : NULL;
}

static void note_use(Mention *mention, const Value *user, uint32_t operand) {
    if (user->op == IR_LOAD || (user->op == IR_STORE && !operand)) {
        mention->size = MAX(mention->size, user->op == IR_LOAD ? user->size : user->in[1]->size);
        if (user->op == IR_STORE && ssa_is_const(user->in[1]))
            mention->first_bytes |= (uint16_t)user->in[1]->immediate;
        *(user->op == IR_LOAD ? &mention->is_loaded : &mention->is_stored) = true;
        return;
    }
    /* The end of an array is compared with, and is no object. */
    mention->is_taken |= user->op < IR_EQ || user->op > IR_SLE;
    mention->is_indexed |= user->op == IR_ADD || user->op == SSA_PHI;
    const Port *port = objects_port(user, operand);
    const Type *target =
        port && port->type && port->type->kind == TYPE_POINTER ? port->type->target : NULL;
    const Value *length = user->op == SSA_TEXT                             ? user->in[1]
                          : user->op == SSA_MEMMOVE || user->op == IR_FILL ? user->in[2]
                                                                           : NULL;
    if (target && target->kind == TYPE_STRUCT && target->size && !target->is_inferred) {
        mention->size = MAX(mention->size, target->size);
        mention->is_whole = true;
    } else if (length && length != mention->place && ssa_is_const(length) &&
               length->immediate < MAX_ROOM / 8) {
        mention->size = MAX(mention->size, (uint32_t)(length->immediate *
                                                      (user->op == IR_FILL ? user->immediate : 1)));
    }
}

static MentionVec find_mentions(Ssa *ssa) {
    MentionVec mentions = {0};
    uint32_t *numbers = arena_new(ssa->arena, uint32_t, ssa->values.count);
    vec_each (item, &ssa->values) {
        const Value *user = *item;
        for (uint32_t i = 0; i < user->count; i++) {
            const Value *place = user->in[i];
            if (!types_is_place(place)) continue;
            if (!numbers[place->id]) {
                vec_push(ssa->arena, &mentions,
                         {key_of(place->op, (int64_t)place->immediate), place});
                numbers[place->id] = mentions.count;
            }
            note_use(&mentions.items[numbers[place->id] - 1], user, i);
        }
    }
    vec_sort(&mentions, vec_by_key);
    return mentions;
}

static bool takes_in(const Mention *first, uint64_t covered, const Mention *next) {
    if (next->place->op != first->place->op || next->key - first->key > MAX_ROOM) return false;
    if (next->key < covered)
        return first->place->op == SSA_FRAME || !next->is_taken || first->is_whole ||
               next->key < first->key + 8;
    if (first->place->op != SSA_FRAME || !first->is_taken || first->is_whole || next->is_taken)
        return false;
    if ((int64_t)first->place->immediate < 0 && (int64_t)next->place->immediate >= 0) return false;
    return !(next->is_loaded && next->is_stored) ||
           (first->is_indexed && next->key == covered && next->size == first->size);
}

const char *types_frame_id(Arena *arena, int64_t offset) {
    return arena_format(arena, offset < 0 ? "s%" PRIx64 : "a%" PRIx64,
                        offset < 0 ? -(uint64_t)offset : (uint64_t)offset);
}

const char *types_parameter_id(Arena *arena, unsigned slot) {
    return arena_format(arena, "p%u", slot);
}

Member types_debug_local(const Ssa *ssa, int64_t offset) {
    return debug_local_at(&ssa->decompiler->opinions.debug_types,
                          ssa->program->functions.items[ssa->function].address,
                          offset - ssa->convention->return_address_size);
}

static const Type *declared_type(const Ssa *ssa, const Object *object) {
    const Opinions *opinions = &ssa->decompiler->opinions;
    Opinion opinion = {0};
    if (object->space == SSA_FRAME && opinions->variable) {
        opinion = opinions->variable(opinions->context, ssa->function,
                                     types_frame_id(ssa->arena, object->start));
    } else if (object->space == SSA_ADDRESS) {
        opinion = context_opinion(ssa->decompiler, (uint64_t)object->start);
        if (!opinion.type)
            opinion.type = debug_type_at(&opinions->debug_types, (uint64_t)object->start);
    }
    if (object->space == SSA_FRAME && !opinion.type)
        opinion.type = types_debug_local(ssa, object->start).type;
    opinion.type = solution_complete(ssa, opinion.type);
    return opinion.type && opinion.type->size && opinion.type->size < MAX_ROOM ? opinion.type
                                                                               : NULL;
}

static Object new_object(Types *types, const Mention *first, uint64_t *covered) {
    const Value *place = first->place;
    Object object = {first->key, place->op, (int64_t)place->immediate,
                     .group = types->groups.count};
    const Symbol *symbol = place->op == SSA_ADDRESS
                               ? image_symbol_containing(types->ssa->image, place->immediate)
                               : NULL;
    *covered = first->key + MAX(first->size, 1);
    bool is_free =
        symbol && (!types->objects.count || vec_last(&types->objects).key < symbol->address);
    if (is_free && symbol->kind == SYMBOL_DATA && symbol->size < MAX_ROOM) {
        object.key = symbol->address;
        object.start = (int64_t)symbol->address;
        object.room = (uint32_t)symbol->size;
        *covered = MAX(*covered, symbol->address + symbol->size);
    }
    const ThreadVariable *local = place->op == SSA_ADDRESS
                                      ? image_thread_variable(types->ssa->image, place->immediate)
                                      : NULL;
    if (local && local->size < MAX_ROOM &&
        (!types->objects.count || vec_last(&types->objects).key < local->address)) {
        object.key = local->address;
        object.start = (int64_t)local->address;
        object.room = local->is_imported ? 0 : (uint32_t)local->size;
        *covered = MAX(*covered, local->address + local->size);
    }
    const Language *language = types->ssa->language;
    FrameSpan span;
    if (place->op == SSA_FRAME && language->find_frame_object &&
        language->find_frame_object(types->ssa, object.start, &span) && span.is_exact &&
        span.end - span.start < MAX_ROOM &&
        (!types->objects.count || vec_last(&types->objects).key < key_of(SSA_FRAME, span.start))) {
        object.key = key_of(SSA_FRAME, object.start = span.start);
        object.room = (uint32_t)(span.end - span.start);
        object.is_exact = true;
        *covered = object.key + object.room;
    }
    if ((object.type = declared_type(types->ssa, &object))) {
        object.room = object.type->size;
        *covered = MAX(*covered, object.key + object.room);
    }
    Group group = {object.group, NONE, .size = types->ssa->word_size, .is_pointer = true};
    if (object.type)
        group.declared = type_pointer(
            types->ssa->arena, object.type->kind == TYPE_ARRAY ? object.type->target : object.type,
            group.size);
    vec_push(types->ssa->arena, &types->groups, group);
    return object;
}

void objects_find(Types *types) {
    MentionVec mentions = find_mentions(types->ssa);
    for (uint32_t i = 0; i < mentions.count;) {
        Mention first = mentions.items[i++];
        uint64_t covered;
        Object object = new_object(types, &first, &covered);
        first.is_whole |= object.room != 0;
        for (; i < mentions.count && takes_in(&first, covered, &mentions.items[i]); i++) {
            covered = MAX(covered, mentions.items[i].key + mentions.items[i].size);
        }
        if (object.space == SSA_FRAME) {
            uint64_t end = i < mentions.count ? mentions.items[i].key : covered + LAST_ROOM;
            uint64_t top = key_of(SSA_FRAME, 0);
            if (object.key < top) end = i < mentions.count ? MIN(end, top) : top;
            ssa_spend(types->ssa, types->ssa->fences.count / 8);
            vec_each (fence, &types->ssa->fences) {
                uint64_t key = key_of(SSA_FRAME, (int64_t)*fence);
                if (key >= covered) end = MIN(end, key);
            }
            object.first_bytes = first.first_bytes;
            object.used = first.size;
            bool is_plain = !first.is_taken || first.is_whole;
            object.room =
                (uint32_t)MIN((is_plain ? covered : MAX(end, covered)) - object.key, MAX_ROOM);
        }
        vec_push(types->ssa->arena, &types->objects, object);
    }
}

Object *objects_holding(Types *types, unsigned space, int64_t offset) {
    uint64_t key = key_of(space, offset);
    uint32_t index = vec_lower_bound(&types->objects, key);
    bool is_start = index < types->objects.count && types->objects.items[index].key == key;
    return &types->objects.items[index - !is_start];
}
