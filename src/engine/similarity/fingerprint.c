#include "engine/similarity/fingerprint.h"

#include "base/escape.h"
#include "base/map.h"
#include "base/os_thread.h"
#include "engine/analysis/strings.h"

enum { MOST_FEATURES = 600, LONGEST_USE = 120, MOST_TABLES = 4, TABLE_REACH = 9 };

typedef struct {
    const Program *program;
    FingerprintVec prints;
    Arena arenas[OS_MAX_THREADS];
} Work;

typedef struct {
    const Program *program;
    Arena scratch;
    Fingerprint print;
    Map counts;
} Maker;

/* The second of a kind is a feature of its own, so that sets compare as counts do. */
static void add_feature(Maker *maker, FeatureClass class, uint64_t hash) {
    hash = map_mix(hash, class);
    uint32_t count = map_get(&maker->counts, hash) + 1;
    map_put(&maker->scratch, &maker->counts, hash, count);
    vec_push(&maker->scratch, &maker->print.features, feature_of(class, map_mix(hash, count)));
}

static void add_code(Maker *maker, uint32_t function) {
    AddressVec numbers = {0};
    PlainListing listing = fingerprint_listing(maker->program, function, &numbers, &maker->scratch);
    uint64_t previous = 0;
    vec_each (instruction, &listing) {
        maker->print.code_hash = map_mix(maker->print.code_hash, instruction->hash);
        add_feature(maker, CLASS_OF_CODE, map_mix(previous, instruction->shape));
        previous = instruction->shape;
    }
    vec_each (number, &numbers) add_feature(maker, CLASS_OF_NUMBER, *number);
    maker->print.instruction_count = listing.count;
}

/* Where the word at an address leads, if it is a pointer; else that address. A file with a fixed
 * base does not mark its pointers, and their bytes may well read as three letters. */
static uint64_t through_pointer(const Image *image, uint64_t address) {
    const Pointer *pointer = image_pointer_at(image, address);
    if (pointer) return pointer->import == NONE ? pointer->target : address;
    uint64_t word;
    return !image->is_movable && !image->assembly &&
                   image_read(image, address, image->bits / 8, &word) &&
                   image_segment_at(image, word)
               ? word
               : address;
}

static const char *quoted_string(Maker *maker, uint64_t address) {
    const Image *image = maker->program->image;
    address = through_pointer(image, address);
    if (program_function_containing(maker->program, address) != NONE) return NULL;
    const char *text = string_at(image, address, &maker->scratch, NULL);
    /* Any table may start with a letter or two. */
    if (!text || strnlen(text, 3) < 3 || through_pointer(image, address) != address) return NULL;
    Text quoted = {&maker->scratch};
    text_add_quoted(&quoted, text, LONGEST_USE);
    return quoted.data;
}

static uint32_t function_reached(const Program *program, uint64_t address) {
    uint32_t function = program_function_at(program, address);
    const Function *found = function == NONE ? NULL : &program->functions.items[function];
    return found && found->target != NONE && !image_symbol_at(program->image, address) &&
                   found->instruction_count <= 2
               ? found->target
               : function;
}

static void add_references(Maker *maker, uint32_t function) {
    const Program *program = maker->program;
    Fingerprint *print = &maker->print;
    Map called = {0};
    ReferenceSpan references = program_references_from(program, function);
    vec_each (reference, &references) {
        uint32_t import = program_import_at(program, reference->to);
        uint32_t callee = import == NONE ? function_reached(program, reference->to) : NONE;
        if (callee != NONE && map_get(&called, callee) == NONE) {
            map_put(&maker->scratch, &called, callee, 0);
            vec_push(&maker->scratch, &print->callees, callee);
        }
        const char *use = import != NONE ? program->image->imports.items[import].name
                          : callee == NONE && reference->kind != REFERENCE_WRITE &&
                                  (reference->kind != REFERENCE_READ ||
                                   image_pointer_at(program->image, reference->to))
                              ? quoted_string(maker, reference->to)
                              : NULL;
        if (use) vec_push(&maker->scratch, &print->uses, use);
    }
    vec_sort(&print->uses, vec_by_text);
    uint32_t kept = 0;
    vec_each (use, &print->uses) {
        if (kept && text_equal(print->uses.items[kept - 1], *use)) continue;
        print->uses.items[kept++] = *use;
        add_feature(maker, CLASS_OF_USE, map_hash_bytes(*use, strlen(*use)));
    }
    print->uses.count = kept;
}

