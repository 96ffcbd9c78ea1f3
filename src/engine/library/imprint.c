#include "engine/library/imprint.h"

#include "base/map.h"
#include "engine/analysis/knowledge.h"
#include "engine/analysis/strings.h"
#include "engine/analysis/system_calls.h"

enum {
    BINS = IMPRINT_BIN_BYTES, /* Of each half. */
    LONGEST_TEXT = 48,
    LONG_TEXT = 14,
    TABLE_START = 8,
    SMALL_FUNCTION = 70, /* So little else tells these apart that each of their constants counts. */
    MOST_NUMBERS = 12,
    REPEAT_SLOTS = 256,
};

/* A linker turns one way to get an address, or to call, into another. */
enum { TOKEN_CALL = 1, TOKEN_JUMP, TOKEN_SET, TOKEN_ADDRESS };

Press press_new(const Program *program, Arena *arena) {
    Press press = {program, arena_new(arena, uint32_t, program->functions.count),
                   arena_new(arena, uint32_t, program->extents.count)};
    for (uint32_t i = 0; i < program->functions.count; i++) press.first_extent[i] = NONE;
    for (uint32_t i = program->extents.count; i--;) {
        uint32_t *first = &press.first_extent[program->extents.items[i].function];
        press.next_extent[i] = *first;
        *first = i;
    }
    return press;
}

static uint32_t use_of(UseClass class, uint64_t hash) {
    return (uint32_t)(map_mix(hash, class) >> 32) / USE_CLASSES * USE_CLASSES + class;
}

uint32_t imprint_text(Bytes text) {
    return use_of(text.size >= LONG_TEXT ? USES_LONG_TEXT : USES_TEXT,
                  map_hash_bytes(text.data, MIN(text.size, LONGEST_TEXT)));
}

uint32_t imprint_system_call(const char *name) {
    return use_of(USES_SYSTEM_CALL, map_hash_bytes(name, strlen(name)));
}

uint32_t imprint_text_at(const Image *image, uint64_t address) {
    Bytes bytes = bytes_slice(image_bytes_at(image, address), 0, LONGEST_TEXT);
    size_t size = 0;
    while (size < bytes.size && is_text_byte(bytes.data[size])) size++;
    bool is_whole = size == LONGEST_TEXT || (size < bytes.size && !bytes.data[size]);
    return is_whole && size >= STRING_MIN_LENGTH && !image_code_at(image, address)
               ? imprint_text((Bytes){bytes.data, size})
               : 0;
}

uint32_t imprint_callee(const Program *program, const Reference *reference) {
    if (reference->kind == REFERENCE_WRITE) return NONE;
    uint32_t function = program_function_at(program, reference->to);
    const Pointer *pointer =
        function == NONE ? image_pointer_at(program->image, reference->to) : NULL;
    /* An object file has a slot for each variable that it lacks, too. */
    if (pointer && pointer->import != NONE) return program->functions.count + pointer->import;
    if (pointer && pointer->is_indirect) return program_function_at(program, pointer->target);
    if (function == NONE) return NONE;
    if (program->functions.items[function].import != NONE)
        return program->functions.count + program->functions.items[function].import;
    uint32_t resolver = program_resolver_behind(program, function);
    return resolver != NONE ? resolver : function;
}

typedef struct {
    const Program *program;
    const Function *function;
    Arena *arena;
    Imprint imprint;
    ReferenceSpan references;
    uint64_t exact, previous;
    uint32_t least[2 * BINS];
    uint8_t repeats[REPEAT_SLOTS];
    IndexVec numbers;
} Maker;

/* The second of a kind is a feature of its own, so that sets compare as counts do. */
static void add_feature(Maker *maker, unsigned half, uint64_t feature) {
    uint64_t hash = map_mix(feature, half + 1);
    uint8_t *count = &maker->repeats[hash % REPEAT_SLOTS];
    if (!half && maker->function->instruction_count <= SMALL_FUNCTION) hash += (*count)++;
    hash = map_mix(hash, 0);
    uint32_t *least = &maker->least[half * BINS + hash % BINS];
    *least = MIN(*least, (uint32_t)(hash >> 33));
}

