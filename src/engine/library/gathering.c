#include "engine/library/gathering.h"

#include "engine/analysis/strings.h"
#include "engine/runtime/demangle/demangle.h"
#include "engine/types/api.h"

enum { LONGEST_NAME = 1000, SHORTEST_LOOSE_TEXT = 6 };

typedef struct GatheredName {
    const char *text;
    uint32_t function;  /* In the contents; NONE until an object defines it. */
    uint32_t use_count; /* How many objects need it. */
    bool is_called;     /* Else what is needed may be a variable. */
} GatheredName;

static uint32_t add_name(Gathering *gathering, const char *text, bool is_global) {
    uint32_t index = is_global ? text_map_get(&gathering->by_name, text) : NONE;
    if (index != NONE) return index;
    text = arena_text(gathering->arena, text, strlen(text));
    if (is_global)
        text_map_put(gathering->arena, &gathering->by_name, text, gathering->names.count);
    vec_push(gathering->arena, &gathering->names, {text, NONE});
    return gathering->names.count - 1;
}

/* MSVC names the parts of a function that only an exception runs. All code has their like. */
static bool is_funclet(const char *name) {
    return strstr(name, "dtor$") || strstr(name, "catch$") || strstr(name, "fin$") ||
           strstr(name, "filt$");
}

static bool is_real_name(const Gathering *gathering, const Symbol *symbol) {
    return symbol->kind != SYMBOL_DATA && symbol->name[0] != '.' && !symbol->is_recognised &&
           strlen(symbol->name) <= LONGEST_NAME && !symbol_is_placeholder(symbol) &&
           !is_funclet(symbol->name) &&
           !text_starts_with(symbol->name, "_GLOBAL__sub_I") && /* Any C++ file has its like. */
           (!gathering->is_toolchain_only || symbol->authorship == BY_RUNTIME);
}

/* Makes it the next of the contents, and gives one of its names; NONE if it has none, or another
 * object has defined them all. */
static uint32_t define(Gathering *gathering, const Program *program, const Function *function) {
    const Image *image = program->image;
    const GivenNames *given = &program->given_names;
    const char *own = given->at ? given->at(given->context, function->address) : NULL;
    uint32_t index = gathering->contents.functions.count;
    uint32_t defined = own ? add_name(gathering, own, false) : NONE;
    if (own) gathering->names.items[defined].function = index;
    for (uint32_t i = vec_lower_bound(&image->symbols, function->address);
         !own && i < image->symbols.count && image->symbols.items[i].address == function->address;
         i++) {
        const Symbol *symbol = &image->symbols.items[i];
        if (!is_real_name(gathering, symbol)) continue;
        uint32_t name = add_name(gathering, symbol->name, symbol->is_exported);
        /* A weak stand-in has the name of the real function, and either may be linked. */
        if (gathering->names.items[name].function != NONE && symbol->name[1] != 'Z')
            name = add_name(gathering, symbol->name, false);
        if (gathering->names.items[name].function != NONE) continue;
        gathering->names.items[defined = name].function = index;
    }
    if (defined == NONE) return NONE;
    const Section *section = image_section_at(image, function->address);
    const char *group = section && image->format == FORMAT_PE ? strchr(section->name, '$') : NULL;
    vec_push(gathering->arena, &gathering->groups,
             group ? arena_format(gathering->arena, "%s", group) : "");
    vec_push(gathering->arena, &gathering->contents.functions, {0});
    return defined;
}

static void add_loose_texts(Gathering *gathering, const Image *image, Arena *scratch) {
    StringVec strings = strings_find(image, 1, scratch);
    Text buffer = {scratch};
    vec_each (string, &strings) {
        uint64_t address;
        if (string->is_terminated && string->size >= SHORTEST_LOOSE_TEXT &&
            image_offset_to_address(image, string->offset, &address) &&
            !image_code_at(image, address))
            vec_push(gathering->arena, &gathering->uses,
                     imprint_text(string_bytes(image, string, &buffer)));
    }
}