/* Beside a pointer to a function are often its name, and the next function of its kind. */
static void add_table_entry(Maker *maker, uint64_t slot) {
    const Program *program = maker->program;
    int64_t word = program->image->bits / 8;
    for (int64_t way = -1; way <= 1; way += 2) {
        bool has_fellow = false, has_text = false;
        for (int64_t step = 1; step <= TABLE_REACH && !(has_fellow && has_text); step++) {
            uint64_t target;
            if (!image_read(program->image, slot + (uint64_t)(way * step * word), (unsigned)word,
                            &target) ||
                !target)
                continue;
            uint32_t fellow = program_function_at(program, target);
            const char *text = fellow == NONE && !has_text ? quoted_string(maker, target) : NULL;
            if (fellow != NONE && !has_fellow)
                vec_push(&maker->scratch, &maker->print.fellows, fellow << 1 | (way > 0));
            if (text)
                add_feature(maker, CLASS_OF_USE,
                            map_mix(map_hash_bytes(text, strlen(text)), (uint64_t)(way * step)));
            has_fellow |= fellow != NONE;
            has_text |= text != NULL;
        }
    }
}

static void add_tables(Maker *maker) {
    const Program *program = maker->program;
    ReferenceIndexSpan uses = program_references_to(program, maker->print.address, 1);
    unsigned count = 0;
    vec_each (index, &uses) {
        const Reference *use = &program->references.items[*index];
        if (use->kind == REFERENCE_POINTER && count++ < MOST_TABLES)
            add_table_entry(maker, use->from);
    }
}

/* Of very many, the smallest hashes are a fair sample. What it uses is too telling to lose. */
static void settle_features(IndexVec *features) {
    vec_sort(features, vec_by_index);
    uint32_t kept = 0;
    vec_each (feature, features) {
        bool is_repeat = kept && features->items[kept - 1] == *feature;
        if (!is_repeat && (kept < MOST_FEATURES || *feature % 4 == CLASS_OF_USE))
            features->items[kept++] = *feature;
    }
    features->count = kept;
}

static Fingerprint copy_of(Fingerprint print, Arena *arena) {
    IndexVec *lists[] = {&print.features, &print.callees, &print.fellows};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        lists[i]->items = arena_copy(arena, lists[i]->items, lists[i]->count * sizeof(uint32_t));
        lists[i]->capacity = lists[i]->count;
    }
    TextVec uses = {0};
    vec_each (use, &print.uses) vec_push(arena, &uses, arena_text(arena, *use, strlen(*use)));
    print.uses = uses;
    print.name = arena_text(arena, print.name, strlen(print.name));
    return print;
}

/* A thunk outside the PLT is a function of the author's that only calls another. */
static bool is_linkers_stub(const Program *program, const Function *function) {
    const Section *section = image_section_at(program->image, function->address);
    return function->flags & FUNCTION_THUNK && section && text_starts_with(section->name, ".plt");
}

static void make_one(void *context, uint32_t index, unsigned thread) {
    Work *work = context;
    const Program *program = work->program;
    const Function *function = &program->functions.items[index];
    Maker maker = {program};
    maker.print = (Fingerprint){function->address, .size = function->size,
                                .name = program_function_name(program, index, &maker.scratch)};
    maker.print.is_import = function->import != NONE || is_linkers_stub(program, function);
    /* Names are compared as the file spells them, which tells overloads apart. */
    const Symbol *symbol = image_symbol_at(program->image, function->address);
    const char *spelling = symbol                                       ? symbol->name
                           : maker.print.is_import                      ? maker.print.name
                           : function->flags & FUNCTION_MAIN            ? "main"
                           : function->address == program->image->entry ? "entry"
                                                                        : NULL;
    /* A slot's number changes when the class gains a function. */
    if (spelling && !(symbol && symbol_is_placeholder(symbol)))
        maker.print.name_hash = map_hash_bytes(spelling, strlen(spelling));
    if (spelling) add_feature(&maker, CLASS_OF_USE, map_hash_bytes(spelling, strlen(spelling)) + 1);
    add_code(&maker, index);
    add_references(&maker, index);
    add_tables(&maker);
    settle_features(&maker.print.features);
    work->prints.items[index] = copy_of(maker.print, &work->arenas[thread]);
    arena_free(&maker.scratch);
}

FingerprintVec fingerprints_make(const Program *program, unsigned threads, Arena *arena) {
    Work work = {program};
    vec_reserve(arena, &work.prints, program->functions.count);
    work.prints.count = program->functions.count;
    os_parallel_for(threads, work.prints.count, make_one, &work);
    vec_each (print, &work.prints) *print = copy_of(*print, arena);
    for (unsigned i = 0; i < OS_MAX_THREADS; i++) arena_free(&work.arenas[i]);
    return work.prints;
}
