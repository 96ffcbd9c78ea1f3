/* What the user sets for a whole process. Each setting is a flag, and a VITRINE_* variable that the
 * flag overrides. None changes after the start. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef struct {
    const char *home;
    const char *worker;
    uint64_t max_size;
    uint64_t timeout;
    uint64_t threads;
    bool no_sandbox;
} Settings;

typedef enum { SETTING_TEXT, SETTING_NUMBER, SETTING_SIZE, SETTING_FLAG } SettingType;

typedef struct {
    const char *flag; /* Without its dashes. */
    const char *variable;
    const char *placeholder; /* NULL for a SETTING_FLAG. */
    const char *help;
    SettingType type;
    size_t offset;
} Setting;

/* Ends with a row of zeros. */
extern const Setting setting_table[];

/* The defaults, and what the environment says. */
bool settings_init(Settings *settings, Arena *arena, Error *error);
bool settings_set(Settings *settings, const Setting *setting, const char *value, Error *error);
