/* To infer one function's signature can take surveys of thousands of others, so signatures are
 * kept, in a row of numbered records. */
#include "engine/decompile/keeping.h"

#include "engine/decompile/calls/call.h"

enum { FEWEST_KEPT = 8 };

typedef struct Signature {
    FactKind kind;
    uint32_t function;
} Signature;

TypePacker keeping_type_packer(const Decompiler *decompiler, Packer *packer, Arena *scratch) {
    TypePacker types = type_packer_new(packer, scratch);
    const Opinions *opinions = &decompiler->opinions;
    type_packer_share(&types, decompiler->void_pointer);
    type_packer_share_scope(&types, api_scope(decompiler->api));
    vec_each (type, &opinions->debug_types.types) type_packer_share(&types, *type);
    vec_each (local, &opinions->debug_types.locals) type_packer_share(&types, local->type);
    type_packer_share_scope(&types, opinions->keeper.declared);
    return types;
}

/* Shared types go by their numbers, so their order is part of what a record depends on. */
static uint64_t keeping_key(const Decompiler *decompiler, const TypePacker *shared) {
    uint64_t key = decompiler->opinions.keeper.stamp;
    vec_each (type, &shared->types) {
        const char *name = (*type)->name ? (*type)->name : "";
        key = map_mix(key, map_hash_bytes(name, strlen(name)) + (*type)->size);
    }
    return key;
}

static uint64_t key_of_record(const Decompiler *decompiler) {
    return map_mix(~decompiler->kept.key, decompiler->kept.records);
}

/* Only scalars are kept. A declared type is classified again at no cost. */
static bool is_plain(const PortVec *ports) {
    vec_each (port, ports) {
        if (port->kind != PORT_VALUE || port->whole || port->continues || port->offset ||
            port->position || !port->type || port->size > sizeof(uint64_t) ||
            port->slot >= SLOT_COUNT)
            return false;
    }
    return true;
}

static void pack_ports(TypePacker *types, PortVec *ports, unsigned slot_count) {
    Packer *packer = types->packer;
    pack_each (packer, item, ports) {
        Port port = *item;
        pack_number(packer, port.slot, slot_count - 1);
        pack_number(packer, port.size, sizeof(uint64_t));
        pack_number(packer, port.is_unused, true);
        pack_text(packer, &port.name, true);
        pack_type(types, &port.type);
        pack_require(packer, port.size && !(port.size & (port.size - 1)) &&
                                 type_is_scalar(port.type) &&
                                 (item == ports->items || item[-1].slot != port.slot));
        if (packer->is_reading) *item = port;
    }
}

static void pack_parameters(TypePacker *types, Parameters *parameters) {
    Packer *packer = types->packer;
    pack_ports(types, &parameters->ports, SLOT_COUNT);
    pack_number(packer, parameters->count, SLOT_COUNT);
    pack_require(packer, parameters->count == parameters->ports.count);
    pack_number(packer, parameters->is_variadic, true);
    pack_number(packer, parameters->rest.integers, SLOT_COUNT);
    pack_number(packer, parameters->rest.floats, SLOT_COUNT);
    pack_number(packer, parameters->rest.words, SLOT_COUNT);
    pack_number(packer, parameters->rest.free_half, SLOT_COUNT);
    pack_number(packer, parameters->rest.has_closed_floats, true);
}

static void pack_results(TypePacker *types, Results *results) {
    pack_ports(types, &results->ports, RESULT_COUNT);
    pack_number(types->packer, results->is_doubtful, true);
}

static void write_signature(Decompiler *decompiler, TypePacker *types, Signature signature) {
    const void *fact = *context_fact_slot(decompiler, signature.kind, signature.function);
    if (!fact) return;
    Parameters parameters = {0};
    Results results = {0};
    if (signature.kind == FACT_PARAMETERS) parameters = *(const Parameters *)fact;
    if (signature.kind == FACT_RESULTS) results = *(const Results *)fact;
    if (parameters.is_stated || parameters.count != parameters.ports.count || results.whole ||
        results.is_in_memory || !is_plain(&parameters.ports) || !is_plain(&results.ports))
        return;
    pack_value(types->packer, 2 * (uint64_t)signature.function + (signature.kind == FACT_RESULTS),
               UINT64_MAX);
    if (signature.kind == FACT_PARAMETERS) pack_parameters(types, &parameters);
    if (signature.kind == FACT_RESULTS) pack_results(types, &results);
}

static void read_signature(Decompiler *decompiler, TypePacker *types) {
    Packer *packer = types->packer;
    uint64_t number = pack_value(packer, 0, 2 * (uint64_t)decompiler->program->functions.count - 1);
    Signature signature = {number % 2 ? FACT_RESULTS : FACT_PARAMETERS, (uint32_t)(number / 2)};
    Parameters *parameters = NULL;
    Results *results = NULL;
    if (signature.kind == FACT_PARAMETERS) {
        pack_parameters(types, parameters = arena_new(packer->arena, Parameters, 1));
    } else {
        pack_results(types, results = arena_new(packer->arena, Results, 1));
    }
    if (!packer->in.failed)
        *context_fact_slot(decompiler, signature.kind, signature.function) =
            parameters ? (void *)parameters : results;
}

void keeping_recall_signatures(Decompiler *decompiler) {
    const TypeKeeper *keeper = &decompiler->opinions.keeper;
    if (!keeper->recall || !decompiler->program->functions.count) return;
    Arena scratch = {0};
    Packer reader;
    TypePacker types = keeping_type_packer(decompiler, &reader, &scratch);
    decompiler->kept.key = keeping_key(decompiler, &types);
    uint32_t shared = types.types.count;
    for (Bytes record; (record = keeper->recall(keeper->context, key_of_record(decompiler))).size;
         decompiler->kept.records++) {
        reader = pack_reader(record, &decompiler->arena);
        types.types.count = shared;
        while (reader_left(&reader.in) && !reader.in.failed) read_signature(decompiler, &types);
    }
    arena_free(&scratch);
}

void keeping_note_signature(Decompiler *decompiler, FactKind kind, uint32_t function) {
    Arena *arena = context_lock_arena(decompiler);
    vec_push(arena, &decompiler->kept.waiting, {kind, function});
    context_unlock_arena(decompiler);
}

void decompiler_keep(Decompiler *decompiler) {
    const TypeKeeper *keeper = &decompiler->opinions.keeper;
    /* Each record slows every later start a little, so they must grow. */
    if (!keeper->keep || decompiler->kept.waiting.count < FEWEST_KEPT + decompiler->kept.records)
        return;
    Arena scratch = {0};
    Packer writer = pack_writer(&scratch);
    TypePacker types = keeping_type_packer(decompiler, &writer, &scratch);
    vec_each (signature, &decompiler->kept.waiting) write_signature(decompiler, &types, *signature);
    decompiler->kept.waiting.count = 0;
    if (pack_written(&writer).size) {
        keeper->keep(keeper->context, key_of_record(decompiler), pack_written(&writer));
        decompiler->kept.records++;
    }
    arena_free(&scratch);
}
