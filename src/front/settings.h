/* What the user sets. Each setting is a flag, and a VITRINE_* variable that the flag overrides.
 * None changes after the start. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#define ENGINE_CHOICES "auto|native|ghidra"

typedef enum { WRITE_NEVER, WRITE_IF_CONFIRMED, WRITE_ALWAYS } WritePolicy;

typedef struct {
    const char *home, *worker;
    uint64_t max_size, timeout, threads, journal_size;
    bool no_sandbox, is_offline;
    TextVec roots; /* Real paths. With none, any path is allowed. */

    TextVec rules; /* Real paths. */
    const char *signatures;
    bool no_built_in_signatures;
    const char *ember_model, *ember_threshold;
    const char *virustotal_url, *bazaar_url, *threatfox_url, *otx_url;
    uint64_t virustotal_rate, virustotal_quota;
    bool allows_any_indicator;
    const char *capa_rules_url, *yara_rules_url, *attack_url, *ember_url;

    const char *engine, *ghidra_folder, *java_home;
    uint64_t ghidra_heap;
    /* As a call reads it, for the calls that it makes in turn; or NULL. */
    const struct Binary *binary_of_call;

    const char *sample; /* What a call without `binary` means; or NULL. */
    WritePolicy writing;
    uint64_t job_after, evict_after, keep_loaded, autopurge_days;
    bool is_shared, no_autostart;

    const char *llm, *model, *llm_key, *llm_mode, *temperature;
    uint64_t llm_timeout, context, answer_tokens, max_steps;

    const char *host, *token;
    uint64_t port;
    TextVec allowed_hosts;

    /* Where relative paths start, for a client of the shared backend; else NULL. */
    const char *folder;
} Settings;

typedef enum {
    SETTING_TEXT,
    SETTING_NUMBER,
    SETTING_SIZE,
    SETTING_FLAG,
    SETTING_POLICY,
    SETTING_PATHS, /* Lists: the flag may be repeated. */
    SETTING_NAMES,
} SettingType;

/* What the relay of `mcp --shared` does with a setting. */
typedef enum {
    RELAY_KEEPS,
    RELAY_STARTS_WITH, /* It goes to a backend that the relay starts. */
    RELAY_SENDS,       /* It holds for that one connection. */
} Relaying;

typedef struct {
    const char *flag; /* Without its dashes. */
    const char *variable;
    const char *placeholder; /* NULL if the flag needs no value. */
    const char *help;
    SettingType type;
    size_t offset;
    Relaying relaying;
    const char *heading; /* Of the settings from here on. */
} Setting;

/* Ends with a row of zeros. */
extern const Setting setting_table[];

/* The defaults, and what the environment says. */
bool settings_init(Settings *settings, Arena *arena, Error *error);
/* Sets a value, or adds it to a list. The text is not copied. */
bool settings_set(Settings *settings, const Setting *setting, const char *value, Arena *arena,
                  Error *error);
/* Empties a list, and leaves any other setting alone. */
void settings_clear_list(Settings *settings, const Setting *setting);
/* The values for settings_set that give the setting as it stands. */
TextVec settings_spell(const Settings *settings, const Setting *setting, Arena *arena);
