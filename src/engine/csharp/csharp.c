/* The three ways out: a method, a type, and the whole assembly. */
#include "base/os_thread.h"
#include "engine/csharp/print/printer.h"

static Decompilation finish(Printer *printer) {
    write_newline(&printer->writer);
    printer->writer.result.code = printer->writer.out.data;
    return printer->writer.result;
}

Decompilation csharp_method(const CSharp *csharp, uint32_t token, Arena *arena) {
    const CilMember *method = catalog_member(csharp->catalog, token);
    if (!method) return (Decompilation){"this method is in no type; use disassemble"};
    Printer printer = {{{arena}, true}, csharp};
    const CilMember *starter =
        text_equal(method->name, "MoveNext") ? cs_class_facts(csharp, method->home)->starter : NULL;
    uint32_t function = program_function_at(
        csharp->program, assembly_entity(csharp->catalog->assembly, token).address);
    Reading *reading = starter ? cs_read_method(&printer, starter, function, arena) : NULL;
    if (reading && reading->routine && !reading->job.keeps_machines) {
        write_comment(&printer.writer, "This is the body of the following method, from which the "
                                       "compiler made a state machine.");
        write_newline(&printer.writer);
        method = starter;
    } else {
        reading = cs_read_method(&printer, method, function, arena);
    }
    printer.home = method->home;
    if (method->property) {
        cs_print_property(&printer, method->property, method, reading);
        if (method->property->is_event && cs_member_facts(csharp, method)->storage)
            cs_text(&printer, ";");
    } else {
        cs_print_method(&printer, method, reading);
    }
    return finish(&printer);
}

static void print_in_namespace(Printer *printer, const CilClass *named) {
    const char *space = named->outer ? "" : cs_class_facts(printer->csharp, named)->space;
    if (*space) {
        cs_keyword(printer, "namespace", " ");
        cs_text(printer, space);
        cs_open_block(printer);
        write_newline(&printer->writer);
    }
    cs_print_class(printer, named);
    if (*space) cs_close_block(printer);
}

uint32_t csharp_type_at(const Image *image, uint64_t address) {
    if (!image->assembly) return 0;
    uint64_t first = assembly_row_address(image->assembly, token_of(TABLE_TYPE_DEF, 1));
    uint32_t token = token_of(
        TABLE_TYPE_DEF,
        (uint32_t)((address - first) / image->assembly->tables[TABLE_TYPE_DEF].row_size + 1));
    return address && assembly_row_address(image->assembly, token) == address ? token : 0;
}

Decompilation csharp_type(const CSharp *csharp, uint32_t token, Arena *arena) {
    Printer printer = {{{arena}, true}, csharp};
    print_in_namespace(&printer, catalog_class(csharp->catalog, token));
    return finish(&printer);
}

typedef struct {
    const CSharp *csharp;
    IndexVec tokens;
    Printer *printers;
    Arena arenas[OS_MAX_THREADS];
} File;

static void print_one(void *context, uint32_t index, unsigned thread) {
    File *file = context;
    Printer *printer = &file->printers[index];
    *printer = (Printer){{{&file->arenas[thread]}}, file->csharp, true};
    print_in_namespace(printer, catalog_class(file->csharp->catalog, file->tokens.items[index]));
}

Decompilation csharp_compilable(const CSharp *csharp, unsigned threads, Arena *arena) {
    const Catalog *catalog = csharp->catalog;
    Printer whole = {{{arena}}, csharp, true};
    File file = {csharp};
    assembly_each (token, catalog->assembly, TABLE_TYPE_DEF) {
        const CilClass *named = catalog_class(catalog, token);
        if (!named->outer && !cs_is_hidden(csharp, named)) vec_push(arena, &file.tokens, token);
    }
    cs_text(&whole, "// Decompiled by vitrine. Compile it with: mcs -unsafe\n");
    /* The types of one round may name some that a compiler made, which are then the next. */
    while (file.tokens.count) {
        uint32_t count = file.tokens.count;
        file.printers = arena_new(arena, Printer, count);
        os_parallel_for(threads, count, print_one, &file);
        file.tokens.count = 0;
        for (const Printer *part = file.printers; part < file.printers + count; part++) {
            text_format(&whole.writer.out, "\n%s\n", part->writer.out.data);
            vec_each (warning, &part->writer.result.warnings)
                vec_push(arena, &whole.writer.result.warnings, arena_format(arena, "%s", *warning));
            vec_each (token, &part->mentions) {
                const CilClass *named = catalog_class(catalog, *token);
                if (!named || !named->is_defined || named->outer || !cs_is_hidden(csharp, named) ||
                    cs_is_mentioned(&whole, *token))
                    continue;
                cs_mention(&whole, *token);
                vec_push(arena, &file.tokens, *token);
            }
        }
        for (unsigned i = 0; i < OS_MAX_THREADS; i++) arena_free(&file.arenas[i]);
    }
    whole.writer.result.code = whole.writer.out.data;
    return whole.writer.result;
}
