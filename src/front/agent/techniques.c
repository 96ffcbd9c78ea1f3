#include "front/agent/techniques.h"

#include <stdio.h>
#include <string.h>

extern const char attack_ids[];

bool techniques_has(const char *id) {
    size_t length = strlen(id);
    if ((length != 5 && length != 9) || id[0] != 'T' || strspn(id + 1, "0123456789") != 4)
        return false;
    char start[8];
    snprintf(start, sizeof start, "\n%.5s", id);
    const char *line = strstr(attack_ids, start);
    if (!line || length == 5) return line;
    const char *part =
        id[5] == '.' && strspn(id + 6, "0123456789") == 3 ? strstr(line, id + 5) : NULL;
    return part && part < strchr(line + 1, '\n');
}