static void note_calls(Gathering *gathering, const Program *program, const uint32_t *name_of) {
    vec_each (reference, &program->references) {
        uint32_t callee =
            reference->kind <= REFERENCE_JUMP ? imprint_callee(program, reference) : NONE;
        if (callee != NONE && name_of[callee] != NONE)
            gathering->names.items[name_of[callee]].is_called = true;
    }
}

void gathering_add(Gathering *gathering, const Program *program) {
    const Image *image = program->image;
    if (!program->knowledge) return;
    Arena scratch = {0}, *arena = gathering->arena;
    const char *platform = signatures_platform(image, &scratch);
    if (!gathering->platform) gathering->platform = arena_text(arena, platform, strlen(platform));
    bool is_foreign = !text_equal(platform, gathering->platform);
    gathering->foreign_count += is_foreign;
    uint32_t count = is_foreign ? 0 : program->functions.count;
    uint32_t first = gathering->contents.functions.count, next = first;
    uint32_t *name_of = arena_new(&scratch, uint32_t, count + image->imports.count);
    for (uint32_t i = 0; i < count; i++) {
        const Function *function = &program->functions.items[i];
        bool is_own = function->import == NONE && !(function->flags & FUNCTION_BYTECODE);
        name_of[i] = is_own ? define(gathering, program, function) : NONE;
    }
    for (uint32_t i = 0; i < image->imports.count && count; i++) {
        name_of[count + i] = add_name(gathering, image->imports.items[i].name, true);
        gathering->names.items[name_of[count + i]].use_count++;
        /* Code for Windows often loads a function's address, and calls that. */
        gathering->names.items[name_of[count + i]].is_called |= image->format == FORMAT_PE;
    }
    if (count) note_calls(gathering, program, name_of);
    Press press = press_new(program, &scratch);
    for (uint32_t i = 0; i < count; i++) {
        if (name_of[i] == NONE) continue;
        Known *known = &gathering->contents.functions.items[next];
        known->starts_object = next++ == first || name_of[i - 1] == NONE;
        known->imprint = imprint_make(&press, i, arena);
        vec_each (callee, &known->imprint.callees) *callee = name_of[*callee];
        vec_append(arena, &gathering->uses, known->imprint.uses.items, known->imprint.uses.count);
    }
    if (!gathering->is_toolchain_only && !is_foreign) add_loose_texts(gathering, image, &scratch);
    arena_free(&scratch);
}

/* Of a function's names, people know the documented one, and the library itself uses it most. */
static bool is_better(const Api *api, const GatheredName *a, const GatheredName *b) {
    const GatheredName *both[] = {a, b};
    uint64_t merits[2];
    for (unsigned i = 0; i < 2; i++) {
        const char *text = both[i]->text;
        const ApiFunction *known = api_function(api, text);
        merits[i] = (uint64_t)(known && text_equal(known->name, text)) << 48 |
                    (uint64_t)(UINT8_MAX - MIN(strspn(text, "_"), 8)) << 40 |
                    (uint64_t)both[i]->use_count << 16 | (UINT16_MAX - MIN(strlen(text), 1000));
    }
    return merits[0] > merits[1];
}

/* Without the hash in a name of Rust's, which changes with each build, or the size of the arguments
 * in one of Windows'. */
static const char *lasting_form(const char *name, Arena *arena) {
    size_t length = strlen(name);
    if (!length) return name;
    bool is_rust = text_starts_with(name, "_R") ||
                   (length > 20 && text_starts_with(name + length - 20, "17h"));
    const char *readable = is_rust ? demangle_name(name, arena) : NULL;
    return readable       ? readable
           : *name == '?' ? name
                          : arena_text(arena, name, 1 + strcspn(name + 1, "@"));
}

