/* The metadata of a .NET assembly (ECMA-335, partition II): tables whose rows are named by tokens.
 *
 * A token is a table's number in its top byte and a row, from 1, below. Any token is safe to ask
 * about: a row that is not there has only zeros and empty names. */
#pragma once

#include "base/text.h"
#include "engine/format/image.h"

typedef enum {
    TABLE_TYPE_REF = 0x01,
    TABLE_TYPE_DEF = 0x02,
    TABLE_FIELD = 0x04,
    TABLE_METHOD = 0x06,
    TABLE_PARAMETER = 0x08,
    TABLE_INTERFACE = 0x09,
    TABLE_MEMBER_REF = 0x0a,
    TABLE_CONSTANT = 0x0b,
    TABLE_ATTRIBUTE = 0x0c,
    TABLE_MARSHAL = 0x0d,
    TABLE_CLASS_LAYOUT = 0x0f,
    TABLE_FIELD_LAYOUT = 0x10,
    TABLE_SIGNATURE = 0x11,
    TABLE_EVENT = 0x14,
    TABLE_PROPERTY = 0x17,
    TABLE_ACCESSOR = 0x18,
    TABLE_OVERRIDE = 0x19,
    TABLE_MODULE_REF = 0x1a,
    TABLE_TYPE_SPEC = 0x1b,
    TABLE_PLATFORM_CALL = 0x1c,
    TABLE_FIELD_DATA = 0x1d,
    TABLE_ASSEMBLY = 0x20,
    TABLE_ASSEMBLY_REF = 0x23,
    TABLE_RESOURCE = 0x28,
    TABLE_NESTING = 0x29,
    TABLE_GENERIC = 0x2a,
    TABLE_METHOD_SPEC = 0x2b,
    TABLE_CONSTRAINT = 0x2c,
    TABLE_COUNT = 0x2d,
    TABLE_USER_STRING = 0x70, /* No table: the row is an offset in the heap. */
} TableNumber;

/* Columns. A reference to a type and a definition of one have their names in the same two. */
enum { TYPE_SCOPE, TYPE_NAME, TYPE_NAMESPACE, TYPE_BASE, TYPE_FIELDS, TYPE_METHODS };
enum { METHOD_BODY, METHOD_KIND, METHOD_FLAGS, METHOD_NAME, METHOD_SIGNATURE, METHOD_PARAMETERS };
/* A field has flags where a reference to a member has its parent. */
enum { MEMBER_PARENT, MEMBER_NAME, MEMBER_SIGNATURE };

enum { MOST_COLUMNS = 9 };

/* What a token stands for in listings and references. */
typedef struct {
    uint64_t address;
    const char *name;
} Entity;

typedef struct {
    Bytes rows;
    uint32_t count, row_size;
    uint8_t offsets[MOST_COLUMNS], sizes[MOST_COLUMNS];
    Entity *entities; /* For types and members; else NULL. */
} Table;

typedef struct Assembly {
    const Image *image;
    uint64_t address; /* Of `root`. */
    Bytes root, names, user_strings, blobs;
    Table tables[TABLE_COUNT];
} Assembly;

static inline uint32_t token_of(TableNumber table, uint32_t row) {
    return (uint32_t)table << 24 | (row & 0xffffff);
}

static inline uint32_t token_row(uint32_t token) {
    return token & 0xffffff;
}

#define assembly_each(token, assembly, table)                                                      \
    for (uint32_t token = token_of(table, 1);                                                      \
         token <= token_of(table, (assembly)->tables[table].count); token++)

/* tables.c. False if the streams or the tables are not all there. */
bool assembly_open(Assembly *assembly, const Image *image, uint64_t address);
/* A column that links to a row gives a token. */
uint32_t assembly_cell(const Assembly *assembly, uint32_t token, unsigned column);
const char *assembly_name(const Assembly *assembly, uint32_t token, unsigned column);
Bytes assembly_blob(const Assembly *assembly, uint32_t token, unsigned column);
/* The UTF-16 text at an offset in the heap of user strings. */
Bytes assembly_user_string(const Assembly *assembly, uint32_t offset);
/* Of bytes in the metadata; 0 if they are none. */
uint64_t assembly_address_of(const Assembly *assembly, Bytes bytes);
uint64_t assembly_row_address(const Assembly *assembly, uint32_t token);
/* The token after the last of the rows that a column lists, from the one that it links to. */
uint32_t assembly_list_end(const Assembly *assembly, uint32_t token, unsigned column);
/* Its name is NULL if there is none. An instance of a generic method is that method. */
Entity assembly_entity(const Assembly *assembly, uint32_t token);
uint32_t assembly_read_packed(Reader *reader);

/* What a type in a signature starts with. */
typedef enum {
    ELEMENT_UNKNOWN,
    ELEMENT_VOID,
    ELEMENT_BOOL,
    ELEMENT_CHAR,
    ELEMENT_I1,
    ELEMENT_U1,
    ELEMENT_I2,
    ELEMENT_U2,
    ELEMENT_I4,
    ELEMENT_U4,
    ELEMENT_I8,
    ELEMENT_U8,
    ELEMENT_R4,
    ELEMENT_R8,
    ELEMENT_STRING,
    ELEMENT_POINTER,
    ELEMENT_REFERENCE,
    ELEMENT_VALUE_TYPE,
    ELEMENT_CLASS,
    ELEMENT_TYPE_PARAMETER,
    ELEMENT_ARRAY,
    ELEMENT_GENERIC,
    ELEMENT_TYPED_REFERENCE,
    ELEMENT_NINT = 0x18,
    ELEMENT_NUINT,
    ELEMENT_FUNCTION = 0x1b,
    ELEMENT_OBJECT,
    ELEMENT_VECTOR,
    ELEMENT_METHOD_PARAMETER,
    ELEMENT_REQUIRED,
    ELEMENT_OPTIONAL,
    ELEMENT_SENTINEL = 0x41,
    ELEMENT_PINNED = 0x45,
} Element;

enum {
    SIGNATURE_VARIADIC = 5,
    SIGNATURE_FIELD = 6,
    SIGNATURE_IS_GENERIC = 0x10,
    SIGNATURE_HAS_THIS = 0x20
};

/* signatures.c: for listings. catalog.h has signatures as types. */
uint32_t signature_read_token(Reader *reader);
/* Reads the shape of an array. */
uint32_t signature_read_rank(Reader *reader);
void signature_add_type(const Assembly *assembly, uint32_t token, Text *out);
/* A method or a field, with its type: "int System.String::IndexOf(char)". */
void signature_add_member(const Assembly *assembly, uint32_t token, Text *out);
void signature_add_locals(const Assembly *assembly, uint32_t token, Text *out);
/* The generic type that a TypeSpec is an instance of; any other token itself. */
uint32_t signature_generic_type(const Assembly *assembly, uint32_t token);
