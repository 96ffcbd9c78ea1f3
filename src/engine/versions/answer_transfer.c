/* Carrying annotations from an older build to the sample.
 *
 * The old build's worker lists its names and notes, each tied to a function. A place inside one is
 * an anchor: the hash of the instruction and its neighbours, and which of the equal ones it is. A
 * global is tied to an instruction that refers to it. */
#include <ctype.h>
#include <inttypes.h>

#include "engine/query/describe.h"
#include "engine/types/declare.h"
#include "engine/versions/comparison.h"

enum { LONGEST_NAME = 180, MOST_USES_TRIED = 4 };

static uint64_t anchor_at(const PlainListing *listing, uint32_t index) {
    uint64_t hash = listing->items[index].hash;
    if (index) hash = map_mix(hash, listing->items[index - 1].shape);
    return index + 1 < listing->count ? map_mix(hash, ~listing->items[index + 1].shape) : hash;
}

/* A listing is not in the order of addresses, since a delay slot comes before its branch. */
static uint32_t index_holding(const PlainListing *listing, uint64_t address) {
    uint32_t nearest = 0;
    for (uint32_t i = 1; i < listing->count; i++) {
        if (address - listing->items[i].address < address - listing->items[nearest].address)
            nearest = i;
    }
    return nearest;
}

/* `used` is the global that the instruction refers to, if the place stands for that; else 0. */
static void add_place(Request *request, json_t *item, uint64_t address, uint64_t used) {
    const Program *program = &request->sample->program;
    uint32_t function = program_function_containing(program, address);
    if (function == NONE) return;
    json_t *place = append_object(item, "places");
    put_number(place, "function", function);
    if (!used && address == program->functions.items[function].address) return;
    Arena scratch = {0};
    PlainListing listing = fingerprint_listing(program, function, NULL, &scratch);
    uint32_t index = index_holding(&listing, address), before = 0, all = 0;
    for (uint32_t i = 0; i < listing.count; i++) {
        bool is_equal = anchor_at(&listing, i) == anchor_at(&listing, index);
        all += is_equal;
        before += is_equal && i < index;
    }
    put_address(place, "anchor", listing.count ? anchor_at(&listing, index) : 0);
    put_number(place, "before", before);
    put_number(place, "all", all);
    /* A load from the GOT refers both to the slot and to the global. */
    ReferenceSpan references = references_at(program, function, address);
    for (uint32_t i = 0; used && i < references.count; i++) {
        if (references.items[i].to == used) put_number(place, "use", i);
    }
    arena_free(&scratch);
}

/* The ids of such variables hold the address of an instruction. */
static bool is_tied_to_code(const char *part) {
    return *part == 'v' || *part == 't';
}

static json_t *add_item(Request *request, Note note) {
    const Program *program = &request->sample->program;
    json_t *item = append_object(request->result, "items");
    put_text(item, "kind", note_kind_names[note.kind]);
    put_text(item, "part", note.part);
    put_text(item, "value", note.value);
    put_address(item, "addr", note.address);
    if (note.kind == NOTE_DECLARATION) return item;
    add_place(request, item,
              is_tied_to_code(note.part) ? strtoull(note.part + 1, NULL, 16) : note.address, 0);
    ReferenceIndexSpan uses = program_references_to(program, note.address, 1);
    for (uint32_t i = 0; i < MIN(uses.count, MOST_USES_TRIED) &&
                         program_function_containing(program, note.address) == NONE;
         i++)
        add_place(request, item, program->references.items[uses.items[i]].from, note.address);
    return item;
}

/* The user's own come first, and so win. */
bool answer_belongings(Request *request) {
    const Program *program = sample_program(request->sample);
    const Annotations *annotations = &request->sample->annotations;
    vec_each (note, &annotations->notes) {
        if (note->value && note->kind != NOTE_FUNCTION) add_item(request, *note);
    }
    vec_each (name, sample_names(request->sample)) {
        const Symbol *symbol = image_symbol_at(request->image, name->address);
        if (!symbol || symbol->is_recognised || symbol->name != name->spelling ||
            program_import_at(program, name->address) != NONE ||
            annotations_value(annotations, NOTE_NAME, name->address, "") ||
            (symbol->is_derived && symbol->kind != SYMBOL_FUNCTION))
            continue;
        put_flag(add_item(request, (Note){NOTE_NAME, name->address, "", name->name}), "from_file",
                 true);
    }
    return true;
}

typedef struct {
    Request *request;
    Matching matching;
    TextMap names; /* In use in the sample. */
    Map named;     /* Addresses that have been given one. */
    Scope scope;
} Transfer;

