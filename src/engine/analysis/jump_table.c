/* No compiler's pattern is spelled out here. A path that ends in the jump is run symbolically, and
 * is lengthened backwards, a block at a time, until it shows two things: that the target is a
 * function of one loaded entry, and that a comparison on the path bounds the entry's address. The
 * table spans what all such paths can read. Where nothing bounds it, as after a `default` that
 * cannot happen, entries are read for as long as they lead into the function. */
#include "engine/analysis/jump_table.h"

#include "engine/analysis/terms.h"

enum {
    MAX_PATH_BLOCKS = 8,
    MAX_PATHS = 24,
    MAX_BLOCK_STEPS = 256,
    MAX_ENTRIES = 4096,
    MAX_NESTING = 4
};

/* The jump's block comes first, and each further one is a predecessor of the one before. */
typedef struct {
    uint32_t blocks[MAX_PATH_BLOCKS];
    unsigned length;
} Path;

/* On this path, `term` is `first`, or at most `limit` more. */
typedef struct {
    uint32_t term;
    uint64_t limit, first;
} Bound;

typedef struct {
    Terms terms;
    Bound bounds[MAX_PATH_BLOCKS];
    unsigned bound_count;
    uint32_t target, entry; /* The entry is the LOAD from which the target is computed. */
} PathFacts;

static void add_bound(PathFacts *facts, uint32_t condition, bool holds) {
    const Terms *terms = &facts->terms;
    const Term *term = &terms->terms.items[condition];
    for (; term->node.op == IR_BOOL_NOT; holds = !holds) term = terms_operand(terms, term, 0);
    /* MIPS compares into a register, and then tests that. */
    if ((term->node.op == IR_EQ || term->node.op == IR_NE) &&
        terms_operand(terms, term, 0)->node.op == IR_ZEXT &&
        terms_operand(terms, term, 1)->node.op == IR_CONST &&
        !terms_operand(terms, term, 1)->node.immediate) {
        holds ^= term->node.op == IR_EQ;
        term = terms_operand(terms, terms_operand(terms, term, 0), 0);
    }
    IrOp op = term->node.op;
    if (op != IR_ULT && op != IR_ULE && op != IR_SLT && op != IR_SLE) return;
    /* If a < b is false, then b <= a. */
    const Term *high = terms_operand(terms, term, holds);
    bool is_strict = (op == IR_ULT || op == IR_SLT) == holds;
    uint64_t limit = high->node.immediate - is_strict;
    if (high->node.op == IR_CONST && limit < MAX_ENTRIES) {
        facts->bounds[facts->bound_count++] = (Bound){term->operands[!holds], limit};
        return;
    }
    /* Cases that end at -1 are guarded from below instead. */
    const Term *low = terms_operand(terms, term, !holds);
    uint64_t first = low->node.immediate + is_strict;
    limit = ir_mask(low->node.size) - first;
    if (low->node.op == IR_CONST && (op == IR_ULT || op == IR_ULE) && limit < MAX_ENTRIES &&
        first >= ir_sign_bit(low->node.size)) {
        facts->bounds[facts->bound_count++] = (Bound){term->operands[holds], limit, first};
    }
}

/* The one operand that is not a constant, or NONE. */
static uint32_t variable_operand(const Terms *terms, const Term *term) {
    uint32_t found = NONE;
    for (unsigned i = 0; i < ir_ops[term->node.op].operand_count; i++) {
        if (terms_operand(terms, term, i)->node.op == IR_CONST) continue;
        if (found != NONE) return NONE;
        found = term->operands[i];
    }
    return found;
}

static void run_path(PathFacts *facts, Trace *trace, const Path *path, IrInstruction *room,
                     Arena *arena) {
    Terms *terms = &facts->terms;
    terms_start(terms, trace, path->blocks[path->length - 1], room, arena);
    facts->bound_count = 0;
    for (unsigned i = path->length; i--;) {
        const BlockBody *body = &trace->bodies[path->blocks[i]];
        const Block *block = &trace->flow.blocks.items[path->blocks[i]];
        for (uint32_t step = 0; step < body->step_count; step++)
            terms_run(terms, &trace->steps.items[body->first_step + step]);
        if (!i || block->end != BLOCK_BRANCHES || terms->control == NONE) continue;
        add_bound(facts, terms->control,
                  trace->flow.edges.items[block->first_edge].block == path->blocks[i - 1]);
    }
    facts->target = facts->entry = terms->control;
    while (facts->entry != NONE && terms->terms.items[facts->entry].node.op != IR_LOAD) {
        facts->entry = variable_operand(terms, &terms->terms.items[facts->entry]);
    }
}

