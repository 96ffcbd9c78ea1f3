/* What idioms.c, construct.c and streams.c share. */
#pragma once

#include "engine/decompile/languages/cpp/cpp.h"

typedef struct {
    Ssa *ssa;
    const LibraryTypes *types;
    int64_t word;
    bool has_changed;
    ValueVec measures; /* Calls of strlen that may have become needless. */
} Folder;

/* Whether an address lies so far into an object; whether a value is loaded from there. */
bool idiom_is_at(const Value *address, const Value *object, int64_t offset);
bool idiom_is_field(const Value *value, const Value *object, int64_t offset);
/* Appends a call at the cursor, with room for one more argument. `result` may be NULL, and so may
 * `argument`. */
Value *idiom_emit(Folder *folder, Value *object, const Type *type, const char *name,
                  const Type *result, Value *argument);

/* If the call is the one that a constructor makes for a long text. */
void idiom_fold_long_construction(Folder *folder, Value *call);
/* If the call puts the newline of std::endl. */
void idiom_fold_newline(Folder *folder, Value *call);
/* For a node that branches. */
bool idiom_fold_check(Folder *folder, Node *node);
