/* A function's listing or its graph; or, outside any function, instructions in a row. */
#include <inttypes.h>

#include "base/words.h"
#include "engine/analysis/bytecode.h"
#include "engine/query/calls.h"
#include "engine/query/code.h"
#include "engine/query/describe.h"
#include "engine/query/guest_questions.h"
#include "engine/query/target.h"
#include "engine/sample/decompiled.h"

enum { MOST_IN_A_ROW = 100000, USES_GIVEN = 6, CONTEXT_BEFORE = 8 };

typedef struct {
    uint64_t address;
    const Block *ends; /* The block that it is the last of, or NULL. */
    uint64_t branch;   /* Where the block that it is in branches to; else 0. */
} Line;

typedef VEC(Line) LineVec;

static void add_comments(Request *request, Text *comment, uint32_t function, uint64_t address,
                         const char *text) {
    ReferenceSpan span = references_at(&request->sample->program, function, address);
    for (uint32_t i = 0; i < MIN(span.count, 2); i++) {
        const Reference *reference = &span.items[i];
        const char *name = describe_name(request, reference->to),
                   *contents = describe_contents(request, reference->to);
        const char *number = arena_format(request->arena, "0x%" PRIx64, reference->to);
        /* An address that takes two instructions, or a base register, is not in the text. */
        bool is_shown = strstr(text, name ? name : number);
        const char *parts[] = {is_shown ? NULL : name ? name : number, contents};
        for (size_t j = 0; j < COUNT_OF(parts); j++) {
            if (parts[j]) text_format(comment, "%s%s", comment->length ? " " : "", parts[j]);
        }
    }
}

/* Where a call or a branch leads. Its text may not say, or may give a name that several have. */
static void put_goal(Request *request, json_t *item, uint32_t function, Line line,
                     const char *text) {
    const Program *program = &request->sample->program;
    const char *number = arena_format(request->arena, "0x%" PRIx64, line.branch);
    uint64_t goal = line.branch && text_ends_with(text, number) ? line.branch : 0;
    ReferenceSpan span = references_at(program, function, line.address);
    vec_each (reference, &span) {
        if (reference->kind == REFERENCE_CALL || reference->kind == REFERENCE_JUMP)
            goal = reference->to;
    }
    if (!goal) return;
    json_t *link = put_object(item, "leads_to");
    put_address(link, "addr", goal);
    put_text(link, "name", describe_name(request, goal));
    put_flag(link, "import", program_import_at(program, goal) != NONE);
}

static void add_given_comments(Request *request, Text *comment, uint64_t address, unsigned length) {
    bool is_guest = request->sample->guest != NULL;
    for (unsigned i = 0; i < (is_guest ? 1 : MAX(length, 1)); i++) {
        const char *given = is_guest ? guest_instruction(request, address).comment
                                     : annotations_value(&request->sample->annotations,
                                                         NOTE_COMMENT, address + i, "");
        if (given) text_format(comment, "%s%s", comment->length ? "; " : "", given);
    }
}

static void add_instruction(Request *request, uint32_t function, Line line,
                            const Map *jump_targets) {
    unsigned length;
    const char *text = describe_instruction(request, line.address, &length);
    json_t *item = append_object(request->result, "instructions");
    put_address(item, "addr", line.address);
    put_text(item, "text", text ? text : "(not an instruction)");
    put_flag(item, "jump_target", map_get(jump_targets, line.address) != NONE);
    if (text) put_goal(request, item, function, line, text);
    if (field_flag(request->arguments, "bytes") || !text) {
        Bytes bytes = bytes_slice(image_bytes_at(request->image, line.address), 0, MAX(length, 1));
        if (text && request->sample->guest) bytes = guest_instruction(request, line.address).bytes;
        put_hex(item, "bytes", bytes);
    }
    Text comment = {request->arena};
    if (line.ends && line.ends->end == BLOCK_SWITCHES) {
        text_format(&comment, "switch: %u cases", line.ends->edge_count);
        if (line.ends->table) text_format(&comment, ", table at 0x%" PRIx64, line.ends->table);
    } else if (text && !bytecode_method_at(request->image, line.address)) {
        add_comments(request, &comment, function, line.address, text);
    }
    if (line.ends && line.ends->end == BLOCK_STOPS)
        text_format(&comment, "%sdoes not return", comment.length ? "; " : "");
    add_given_comments(request, &comment, line.address, length);
    put_text(item, "comment", comment.data);
}