/* The sum of the constants that an address adds up: where the table starts if its index is 0. */
static uint64_t constant_part(const Terms *terms, const Term *term, unsigned depth) {
    if (term->node.op == IR_CONST) return term->node.immediate;
    if (depth == MAX_NESTING || term->node.op != IR_ADD) return 0;
    uint64_t sum = constant_part(terms, terms_operand(terms, term, 0), depth + 1) +
                   constant_part(terms, terms_operand(terms, term, 1), depth + 1);
    return sum & ir_mask(term->node.size);
}

/* The entries that can be read while a bound holds. The compared value may be a narrowing or an
 * offset of the one that the address is made from, so those are peeled off in turn. */
static bool span_under(const PathFacts *facts, Bound bound, Range *span, Range *indices) {
    const Terms *terms = &facts->terms;
    const Term *entry = &terms->terms.items[facts->entry];
    uint64_t offset = 0, low = UINT64_MAX, high = 0, address;
    Formula formula;
    while (!formula_make(&formula, terms, bound.term, entry->operands[0])) {
        const Term *term = &terms->terms.items[bound.term];
        IrOp op = term->node.op;
        bool is_resize =
            op == IR_ZEXT || op == IR_SEXT || (op == IR_EXTRACT && !term->node.immediate);
        bool is_offset = op == IR_ADD && terms_operand(terms, term, 1)->node.op == IR_CONST;
        if (!is_resize && !is_offset) return false;
        if (is_offset)
            offset +=
                (uint64_t)ir_signed(terms_operand(terms, term, 1)->node.immediate, term->node.size);
        bound.term = term->operands[0];
    }
    for (uint64_t value = 0; value <= bound.limit; value++) {
        if (!formula_compute(&formula, bound.first + value - offset, &address)) return false;
        low = MIN(low, address);
        high = MAX(high, address);
    }
    terms->trace->work += bound.limit;
    *span = (Range){low, high - low + entry->node.size};
    *indices = formula.read;
    /* With a wider stride, this is a field of an array of structures. */
    bool is_dense = formula.read.size || high - low <= bound.limit * entry->node.size;
    return is_dense && span->size % entry->node.size == 0 &&
           span->size / entry->node.size <= MAX_ENTRIES;
}

/* A mask, or the width of a byte, bounds an index too, but the table may be shorter. */
static bool span_by_width(const PathFacts *facts, Range *span, Range *indices) {
    const Terms *terms = &facts->terms;
    for (uint32_t at = terms->terms.items[facts->entry].operands[0]; at != NONE;) {
        const Term *term = &terms->terms.items[at];
        const Term *mask = term->node.op == IR_AND ? terms_operand(terms, term, 1) : NULL;
        if (mask && mask->node.op == IR_CONST && mask->node.immediate < MAX_ENTRIES) {
            return span_under(facts, (Bound){at, mask->node.immediate}, span, indices);
        }
        if (term->node.size == 1) return span_under(facts, (Bound){at, 255}, span, indices);
        at = term->node.op == IR_LOAD ? NONE : variable_operand(terms, term);
    }
    return false;
}

static bool is_own_code(const Trace *trace, uint64_t jump, uint64_t target) {
    const Knowledge *knowledge = trace->knowledge;
    const CodeHint *range = knowledge_unwind_range(knowledge, jump),
                   *other = knowledge_unwind_range(knowledge, target);
    if (target == trace->start || knowledge_is_start(knowledge, target)) return false;
    if (range)
        return other &&
               (other == range || other->kind == HINT_PART || other->address == trace->start);
    return !other && !knowledge_divides(knowledge, jump, target);
}

static bool has_block_in(const Trace *trace, const CodeHint *range) {
    uint32_t index = vec_lower_bound(&trace->flow.blocks, range->address);
    return index < trace->flow.blocks.count &&
           trace->flow.blocks.items[index].address - range->address < range->size;
}

static bool is_likely_case(const Trace *trace, uint64_t jump, uint64_t target) {
    const Knowledge *knowledge = trace->knowledge;
    const CodeHint *range = knowledge_unwind_range(knowledge, jump),
                   *other = knowledge_unwind_range(knowledge, target);
    if (range && target == range->address + range->size) return true;
    if (!is_own_code(trace, jump, target) || target % trace->arch->alignment) return false;
    Scan scan;
    if (!trace_scan(trace, target, &scan)) return false;
    /* Past a table's end, an entry may by chance lead into another function's cold part. */
    if (other && other != range && other->kind == HINT_PART && target != other->address &&
        !other->parent && !has_block_in(trace, other))
        return false;
    /* It cannot lead into the middle of an instruction that is already known. */
    uint32_t block = vec_lower_bound(&trace->flow.blocks, target + 1) - 1;
    if (block == NONE ||
        target - trace->flow.blocks.items[block].address >= trace->flow.blocks.items[block].size)
        return true;
    const BlockBody *body = &trace->bodies[block];
    const Step *steps = &trace->steps.items[body->first_step];
    uint32_t step = vec_search_keys(steps, body->step_count, sizeof *steps, target);
    return step < body->step_count && steps[step].address == target;
}

