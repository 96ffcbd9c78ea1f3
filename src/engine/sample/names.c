#include "engine/sample/names.h"

typedef struct Names {
    Arena arena; /* Of the list, which annotations change. */
    bool is_listed;
    NameVec list;
    TextMap import_by_name;
    uint32_t *next_import;
} Names;

static Names *names_of(Sample *sample) {
    if (!sample->names) sample->names = arena_new(&sample->arena, Names, 1);
    return sample->names;
}

const NameVec *sample_names(Sample *sample) {
    Names *names = names_of(sample);
    if (names->is_listed) return &names->list;
    names->is_listed = true;
    const Program *program = sample_program(sample);
    const Image *image = &sample->image;
    Arena *arena = &names->arena;
    vec_each (note, &sample->annotations.notes) {
        if (note->kind != NOTE_NAME || *note->part || image_symbol_at(image, note->address) ||
            program_import_at(program, note->address) != NONE)
            continue;
        bool is_function = program_function_at(program, note->address) != NONE;
        vec_push(arena, &names->list,
                 {note->address, note->value, note->value, is_function ? "function" : "data"});
    }
    vec_each (symbol, &image->symbols) {
        bool is_function = program_function_at(program, symbol->address) != NONE;
        /* Analysis names an address by its first symbol; aliases stay as they are spelled. */
        bool is_first = symbol == image->symbols.items || symbol[-1].address != symbol->address;
        const char *name = is_first ? program_name_at(program, symbol->address, arena) : NULL;
        vec_push(arena, &names->list,
                 {symbol->address, name ? name : symbol->name, symbol->name,
                  is_function ? "function" : "data"});
    }
    for (uint32_t i = 0; i < program->functions.count; i++) {
        const Function *function = &program->functions.items[i];
        if (!(function->flags & (FUNCTION_MAIN | FUNCTION_ENTRY)) ||
            image_symbol_at(image, function->address) ||
            annotations_value(&sample->annotations, NOTE_NAME, function->address, ""))
            continue;
        const char *name = program_function_name(program, i, arena);
        vec_push(arena, &names->list, {function->address, name, name, "function"});
    }
    for (uint32_t i = 0; i < image->imports.count; i++) {
        const Import *import = &image->imports.items[i];
        if (!import->slot || sample_import_named(sample, import->name) != i) continue;
        const char *name = program_name_at(program, import->slot, arena);
        vec_push(arena, &names->list,
                 {import->slot, name ? name : import->name, import->name, "import"});
    }
    return &names->list;
}

void sample_forget_names(Sample *sample) {
    Names *names = names_of(sample);
    arena_free(&names->arena);
    names->list = (NameVec){0};
    names->is_listed = false;
}

static const Names *with_imports(Sample *sample) {
    Names *names = names_of(sample);
    if (names->next_import) return names;
    const Image *image = &sample->image;
    names->next_import = arena_new(&sample->arena, uint32_t, image->imports.count);
    for (uint32_t i = image->imports.count; i--;) {
        const char *name = image->imports.items[i].name;
        names->next_import[i] = text_map_get(&names->import_by_name, name);
        text_map_put(&sample->arena, &names->import_by_name, name, i);
    }
    return names;
}

uint32_t sample_import_named(Sample *sample, const char *name) {
    return text_map_get(&with_imports(sample)->import_by_name, name);
}

uint32_t sample_next_import(Sample *sample, uint32_t import) {
    return with_imports(sample)->next_import[import];
}
