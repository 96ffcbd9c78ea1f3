/* C types, as the decompiler infers them and as API prototypes declare them. A Type never changes
 * once it is in use. The scalar ones are static; the others live in their maker's arena. */
#pragma once

#include "base/text.h"
#include "base/vec.h"

typedef enum {
    TYPE_VOID,
    TYPE_BOOL,
    TYPE_INTEGER,
    TYPE_FLOAT,
    TYPE_POINTER,
    TYPE_ARRAY,
    TYPE_STRUCT,
    TYPE_FUNCTION,
} TypeKind;

/* What is wider than any scalar of ours is a struct of its halves, and passed in its own way. */
typedef enum { WIDE_NONE, WIDE_X87, WIDE_VECTOR, WIDE_INTEGER } WideKind;

typedef struct Type Type;

/* A field of a struct, or a parameter of a function. */
typedef struct {
    const char *name; /* A parameter may have none. */
    const Type *type;
    uint32_t offset;
} Member;

typedef struct {
    uint64_t value;
    const char *name;
} Constant;

/* Names for the values that a parameter or a field takes. */
typedef struct {
    bool are_flags; /* They combine with |. */
    VEC(Constant) constants;
} ConstantSet;

struct Type {
    TypeKind kind;
    uint32_t size; /* 0 for void, a function, or a struct whose size is not known. */
    bool is_signed;
    bool is_character; /* char or wchar_t, rather than a small number. */
    bool is_word;      /* As wide as a pointer on every system: size_t, or long outside Windows. */
    bool is_variadic;
    bool pops_arguments; /* A stdcall function. */
    const char *name;   /* What to print, such as "DWORD" or "struct stat"; NULL to spell it out. */
    const Type *target; /* What it points to, its element, or its result. */
    uint32_t count;     /* Of elements or members. */
    const Member *members;        /* Fields are in order, and do not overlap. */
    const ConstantSet *constants; /* Their values are cut to this type's size. */
    uint8_t register_arguments;   /* On x86: 2 for a fastcall function, 1 for a thiscall one. */
    uint8_t alignment;            /* Of a declared struct. */
    uint8_t wide;
    bool is_microsoft;    /* A function with Microsoft's convention for x86-64. */
    bool has_only_floats; /* Among a struct's members. */
    bool hides_integers;  /* Bit fields, or a union's other members, that `members` leaves out. */
    bool is_inferred;     /* A struct of the solver's. It ends at its last known field. */
    bool is_union;        /* One of the solver's, whose members all lie at 0. */
    uint8_t nesting;      /* How many declared structs and arrays lie one inside another. */
    uint8_t form;         /* For a language to tell its own kinds apart; 0 in C. */
    const Type *detail;   /* What that language says beyond the shape. */
};

extern const Type type_void, type_bool, type_char;
/* x86's long double while it is in a register, where it is modelled as a double. */
extern const Type type_x87;
extern const Type type_int128, type_uint128, type_vectors[3];

/* As it is in memory: the x87's in 12 or 16 bytes, or else a float of 16. */
const Type *type_long_double(unsigned size, bool is_x87);

/* Sizes are 1, 2, 4 or 8. */
const Type *type_integer(unsigned size, bool is_signed);
const Type *type_float(unsigned size);
const Type *type_pointer(Arena *arena, const Type *target, unsigned word_size);
const Type *type_array(Arena *arena, const Type *element, uint32_t count);

static inline bool type_is_integral(const Type *type) {
    return type->kind == TYPE_INTEGER || type->kind == TYPE_BOOL;
}

static inline bool type_is_scalar(const Type *type) {
    return type->kind >= TYPE_BOOL && type->kind <= TYPE_POINTER;
}

static inline bool type_points_at_inferred(const Type *type) {
    return type->kind == TYPE_POINTER && type->target->is_inferred;
}

/* Whether C would take one for the other, whatever they are called. */
bool type_equal(const Type *a, const Type *b);

/* Whether it is made of floats and nothing else. */
bool type_holds_only_floats(const Type *type);

/* The field that holds the byte at an offset, or NULL. */
const Member *type_member_at(const Type *type, uint64_t offset);

/* Gives a struct that is still being made a field, in place of those that it overlaps. */
void type_put_member(Arena *arena, Type *type, Member field);

/* Goes to the field or the element that holds the byte at an offset. False if there is none. */
bool type_step_into(const Type **type, uint32_t *offset);

/* Appends a declaration such as "char *name[4]". An empty name gives the type alone. */
void type_declare(Text *out, const Type *type, const char *name);
/* The same with every function's parameters: "int atexit(void (*handler)(void))". */
void type_declare_fully(Text *out, const Type *type, const char *name);