static bool read_entries(const PathFacts *facts, uint64_t jump, Range span, JumpTable *table) {
    Trace *trace = facts->terms.trace;
    const Image *image = trace->knowledge->image;
    Formula formula;
    if (!formula_make(&formula, &facts->terms, facts->entry, facts->target)) return false;
    table->address = span.address;
    table->entry_size = facts->terms.terms.items[facts->entry].node.size;
    uint64_t end = span.address + span.size, entry, target;
    uint32_t limit = vec_lower_bound(&trace->table_limits, span.address + 1), own_count = 0;
    if (table->is_guessed && limit < trace->table_limits.count)
        end = MIN(end, trace->table_limits.items[limit]);
    for (uint64_t at = span.address; at < end; at += table->entry_size) {
        if (!image_read(image, at, table->entry_size, &entry) ||
            !formula_compute(&formula, entry, &target))
            break;
        table->has_mode_bit |= knowledge_pointee(trace->knowledge, target) != target;
        target = knowledge_pointee(trace->knowledge, target);
        if (table->is_guessed ? !is_likely_case(trace, jump, target)
                              : !image_code_at(image, target))
            break;
        /* A table among the code ends where its own cases begin. */
        if (table->is_guessed && target > at) end = MIN(end, target);
        own_count += is_own_code(trace, jump, target);
        vec_push(trace->arena, &table->targets, target);
    }
    /* Offsets are only ever used for cases, but whole addresses may be those of functions. */
    bool is_relative = facts->entry != facts->target;
    return own_count > 0 && (is_relative || 2 * own_count >= table->targets.count);
}

typedef struct {
    Path path; /* One that shows the table. */
    uint64_t base;
    Range span, indices; /* Empty while no path bounds it. */
} Finding;

static Range join(Range a, Range b) {
    if (!a.size || !b.size) return a.size ? a : b;
    uint64_t low = MIN(a.address, b.address);
    return (Range){low, MAX(a.address + a.size, b.address + b.size) - low};
}

/* Says whether a longer path could tell more. */
static bool examine(const PathFacts *facts, const Path *path, Finding *finding) {
    const Terms *terms = &facts->terms;
    if (facts->target == NONE || terms->terms.items[facts->target].node.op == IR_CONST)
        return false;
    if (facts->entry == NONE) return path->length < 3;
    const Term *address = terms_operand(terms, &terms->terms.items[facts->entry], 0);
    uint64_t base = constant_part(terms, address, 0);
    const Image *image = terms->trace->knowledge->image;
    if (address->node.op == IR_CONST && path->length == 1) {
        /* The compiler knew the index, and went through the table all the same. */
        *finding = (Finding){*path, base, {base, terms->terms.items[facts->entry].node.size}};
        return false;
    }
    bool is_sum = address->node.op == IR_ADD;
    if (!is_sum || !image_segment_at(image, base) || base - image->base < 0x100) {
        /* A virtual call reads at a small offset from one pointer. A local may have been set from a
         * table. */
        const Term *pointer = is_sum ? terms_operand(terms, address, 0) : address;
        bool is_indexed = is_sum && terms_operand(terms, address, 1)->node.op != IR_CONST;
        return path->length < 3 && (is_indexed || pointer == &terms->terms.items[TERM_STACK]);
    }
    /* With no widening in between, an offset that the index was given is part of the base. */
    bool is_offset =
        terms->trace->arch->origin && base - finding->base + MAX_ENTRIES < 2 * MAX_ENTRIES;
    if (finding->path.length && base != finding->base && !is_offset) return false;
    if (!finding->path.length) finding->base = base;
    Range span, indices;
    for (unsigned i = facts->bound_count; i--;) {
        if (!span_under(facts, facts->bounds[i], &span, &indices)) continue;
        finding->path = *path;
        finding->span = join(finding->span, span);
        finding->indices = join(finding->indices, indices);
        return false;
    }
    if (!finding->path.length) finding->path = *path;
    return true;
}