typedef struct {
    uint64_t address; /* 0 if there is none. */
    const Pairing *pairing;
} Destination;

static uint64_t find_anchor(Transfer *transfer, uint32_t function, const json_t *place) {
    Arena scratch = {0};
    PlainListing listing =
        fingerprint_listing(&transfer->request->sample->program, function, NULL, &scratch);
    uint64_t found = 0, all = 0, wanted = field_address(place, "anchor");
    for (uint32_t i = 0; i < listing.count; i++) {
        if (anchor_at(&listing, i) == wanted && all++ == field_number(place, "before"))
            found = listing.items[i].address;
    }
    arena_free(&scratch);
    return all == field_number(place, "all") ? found : 0;
}

static Destination follow(Transfer *transfer, const json_t *place) {
    const Program *program = &transfer->request->sample->program;
    uint64_t old = field_number(place, "function");
    if (old >= transfer->matching.prints[OLD]->count) return (Destination){0};
    const Pairing *pairing = &transfer->matching.pairings[OLD][old];
    if (pairing->partner == NONE) return (Destination){0};
    if (!field_has(place, "anchor"))
        return (Destination){program->functions.items[pairing->partner].address, pairing};
    uint64_t instruction = find_anchor(transfer, pairing->partner, place);
    if (!field_has(place, "use") || !instruction) return (Destination){instruction, pairing};
    ReferenceSpan references = references_at(program, pairing->partner, instruction);
    uint64_t index = field_number(place, "use");
    bool has_one = index < references.count &&
                   program_function_containing(program, references.items[index].to) == NONE;
    return (Destination){has_one ? references.items[index].to : 0, pairing};
}

/* Every use of a global that can be followed must lead to the same place. */
static Destination find_destination(Transfer *transfer, const json_t *item) {
    Destination found = {0};
    field_each (place, item, "places") {
        Destination next = follow(transfer, place);
        if (found.address && next.address && next.address != found.address) return (Destination){0};
        if (!found.address) found = next;
    }
    return found;
}

/* A name that `annotate` would take, and that nothing else has; NULL if the address needs none. */
static const char *claim_name(Transfer *transfer, uint64_t address, const char *wanted,
                              bool gives_way) {
    Request *request = transfer->request;
    const Program *program = &request->sample->program;
    const Symbol *symbol = image_symbol_at(request->image, address);
    const char *present = program_name_at(program, address, request->arena);
    bool is_named = (symbol && !symbol_is_placeholder(symbol)) ||
                    (present && (text_equal(present, "main") || text_equal(present, "entry")));
    if (map_get(&transfer->named, address) != NONE || program_import_at(program, address) != NONE ||
        (gives_way && is_named) || (present && text_equal(present, wanted))) {
        map_put(request->arena, &transfer->named, address, 0);
        return NULL;
    }
    char *name = arena_format(request->arena, "%s%.*s", isdigit((uint8_t)*wanted) ? "_" : "",
                              LONGEST_NAME, wanted);
    for (char *at = name; *at; at++) {
        if (!isalnum((uint8_t)*at) && !strchr("_$.:~", *at)) *at = '_';
    }
    if (text_map_get(&transfer->names, name) != NONE)
        name = arena_format(request->arena, "%s_at%" PRIx64, name, address);
    text_map_put(request->arena, &transfer->names, name, 0);
    map_put(request->arena, &transfer->named, address, 0);
    return name;
}

static bool is_readable_type(Transfer *transfer, uint64_t address, const char *part,
                             const char *text) {
    Scope own = scope_over(&transfer->scope);
    Member declared;
    Error ignored;
    bool is_function =
        !*part && program_function_at(&transfer->request->sample->program, address) != NONE;
    return declare_one(transfer->request->arena, &own, text, &declared, &ignored) &&
           is_function == (declared.type->kind == TYPE_FUNCTION);
}

static json_t *add_annotation(Transfer *transfer, NoteKind kind, Destination to, const char *part,
                              const char *value) {
    Request *request = transfer->request;
    json_t *annotation = append_object(request->result, "annotations");
    put_text(annotation, "kind", note_kind_names[kind]);
    if (kind != NOTE_DECLARATION) {
        put_text(annotation, "image", annotations_image_name(request->image, request->arena));
        put_address(annotation, "addr", to.address);
    }
    put_text(annotation, "part", part);
    put_text(annotation, "value", value);
    put_fraction(annotation, "confidence", to.pairing ? to.pairing->confidence : 1);
    return annotation;
}

/* Only then is an offset in the frame sure to mean the same object. */
static bool has_same_code(const Matching *matching, uint32_t new) {
    uint32_t old = matching->pairings[NEW][new].partner;
    return matching->prints[OLD]->items[old].code_hash ==
           matching->prints[NEW]->items[new].code_hash;
}

