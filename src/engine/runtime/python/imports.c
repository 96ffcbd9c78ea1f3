/* What a module takes from others, and which native functions do the same. */
#include "base/words.h"
#include "engine/runtime/python/reading.h"

extern const char python_apis[];

PythonImports python_start_imports(Metadata *metadata, uint64_t first_slot) {
    PythonImports imports = {metadata->image, &metadata->scratch, first_slot};
    const char *cells[2];
    for (const char *rows = python_apis; words_next_row(imports.scratch, &rows, cells, 2);) {
        TextVec names = words_split(imports.scratch, cells[0], ' ');
        vec_each (name, &names)
            text_map_put(imports.scratch, &imports.known, *name, imports.kin.count);
        vec_push(imports.scratch, &imports.kin, cells[1]);
    }
    return imports;
}

bool python_is_known(const PythonImports *imports, const char *name) {
    return text_map_get(&imports->known, name) != NONE;
}

static const char *kin_of(const PythonImports *imports, const char *name, const char *library) {
    uint32_t row = text_map_get(&imports->known, name);
    if (row == NONE)
        row = text_map_get(&imports->known, arena_format(imports->scratch, "%s.*", library));
    const char *kin = row == NONE ? "" : imports->kin.items[row], *dot = strrchr(name, '.');
    if (*kin == '*') kin = dot ? dot + 1 : "";
    return *kin ? arena_format(&imports->image->arena, "%s", kin) : NULL;
}

uint64_t python_import(PythonImports *imports, const char *name, bool is_called) {
    Image *image = imports->image;
    uint32_t index = text_map_get(&imports->by_name, name);
    if (index == NONE) {
        Import import = {imports->first_slot + (uint64_t)PYTHON_SLOT_SIZE * image->imports.count,
                         name, .is_data = true, .is_managed = true};
        /* A relative import starts with dots. */
        size_t dots = strspn(name, ".");
        import.library = arena_text(&image->arena, name, dots + strcspn(name + dots, "."));
        import.kin = kin_of(imports, name, import.library);
        index = loader_add_import(image, import);
        loader_add_import_pointer(image, import.slot, index, 0);
        text_map_put(imports->scratch, &imports->by_name, name, index);
        if (text_equal(name, import.library)) vec_push(&image->arena, &image->libraries, name);
    }
    image->imports.items[index].is_data &= !is_called;
    return image->imports.items[index].slot;
}