static void add_constant(Maker *maker, uint64_t value, bool is_set) {
    const Image *image = maker->program->image;
    int64_t number = ir_signed(value, value >> 32 ? 8 : 4);
    bool is_large = number > UINT16_MAX || number < -UINT16_MAX;
    if (!number || (is_large && !image->is_movable && image_segment_at(image, value))) return;
    add_feature(maker, 1, (uint64_t)number << 1);
    if (is_large || (is_set && number > 4 && maker->function->instruction_count <= SMALL_FUNCTION))
        vec_push(maker->arena, &maker->numbers, use_of(USES_NUMBER, (uint64_t)number));
}

static bool has_reference(const Maker *maker, uint64_t address) {
    uint32_t index = vec_lower_bound(&maker->references, address);
    return index < maker->references.count && maker->references.items[index].from == address;
}

static void add_numbers(Maker *maker, const Scan *scan, Opcode opcode) {
    const Program *program = maker->program;
    if (scan->base == program->semantics->stack_pointer && scan->move == MOVE_ADDRESS) return;
    add_constant(maker, opcode.immediate, false);
    if (scan->control == CONTROL_NEXT && !opcode.immediate)
        add_constant(maker, scan->value, scan->move == MOVE_VALUE);
    if (scan->base != NO_REGISTER && scan->base != program->semantics->stack_pointer &&
        scan->displacement && scan->use != USE_ADDRESS)
        add_feature(maker, 1, scan->displacement << 1 | 1);
}

static void add_instruction(Maker *maker, uint64_t address, const Scan *scan, Opcode opcode) {
    uint8_t global_pointer = maker->program->knowledge->convention->global_pointer;
    bool is_placed =
        scan->traits & SCAN_RELATIVE || has_reference(maker, address) ||
        (global_pointer && (scan->base == global_pointer || scan->operand == global_pointer));
    bool sets = scan->move != MOVE_NONE && scan->move <= MOVE_LOAD && scan->control == CONTROL_NEXT;
    bool jumps = scan->control == CONTROL_JUMP || scan->control == CONTROL_JUMP_INDIRECT;
    uint64_t token = scan_is_call(scan) ? TOKEN_CALL
                     : jumps            ? TOKEN_JUMP
                     : sets             ? TOKEN_SET
                                        : (uint64_t)opcode.operation << 8;
    uint64_t registers = scan->control ? 0 : (uint64_t)scan->overwritten << 8 | scan->operand;
    maker->exact = map_mix(map_mix(maker->exact, token), registers);
    if (sets) token = is_placed ? TOKEN_ADDRESS : (uint64_t)scan->move << 4 | TOKEN_SET;
    if (!is_placed) token ^= (uint64_t)scan->use << 48;
    add_feature(maker, 0, map_mix(maker->previous, token));
    maker->previous = map_mix(token, 0);
    maker->imprint.length++;
    if (!is_placed) add_numbers(maker, scan, opcode);
}

static void add_extent(Maker *maker, const Extent *extent) {
    const Knowledge *knowledge = maker->program->knowledge;
    const Arch *arch = knowledge_arch_at(knowledge, maker->function->address);
    CodePlace place = knowledge_place(knowledge, extent->address);
    Scan scan;
    for (uint64_t step = extent->address;
         step < extent->address + extent->size && knowledge_scan(knowledge, arch, step, &scan);
         step += scan.length) {
        if (scan.traits & (SCAN_PADDING | SCAN_MARKER | SCAN_PRELUDE | SCAN_AUTHENTICATES))
            continue;
        place.address = knowledge_origin(knowledge, step);
        add_instruction(maker, place.address, &scan, arch->opcode(&place));
    }
}

/* The start of a table of constants, unless that is an address or says little. */
static uint32_t table_at(const Image *image, uint64_t address) {
    uint64_t start, first_word;
    if (image_code_at(image, address) || !image_is_constant(image, address) ||
        image_pointer_at(image, address) || !image_read(image, address, TABLE_START, &start) ||
        !image_read(image, address, image->bits / 8, &first_word))
        return 0;
    bool may_be_jumps = (uint32_t)start >> 24 == 0xff && start >> 56 == 0xff;
    return start > UINT16_MAX && !may_be_jumps && !image_segment_at(image, first_word)
               ? use_of(USES_NUMBER, start)
               : 0;
}