/* A symbol that a program hides is still seen by the other objects in it. */
static void resolve_hidden_names(Gathering *gathering) {
    vec_each (name, &gathering->names) {
        uint32_t needed =
            name->function == NONE ? NONE : text_map_get(&gathering->by_name, name->text);
        if (needed != NONE && gathering->names.items[needed].function == NONE)
            gathering->names.items[needed].function = name->function;
    }
}

/* One program has only some instances of a template, and others may have the very same code. */
static const char *without_arguments(const char *name, Arena *arena) {
    Text plain = {arena};
    for (unsigned depth = 0; *name; name++) {
        bool is_operator = !depth && (text_ends_with(text_string(&plain), "operator") ||
                                      text_ends_with(text_string(&plain), "operator<"));
        if (*name == '<' && !is_operator && !depth++) text_add(&plain, "<...>");
        if (!depth) text_add_char(&plain, *name);
        depth -= *name == '>' && depth;
    }
    return text_string(&plain);
}

static void choose_names(Gathering *gathering) {
    Arena scratch = {0};
    Image system = {.format = strstr(gathering->platform, " pe") ? FORMAT_PE : FORMAT_ELF,
                    .arch = "x86_64",
                    .bits = 64};
    const Api *api = api_load(&scratch, &system);
    const GatheredName **best =
        arena_new(&scratch, const GatheredName *, gathering->contents.functions.count);
    vec_each (name, &gathering->names) {
        if (name->function == NONE) continue;
        if (best[name->function] && !is_better(api, name, best[name->function])) continue;
        best[name->function] = name;
        gathering->contents.functions.items[name->function].name = lasting_form(
            gathering->is_toolchain_only ? without_arguments(name->text, gathering->arena)
                                         : name->text,
            gathering->arena);
    }
    arena_free(&scratch);
}

typedef struct {
    const char *group;
    uint32_t function;
} Placement;

static int by_group(const void *left, const void *right) {
    const Placement *a = left, *b = right;
    int order = strcmp(a->group, b->group);
    return order ? order : COMPARE(a->function, b->function);
}

/* For Windows, a linker sorts sections by those names, whichever object has them. */
static void put_in_link_order(Gathering *gathering) {
    Arena *arena = gathering->arena;
    uint32_t count = gathering->groups.count, *moved_to = arena_new(arena, uint32_t, count);
    VEC(Placement) order = {0};
    for (uint32_t i = 0; i < count; i++) vec_push(arena, &order, {gathering->groups.items[i], i});
    vec_sort(&order, by_group);
    Known *sorted = arena_new(arena, Known, count);
    for (uint32_t i = 0; i < count; i++) {
        const Placement *place = &order.items[i];
        sorted[moved_to[place->function] = i] =
            gathering->contents.functions.items[place->function];
        if (*place->group && i && !text_equal(place->group, place[-1].group))
            sorted[i].starts_object = false;
    }
    gathering->contents.functions.items = sorted;
    vec_each (name, &gathering->names) {
        if (name->function != NONE) name->function = moved_to[name->function];
    }
}

Bytes gathering_finish(Gathering *gathering, Build head) {
    Roster *contents = &gathering->contents;
    resolve_hidden_names(gathering);
    put_in_link_order(gathering);
    choose_names(gathering);
    vec_each (known, &contents->functions) {
        IndexVec *callees = &known->imprint.callees;
        uint32_t kept = 0;
        vec_each (callee, callees) {
            GatheredName *name = *callee == NONE ? NULL : &gathering->names.items[*callee];
            if (!name || (name->function == NONE && !name->is_called)) continue;
            if (name->function == NONE) {
                name->function = contents->functions.count + contents->needed.count;
                vec_push(gathering->arena, &contents->needed,
                         lasting_form(name->text, gathering->arena));
            }
            callees->items[kept++] = name->function;
        }
        callees->count = kept;
        imprint_settle(callees);
    }
    imprint_settle(&gathering->uses);
    head.platform = gathering->platform;
    return signatures_write(head, contents, &gathering->uses, gathering->arena);
}
