/* Names for people, made when they are asked for. */
#include <inttypes.h>

#include "engine/analysis/knowledge.h"
#include "engine/runtime/demangle/demangle.h"

static const char *readable(const char *symbol, Arena *arena) {
    const char *name = demangle_name(symbol, arena);
    return name ? name : symbol;
}

static const char *given_name(const Program *program, uint64_t address) {
    const GivenNames *names = &program->given_names;
    return names->at ? names->at(names->context, address) : NULL;
}

/* Apple's linker gives each selector a stub, which loads it and jumps to objc_msgSend. */
static const char *message_stub_name(const Program *program, uint32_t function, Arena *arena) {
    const Image *image = program->image;
    const Section *section = image_section_at(image, program->functions.items[function].address);
    if (!section || !text_equal(section->name, "__objc_stubs")) return NULL;
    ReferenceSpan references = program_references_from(program, function);
    uint64_t selector;
    if (!references.count || !image_read(image, references.items[0].to, image->bits / 8, &selector))
        return NULL;
    Reader name = reader_at(image_bytes_at(image, selector), 0, 1024);
    const char *text = read_text(&name);
    return *text ? arena_format(arena, "objc_msgSend$%s", text) : NULL;
}

/* A stub has the name of what it leads to: a function of this file, or the resolver of one. */
static const char *stub_name(const Program *program, const Function *function, Arena *arena) {
    const Image *image = program->image;
    if (function->import != NONE) {
        const Import *import = &image->imports.items[function->import];
        const char *given = import->slot ? given_name(program, import->slot) : NULL;
        return given ? given : readable(import->name, arena);
    }
    uint64_t slot = knowledge_stub_slot(program->knowledge, function->address);
    const Pointer *pointer = slot ? image_pointer_at(image, slot) : NULL;
    const Symbol *symbol =
        pointer ? image_symbol_at(image, knowledge_pointee(program->knowledge, pointer->target))
                : NULL;
    if (!symbol) return NULL;
    const char *given = given_name(program, symbol->address);
    return arena_format(arena, "%s@plt", given ? given : readable(symbol->name, arena));
}

/* Only a runtime that is imported shows this. */
static bool starts_with_wide_text(const Image *image) {
    static const char *const signs[] = {"__wgetmainargs", "_configure_wide_argv"};
    vec_each (import, &image->imports) {
        for (size_t i = 0; i < COUNT_OF(signs); i++) {
            if (text_equal(import->name, signs[i])) return true;
        }
    }
    return false;
}

const char *program_main_name(const Program *program, uint32_t function) {
    const Image *image = program->image;
    uint32_t flags = program->functions.items[function].flags;
    if (flags & FUNCTION_MODULE_MAIN)
        return text_equal(image->kind, "driver") ? "DriverEntry" : "DllMain";
    if (!(flags & FUNCTION_MAIN)) return NULL;
    bool is_wide = image->format == FORMAT_PE && starts_with_wide_text(image);
    return flags & FUNCTION_WINDOWED ? (is_wide ? "wWinMain" : "WinMain")
           : is_wide                 ? "wmain"
                                     : "main";
}

const char *program_function_name(const Program *program, uint32_t function, Arena *arena) {
    const Image *image = program->image;
    const Function *item = &program->functions.items[function];
    const char *given = given_name(program, item->address);
    if (given) return given;
    const Symbol *symbol = image_symbol_at(image, item->address);
    if (symbol && item->import == NONE) return readable(symbol->name, arena);
    if (program_main_name(program, function)) return program_main_name(program, function);
    if (image->has_entry && item->address == image->entry) return "entry";
    const char *name = item->flags & FUNCTION_THUNK ? stub_name(program, item, arena) : NULL;
    if (!name && image->format == FORMAT_MACHO) name = message_stub_name(program, function, arena);
    return name ? name : arena_format(arena, "sub_%" PRIx64, item->address);
}

const char *program_name_at(const Program *program, uint64_t address, Arena *arena) {
    const Image *image = program->image;
    uint32_t function = program_function_at(program, address);
    if (function != NONE) return program_function_name(program, function, arena);
    const char *given = given_name(program, address);
    if (given) return given;
    uint32_t import = knowledge_import_in(image, address);
    const Symbol *symbol = image_symbol_at(image, address);
    /* A variable that starts out holding an import's address keeps its own name. */
    bool is_slot = import != NONE &&
                   (program->knowledge ? knowledge_keeps_import(program->knowledge,
                                                                image_pointer_at(image, address))
                                       : !symbol);
    if (is_slot) return readable(image->imports.items[import].name, arena);
    return symbol ? readable(symbol->name, arena) : NULL;
}
