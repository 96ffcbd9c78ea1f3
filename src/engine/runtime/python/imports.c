/* What a module takes from others, and which native functions do the same. */
#include "engine/runtime/python/reading.h"

extern const char python_apis[];

PythonImports python_start_imports(Metadata *metadata, uint64_t first_slot) {
    return (PythonImports){metadata->image, &metadata->scratch, first_slot,
                           kinship_load(python_apis, &metadata->scratch)};
}

bool python_is_known(const PythonImports *imports, const char *name) {
    return kinship_find(&imports->known, name);
}

static const char *kin_of(const PythonImports *imports, const char *name, const char *library) {
    const char *kin = kinship_find(&imports->known, name), *dot = strrchr(name, '.');
    if (!kin) kin = kinship_find(&imports->known, arena_format(imports->scratch, "%s.*", library));
    if (!kin) return NULL;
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