static const float least_sure = 0.75f;

/* False if it has no place in the sample. */
static bool carry(Transfer *transfer, const json_t *item) {
    const char *part = field_text(item, "part"), *value = field_text(item, "value");
    NoteKind kind = field_is(item, "kind", "name")   ? NOTE_NAME
                    : field_is(item, "kind", "type") ? NOTE_TYPE
                                                     : NOTE_COMMENT;
    Destination to = find_destination(transfer, item);
    if (!to.address) return false;
    if (is_tied_to_code(part)) {
        part = arena_format(transfer->request->arena, "%c%" PRIx64 "%s", *part, to.address,
                            part + strcspn(part, "_"));
        to.address = transfer->matching.prints[NEW]->items[to.pairing->partner].address;
    } else if (*part && *part != 'p' && !has_same_code(&transfer->matching, to.pairing->partner)) {
        return false;
    }
    if (kind == NOTE_TYPE && !is_readable_type(transfer, to.address, part, value)) return false;
    /* A wrong name is worse than none, so a doubtful one reads as a guess. */
    if (kind == NOTE_NAME && !*part && to.pairing->confidence < least_sure &&
        !text_starts_with(value, "maybe_"))
        value = arena_format(transfer->request->arena, "maybe_%s", value);
    if (kind == NOTE_NAME && !*part)
        value = claim_name(transfer, to.address, value, field_flag(item, "from_file"));
    if (value) put_copy(add_annotation(transfer, kind, to, part, value), "from", item);
    return true;
}

/* One may need a later one. The sample's own declaration of a name stays. */
static void carry_declarations(Transfer *transfer) {
    Request *request = transfer->request;
    const Annotations *own = &request->sample->annotations;
    bool *is_done = arena_new(request->arena, bool, field_count(request->arguments, "items"));
    for (bool has_read_more = true; has_read_more;) {
        has_read_more = false;
        field_each (item, request->arguments, "items") {
            const char *part = field_text(item, "part"), *value = field_text(item, "value");
            if (is_done[item_index] || !field_is(item, "kind", "declaration") ||
                annotations_value(own, NOTE_DECLARATION, 0, part))
                continue;
            Scope trial = scope_over(&transfer->scope);
            Error ignored;
            if (!declare_all(request->arena, &trial, value, &ignored)) continue;
            declare_all(request->arena, &transfer->scope, value, &ignored);
            add_annotation(transfer, NOTE_DECLARATION, (Destination){0}, part, value);
            has_read_more = is_done[item_index] = true;
        }
    }
}

static void label_the_rest(Transfer *transfer, const char *prefix) {
    const Matching *matching = &transfer->matching;
    for (uint32_t old = 0; old < matching->prints[OLD]->count; old++) {
        const Pairing *pairing = &matching->pairings[OLD][old];
        if (pairing->partner == NONE) continue;
        Destination to = {matching->prints[NEW]->items[pairing->partner].address, pairing};
        const char *label = claim_name(transfer, to.address,
                                       arena_format(transfer->request->arena, "%s%" PRIx64, prefix,
                                                    matching->prints[OLD]->items[old].address),
                                       true);
        if (label) put_flag(add_annotation(transfer, NOTE_NAME, to, "", label), "label", true);
    }
}

bool answer_transfer(Request *request) {
    Transfer transfer = {request};
    if (!comparison_start(request, &transfer.matching)) return false;
    Sample *sample = request->sample;
    annotations_read_types(&sample->annotations, sample_scope(sample));
    transfer.scope = scope_over(&sample->annotations.scope);
    vec_each (name, sample_names(sample)) {
        if (!text_equal(name->kind, "import"))
            text_map_put(request->arena, &transfer.names, name->name, 0);
    }
    carry_declarations(&transfer);
    uint64_t left_behind = 0, matched = 0;
    field_each (item, request->arguments, "items") {
        if (!field_is(item, "kind", "declaration") && !carry(&transfer, item))
            left_behind += !field_flag(item, "from_file");
    }
    if (field_has(request->arguments, "label_prefix"))
        label_the_rest(&transfer, field_text(request->arguments, "label_prefix"));
    for (uint32_t i = 0; i < transfer.matching.prints[NEW]->count; i++)
        matched += transfer.matching.pairings[NEW][i].partner != NONE;
    put_count(request->result, "left_behind", left_behind);
    put_number(request->result, "matched", matched);
    put_number(request->result, "old_function_count", transfer.matching.prints[OLD]->count);
    put_number(request->result, "function_count", transfer.matching.prints[NEW]->count);
    return true;
}
