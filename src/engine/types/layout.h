/* Where a compiler puts the fields of a struct.
 *
 * Fields may not overlap, so a union keeps the first of its largest members, and bit fields that
 * follow one another become one field with the name of the first. */
#pragma once

#include "engine/types/scope.h"

enum { LARGEST_TYPE = 1 << 30, DEEPEST_TYPE = 64 };

typedef struct {
    const char *name; /* NULL for padding bits, or a struct whose fields count as its holder's. */
    const Type *type;
    bool is_bit_field;
    uint8_t bits;
    unsigned alignment; /* The least, or 0. */
} FieldDeclaration;

typedef struct {
    VEC(FieldDeclaration) fields;
    bool is_union, is_packed;
    uint8_t packing;    /* The widest alignment, from #pragma pack; or 0. */
    unsigned alignment; /* The least, or 0. */
} RecordDeclaration;

/* Fills in the size, alignment and members of `record`. False if it would pass a limit above. */
bool layout_record(Arena *arena, DataModel model, const RecordDeclaration *declared, Type *record);
