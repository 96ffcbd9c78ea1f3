/* Hidden strings as comments for decompiled code, worked out for a function when it is shown. */
#pragma once

#include "engine/decompile/decompiler.h"
#include "engine/evidence/hidden/recovery.h"

typedef struct HiddenComments HiddenComments;

/* It lives in the arena. */
HiddenComments *hidden_comments_new(const Program *program, const Classifier *classifier,
                                    Recovery *recovery, Arena *arena);
void hidden_comments_free(HiddenComments *comments);
/* The user's opinions, with these comments wherever the user has none. It replaces what the last
 * call gave. */
Opinions hidden_comments_add(HiddenComments *comments, Opinions users);