/* Where bytes are no instruction, the listing goes on at the next place where one could start. */
static unsigned step_at(Request *request, const Map *guest_sizes, uint64_t address, Text *scratch) {
    if (request->sample->guest) return map_get(guest_sizes, address);
    text_truncate(scratch, 0);
    unsigned length = program_print_instruction(&request->sample->program, address, scratch);
    return length ? length : program_alignment(&request->sample->program, address);
}

static void put_listing(Request *request, uint32_t function, const Flow *flow,
                        const Map *guest_sizes, uint64_t wanted) {
    LineVec lines = {0};
    const Program *program = &request->sample->program;
    Map jump_targets = {0}, line_numbers = {0};
    uint32_t wanted_line = 0;
    vec_each (block, &flow->blocks) {
        uint64_t end = block->address + block->size;
        uint64_t branch = block->edge_count ? flow->edges.items[block->first_edge].address : 0;
        for (uint64_t at = block->address, next; at < end; at = next) {
            uint32_t step = request->sample->guest ? map_get(guest_sizes, at)
                                                   : program_step_length(program, at);
            if (step == NONE) break;
            next = at + step;
            /* An instruction has one line, however many steps it has. */
            uint64_t origin = program_origin(program, at);
            uint32_t line = map_get(&line_numbers, origin);
            if (line == NONE) {
                map_put(request->arena, &line_numbers, origin, line = lines.count);
                vec_push(request->arena, &lines, {origin});
            }
            if (wanted >= origin && wanted < next) wanted_line = line;
            if (next >= end) lines.items[line].ends = block;
            /* Not always the last line: a delay slot comes after its branch. */
            if (!lines.items[line].branch) lines.items[line].branch = branch;
        }
        for (uint32_t i = 0; i < block->edge_count; i++) {
            uint64_t to = flow->edges.items[block->first_edge + i].address;
            if (to != end || block->end == BLOCK_SWITCHES)
                map_put(request->arena, &jump_targets, to, 0);
        }
    }
    Window window = window_of(request->arguments);
    bool is_start = wanted == request->sample->program.functions.items[function].address;
    if (wanted_line >= window.end && !is_start && !field_has(request->arguments, "offset")) {
        window.first = wanted_line - MIN(CONTEXT_BEFORE, window.end / 2);
        window.end += window.first;
        put_number(request->result, "offset", window.first);
    }
    for (uint64_t i = window.first; i < MIN(window.end, lines.count); i++) {
        add_instruction(request, function, lines.items[i], &jump_targets);
    }
    put_window(request->result, "instructions", window, lines.count);
}

static void add_block(Request *request, uint32_t function, const Flow *flow, const Block *block) {
    json_t *item = append_object(request->result, "blocks");
    put_address(item, "addr", block->address);
    put_count(item, "size", block->size);
    put_text(item, "end", block_end_names[block->end]);
    for (uint32_t i = 0; i < block->edge_count; i++) {
        append_format(item, "to", "0x%" PRIx64, flow->edges.items[block->first_edge + i].address);
    }
    ReferenceSpan span = program_references_from(&request->sample->program, function);
    for (uint32_t i = vec_lower_bound(&span, block->address);
         i < span.count && span.items[i].from - block->address < block->size &&
         field_count(item, "uses") < USES_GIVEN;
         i++) {
        const char *use = describe_address(request, span.items[i].to);
        if (use && !field_lists(item, "uses", use)) append_text(item, "uses", use);
    }
}

static bool wants_ssa(const json_t *arguments) {
    return field_is(arguments, "view", "ssa") || field_has(arguments, "slice_of");
}

