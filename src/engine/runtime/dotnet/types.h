/* The types of .NET. They never change once made, and are compared by cil_type_equal. */
#pragma once

#include "engine/runtime/dotnet/assembly.h"

typedef struct CilClass CilClass;
typedef struct CilType CilType;

typedef struct {
    const CilType **items;
    uint32_t count;
} CilTypes;

/* No type has more parts than this, so any may be walked by recursion. */
enum { CIL_MOST_PARTS = 400 };

struct CilType {
    /* Any named type is an ELEMENT_CLASS, unless it has an element of its own, as Int32 has. */
    Element kind;
    uint16_t parts;
    bool is_open; /* A generic parameter is among its parts. */
    bool is_pinned, is_volatile;
    uint32_t number;        /* The rank of an array, or the index of a generic parameter. */
    const CilType *element; /* Of a pointer, a reference or an array; a function's result. */
    const CilClass *named;
    CilTypes arguments; /* Those of the types around it come first. A function's parameters. */
};

/* What generic parameters stand for. One that is beyond its list stands for itself. */
typedef struct {
    CilTypes of_type, of_method;
} CilContext;

/* For a kind that has no parts. */
const CilType *cil_type_plain(Element kind);
/* "Int32" for ELEMENT_I4; NULL for a kind that is no type of System. */
const char *cil_type_plain_name(Element kind);
/* A copy, with its parts counted; the unknown type if they are too many. */
const CilType *cil_type_new(Arena *arena, CilType type);
const CilType *cil_type_around(Arena *arena, Element kind, const CilType *element);
const CilType *cil_type_within(Arena *arena, const CilType *type, const CilContext *context);
CilTypes cil_types_within(Arena *arena, CilTypes types, const CilContext *context);
bool cil_type_equal(const CilType *a, const CilType *b);
bool cil_types_equal(CilTypes a, CilTypes b);
/* In bytes, for bool, char and numbers of a fixed size; else 0. */
unsigned cil_element_size(Element kind);
