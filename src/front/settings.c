#include "front/settings.h"

#include <ctype.h>
#include <stdio.h>

#include "base/os_process.h"
#include "base/words.h"

const Setting setting_table[] = {
    {"home", "VITRINE_HOME", "DIR", "The store. Default: $XDG_DATA_HOME/vitrine.", SETTING_TEXT,
     offsetof(Settings, home)},
    {"max-size", "VITRINE_MAX_SIZE", "SIZE", "The largest file to open, such as 200M. Default: 1G.",
     SETTING_SIZE, offsetof(Settings, max_size)},
    {"timeout", "VITRINE_TIMEOUT", "SECONDS",
     "How long a worker has to answer; 0 for ever. Default: 300.", SETTING_NUMBER,
     offsetof(Settings, timeout)},
    {"threads", "VITRINE_THREADS", "N", "Threads for analysis. Default: one a core.",
     SETTING_NUMBER, offsetof(Settings, threads)},
    {"worker", "VITRINE_WORKER", "PATH", "The worker program. Default: the one beside vitrine.",
     SETTING_TEXT, offsetof(Settings, worker)},
    {"no-sandbox", "VITRINE_NO_SANDBOX", NULL, "Parse samples without the sandbox.", SETTING_FLAG,
     offsetof(Settings, no_sandbox)},
    {0},
};

static bool parse_size(const char *text, uint64_t *size) {
    static const char units[] = "KMGT";
    char digits[16];
    size_t length = strspn(text, "0123456789");
    const char *unit = text[length] ? strchr(units, toupper((uint8_t)text[length])) : NULL;
    if (length >= sizeof digits || (text[length] && !unit)) return false;
    if (unit && !words_contain("|B|iB", text + length + 1)) return false;
    snprintf(digits, sizeof digits, "%.*s", (int)length, text);
    uint64_t scale = unit ? (uint64_t)1 << 10 * (unit - units + 1) : 1;
    return words_parse_digits(digits, 10, size) && !__builtin_mul_overflow(*size, scale, size);
}

bool settings_set(Settings *settings, const Setting *setting, const char *value, Error *error) {
    void *field = (char *)settings + setting->offset;
    const char *expected = NULL;
    switch (setting->type) {
    case SETTING_TEXT: *(const char **)field = value; break;
    case SETTING_NUMBER:
        if (!words_parse_number(value, field) || *(uint64_t *)field > INT32_MAX)
            expected = "a whole number";
        break;
    case SETTING_SIZE:
        if (!parse_size(value, field)) expected = "a size such as 4096, 200M or 2G";
        break;
    case SETTING_FLAG:
        *(bool *)field = words_contain("1|true|yes", value);
        if (!*(bool *)field && !words_contain("0|false|no", value)) expected = "1 or 0";
        break;
    }
    return !expected || error_usage(error, "--%s (%s) must be %s, not \"%s\"", setting->flag,
                                    setting->variable, expected, value);
}

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

bool settings_init(Settings *settings, Arena *arena, Error *error) {
    *settings = (Settings){
        .worker = os_sibling_program(arena, "vitrine-worker"), .max_size = 1 << 30, .timeout = 300};
    if (variable("XDG_DATA_HOME")) {
        settings->home = arena_format(arena, "%s/vitrine", variable("XDG_DATA_HOME"));
    } else if (variable("HOME")) {
        settings->home = arena_format(arena, "%s/.local/share/vitrine", variable("HOME"));
    }
    for (const Setting *setting = setting_table; setting->flag; setting++) {
        const char *value = variable(setting->variable);
        if (value && !settings_set(settings, setting, value, error)) return false;
    }
    return true;
}
