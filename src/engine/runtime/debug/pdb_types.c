/* The types of a PDB. Numbers below 0x1000 are built in, and the rest count the type stream's
 * records. */
#include "engine/runtime/debug/pdb.h"

enum {
    LEAF_MODIFIER = 0x1001,
    LEAF_POINTER = 0x1002,
    LEAF_PROCEDURE = 0x1008,
    LEAF_METHOD = 0x1009,
    LEAF_BASE = 0x1400,
    LEAF_VIRTUAL_BASE = 0x1401,
    LEAF_INDIRECT_BASE = 0x1402,
    LEAF_VTABLE = 0x1409,
    LEAF_ENUMERATOR = 0x1502,
    LEAF_ARRAY = 0x1503,
    LEAF_CLASS = 0x1504,
    LEAF_STRUCT = 0x1505,
    LEAF_UNION = 0x1506,
    LEAF_ENUM = 0x1507,
    LEAF_MEMBER = 0x150d,
    LEAF_STATIC_MEMBER = 0x150e,
    LEAF_OVERLOADS = 0x150f,
    LEAF_NESTED_TYPE = 0x1510,
    LEAF_ONE_METHOD = 0x1511,
};

enum { FIRST_RECORD = 0x1000, HAS_CONSTRUCTOR = 0x02, IS_FORWARD = 0x80 };

typedef struct {
    VEC(PdbRecord) records;
    TextMap definitions; /* Of structs and enums, by name. */
    int64_t budget;      /* Fields that may still be read, since records may share a list. */
} Types;

static PdbRecord record_numbered(const Builder *builder, uint64_t number) {
    const Types *types = builder->reader;
    return number - FIRST_RECORD < types->records.count
               ? types->records.items[number - FIRST_RECORD]
               : (PdbRecord){0};
}

static uint64_t read_numeric(Reader *fields) {
    uint16_t first = read_u16(fields);
    switch (first) {
    case 0x8000: return (uint64_t)(int64_t)(int8_t)read_u8(fields);
    case 0x8001: return (uint64_t)(int64_t)(int16_t)read_u16(fields);
    case 0x8002: return read_u16(fields);
    case 0x8003: return (uint64_t)(int64_t)(int32_t)read_u32(fields);
    case 0x8004: return read_u32(fields);
    case 0x8009:
    case 0x800a: return read_u64(fields);
    default: fields->failed |= first >= 0x8000; return first;
    }
}

static const Type *built_in(Builder *builder, uint64_t number) {
    if (number > 0xff) return builder_pointer(builder, builder_type(builder, number & 0xff));
    const Definition *wide = scope_find(builder->scope, "wchar_t");
    switch (number) {
    case 0x03: return &type_void;
    case 0x08: return builder_alias(builder, "HRESULT", type_integer(4, true));
    case 0x10 ... 0x13: return type_integer(1u << (number & 3), true);
    case 0x20 ... 0x23: return type_integer(1u << (number & 3), false);
    case 0x30: return &type_bool;
    case 0x40:
    case 0x41: return type_float(4u << (number & 1));
    case 0x68:
    case 0x69: return type_integer(1, number == 0x68);
    case 0x70: return &type_char;
    case 0x71: return wide ? wide->type : NULL;
    case 0x72 ... 0x77: return type_integer(2u << (number - 0x72) / 2, !(number & 1));
    default: return NULL;
    }
}

typedef struct {
    const char *name; /* NULL if the record is no struct, class, union or enum. */
    uint32_t fields, base;
    uint64_t size;
    bool is_forward, has_constructor;
} Tagged;

static Tagged read_tagged(PdbRecord record) {
    if (record.kind < LEAF_CLASS || record.kind > LEAF_ENUM) return (Tagged){0};
    Reader *in = &record.fields;
    reader_skip(in, 2);
    uint16_t properties = read_u16(in);
    Tagged tagged = {.is_forward = properties & IS_FORWARD,
                     .has_constructor = properties & HAS_CONSTRUCTOR};
    if (record.kind == LEAF_ENUM) tagged.base = read_u32(in);
    tagged.fields = read_u32(in);
    if (record.kind <= LEAF_STRUCT) reader_skip(in, 8);
    if (record.kind != LEAF_ENUM) tagged.size = read_numeric(in);
    tagged.name = read_text(in);
    return tagged;
}

