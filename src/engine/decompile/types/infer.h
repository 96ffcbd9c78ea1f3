/* C types for values, and for the objects in the frame and the image. They only steer how the code
 * reads: wherever one is wrong, the tree has a cast that keeps the meaning. */
#pragma once

#include "engine/decompile/calls/call.h"

typedef struct Types Types;

/* A variable in memory. */
typedef struct {
    uint64_t key;
    unsigned space; /* SSA_FRAME or SSA_ADDRESS. */
    int64_t start;
    uint32_t room;        /* Bytes until the next object; 0 if that is not known. */
    uint32_t used;        /* The most bytes that one access, copy or fill takes from its start. */
    uint16_t first_bytes; /* Of a constant that is stored at its start. */
    uint32_t group;
    bool is_exact; /* The language knows where it ends. */
    bool is_named; /* By the tree. */
    const Type *type;
    const char *name;
} Object;

/* The values must be freshly swept, and stay as they are while the types are in use. */
Types *types_infer(Ssa *ssa);

const Type *types_of(Types *types, const Value *value);
/* The same for its lowest `size` bytes, or NULL if nothing tells. */
const Type *types_hint(Types *types, Value *value, unsigned size);
/* The name of an API's parameter that the value is passed as, or NULL. */
const char *types_name_hint(Types *types, const Value *value);
/* The object that a frame or image address points into, with its type. */
Object *types_object(Types *types, const Value *place);

/* The id of the variable that starts at an offset in the frame. */
const char *types_frame_id(Arena *arena, int64_t offset);
/* What debug information has there. */
Member types_debug_local(const Ssa *ssa, int64_t offset);
const char *types_parameter_id(Arena *arena, unsigned slot);

/* An address as base + offset + the sum of the terms. */
enum { MAX_TERMS = 6 };

typedef struct {
    Value *value;
    int64_t scale;
} Term;

typedef struct {
    Value *base;  /* NULL if no term looks like a pointer. */
    bool is_sure; /* The base is known to be one. */
    int64_t offset;
    Term terms[MAX_TERMS];
    unsigned count;
} Sum;

/* Looks into the value itself if `opens` is set, and into those that `is_inlined` marks, by id. */
Sum types_sum(Types *types, Value *value, bool opens, const bool *is_inlined);

static inline bool types_is_place(const Value *value) {
    return value->op == SSA_FRAME || value->op == SSA_ADDRESS;
}
