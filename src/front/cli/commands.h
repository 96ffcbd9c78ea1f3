/* The commands that are not tools. */
#pragma once

#include "front/settings.h"

typedef struct {
    const char *name;
    const char *description; /* Its first sentence stands alone as a summary. */
    bool takes_sample;
    bool (*run)(const Settings *settings, bool wants_json, Error *error);
} Command;

/* Ends with a row of zeros. */
extern const Command command_table[];
