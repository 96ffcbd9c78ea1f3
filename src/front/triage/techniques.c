#include "front/triage/techniques.h"

#include "front/rules/sources.h"

extern const char built_in_capabilities[], attack_ids[];

bool technique_is_well_formed(const char *id) {
    if (*id != 'T' || strspn(id + 1, "0123456789") != 4) return false;
    return !id[5] || (id[5] == '.' && strspn(id + 6, "0123456789") == 3 && !id[9]);
}

const char *techniques_stored_path(const Settings *settings, Arena *arena) {
    return arena_format(arena, "%s/attack-names.tsv", settings->home);
}

const char *technique_name(const Settings *settings, const char *id, Arena *arena) {
    Bytes stored;
    Error ignored;
    const char *key = arena_format(arena, "\n%s\t", id), *at;
    if (sources_read(techniques_stored_path(settings, arena), 1 << 20, arena, &stored, &ignored) &&
        (at = strstr((const char *)stored.data, key)))
        return arena_text(arena, at + strlen(key), strcspn(at + strlen(key), "\n"));
    /* Triage reports these two from hidden strings, and no rule has them. */
    if (text_equal(id, "T1027")) return "Obfuscated Files or Information";
    if (text_equal(id, "T1140")) return "Deobfuscate/Decode Files or Information";
    /* A rule has "Tactic::Technique::Subtechnique [ID]". */
    const char *end = strstr(built_in_capabilities, arena_format(arena, " [%s]", id));
    if (!end) return NULL;
    for (at = end; at[-1] != ':';) at--;
    return arena_text(arena, at, (size_t)(end - at));
}

bool technique_exists(const Settings *settings, const char *id, Arena *arena) {
    if (!technique_is_well_formed(id)) return false;
    /* A line has a technique, and then the endings of its parts. */
    const char *line = strstr(attack_ids, arena_format(arena, "\n%.5s", id)),
               *part = line ? strstr(line, id + 5) : NULL;
    return (part && part < strchr(line + 1, '\n')) || technique_name(settings, id, arena);
}
