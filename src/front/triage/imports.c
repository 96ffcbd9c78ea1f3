#include "front/triage/imports.h"

#include "base/words.h"

extern const char risky_imports[];

enum { COLUMN_ATTACK, COLUMN_WEIGHT, COLUMN_DESCRIPTION, COLUMN_IMPORTS, COLUMN_COUNT };

typedef struct {
    Investigation *investigation;
    const json_t *listing;
    TextMap by_name;
} Imports;

/* The first import that is one of "a|b|c", or NULL. */
static const json_t *find_any(const Imports *imports, const char *group) {
    static const char *const endings[] = {"", "A", "W"};
    Arena *arena = imports->investigation->arena;
    TextVec names = words_split(arena, group, '|');
    vec_each (name, &names) {
        for (size_t i = 0; i < COUNT_OF(endings); i++) {
            uint32_t index =
                text_map_get(&imports->by_name, arena_format(arena, "%s%s", *name, endings[i]));
            if (index != NONE) return field_item(imports->listing, "imports", index);
        }
    }
    return NULL;
}

static void cite_use(Investigation *investigation, json_t *behavior, const json_t *import) {
    const char *name = field_text(import, "name");
    const json_t *uses = NULL;
    if (field_has(import, "addr"))
        uses = investigation_ask(
            investigation, "xrefs",
            json_pack("{sssi}", "target", field_text(import, "addr"), "limit", 1));
    const json_t *use = field_item(uses, "references", 0);
    if (!field_has(use, "function")) {
        investigation_cite(behavior, import,
                           arena_format(investigation->arena, "imports %s", name));
        return;
    }
    json_t *place = json_pack("{ssss}", "addr", field_text(use, "from"), "function",
                              field_text(use, "function"));
    size_t others = field_number(uses, "total") - 1;
    const char *more =
        others ? arena_format(investigation->arena, ", as do %zu more places", others) : "";
    investigation_cite(behavior, place,
                       arena_format(investigation->arena, "calls %s%s", name,
                                    others == 1 ? ", as does one more place" : more));
    json_decref(place);
}

/* Whether a capability has shown as much, in one function. */
static bool is_covered(const json_t *report, const char *rule[COLUMN_COUNT]) {
    field_each (behavior, report, "behaviors") {
        bool is_as_strong =
            field_flag(behavior, "strong") || !text_equal(rule[COLUMN_WEIGHT], "strong");
        field_each (id, behavior, "attack") {
            if (is_as_strong && text_starts_with(item_text(id), rule[COLUMN_ATTACK])) return true;
        }
    }
    return false;
}

static void apply_rule(const Imports *imports, const char *rule[COLUMN_COUNT]) {
    Investigation *investigation = imports->investigation;
    TextVec groups = words_split(investigation->arena, rule[COLUMN_IMPORTS], ' ');
    VEC(const json_t *) found = {0};
    vec_each (group, &groups) {
        if (text_equal(*group, "+")) continue;
        vec_push(investigation->arena, &found, find_any(imports, *group));
        if (!vec_last(&found)) return;
    }
    if (is_covered(investigation->report, rule)) return;
    json_t *behavior = investigation_behavior(
        investigation, rule[COLUMN_DESCRIPTION], rule[COLUMN_ATTACK],
        text_equal(rule[COLUMN_WEIGHT], "strong") ? WEIGHT_STRONG : WEIGHT_NOTE);
    vec_each (import, &found) cite_use(investigation, behavior, *import);
}

void imports_weigh(Investigation *investigation) {
    Imports imports = {investigation,
                       investigation_ask(investigation, "info",
                                         json_pack("{sssi}", "detail", "imports", "limit", 0))};
    field_each (import, imports.listing, "imports") {
        text_map_put(investigation->arena, &imports.by_name, field_text(import, "name"),
                     (uint32_t)import_index);
    }
    const char *rule[COLUMN_COUNT];
    for (const char *table = risky_imports;
         words_next_row(investigation->arena, &table, rule, COLUMN_COUNT);) {
        apply_rule(&imports, rule);
    }
}
