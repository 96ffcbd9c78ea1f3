/* Finding the user's Ghidra, and a JDK that can compile against it and run it. */
#pragma once

#include "front/settings.h"

typedef struct {
    const char *folder, *version;
    unsigned major;
    unsigned least_java;
    /* Set by installation_find_jdk. */
    const char *jdk;
    unsigned java;
} Installation;

/* A sentence, for wherever Ghidra is missed. */
extern const char installation_advice[];

bool installation_is_named(const Settings *settings);
/* The one that the settings name, or else the newest in the usual places. Paths are real ones. */
bool installation_find(const Settings *settings, Arena *arena, Installation *found, Error *error);
bool installation_find_jdk(const Settings *settings, Arena *arena, Installation *found,
                           Error *error);
/* Releases have Ghidra's native decompiler for some platforms only. */
bool installation_check_decompiler(const Installation *installation, Arena *arena, Error *error);
