/* The features of code that references and control flow show, alike on every processor. */

#include "base/words.h"
#include "engine/analysis/system_calls.h"
#include "engine/evidence/capabilities/extract.h"
#include "engine/evidence/capabilities/patterns.h"
#include "engine/library/api_calls.h"

enum { COOKIE_REACH = 0x40, SHORTEST_STACK_STRING = 9, MOST_INDIRECTIONS = 4, MOST_THUNKS = 5 };

static void add_hit(Extractor *extractor, uint32_t feature, uint64_t address) {
    if (feature != NONE) vec_push(extractor->arena, &extractor->hits, {address, feature});
}

void extract_text(Extractor *extractor, FeatureKind kind, const char *text, uint64_t address) {
    add_hit(extractor, rules_text(extractor->set, kind, text), address);
}

void extract_number(Extractor *extractor, FeatureKind kind, int operand, uint64_t value,
                    uint64_t address) {
    add_hit(extractor, rules_number(extractor->set, kind, ANY_OPERAND, value), address);
    if (operand != ANY_OPERAND && operand < MOST_OPERANDS)
        add_hit(extractor, rules_number(extractor->set, kind, operand, value), address);
}

void extract_string(Extractor *extractor, const char *text, uint64_t address) {
    IndexVec found = {0};
    patterns_match_string(extractor->set, text, extractor->arena, &found);
    vec_each (feature, &found)
        vec_push(extractor->arena, &extractor->hits, {address, *feature, .text = text});
}

void extract_name(Extractor *extractor, FeatureKind kind, const char *name, uint64_t address) {
    size_t length = strlen(name);
    extract_text(extractor, kind, name, address);
    if (length > 1 && strchr("AW", name[length - 1]))
        extract_text(extractor, kind, arena_text(extractor->arena, name, length - 1), address);
}

/* In a rule, what precedes a dot is a library, so "net.Dial" of Go is "net::Dial" there. */
static void extract_dotted(Extractor *extractor, FeatureKind kind, const char *name,
                           uint64_t address) {
    const char *dot = strchr(name, '.');
    if (dot)
        extract_text(extractor, kind,
                     arena_format(extractor->arena, "%.*s::%s", (int)(dot - name), name, dot + 1),
                     address);
}

void extract_import(Extractor *extractor, FeatureKind kind, const Import *import,
                    uint64_t address) {
    extract_name(extractor, kind, import->name, address);
    if (extractor->program->image->python) extract_dotted(extractor, kind, import->name, address);
    TextVec kin = words_split(extractor->arena, import->kin ? import->kin : "", ' ');
    uint32_t first = extractor->hits.count;
    vec_each (name, &kin) extract_name(extractor, kind, *name, address);
    for (; first < extractor->hits.count; first++) extractor->hits.items[first].text = import->name;
}

const char *extract_qualified_name(const Import *import, bool by_ordinal, Arena *arena) {
    if (!import->library) return NULL;
    char *library = arena_text(arena, import->library, strcspn(import->library, "."));
    text_make_lower(library);
    return by_ordinal ? arena_format(arena, "%s.#%u", library, import->ordinal)
                      : arena_format(arena, "%s.%s", library, import->name);
}

static void extract_callee(Extractor *extractor, const Reference *call) {
    const Program *program = extractor->program;
    const Image *image = program->image;
    uint64_t target = call->to;
    uint32_t import = program_import_at(program, target);
    for (unsigned i = 0; i < MOST_THUNKS && import == NONE; i++) {
        uint32_t callee = program_function_at(program, target);
        if (callee == NONE || program->functions.items[callee].target == NONE ||
            api_calls_name_at(program, target))
            break;
        target = program->functions.items[program->functions.items[callee].target].address;
        import = program_import_at(program, target);
    }
    if (import == NONE) {
        const Symbol *symbol = image_symbol_at(image, target);
        const char *name = symbol ? symbol->name : api_calls_name_at(program, target);
        if (name) extract_name(extractor, FEATURE_API, name, call->from);
        TextVec behind = api_calls_behind(program, target, extractor->arena);
        vec_each (inner, &behind) extract_name(extractor, FEATURE_API, *inner, call->from);
        if (symbol && symbol->authorship)
            extract_dotted(extractor, FEATURE_API, symbol->name, call->from);
        if (call->kind == REFERENCE_CALL &&
            image_section_at(image, call->to) != image_section_at(image, call->from))
            extract_text(extractor, FEATURE_CHARACTERISTIC, "cross section flow", call->from);
        return;
    }
    const Import *api = &image->imports.items[import];
    extract_import(extractor, FEATURE_API, api, call->from);
    if (api->ordinal && api->library)
        extract_text(extractor, FEATURE_API, extract_qualified_name(api, true, extractor->arena),
                     call->from);
}

static void extract_data(Extractor *extractor, const Reference *use) {
    const Image *image = extractor->program->image;
    uint64_t address = use->to;
    for (unsigned i = 0; i < MOST_INDIRECTIONS && image_segment_at(image, address); i++) {
        const Pointer *pointer = image_pointer_at(image, address);
        const char *text = pointer ? NULL : string_at(image, address, extractor->arena, NULL);
        if (text && strnlen(text, STRING_MIN_LENGTH) == STRING_MIN_LENGTH)
            extract_string(extractor, text, use->from);
        IndexVec found = {0};
        patterns_match_bytes(extractor->set, image_bytes_at(image, address), extractor->arena,
                             &found);
        vec_each (feature, &found) add_hit(extractor, *feature, use->from);
        if (text && !pointer) break;
        if (!image_read(image, address, image->bits / 8, &address) || !address) break;
    }
}