static void add_reference(Maker *maker, const Reference *reference) {
    const Image *image = maker->program->image;
    uint32_t callee = imprint_callee(maker->program, reference);
    if (callee != NONE) vec_push(maker->arena, &maker->imprint.callees, callee);
    if (callee != NONE || reference->kind <= REFERENCE_JUMP || reference->kind == REFERENCE_WRITE)
        return;
    const Pointer *pointer = image_pointer_at(image, reference->to);
    uint32_t text = reference->kind == REFERENCE_ADDRESS
                        ? imprint_text_at(image, pointer ? pointer->target : reference->to)
                        : 0;
    uint32_t table = text ? 0 : table_at(image, reference->to);
    if (text) vec_push(maker->arena, &maker->imprint.uses, text);
    if (table) vec_push(maker->arena, &maker->numbers, table);
}

void imprint_settle(IndexVec *items) {
    vec_sort(items, vec_by_index);
    uint32_t kept = 0;
    vec_each (item, items) {
        if (!kept || items->items[kept - 1] != *item) items->items[kept++] = *item;
    }
    items->count = kept;
}

Imprint imprint_make(const Press *press, uint32_t function, Arena *arena) {
    const Program *program = press->program;
    Maker maker = {program, &program->functions.items[function], arena,
                   .references = program_references_from(program, function)};
    Imprint *imprint = &maker.imprint;
    memset(maker.least, 0xff, sizeof maker.least);
    /* A cold part may lie before the function or after it. */
    for (int is_cold = 0; is_cold <= 1; is_cold++) {
        for (uint32_t i = press->first_extent[function]; i != NONE; i = press->next_extent[i]) {
            const Extent *extent = &program->extents.items[i];
            if ((extent->address < maker.function->address) == is_cold) add_extent(&maker, extent);
        }
    }
    imprint->exact = (uint32_t)(maker.exact >> 32);
    for (unsigned i = 0; i < 2 * BINS; i++) {
        if (maker.least[i] != NONE)
            imprint->bins[i / 2] |= (uint8_t)((maker.least[i] % 15 + 1) << i % 2 * 4);
    }
    vec_each (reference, &maker.references) add_reference(&maker, reference);
    imprint_settle(&maker.numbers);
    vec_append(arena, &imprint->uses, maker.numbers.items, MIN(maker.numbers.count, MOST_NUMBERS));
    SystemCallSpan calls = system_calls_in(program, function);
    vec_each (call, &calls) {
        if (call->is_direct)
            vec_push(arena, &imprint->uses,
                     imprint_system_call(system_service(call->service)->name));
    }
    imprint_settle(&imprint->uses);
    imprint_settle(&imprint->callees);
    return *imprint;
}

static unsigned count_filled(uint64_t bins) {
    bins |= bins >> 2;
    return (unsigned)__builtin_popcountll((bins | bins >> 1) & 0x1111111111111111);
}

static float share_of_half(const uint8_t *left, const uint8_t *right, bool *has_any) {
    uint64_t a, b;
    memcpy(&a, left, sizeof a);
    memcpy(&b, right, sizeof b);
    unsigned filled = count_filled(a | b);
    *has_any = filled;
    return filled ? (float)(filled - count_filled(a ^ b)) / (float)filled : 1;
}

Resemblance imprint_compare(const Imprint *a, const Imprint *b) {
    Resemblance found;
    found.operations = share_of_half(a->bins, b->bins, &found.has_numbers);
    found.numbers = share_of_half(a->bins + BINS / 2, b->bins + BINS / 2, &found.has_numbers);
    return found;
}

bool imprint_has(const IndexVec *sorted, uint32_t item) {
    uint32_t low = 0, count = sorted->count;
    for (uint32_t half; (half = count / 2); count -= half)
        low = sorted->items[low + half] <= item ? low + half : low;
    return count && sorted->items[low] == item;
}
