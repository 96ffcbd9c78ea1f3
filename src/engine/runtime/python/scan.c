/* Follows the stack through each function once, in the order of its instructions, to learn what is
 * called and with which constants. */
#include "base/words.h"
#include "engine/runtime/python/reading.h"

enum { LONGEST_NAME = 200, DEEPEST_MERGE = 64 };
enum { ADD = 0, XOR = 12, ADD_IN_PLACE = 13, XOR_IN_PLACE = 25, SUBSCRIPT = 26, IMPORT_STAR = 2 };

typedef const PythonTerm *Term;

/* Stacks share their tails, so one is kept for a jump at no cost. */
typedef struct Stack {
    Term top;
    const struct Stack *rest;
} Stack;

typedef struct {
    Term value;
    uint32_t stretch;
    bool is_shared; /* A function stores to it, so it may change at any call. */
} Variable;

typedef struct {
    TextMap by_name;
    VEC(Variable) all;
} Scope;

typedef struct {
    Metadata *metadata;
    PythonModule *module;
    PythonImports *imports;
    Arena *arena, *scratch;
    Scope globals, cells, fields, locals;
    TextVec starred;
    PythonCode *code;
    const PythonInstruction *at;
    const Stack *stack;
    Map arrival_at;
    VEC(const Stack *) arrivals;
    uint32_t stretch; /* Changes wherever paths part or meet. */
} Scan;

static const PythonTerm unknown = {PYTHON_UNKNOWN}, null = {PYTHON_NULL};

static void push(Scan *scan, Term term) {
    Stack *cell = arena_new(scan->scratch, Stack, 1);
    *cell = (Stack){term, scan->stack};
    scan->stack = cell;
}

static Term peek(const Scan *scan) {
    return scan->stack ? scan->stack->top : &unknown;
}

static Term pop(Scan *scan) {
    Term top = peek(scan);
    if (scan->stack) scan->stack = scan->stack->rest;
    return top;
}

static bool is_named(const Scan *scan, const char *opcode) {
    return text_equal(scan->at->opcode->name, opcode);
}

static const char *text_of(Scan *scan, const PythonObject *object) {
    return loader_padded_name(scan->metadata->image,
                              bytes_slice(object->value.bytes, 0, LONGEST_NAME));
}

static const char *operand_name(Scan *scan, bool is_second) {
    return text_of(scan, python_operand(scan->module, scan->at, is_second));
}

static PythonTerm *make(Scan *scan, PythonTermKind kind, Term first, Term second) {
    PythonTerm *term = arena_new(scan->arena, PythonTerm, 1);
    *term = (PythonTerm){kind, scan->module->terms.count, .address = scan->at->address};
    vec_push(scan->arena, &scan->module->terms, term);
    if (first) vec_push(scan->arena, &term->operands, first);
    if (second) vec_push(scan->arena, &term->operands, second);
    return term;
}

static Term make_name(Scan *scan, const char *owner, const char *name) {
    if (strlen(owner) > LONGEST_NAME) return &unknown;
    PythonTerm *term = make(scan, PYTHON_NAME, NULL, NULL);
    bool has_dot = *owner && *name && !text_ends_with(owner, ".");
    term->name = arena_format(scan->arena, "%s%s%s", owner, has_dot ? "." : "", name);
    return term;
}

static Term make_constant(Scan *scan, const PythonObject *object) {
    PythonTerm *term = make(scan, PYTHON_CONSTANT, NULL, NULL);
    term->object = object;
    return term;
}

/* It has the name of whichever has one: a module stays so where a failed import leaves None. */
static Term either(Scan *scan, Term first, Term second) {
    if (first == second || (first->kind <= PYTHON_NULL && second->kind <= PYTHON_NULL))
        return first;
    bool is_better = first->kind > PYTHON_NULL && (first->name || !second->name);
    PythonTerm *term =
        make(scan, PYTHON_EITHER, is_better ? first : second, is_better ? second : first);
    term->name = term->operands.items[0]->name;
    term->object = term->operands.items[0]->object;
    return term;
}

static const char *dotted_name(Term term) {
    return term->kind == PYTHON_ATTRIBUTE ? NULL : term->name;
}

static const char *constant_text(Scan *scan, Term term) {
    return term->kind == PYTHON_CONSTANT && term->object->value.kind == MARSHAL_TEXT
               ? text_of(scan, term->object)
               : NULL;
}