static bool put_ssa(Request *request, uint32_t function) {
    const char *value = field_text(request->arguments, "slice_of");
    Slice slice = {!*value                                                ? SLICE_NONE
                   : field_is(request->arguments, "direction", "forward") ? SLICE_FORWARD
                                                                          : SLICE_BACKWARD};
    bool is_name = (value[0] == 'v' || value[0] == 'a') &&
                   strspn(value + 1, "0123456789") == strlen(value + 1);
    if (is_name || !words_parse_address(value, &slice.address)) slice.value = value;
    /* Ghidra's listing has labels where the native one has addresses. */
    if (request->sample->guest && !is_name && *value) {
        if (!target_address(request, value, &slice.address)) return false;
        slice.value = NULL;
    }
    SsaListing listing = request->sample->guest
                             ? guest_ssa(request, function, slice)
                             : decompile_ssa(decompiled_decompiler(request->sample), function,
                                             slice, request->arena);
    if (listing.error) return error_set(&request->error, "%s", listing.error);
    Window window = window_of(request->arguments);
    for (uint64_t i = window.first; i < MIN(window.end, listing.lines.count); i++) {
        json_t *item = append_object(request->result, "instructions");
        put_address(item, "addr", listing.lines.items[i].address);
        put_text(item, "text", listing.lines.items[i].text);
    }
    put_window(request->result, "instructions", window, listing.lines.count);
    return true;
}

static bool put_row(Request *request, uint64_t address) {
    const Program *program = &request->sample->program;
    const Segment *segment = image_segment_at(request->image, address);
    bool is_guest = request->sample->guest != NULL;
    uint64_t size = is_guest ? segment->size - (address - segment->address)
                             : image_bytes_at(request->image, address).size;
    /* A row has no natural end, so it runs to the next function. */
    uint32_t following = vec_lower_bound(&program->functions, address);
    if (following < program->functions.count)
        size = MIN(size, program->functions.items[following].address - address);
    Map guest_sizes = {0};
    if (is_guest) guest_row(request, (Range){address, size}, &guest_sizes);
    if (!size || (is_guest && !guest_sizes.count) || !request->image->arch ||
        field_is(request->arguments, "view", "graph") || wants_ssa(request->arguments))
        return error_set(&request->error,
                         "no function holds 0x%" PRIx64 "; read shows what is there", address);
    put_address(request->result, "addr", address);
    Window window = window_of(request->arguments);
    Text scratch = {request->arena};
    uint64_t count = 0;
    for (uint64_t at = address, step; at - address < size && count < MOST_IN_A_ROW &&
                                      (step = step_at(request, &guest_sizes, at, &scratch)) != NONE;
         at += step) {
        if (window_holds(window, count++)) add_instruction(request, NONE, (Line){at}, &(Map){0});
    }
    put_window(request->result, "instructions", window, count);
    return true;
}

bool answer_disassemble(Request *request) {
    uint64_t address;
    if (!target_require_code(request) ||
        !target_address(request, field_text(request->arguments, "target"), &address))
        return false;
    const Program *program = sample_program(request->sample);
    uint32_t index = calls_function_holding(program, address);
    if (index == NONE && program_import_at(program, address) != NONE)
        return target_refuse_import(request, address);
    if (index == NONE) return put_row(request, address);

    const Function *function = &program->functions.items[index];
    const Method *method = bytecode_method_at(request->image, function->address);
    bool has_listing = method && bytecode_has_listing(request->image, method);
    if (function->flags & FUNCTION_BYTECODE && (!has_listing || wants_ssa(request->arguments)))
        return error_set(&request->error, "%s is bytecode, which has no %s here",
                         describe_function(request, index), has_listing ? "SSA form" : "listing");
    Map guest_sizes = {0};
    Flow flow = request->sample->guest ? guest_flow(request, index, &guest_sizes)
                                       : program_any_flow(program, index, request->arena);
    put_address(request->result, "addr", function->address);
    put_text(request->result, "name", describe_function(request, index));
    put_count(request->result, "size", function->size);
    put_count(request->result, "block_count", flow.blocks.count);
    put_count(request->result, "callers", calls_count_callers(request->sample, index));
    put_flag(request->result, "incomplete", function->flags & FUNCTION_INCOMPLETE);
    if (wants_ssa(request->arguments)) return put_ssa(request, index);
    if (!field_is(request->arguments, "view", "graph")) {
        put_listing(request, index, &flow, &guest_sizes, address);
        return true;
    }
    Window window = window_of(request->arguments);
    for (uint64_t i = window.first; i < MIN(window.end, flow.blocks.count); i++)
        add_block(request, index, &flow, &flow.blocks.items[i]);
    put_window(request->result, "blocks", window, flow.blocks.count);
    return true;
}
