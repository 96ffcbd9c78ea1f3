/* Makes the code objects of a .pyc file the image's functions. */
#include "engine/runtime/python/reading.h"

enum { PYTHON_3_7 = 3392, PAST_PYTHON_3 = 4000, LINE_BREAK = 0x0a0d };
enum { LONGEST_NAME = 200, PAGE = 0x1000, MOST_REPEATED = 4 };

/* The numbers of releases, since instructions change up to the first candidate. 0 for any other. */
static unsigned minor_of(uint16_t magic) {
    static const uint16_t released[] = {3394, 3413, 3425, 3439, 3495, 3531, 3571, 3627};
    for (unsigned i = 0; i < COUNT_OF(released); i++) {
        if (magic == released[i]) return PYTHON_OLDEST + i;
    }
    return 0;
}

static const char *text_of(Image *image, const PythonObject *object) {
    return loader_padded_name(image, bytes_slice(object->value.bytes, 0, LONGEST_NAME));
}

static void name_codes(Image *image, PythonModule *module) {
    unsigned field = module->minor >= 11 ? 6 : 7;
    vec_each (code, &module->codes) {
        code->name = text_of(image, python_item(code->object, field));
        if (!*code->name) code->name = "<unnamed>";
        if (code->parent && code->parent != NONE)
            code->name = arena_format(&image->arena, "%.*s.%s", LONGEST_NAME,
                                      module->codes.items[code->parent].name, code->name);
    }
    const char *source = text_of(image, python_item(module->codes.items[0].object, field - 1));
    if (*source) loader_add_fact(image, "python", "source", "%s", source);
}

static void add_function(Metadata *metadata, PythonModule *module, PythonCode *code, Range range) {
    Image *image = metadata->image;
    code->address = range.address;
    if (!python_decode(module, (uint32_t)(code - module->codes.items), &image->arena))
        metadata_note_unread_code(metadata, "Some of the Python bytecode has instructions that "
                                            "this version of Python lacks.");
    vec_push(&image->arena, &image->methods,
             {range.address, (uint32_t)range.size, .is_main = code->parent == NONE});
    vec_push(&metadata->scratch, &metadata->symbols,
             {range.address, range.size, code->name, SYMBOL_FUNCTION, .is_derived = true});
}

/* Functions with other constants may share their bytes. Each needs addresses of its own, so those
 * bytes are mapped again after the file. Gives the end of that. */
static uint64_t add_functions(Metadata *metadata, PythonModule *module) {
    Image *image = metadata->image;
    uint64_t done = 0, start = (image->base + image->file.size + PAGE) / PAGE * PAGE, end = start;
    for (int is_repeat = 0; is_repeat <= 1; is_repeat++) {
        vec_each (code, &module->codes) {
            Bytes bytes = python_item(code->object, PYTHON_INSTRUCTIONS)->value.bytes;
            if (code->address || !bytes.size) continue;
            uint64_t offset = (uint64_t)(bytes.data - image->file.data);
            if (offset >= done) {
                done = offset + bytes.size;
                add_function(metadata, module, code, (Range){image->base + offset, bytes.size});
            } else if (is_repeat && end - start > MOST_REPEATED * image->file.size) {
                metadata_note_unread_code(metadata, "So many Python functions share their code "
                                                    "that some of them are not listed.");
            } else if (is_repeat) {
                loader_add_segment(image,
                                   (Segment){end, bytes.size, offset, bytes.size, ACCESS_READ});
                add_function(metadata, module, code, (Range){end, bytes.size});
                end += bytes.size;
            }
        }
    }
    return (end + PAGE - 1) / PAGE * PAGE;
}

void python_read(Metadata *metadata) {
    Image *image = metadata->image;
    Reader reader = {image->file};
    uint16_t magic = read_u16(&reader);
    if (image->arch || image->base > UINT64_MAX / 2 || magic < PYTHON_3_7 ||
        magic >= PAST_PYTHON_3 || read_u16(&reader) != LINE_BREAK)
        return;
    reader_seek(&reader, PYTHON_HEADER_SIZE);
    if (marshal_read(&reader).kind != MARSHAL_CODE) return;
    PythonModule *module = arena_new(&image->arena, PythonModule, 1);
    unsigned minor = minor_of(magic);
    /* The layout of code changes less often than instructions do, and gives the strings. */
    module->minor = minor ? minor : magic < 3410 ? 7 : magic < 3450 ? 8 : PYTHON_NEWEST;
    if (!python_read_objects(metadata, module))
        metadata_note_unread_code(metadata, "The Python bytecode is damaged, so functions may be "
                                            "missing, and strings may run together.");
    if (!minor) {
        metadata_note_unread_code(metadata, "The bytecode is of no release of Python from 3.7 to "
                                            "3.14, so only its strings are listed.");
        return;
    }
    loader_add_trait(image, "python");
    loader_add_fact(image, "python", "version", "3.%u", minor);
    python_load_opcodes(module, &image->arena);
    name_codes(image, module);
    PythonImports imports = python_start_imports(metadata, add_functions(metadata, module));
    python_scan(metadata, module, &imports);
    loader_add_segment(image, (Segment){imports.first_slot,
                                        (uint64_t)PYTHON_SLOT_SIZE * image->imports.count,
                                        .access = ACCESS_READ});
    loader_settle_pointers(image);
    image->python = module;
}