static void use(Scan *scan, uint64_t address, bool is_call) {
    if (address) vec_push(scan->arena, &scan->code->uses, {scan->at->address, address, is_call});
}

/* A function that is passed on, or kept where it is not followed, is as good as called. */
static Term let_go(Scan *scan, Term term) {
    if (term->kind == PYTHON_NAME && python_is_known(scan->imports, term->name) &&
        !text_starts_with(term->name, "builtins."))
        use(scan, python_import(scan->imports, term->name, true), true);
    if (term->kind == PYTHON_NAME && words_contain("builtins.exec|builtins.eval", term->name))
        scan->module->computed_name = scan->at->address;
    if (term->kind == PYTHON_NAME && text_equal(term->name, "builtins.chr"))
        scan->module->computed_text = scan->at->address;
    return term;
}

static void drop(Scan *scan, uint64_t count) {
    while (count-- && scan->stack && metadata_may_go_on(scan->metadata)) let_go(scan, pop(scan));
}

static void use_object(Scan *scan, const PythonObject *object, unsigned depth) {
    const Image *image = scan->metadata->image;
    const MarshalValue *value = &object->value;
    if (!metadata_may_go_on(scan->metadata)) return;
    if (value->kind == MARSHAL_CODE) use(scan, scan->module->codes.items[object->code].address, 0);
    if ((value->kind == MARSHAL_TEXT || value->kind == MARSHAL_BYTES) && value->bytes.size)
        use(scan, image->base + (uint64_t)(value->bytes.data - image->file.data), false);
    for (uint32_t i = 0; value->kind == MARSHAL_SEQUENCE && depth < 4 && i < object->items.count &&
                         scan->metadata->budget > 0;
         i++)
        use_object(scan, object->items.items[i], depth + 1);
}

static Variable *find(const Scope *scope, const char *name) {
    uint32_t index = text_map_get(&scope->by_name, name);
    return index == NONE ? NULL : &scope->all.items[index];
}

static Variable *declare(Scan *scan, Scope *scope, const char *name, Term value) {
    text_map_put(scan->scratch, &scope->by_name, name, scope->all.count);
    vec_push(scan->scratch, &scope->all, {value, scan->stretch});
    return &vec_last(&scope->all);
}

static void assign(Scan *scan, Scope *scope, const char *name, Term value) {
    Variable *known = find(scope, name);
    if (!known) known = declare(scan, scope, name, value);
    bool is_sure = known->stretch == scan->stretch && !known->is_shared;
    known->value = is_sure ? value : either(scan, value, known->value);
    if (is_sure) known->stretch = scan->stretch;
}

static Scope *scope_of(Scan *scan) {
    const char *opcode = scan->at->opcode->name;
    if (strstr(opcode, "DEREF")) return &scan->cells;
    return strstr(opcode, "GLOBAL") || (strstr(opcode, "NAME") && scan->code->parent == NONE)
               ? &scan->globals
               : &scan->locals;
}

static Term look_up(Scan *scan, const char *name) {
    bool is_global = scan->at->opcode->operand == 'n';
    const Variable *known = find(scope_of(scan), name);
    if (!known && is_global) known = find(&scan->globals, name);
    if (known && known->value->object) use_object(scan, known->value->object, 0);
    if (known && !(known->is_shared && known->value == &unknown)) return known->value;
    if (!is_global) return &unknown;
    if (text_equal(name, "__builtins__")) return make_name(scan, "builtins", "");
    vec_each (owner, &scan->starred) {
        if (python_is_known(scan->imports, arena_format(scan->scratch, "%s.%s", *owner, name)))
            return make_name(scan, *owner, name);
    }
    return &unknown;
}

static void step_load(Scan *scan) {
    if (is_named(scan, "LOAD_GLOBAL") && scan->module->minor >= 11 && scan->at->argument & 1)
        push(scan, &null);
    push(scan, look_up(scan, operand_name(scan, false)));
    if (python_has_two_variables(scan->at->opcode))
        push(scan, look_up(scan, operand_name(scan, true)));
}

static void step_store(Scan *scan) {
    assign(scan, scope_of(scan), operand_name(scan, false), pop(scan));
    if (is_named(scan, "STORE_FAST_LOAD_FAST")) push(scan, look_up(scan, operand_name(scan, true)));
    if (is_named(scan, "STORE_FAST_STORE_FAST"))
        assign(scan, &scan->locals, operand_name(scan, true), pop(scan));
}