typedef struct {
    uint16_t kind;
    uint32_t type;
    uint64_t number; /* An offset, or an enumerator's value. */
    const char *name;
} Field;

static bool next_field(Builder *builder, Reader *list, Field *field) {
    enum { PADDING = 0xf0, INTRODUCES = 4, INTRODUCES_PURE = 6 };
    while (reader_left(list) && list->bytes.data[list->position] >= PADDING) reader_skip(list, 1);
    *field = (Field){read_u16(list)};
    unsigned virtuality = read_u16(list) >> 2 & 7;
    if (field->kind != LEAF_ENUMERATOR) field->type = read_u32(list);
    switch (field->kind) {
    case LEAF_VIRTUAL_BASE:
    case LEAF_INDIRECT_BASE:
        reader_skip(list, 4);
        read_numeric(list);
        read_numeric(list);
        break;
    case LEAF_BASE:
    case LEAF_MEMBER:
    case LEAF_ENUMERATOR: field->number = read_numeric(list); break;
    case LEAF_ONE_METHOD:
        if (virtuality == INTRODUCES || virtuality == INTRODUCES_PURE) reader_skip(list, 4);
        break;
    case LEAF_VTABLE:
    case LEAF_STATIC_MEMBER:
    case LEAF_OVERLOADS:
    case LEAF_NESTED_TYPE: break;
    default: return false;
    }
    if (field->kind >= LEAF_ENUMERATOR) field->name = read_text(list);
    return !list->failed && ((Types *)builder->reader)->budget-- > 0;
}

static void read_fields(Builder *builder, uint64_t number, MemberVec *fields) {
    Reader list =
        record_numbered(builder, read_tagged(record_numbered(builder, number)).fields).fields;
    for (Field field; next_field(builder, &list, &field);) {
        if (field.kind == LEAF_VTABLE)
            vec_push(&builder->scratch, fields, {"vtable", builder_pointer(builder, NULL)});
        if ((field.kind != LEAF_MEMBER && field.kind != LEAF_BASE) || field.number > UINT32_MAX)
            continue;
        vec_push(&builder->scratch, fields,
                 {field.kind == LEAF_BASE && !field.number
                      ? "base"
                      : builder_identifier(builder, field.name),
                  builder_type(builder, field.type), (uint32_t)field.number});
    }
}

static const Type *read_named_type(Builder *builder, uint64_t number) {
    Tagged tagged = read_tagged(record_numbered(builder, number));
    const char *name = strstr(tagged.name, "<unnamed-") ? NULL : tagged.name;
    uint32_t definition = text_map_get(&((Types *)builder->reader)->definitions, tagged.name);
    if (tagged.is_forward && definition != NONE) return builder_type(builder, definition);
    if (!tagged.base)
        return builder_record(builder, name, tagged.size, tagged.is_forward ? 0 : number);
    ConstantSet values = {0};
    Reader list = record_numbered(builder, tagged.fields).fields;
    for (Field field; next_field(builder, &list, &field) && field.name && *field.name;)
        vec_push(builder->arena, &values.constants,
                 {field.number, builder_identifier(builder, field.name)});
    return builder_enum(builder, name, builder_type(builder, tagged.base), &values);
}

/* The name in the next record of a local, which for a function's first ones is a parameter's. */
static const char *next_local(Builder *builder, Reader *locals) {
    enum {
        END = 6,
        BLOCK = 0x1103,
        REGISTER = 0x1106,
        IN_FRAME = 0x110b,
        RELATIVE = 0x1111,
        LOCAL = 0x113e,
        INLINED = 0x114d,
        MOST_PASSED = 64
    };
    PdbRecord record;
    for (unsigned i = 0; i < MOST_PASSED && pdb_next_record(locals, &record); i++) {
        switch (record.kind) {
        case END:
        case BLOCK:
        case INLINED: locals->failed = true; return NULL;
        case REGISTER:
        case LOCAL: reader_skip(&record.fields, 6); break;
        case IN_FRAME: reader_skip(&record.fields, 8); break;
        case RELATIVE: reader_skip(&record.fields, 10); break;
        default: continue;
        }
        return builder_identifier(builder, read_text(&record.fields));
    }
    return NULL;
}

