/* Prints the types in signatures. */
#include "engine/runtime/dotnet/assembly.h"

enum { DEEPEST = 24, LONGEST_TEXT = 2048 };

typedef struct {
    const Assembly *assembly;
    Reader reader;
    Text *out;
    size_t end; /* How long the text may grow. */
} Printer;

static void add_element(Printer *printer, unsigned depth);

uint32_t signature_read_token(Reader *reader) {
    static const TableNumber tables[] = {TABLE_TYPE_DEF, TABLE_TYPE_REF, TABLE_TYPE_SPEC, 0};
    uint32_t packed = assembly_read_packed(reader);
    return token_of(tables[packed & 3], packed >> 2);
}

static void add_named(const Printer *printer, uint32_t token) {
    const char *name = assembly_entity(printer->assembly, token).name;
    text_add(printer->out, name ? name : "?");
}

/* Those of a method that is defined here have names, from the parameter `named` on. */
static void add_list(Printer *printer, uint32_t count, unsigned depth, uint32_t named) {
    for (uint32_t i = 0; i < count && !printer->reader.failed; i++) {
        if (i) text_add(printer->out, ", ");
        add_element(printer, depth + 1);
        if (named && assembly_cell(printer->assembly, named, 1) == i + 1)
            text_format(printer->out, " %s", assembly_name(printer->assembly, named++, 2));
    }
}

static void add_method(Printer *printer, const char *name, unsigned depth, uint32_t named) {
    if (read_u8(&printer->reader) & SIGNATURE_IS_GENERIC) assembly_read_packed(&printer->reader);
    uint32_t count = assembly_read_packed(&printer->reader);
    add_element(printer, depth + 1);
    text_format(printer->out, " %s(", name);
    add_list(printer, count, depth, named);
    text_add(printer->out, ")");
}

uint32_t signature_read_rank(Reader *reader) {
    enum { MOST_DIMENSIONS = 32 };
    uint32_t rank = assembly_read_packed(reader);
    for (unsigned list = 0; list < 2; list++) {
        uint32_t left = assembly_read_packed(reader);
        reader->failed |= MAX(left, rank) > MOST_DIMENSIONS;
        for (; left && !reader->failed; left--) assembly_read_packed(reader);
    }
    return rank;
}

static void add_array_shape(Printer *printer) {
    uint32_t rank = signature_read_rank(&printer->reader);
    text_format(printer->out, "[%.*s]", (int)MIN(MAX(rank, 1) - 1, 8), ",,,,,,,,");
}

static void add_element(Printer *printer, unsigned depth) {
    static const char *const plain[] = {"?",
                                        "void",
                                        "bool",
                                        "char",
                                        "sbyte",
                                        "byte",
                                        "short",
                                        "ushort",
                                        "int",
                                        "uint",
                                        "long",
                                        "ulong",
                                        "float",
                                        "double",
                                        "string",
                                        [0x16] = "TypedReference",
                                        [0x18] = "nint",
                                        "nuint",
                                        [0x1c] = "object"};
    Reader *reader = &printer->reader;
    reader->failed |= depth > DEEPEST || printer->out->length > printer->end;
    uint8_t element = read_u8(reader);
    switch (element) {
    case ELEMENT_VALUE_TYPE:
    case ELEMENT_CLASS: add_named(printer, signature_read_token(reader)); break;
    case ELEMENT_REFERENCE:
        text_add(printer->out, "ref ");
        add_element(printer, depth + 1);
        break;
    case ELEMENT_POINTER:
    case ELEMENT_VECTOR:
    case ELEMENT_ARRAY:
        add_element(printer, depth + 1);
        if (element == ELEMENT_ARRAY) add_array_shape(printer);
        if (element != ELEMENT_ARRAY)
            text_add(printer->out, element == ELEMENT_VECTOR ? "[]" : "*");
        break;
    case ELEMENT_TYPE_PARAMETER:
    case ELEMENT_METHOD_PARAMETER:
        text_format(printer->out, "%s%u", element == ELEMENT_TYPE_PARAMETER ? "!" : "!!",
                    assembly_read_packed(reader));
        break;
    case ELEMENT_GENERIC:
        add_element(printer, depth + 1);
        text_add(printer->out, "<");
        add_list(printer, assembly_read_packed(reader), depth, 0);
        text_add(printer->out, ">");
        break;
    case ELEMENT_FUNCTION: add_method(printer, "*", depth, 0); break;
    case ELEMENT_REQUIRED:
    case ELEMENT_OPTIONAL:
        signature_read_token(reader);
        add_element(printer, depth + 1);
        break;
    case ELEMENT_SENTINEL:
    case ELEMENT_PINNED: add_element(printer, depth + 1); break;
    default:
        text_add(printer->out, element < COUNT_OF(plain) && plain[element] ? plain[element] : "?");
    }
}

static Printer printer_of(const Assembly *assembly, uint32_t token, unsigned column, Text *out) {
    return (Printer){
        assembly, {assembly_blob(assembly, token, column)}, out, out->length + LONGEST_TEXT};
}

void signature_add_type(const Assembly *assembly, uint32_t token, Text *out) {
    Printer printer = printer_of(assembly, token, 0, out);
    if (token >> 24 == TABLE_TYPE_SPEC) {
        add_element(&printer, 0);
    } else {
        add_named(&printer, token);
    }
}

void signature_add_member(const Assembly *assembly, uint32_t token, Text *out) {
    const char *name = assembly_entity(assembly, token).name;
    if (token >> 24 == TABLE_METHOD_SPEC) token = assembly_cell(assembly, token, 0);
    bool is_defined = token >> 24 == TABLE_METHOD;
    unsigned column = token >> 24 == TABLE_SIGNATURE ? 0
                      : is_defined                   ? METHOD_SIGNATURE
                                                     : MEMBER_SIGNATURE;
    Printer printer = printer_of(assembly, token, column, out);
    if (printer.reader.bytes.size && printer.reader.bytes.data[0] == SIGNATURE_FIELD) {
        reader_skip(&printer.reader, 1);
        add_element(&printer, 0);
        text_format(out, " %s", name ? name : "?");
        return;
    }
    uint32_t named = is_defined ? assembly_cell(assembly, token, METHOD_PARAMETERS) : 0;
    /* The result may have a row too, with the number 0. */
    if (named && !assembly_cell(assembly, named, 1)) named++;
    if (named && named >= assembly_list_end(assembly, token, METHOD_PARAMETERS)) named = 0;
    add_method(&printer, name ? name : "*", 0, named);
}

void signature_add_locals(const Assembly *assembly, uint32_t token, Text *out) {
    Printer printer = printer_of(assembly, token, 0, out);
    reader_skip(&printer.reader, 1);
    add_list(&printer, assembly_read_packed(&printer.reader), 0, 0);
}

uint32_t signature_generic_type(const Assembly *assembly, uint32_t token) {
    if (token >> 24 != TABLE_TYPE_SPEC) return token;
    Reader reader = {assembly_blob(assembly, token, 0)};
    if (read_u8(&reader) != ELEMENT_GENERIC) return token;
    reader_skip(&reader, 1);
    return signature_read_token(&reader);
}