/* Objects are not told apart, so a field is known by its name alone, and never for sure. */
static void step_field(Scan *scan) {
    pop(scan);
    Term value = pop(scan);
    if (dotted_name(value))
        assign(scan, &scan->fields, operand_name(scan, false), either(scan, value, &unknown));
}

static Term attribute_of(Scan *scan, Term owner, const char *name) {
    const char *dotted = dotted_name(owner);
    const Variable *field = dotted ? NULL : find(&scan->fields, name);
    if (field) return field->value;
    if (dotted && !text_ends_with(dotted, "()")) return make_name(scan, dotted, name);
    if (owner->kind <= PYTHON_NULL) return &unknown;
    PythonTerm *term = make(scan, PYTHON_ATTRIBUTE, owner, NULL);
    term->name = name;
    return term;
}

static void step_attribute(Scan *scan) {
    push(scan, attribute_of(scan, pop(scan), operand_name(scan, false)));
    if (is_named(scan, "LOAD_METHOD") || (scan->module->minor >= 12 && scan->at->argument & 1))
        push(scan, &null);
}

static void step_super(Scan *scan) {
    drop(scan, 3);
    push(scan, &unknown);
    if (scan->at->argument & 1) push(scan, &null);
}

static void step_constant(Scan *scan) {
    const PythonObject *object = python_operand(scan->module, scan->at, false);
    if (is_named(scan, "LOAD_SMALL_INT")) {
        PythonObject *number = arena_new(scan->arena, PythonObject, 1);
        number->value = (MarshalValue){MARSHAL_NUMBER, scan->at->argument, .type = 'i'};
        object = number;
    }
    use_object(scan, object, 0);
    push(scan, make_constant(scan, object));
}

static void step_return(Scan *scan) {
    Term value = pop(scan), known = scan->code->result;
    scan->code->result = known ? either(scan, known, value) : value;
}

static Term import(Scan *scan, const char *name, bool gives_package) {
    if (!*name) return &unknown;
    use(scan, python_import(scan->imports, name, false), false);
    return make_name(scan, gives_package ? arena_text(scan->arena, name, strcspn(name, ".")) : name,
                     "");
}

static void step_import(Scan *scan) {
    Term wanted = pop(scan), level = pop(scan);
    int64_t dots = 0;
    if (!level->object || !python_integer(level->object, &dots) || dots < 0) dots = 0;
    const char *name =
        arena_format(scan->arena, "%.*s%s", (int)MIN(dots, 8), "........", operand_name(scan, 0));
    push(scan, import(scan, name, wanted->object && wanted->object->value.type == 'N'));
}

static void step_from(Scan *scan) {
    push(scan, attribute_of(scan, peek(scan), operand_name(scan, false)));
}

static void step_star(Scan *scan) {
    enum { MOST_STARRED = 32 };
    bool is_intrinsic = is_named(scan, "CALL_INTRINSIC_1");
    if (is_intrinsic && scan->at->argument != IMPORT_STAR) return;
    const char *name = dotted_name(pop(scan));
    if (name && scan->starred.count < MOST_STARRED) vec_push(scan->scratch, &scan->starred, name);
    if (is_intrinsic) push(scan, &unknown);
}

/* Adds that many values from the stack as operands, in the order in which they were pushed. */
static void take(Scan *scan, PythonTerm *term, uint32_t count) {
    uint32_t first = term->operands.count;
    while (count-- && scan->stack && metadata_may_go_on(scan->metadata))
        vec_push(scan->arena, &term->operands, let_go(scan, pop(scan)));
    for (uint32_t low = first, high = term->operands.count; low + 1 < high; low++) {
        Term other = term->operands.items[--high];
        term->operands.items[high] = term->operands.items[low];
        term->operands.items[low] = other;
    }
}

/* Imports and attributes whose names are constants are as good as written. */
static Term call_by_name(Scan *scan, const char *name, const PythonTerm *call) {
    uint32_t count = call->operands.count;
    const Term *operands = call->operands.items;
    bool is_import = words_contain("builtins.__import__|importlib.import_module", name);
    if (text_equal(name, "builtins.chr")) scan->module->computed_text = scan->at->address;
    if (!is_import && !(text_equal(name, "builtins.getattr") && count > 2)) return call;
    const char *text = count > 1 ? constant_text(scan, operands[is_import ? 1 : 2]) : NULL;
    if (text && is_import) return import(scan, text, *name == 'b' && count == 2);
    if (text) return attribute_of(scan, operands[1], text);
    if (is_import || operands[1]->kind == PYTHON_NAME)
        scan->module->computed_name = scan->at->address;
    return call;
}

