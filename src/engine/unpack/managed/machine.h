/* The state of the interpreter. Only this folder includes this.
 *
 * What a sample does wrong, or what is not known, gives the unknown value, and never a fault. */
#pragma once

#include "engine/runtime/dotnet/catalog.h"
#include "engine/runtime/dotnet/operations.h"
#include "engine/unpack/managed/managed.h"

/* What has been done to a number, or to the contents of an object. An unknown value WAS_DATA if it
 * was made of constants by a call without a model, and WAS_XORED if it is data under an unknown
 * key. */
enum {
    WAS_DATA = 1,
    WAS_JOINED = 2,
    WAS_ENCODED = 4,
    WAS_INFLATED = 8,
    WAS_COMPUTED = 0x10,
    WAS_XORED = 0x20,
    WAS_DECRYPTED = 0x40,
    WAS_ENCIPHERED = WAS_COMPUTED | WAS_XORED | WAS_DECRYPTED,
    WAS_DECODED = WAS_ENCODED | WAS_INFLATED | WAS_ENCIPHERED,
};

typedef enum {
    VALUE_UNKNOWN,
    VALUE_INT,
    VALUE_LONG,
    VALUE_REAL,
    VALUE_OBJECT, /* Null too. */
    VALUE_SLOT,
    VALUE_POINTER, /* To `offset` bytes into an object. */
    VALUE_MEMBER,
} ValueKind;

typedef struct Object Object;

typedef struct Value {
    uint8_t kind, marks;
    uint32_t offset;
    union {
        int64_t number;
        double real;
        Object *object;
        struct Value *slot;
        const CilMember *member;
    };
} Value;

typedef enum {
    OBJECT_STRING,
    OBJECT_BUILDER,
    OBJECT_ARRAY, /* Or a list, or any sequence. */
    OBJECT_STREAM,
    OBJECT_READER,
    OBJECT_ENCODING,
    OBJECT_HASH,
    OBJECT_DERIVER,
    OBJECT_ENUMERATOR,
    OBJECT_TABLE,
    OBJECT_RANDOM,
    OBJECT_CIPHER,
    OBJECT_RESOURCES,
    OBJECT_ASSEMBLY, /* The sample itself, or a type in it. */
    OBJECT_DELEGATE,
    OBJECT_BOX,
    OBJECT_TASK,
    OBJECT_INSTANCE,
} ObjectKind;

struct Object {
    ObjectKind kind;
    Element element; /* Items of any that has no fixed size are Values. */
    uint8_t marks;
    bool is_spoilt; /* Its contents are not known. */
    bool is_vague;  /* It stands for any instance, so a field that was not set is unknown. */
    uint32_t id, mode, padding;
    uint8_t *data;
    size_t size, capacity, position, stores; /* In bytes. */
    const CilClass *class;
    const char *name;       /* Of an algorithm. */
    const char *how;        /* The last one that its contents went through. */
    Object *first, *second; /* What a model keeps, such as a key and an IV. */
    Value held;
    uint64_t decoder;
    Range source;
};

typedef struct {
    IlOperation is;
    uint64_t address;
    const uint32_t *targets; /* As indices. A switch has `is.operand` of them. */
} Operation;

typedef struct {
    uint32_t first, end, start;
    bool is_finally;
} Handler;

typedef struct {
    VEC(Operation) operations;
    VEC(Handler) handlers;
    CilTypes locals;
    bool is_explored, is_uncertain;
    bool has_xor, narrows; /* To a byte or a character. */
    uint8_t failures;
} Body;

typedef struct Frame {
    const CilMember *method;
    Body *body;
    Value *arguments, *locals, *stack;
    uint32_t argument_count, depth, room, next;
    struct Search *search; /* Set where all paths are taken, and not only the one that would run. */
    bool is_closed;        /* It was given nothing but known values. */
    Value result;
} Frame;

typedef struct Machine Machine;

typedef struct {
    Machine *machine;
    const CilMember *member;
    const char *class; /* Its short name. */
    Value *values;     /* Without `this`. */
    uint32_t count;
    Object *self; /* NULL if there is none, or if it is unknown. */
    Value receiver;
} Call;

typedef Value Model(Call *call);

/* For a constructor or a static method of those classes; or, without any, for that kind. */
typedef struct {
    const char *classes, *methods;
    Model *run;
    ObjectKind kind;
} ModelRow;

/* Each ends with an empty row. */
extern const ModelRow text_models[], array_models[], stream_models[], cipher_models[],
    collection_models[], runtime_models[];

struct Machine {
    const Image *image;
    const Catalog *catalog;
    Arena *arena, scratch; /* For findings, and for all else. */
    Body **bodies;
    Object **instances; /* By class. */
    bool *is_initialised;
    Map field_index, string_index, model_index, said;
    VEC(Value *) fields;
    VEC(Object *) strings;
    VEC(const ModelRow *) models;
    Value *top, *end; /* Of the stack that frames share. */
    Object *own_assembly;
    uint32_t object_count, depth;
    int64_t steps_left, path_steps_left, bytes_left;
    uint64_t at;
    const char *stop; /* Why the last path or call has failed. */
    uint64_t stopped_at;
    uint64_t work;               /* Counts changes of data that look like decoding. */
    uint64_t lost;               /* Counts decoded numbers that went to calls without a model. */
    uint64_t unfinished, unread; /* Where decoding was given up; where unknown code is loaded. */
    ManagedFindings found;
};