static void extract_references(Extractor *extractor, uint32_t function, ReferenceSpan *rest,
                               uint64_t address) {
    const Program *program = extractor->program;
    for (; rest->count && rest->items->from <= address; rest->items++, rest->count--) {
        const Reference *reference = rest->items;
        if (reference->kind > REFERENCE_JUMP) {
            extract_data(extractor, reference);
            continue;
        }
        extract_callee(extractor, reference);
        if (reference->kind == REFERENCE_CALL &&
            reference->to == program->functions.items[function].address)
            extract_text(extractor, FEATURE_CHARACTERISTIC, "recursive call", address);
    }
}

static void extract_system_call(Extractor *extractor, const SystemCall *call) {
    if (!call) return;
    const SystemService *service = system_service(call->service);
    extract_text(extractor, FEATURE_API, service->name, call->address);
    if (*service->kin) extract_text(extractor, FEATURE_API, service->kin, call->address);
}

uint32_t extract_block(Extractor *extractor, uint32_t function, const Flow *flow,
                       const Block *block) {
    const Program *program = extractor->program;
    const InsightVec *insights = extractor->insights;
    ReferenceSpan references = program_references_from(program, function);
    uint32_t insight = vec_lower_bound(insights, block->address);
    bool is_bytecode = program->functions.items[function].flags & FUNCTION_BYTECODE;
    bool is_x86 = !is_bytecode && text_starts_with(program->image->arch, "x86");
    bool is_lifted = !is_bytecode && !is_x86;
    bool calls_system = system_calls_in(program, function).count;
    uint64_t end = block->address + block->size;
    Place place = {block->address};
    if (is_lifted) constants_of_block(program, block, extractor->arena, &place.immediates);
    for (uint64_t step = block->address, length = 1; length && step < end; step += length) {
        place.address = is_bytecode ? step : program_origin(program, step);
        place.may_be_cookie = (block == &flow->blocks.items[flow->entry] &&
                               place.address - block->address < COOKIE_REACH) ||
                              (block->end == BLOCK_RETURNS && end - place.address < COOKIE_REACH);
        Scan scan;
        if (is_lifted && program_scan(program, step, &scan) && (scan.traits & SCAN_PRELUDE)) {
            length = scan.length;
            continue;
        }
        length = is_lifted ? extract_lifted(extractor, &place, step)
                 : is_x86  ? extract_x86(extractor, &place)
                           : extract_managed(extractor, &place);
        /* A delay slot runs before the jump that precedes it, so the order is not that of
         * addresses. */
        uint32_t skipped = vec_lower_bound(&references, place.address);
        ReferenceSpan rest = {skipped ? references.items + skipped : references.items,
                              references.count - skipped};
        extract_references(extractor, function, &rest, place.address);
        if (calls_system)
            extract_system_call(extractor, system_call_at(program, function, place.address));
        for (; insight < insights->count && insights->items[insight].address < step + length;
             insight++) {
            const Insight *seen = &insights->items[insight];
            if (seen->is_api) extract_name(extractor, FEATURE_API, seen->text, place.address);
            if (!seen->is_api) extract_string(extractor, seen->text, place.address);
        }
    }
    uint32_t of_instructions = extractor->hits.count;
    extract_text(extractor, FEATURE_CHARACTERISTIC, "basic block", block->address);
    if (block->end == BLOCK_BRANCHES &&
        flow->edges.items[block->first_edge].address == block->address)
        extract_text(extractor, FEATURE_CHARACTERISTIC, "tight loop", block->address);
    if (place.stack_characters >= SHORTEST_STACK_STRING)
        extract_text(extractor, FEATURE_CHARACTERISTIC, "stack string", block->address);
    return of_instructions;
}

/* Whether two or more blocks form a cycle: what is left when those that nothing enters are taken
 * away, again and again. A block that repeats alone is a tight loop instead. */
static bool has_loop(const Flow *flow, Arena *arena) {
    uint32_t *entries = arena_new(arena, uint32_t, flow->blocks.count), left = flow->blocks.count;
    IndexVec unentered = {0};
    for (uint32_t from = 0; from < flow->blocks.count; from++) {
        const Block *block = &flow->blocks.items[from];
        for (uint32_t i = 0; i < block->edge_count; i++) {
            uint32_t to = flow->edges.items[block->first_edge + i].block;
            if (to != NONE && to != from) entries[to]++;
        }
    }
    for (uint32_t i = 0; i < flow->blocks.count; i++) {
        if (!entries[i]) vec_push(arena, &unentered, i);
    }
    for (; unentered.count; left--) {
        uint32_t from = vec_pop(&unentered);
        const Block *block = &flow->blocks.items[from];
        for (uint32_t i = 0; i < block->edge_count; i++) {
            uint32_t to = flow->edges.items[block->first_edge + i].block;
            if (to != NONE && to != from && !--entries[to]) vec_push(arena, &unentered, to);
        }
    }
    return left;
}

void extract_function(Extractor *extractor, uint32_t function, const Flow *flow) {
    const Program *program = extractor->program;
    uint64_t address = program->functions.items[function].address;
    if (has_loop(flow, extractor->arena))
        extract_text(extractor, FEATURE_CHARACTERISTIC, "loop", address);
    ReferenceIndexSpan callers = program_references_to(program, address, 1);
    vec_each (index, &callers) {
        if (program->references.items[*index].kind <= REFERENCE_JUMP)
            extract_text(extractor, FEATURE_CHARACTERISTIC, "calls to", address);
    }
    Map called = {0};
    ReferenceSpan references = program_references_from(program, function);
    vec_each (call, &references) {
        if (call->kind != REFERENCE_CALL || map_get(&called, call->to) != NONE) continue;
        map_put(extractor->arena, &called, call->to, 0);
        extract_text(extractor, FEATURE_CHARACTERISTIC, "calls from", call->from);
    }
}