static Term finish_call(Scan *scan, PythonTerm *call) {
    Term callee = call->operands.items[0];
    if (callee->object && callee->object->value.kind == MARSHAL_CODE)
        use(scan, scan->module->codes.items[callee->object->code].address, true);
    const char *name = dotted_name(callee);
    /* A method of what a named function gave. */
    const char *owner =
        callee->kind == PYTHON_ATTRIBUTE ? dotted_name(callee->operands.items[0]) : NULL;
    if (owner) name = arena_format(scan->arena, "%s.%s", owner, callee->name);
    if (!name) return callee->kind <= PYTHON_NULL ? &unknown : call;
    if (!text_starts_with(name, "builtins.") || python_is_known(scan->imports, name))
        use(scan, python_import(scan->imports, name, true), true);
    if (!strchr(name, '(')) call->name = arena_format(scan->arena, "%s()", name);
    return call_by_name(scan, name, call);
}

static void step_call(Scan *scan) {
    unsigned minor = scan->module->minor;
    bool is_spread = is_named(scan, "CALL_FUNCTION_EX");
    drop(scan, is_spread ? minor >= 14 || scan->at->argument & 1
                         : text_ends_with(scan->at->opcode->name, "_KW"));
    PythonTerm passed = {0};
    take(scan, &passed, is_spread ? 1 : scan->at->argument);
    if (is_spread && passed.operands.count) passed.operands.items[0] = &unknown;
    Term upper = pop(scan),
         lower = minor >= 11 || is_named(scan, "CALL_METHOD") ? pop(scan) : &null;
    PythonTerm *call = make(scan, PYTHON_CALL, lower == &null ? upper : lower,
                            lower == &null || upper == &null ? NULL : upper);
    vec_each (operand, &passed.operands) vec_push(scan->arena, &call->operands, *operand);
    Term callee = call->operands.items[0];
    /* From 3.14 on, `with` calls __enter__, which usually gives the object itself. */
    bool is_entered = callee->kind == PYTHON_ATTRIBUTE && text_equal(callee->name, "__enter__");
    push(scan, is_entered ? callee->operands.items[0] : finish_call(scan, call));
}

static void step_special(Scan *scan) {
    Term owner = pop(scan);
    push(scan, scan->at->argument % 2 ? &unknown : attribute_of(scan, owner, "__enter__"));
    push(scan, &null);
}

static void step_with(Scan *scan) {
    Term manager = pop(scan);
    push(scan, &unknown);
    push(scan, manager);
}

static void step_function(Scan *scan) {
    unsigned minor = scan->module->minor;
    drop(scan, minor < 11);
    Term code = pop(scan);
    drop(scan, minor >= 13 ? !is_named(scan, "MAKE_FUNCTION")
                           : (unsigned)__builtin_popcount(scan->at->argument & 15));
    push(scan, code);
}

static void step_sequence(Scan *scan) {
    PythonTerm *sequence = make(scan, PYTHON_SEQUENCE, NULL, NULL);
    take(scan, sequence, scan->at->argument);
    push(scan, sequence);
}

static void step_unpack(Scan *scan) {
    Term whole = pop(scan);
    uint32_t count = scan->at->argument;
    bool is_constant = whole->kind == PYTHON_CONSTANT && whole->object->items.count == count &&
                       whole->object->value.kind == MARSHAL_SEQUENCE,
         is_listed = whole->kind == PYTHON_SEQUENCE && whole->operands.count == count;
    if (count > DEEPEST_MERGE) scan->stack = NULL;
    while (count <= DEEPEST_MERGE && count--)
        push(scan, is_constant ? make_constant(scan, whole->object->items.items[count])
                   : is_listed ? whole->operands.items[count]
                               : &unknown);
}

static void step_extend(Scan *scan) {
    Term more = pop(scan), list = pop(scan);
    push(scan, list->kind == PYTHON_SEQUENCE && !list->operands.count ? more : &unknown);
}

static void step_slice(Scan *scan) {
    PythonTerm *slice = make(scan, PYTHON_SLICE, NULL, NULL);
    take(scan, slice, scan->at->argument);
    push(scan, slice);
}