#define UNKNOWN ((Value){VALUE_UNKNOWN})

static inline Value value_int(int64_t number) {
    return (Value){VALUE_INT, .number = (int32_t)number};
}

static inline bool value_is_integer(Value value) {
    return value.kind == VALUE_INT || value.kind == VALUE_LONG;
}

static inline bool value_is_informative(Value value) {
    return value.kind && !(value.kind == VALUE_OBJECT && value.object &&
                           (value.object->is_vague || value.object->is_spoilt));
}

/* NULL, as from a model that has failed, gives the unknown value. */
static inline Value value_of(Object *object) {
    return object ? (Value){VALUE_OBJECT, .object = object} : UNKNOWN;
}

/* NULL unless it is an object whose contents are known. */
static inline Object *value_object(Value value) {
    return value.kind == VALUE_OBJECT && value.object && !value.object->is_spoilt ? value.object
                                                                                  : NULL;
}

static inline Bytes object_bytes(const Object *object) {
    return (Bytes){object->data, object->size};
}

static inline size_t object_width(const Object *object) {
    unsigned size = cil_element_size(object->element);
    return size ? size : sizeof(Value);
}

static inline size_t object_length(const Object *object) {
    return object->size / object_width(object);
}

/* objects.c. What makes an object gives NULL once memory is spent, and takes NULL for one. */
Object *object_new(Machine *machine, ObjectKind kind, Element element, size_t size);
Object *object_from(Machine *machine, ObjectKind kind, Element element, Bytes bytes,
                    const Object *origin);
/* NULL unless it is known, and its items are numbers. */
Object *object_with_data(Value value);
bool object_resize(Machine *machine, Object *object, size_t size);
void object_append(Machine *machine, Object *object, Bytes bytes);
/* Takes over how the other's contents came about. */
void object_inherit(Object *object, const Object *origin);
Object *object_mark(Machine *machine, Object *object, unsigned marks, const char *name);
Value object_load(const Object *object, size_t offset, Element element);
void object_store(Machine *machine, Object *object, size_t offset, Element element, Value value);
Value object_item(const Object *object, size_t index);
void object_add_item(Machine *machine, Object *object, Value value);
void value_spoil(Value value);
Value value_convert(Value value, Element element, bool is_unsigned);
Value value_default(const CilType *type);
Element element_of(const CilType *type);
/* Of a static field for NULL. */
Value *machine_field(Machine *machine, Object *object, const CilMember *field);
Range machine_place_of(const Machine *machine, Bytes bytes);
const char *string_text(const Object *string, Arena *arena);
Object *string_new(Machine *machine, Bytes utf8, const Object *origin);

/* arithmetic.c */
Value value_combine(const IlOperation *operation, Value left, Value right);

/* execute.c */
typedef enum { RAN_TO_RETURN, RAN_TO_END_OF_FINALLY, RAN_TO_FAILURE } Ran;
/* NULL if the method has no instructions. */
Body *machine_body(Machine *machine, const CilMember *method);
/* False if there is no room. The caller sets `top` back afterwards. */
bool machine_enter(Machine *machine, Frame *frame, const CilMember *method, const Value *arguments);
Ran machine_run(Machine *machine, Frame *frame);

/* calls.c. `arguments` start with `this`, if there is one. */
Value machine_call(Machine *machine, const CilMember *member, Value *arguments, IlKind how);
/* Along the one path that it would take. False, with a `stop`, if that is not known. */
bool machine_follow(Machine *machine, const CilMember *method, Value *arguments, Value *result);
Value machine_invoke(Machine *machine, const Object *delegate, const Value *values, uint32_t count);
void machine_initialise(Machine *machine, const CilClass *class);
/* The object that stands for any instance of a class. */
Value machine_instance(Machine *machine, const CilClass *class);
/* Arguments for models. What is absent or unknown gives NULL, or false. */
Object *call_data(const Call *call, uint32_t index);
bool call_number(const Call *call, uint32_t index, int64_t *number);
/* The part of `whole` that a start and a count of items choose, if the call has them there. */
bool call_part(const Call *call, uint32_t index, const Object *whole, Bytes *part);
bool call_is_on_span(const Call *call);
bool call_is(const Call *call, const char *methods);

/* explore.c */
Value machine_explore(Machine *machine, const CilMember *method);
/* Keeps a path for later, unless it has been taken. */
void search_postpone(Machine *machine, Frame *frame, uint32_t target);
/* False where the path has nothing new ahead. */
bool search_may_go_on(Frame *frame);

/* harvest.c: keeps what is decoded. `is_used` if it goes to the class library. */
void machine_notice(Machine *machine, Value value, bool is_used);
void machine_keep_file(Machine *machine, const Object *bytes, bool is_loaded);

/* Shared by models. */
/* A string or an array; an iterator of the sample is run to its end. */
Object *call_sequence(const Call *call, uint32_t index);
/* The instance method without parameters whose name ends so; one that gives `object` comes last. */
const CilMember *class_method(const CilClass *class, const char *name);
Object *text_decode(Machine *machine, const Object *encoding, Bytes bytes, const Object *origin);
Object *cipher_decrypt(Machine *machine, const Object *cipher, Bytes bytes, const Object *origin);
/* The rest of a stream, which is then at its end. */
Object *stream_rest(Machine *machine, Object *stream);