/* Whether a type is passed as C would pass it. A class that is more than its bytes is not. */
static bool is_plain(const Builder *builder, uint64_t number) {
    PdbRecord record = record_numbered(builder, number);
    if (record.kind == LEAF_MODIFIER) record = record_numbered(builder, read_u32(&record.fields));
    Tagged tagged = read_tagged(record);
    if (tagged.name && tagged.is_forward) {
        uint32_t definition = text_map_get(&((Types *)builder->reader)->definitions, tagged.name);
        tagged = read_tagged(record_numbered(builder, definition));
    }
    return !tagged.has_constructor;
}

static const Type *read_function(Builder *builder, PdbRecord record, Reader locals) {
    enum { STDCALL = 7, MOST_READ = 65, RETURNS_CLASS = 1 };
    if (record.kind != LEAF_PROCEDURE && record.kind != LEAF_METHOD) return NULL;
    Reader *in = &record.fields;
    uint32_t returned = read_u32(in);
    const Type *result = builder_type(builder, returned);
    MemberVec parameters = {0};
    uint32_t self = record.kind == LEAF_METHOD ? (uint32_t)(read_u64(in) >> 32) : 0;
    if (self)
        vec_push(&builder->scratch, &parameters,
                 {next_local(builder, &locals), builder_type(builder, self)});
    uint8_t convention = read_u8(in);
    /* A method returns any struct through a pointer, which comes after `this`. */
    bool is_c = !(read_u8(in) & RETURNS_CLASS) && is_plain(builder, returned) &&
                !(self && result && result->kind == TYPE_STRUCT);
    reader_skip(in, 2);
    Reader list = record_numbered(builder, read_u32(in)).fields;
    bool is_variadic = false;
    for (uint32_t count = read_u32(&list), i = 0; i < MIN(count, MOST_READ); i++) {
        uint32_t type = read_u32(&list);
        is_variadic = !type;
        is_c &= is_plain(builder, type);
        if (type)
            vec_push(&builder->scratch, &parameters,
                     {next_local(builder, &locals), builder_type(builder, type)});
    }
    /* The other conventions of x86 use registers, which a prototype here cannot say. */
    if (builder->image->bits == 32 && convention && convention != STDCALL) return NULL;
    return builder_function(builder, result, &parameters, is_variadic, is_c);
}

static const Type *read_type(Builder *builder, uint64_t number) {
    if (number < FIRST_RECORD) return built_in(builder, number);
    PdbRecord record = record_numbered(builder, number);
    Reader *in = &record.fields;
    switch (record.kind) {
    case LEAF_MODIFIER: return builder_type(builder, read_u32(in));
    case LEAF_POINTER: {
        uint32_t target = read_u32(in), mode = read_u32(in) >> 5 & 7;
        bool is_to_member = mode == 2 || mode == 3;
        return is_to_member ? NULL : builder_pointer(builder, builder_type(builder, target));
    }
    case LEAF_ARRAY: {
        const Type *element = builder_type(builder, (uint32_t)read_u64(in));
        return element && element->size
                   ? builder_array(builder, element, read_numeric(in) / element->size)
                   : NULL;
    }
    case LEAF_CLASS ... LEAF_ENUM: return read_named_type(builder, number);
    default: return read_function(builder, record, (Reader){0});
    }
}

static void declare(void *builder, const PdbSymbol *symbol) {
    if (symbol->is_public) return;
    builder_declare(builder, symbol->address,
                    symbol->is_code ? read_function(builder, record_numbered(builder, symbol->type),
                                                    symbol->locals)
                                    : builder_type(builder, symbol->type));
}

void pdb_read_types(Builder *builder, Bytes file) {
    Pdb pdb;
    pdb_open(&pdb, file, &builder->scratch);
    Reader stream = {pdb_stream(&pdb, PDB_TYPE_STREAM)};
    reader_skip(&stream, 4);
    reader_seek(&stream, read_u32(&stream));
    Types types = {.budget = (int64_t)stream.bytes.size};
    for (PdbRecord record; pdb_next_record(&stream, &record);) {
        Tagged tagged = read_tagged(record);
        if (tagged.name && !tagged.is_forward)
            text_map_put(&builder->scratch, &types.definitions, tagged.name,
                         FIRST_RECORD + types.records.count);
        vec_push(&builder->scratch, &types.records, record);
    }
    builder->reader = &types;
    builder->read_type = read_type;
    builder->read_fields = read_fields;
    pdb_visit_symbols(&pdb, builder->image, declare, builder);
    builder_finish(builder);
    builder->reader = NULL;
}