static bool is_backwards(Term slice) {
    const PythonObject *parts[3];
    for (uint32_t i = 0; i < COUNT_OF(parts); i++) {
        parts[i] = slice->kind == PYTHON_CONSTANT ? python_item(slice->object, i)
                   : slice->kind == PYTHON_SLICE && i < slice->operands.count
                       ? slice->operands.items[i]->object
                       : NULL;
        if (!parts[i]) return false;
    }
    int64_t step;
    return parts[0]->value.type == 'N' && parts[1]->value.type == 'N' &&
           python_integer(parts[2], &step) && step == -1;
}

static void step_binary(Scan *scan) {
    const char *name = scan->at->opcode->name;
    uint32_t operation = is_named(scan, "BINARY_OP")    ? scan->at->argument
                         : text_ends_with(name, "_ADD") ? ADD
                         : text_ends_with(name, "_XOR") ? XOR
                                                        : SUBSCRIPT;
    Term right = pop(scan), left = pop(scan);
    if (operation == XOR || operation == XOR_IN_PLACE)
        scan->module->computed_text = scan->at->address;
    if (left->kind <= PYTHON_NULL || right->kind <= PYTHON_NULL) {
        push(scan, &unknown);
    } else if (operation == ADD || operation == ADD_IN_PLACE) {
        push(scan, make(scan, PYTHON_SUM, left, right));
    } else {
        push(scan,
             operation == SUBSCRIPT && is_backwards(right) ? make(scan, PYTHON_REVERSED, left, NULL)
             : operation == SUBSCRIPT && !left->name ? make(scan, PYTHON_REARRANGED, left, NULL)
                                                     : &unknown);
    }
}

static void step_rearrange(Scan *scan) {
    PythonTerm *term = make(scan, PYTHON_REARRANGED, NULL, NULL);
    if (is_named(scan, "BINARY_SLICE")) drop(scan, 2);
    take(scan, term, is_named(scan, "BUILD_STRING") ? scan->at->argument : 1);
    push(scan, term);
}

static void step_format(Scan *scan) {
    drop(scan, scan->at->argument & 4 ? 1 : 0);
    step_rearrange(scan);
}

static void step_copy(Scan *scan) {
    const Stack *cell = scan->stack;
    uint32_t depth = scan->at->opcode->operand ? scan->at->argument : 1;
    for (uint32_t i = 1; cell && i < MIN(depth, DEEPEST_MERGE); i++) cell = cell->rest;
    push(scan, cell && depth <= DEEPEST_MERGE ? cell->top : &unknown);
}

static void step_swap(Scan *scan) {
    Term taken[DEEPEST_MERGE];
    uint32_t depth = MIN(scan->at->argument, DEEPEST_MERGE);
    for (uint32_t i = 0; i < depth; i++) taken[i] = pop(scan);
    for (uint32_t i = depth; i--;) push(scan, taken[i == depth - 1 ? 0 : i ? i : depth - 1]);
}

static void step_rotate(Scan *scan) {
    Term taken[DEEPEST_MERGE];
    uint32_t depth = is_named(scan, "ROT_TWO")     ? 2
                     : is_named(scan, "ROT_THREE") ? 3
                     : is_named(scan, "ROT_FOUR")  ? 4
                                                   : MIN(scan->at->argument, DEEPEST_MERGE);
    for (uint32_t i = 0; i < depth; i++) taken[i] = pop(scan);
    for (uint32_t i = depth; i; i--) push(scan, taken[i % depth]);
}

static const Stack *merge(Scan *scan, const Stack *a, const Stack *b, unsigned depth) {
    if (a == b || !a || !b || depth == DEEPEST_MERGE || !metadata_may_go_on(scan->metadata))
        return a == b ? a : NULL;
    Stack *cell = arena_new(scan->scratch, Stack, 1);
    *cell = (Stack){either(scan, a->top, b->top), merge(scan, a->rest, b->rest, depth + 1)};
    return cell;
}

static void leave_for_target(Scan *scan) {
    uint32_t known = map_get(&scan->arrival_at, scan->at->target);
    if (known != NONE) {
        scan->arrivals.items[known] = merge(scan, scan->arrivals.items[known], scan->stack, 0);
        return;
    }
    map_put(scan->scratch, &scan->arrival_at, scan->at->target, scan->arrivals.count);
    vec_push(scan->scratch, &scan->arrivals, scan->stack);
}

static void step_test(Scan *scan) {
    leave_for_target(scan);
    pop(scan);
}

static void step_next(Scan *scan) {
    pop(scan);
    if (scan->module->minor < 12) leave_for_target(scan);
    push(scan, &unknown);
    push(scan, &unknown);
    if (scan->module->minor >= 12) leave_for_target(scan);
}