static unsigned extend(const Trace *trace, const Path *path, Path *paths, unsigned count) {
    const BlockBody *body = &trace->bodies[path->blocks[path->length - 1]];
    for (uint32_t i = 0;
         i < body->predecessor_count && count < MAX_PATHS && path->length < MAX_PATH_BLOCKS; i++) {
        uint32_t block = trace->predecessors[body->first_predecessor + i];
        if (trace->bodies[block].step_count > MAX_BLOCK_STEPS ||
            trace->flow.blocks.items[block].end == BLOCK_SWITCHES)
            continue;
        paths[count] = *path;
        paths[count].blocks[paths[count].length++] = block;
        count++;
    }
    return count;
}

/* ARM may add the index to the program counter, to land in a row of jumps. */
static bool compute_targets(const PathFacts *facts, uint64_t jump, JumpTable *table) {
    Trace *trace = facts->terms.trace;
    Formula formula;
    uint64_t target;
    for (unsigned i = facts->target == NONE ? 0 : facts->bound_count; i--;) {
        Bound bound = facts->bounds[i];
        if (!formula_make(&formula, &facts->terms, bound.term, facts->target)) continue;
        *table = (JumpTable){0};
        for (uint64_t value = 0; value <= bound.limit; value++) {
            if (!formula_compute(&formula, bound.first + value, &target) || formula.read.size ||
                target % trace->arch->alignment || !is_own_code(trace, jump, target))
                return false;
            vec_push(trace->arena, &table->targets, target);
        }
        return true;
    }
    return false;
}

/* Thumb code sets the lowest bit of a label that it knows, and then jumps there. */
static bool find_label(const PathFacts *facts, uint64_t jump, JumpTable *table) {
    Trace *trace = facts->terms.trace;
    if (facts->target == NONE || facts->terms.terms.items[facts->target].node.op != IR_CONST)
        return false;
    uint64_t pointer = facts->terms.terms.items[facts->target].node.immediate,
             label = knowledge_pointee(trace->knowledge, pointer);
    if (!is_likely_case(trace, jump, label)) return false;
    *table = (JumpTable){.has_mode_bit = label != pointer};
    vec_push(trace->arena, &table->targets, label);
    return true;
}

/* A computed goto may choose between two labels. Only unwind tables tell them from functions. */
static bool find_choice(const PathFacts *facts, uint64_t jump, JumpTable *table) {
    const Terms *terms = &facts->terms;
    if (facts->target == NONE || terms->terms.items[facts->target].node.op != IR_SELECT)
        return false;
    const CodeHint *range = knowledge_unwind_range(terms->trace->knowledge, jump);
    JumpTable choice = {0};
    for (unsigned i = 1; i <= 2; i++) {
        const IrNode *label = &terms_operand(terms, &terms->terms.items[facts->target], i)->node;
        if (!range || label->op != IR_CONST || label->immediate - range->address >= range->size ||
            !is_likely_case(terms->trace, jump, label->immediate))
            return false;
        vec_push(terms->trace->arena, &choice.targets, label->immediate);
    }
    *table = choice;
    return true;
}

bool jump_table_find(Trace *trace, uint32_t block, bool is_no_call, JumpTable *table) {
    if (trace->bodies[block].step_count > 16 * MAX_BLOCK_STEPS) return false;
    Arena scratch = {0};
    IrInstruction room;
    Path paths[MAX_PATHS] = {{{block}, 1}};
    PathFacts facts;
    Finding finding = {0};
    for (unsigned next = 0, count = 1; next < count; next++) {
        run_path(&facts, trace, &paths[next], &room, &scratch);
        uint64_t jump = trace_last_step(trace, block)->address;
        if ((!next && find_choice(&facts, jump, table)) ||
            (trace->arch->origin && (next ? next == 1 && compute_targets(&facts, jump, table)
                                          : is_no_call && find_label(&facts, jump, table)))) {
            arena_free(&scratch);
            return true;
        }
        if (examine(&facts, &paths[next], &finding))
            count = extend(trace, &paths[next], paths, count);
        arena_free(&scratch);
    }
    if (!finding.path.length) return false;
    run_path(&facts, trace, &finding.path, &room, &scratch);
    *table = (JumpTable){.indices = finding.indices, .is_guessed = !finding.span.size};
    if (table->is_guessed && !span_by_width(&facts, &finding.span, &table->indices)) {
        finding.span = (Range){finding.base, (uint64_t)MAX_ENTRIES *
                                                 facts.terms.terms.items[facts.entry].node.size};
    }
    bool is_found =
        read_entries(&facts, trace_last_step(trace, block)->address, finding.span, table);
    arena_free(&scratch);
    return is_found;
}