static void step_end(Scan *scan) {
    drop(scan, scan->module->minor == 12 ? 2 : 1);
}

static void step_null(Scan *scan) {
    push(scan, &null);
}

static uint64_t read_count(const Scan *scan, const char **effect) {
    uint64_t count = 0;
    for (; **effect && **effect != '>'; ++*effect)
        count += **effect == 'n' ? scan->at->argument : (uint64_t)(**effect - '0');
    return count;
}

static void step_counted(Scan *scan) {
    const char *effect = scan->at->opcode->effect;
    if (*effect == '?') {
        drop(scan, UINT64_MAX);
        return;
    }
    drop(scan, read_count(scan, &effect));
    effect++;
    uint64_t given = read_count(scan, &effect);
    if (given > DEEPEST_MERGE) scan->stack = NULL;
    for (uint64_t i = 0; i < given && given <= DEEPEST_MERGE; i++) push(scan, &unknown);
}

static const struct {
    const char *name;
    void (*run)(Scan *);
} steps[] = {
    {"", step_counted},          {"attribute", step_attribute},
    {"binary", step_binary},     {"call", step_call},
    {"constant", step_constant}, {"copy", step_copy},
    {"end", step_end},           {"extend", step_extend},
    {"field", step_field},       {"format", step_format},
    {"from", step_from},         {"function", step_function},
    {"import", step_import},     {"load", step_load},
    {"next", step_next},         {"null", step_null},
    {"return", step_return},     {"rotate", step_rotate},
    {"sequence", step_sequence}, {"slice", step_slice},
    {"special", step_special},   {"star", step_star},
    {"store", step_store},       {"super", step_super},
    {"swap", step_swap},         {"test", step_test},
    {"with", step_with},         {"rearrange", step_rearrange},
    {"unpack", step_unpack},
};

static void scan_code(Scan *scan) {
    const PythonCode *code = scan->code;
    scan->at = &scan->module->instructions.items[code->first];
    scan->locals = (Scope){0};
    scan->stack = NULL;
    scan->stretch++;
    for (uint32_t i = 0; i < MIN(code->parameter_count, DEEPEST_MERGE); i++) {
        PythonTerm *parameter = make(scan, PYTHON_PARAMETER, NULL, NULL);
        parameter->number = i;
        declare(scan, &scan->locals,
                text_of(scan, python_item(python_item(code->object, PYTHON_LOCALS), i)), parameter);
    }
    bool is_reached = true;
    for (uint32_t i = 0; i < code->count; i++, scan->at++) {
        uint32_t arrival = map_get(&scan->arrival_at, scan->at->address);
        if (arrival != NONE) {
            const Stack *other = scan->arrivals.items[arrival];
            scan->stack = is_reached ? merge(scan, scan->stack, other, 0) : other;
        }
        if (arrival == NONE && !is_reached) scan->stack = NULL;
        scan->stretch += arrival != NONE || !is_reached;
        void (*run)(Scan *) = steps[scan->at->opcode->action].run;
        run(scan);
        if (scan->at->target && run != step_test && run != step_next) leave_for_target(scan);
        is_reached = scan->at->control == PYTHON_GOES_ON || scan->at->control == PYTHON_BRANCHES;
        scan->stretch += scan->at->control == PYTHON_BRANCHES;
    }
}

void python_scan(Metadata *metadata, PythonModule *module, PythonImports *imports) {
    Scan scan = {metadata, module, imports, &metadata->image->arena, &metadata->scratch};
    vec_push(scan.scratch, &scan.starred, "builtins");
    for (PythonOpcode *opcode = module->opcodes; opcode < module->opcodes + 256; opcode++) {
        for (unsigned i = 1; opcode->name && i < COUNT_OF(steps); i++) {
            if (text_equal(opcode->effect, steps[i].name)) opcode->action = (uint8_t)i;
        }
    }
    vec_each (instruction, &module->instructions) {
        scan.at = instruction;
        if (instruction->code && is_named(&scan, "STORE_GLOBAL"))
            declare(&scan, &scan.globals, operand_name(&scan, false), &unknown)->is_shared = true;
    }
    metadata->budget = 4 * (int64_t)metadata->image->file.size;
    vec_each (code, &module->codes) {
        scan.code = code;
        if (code->count) scan_code(&scan);
    }
    if (metadata->budget < 0)
        metadata_note_unread_code(
            metadata,
            "The Python bytecode repeats itself without end, so some references are missing.");
}
