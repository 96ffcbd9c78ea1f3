/* What sets of APIs let a program do, by the rules in data/risky-imports.tsv. An API counts if it
 * is imported, or if the program has its name to look it up by, as Go's and hidden calls do. */
#include "base/words.h"
#include "engine/evidence/record/recorder.h"
#include "engine/library/api_calls.h"

extern const char risky_imports[];

enum { COLUMN_ATTACK, COLUMN_WEIGHT, COLUMN_DESCRIPTION, COLUMN_IMPORTS, COLUMN_COUNT };
enum { LONGEST_NAME = 40, MOST_USES = 64 };

typedef VEC(Sighting) SightingVec;

typedef struct {
    const char *cells[COLUMN_COUNT];
    IndexVec groups;
} ImportRule;

typedef struct {
    Recorder *recorder;
    VEC(ImportRule) rules;
    VEC(SightingVec) groups; /* Each has the sightings of any one of its names. */
    TextMap by_name;
    VEC(IndexVec) groups_of_name;
} Imports;

static void learn_name(Imports *imports, const char *name) {
    Arena *arena = imports->recorder->arena;
    if (text_map_get(&imports->by_name, name) == NONE) {
        text_map_put(arena, &imports->by_name, name, imports->groups_of_name.count);
        vec_push(arena, &imports->groups_of_name, {0});
    }
    vec_push(arena, &imports->groups_of_name.items[text_map_get(&imports->by_name, name)],
             imports->groups.count);
}

static void read_rules(Imports *imports) {
    Arena *arena = imports->recorder->arena;
    ImportRule rule;
    for (const char *table = risky_imports;
         words_next_row(arena, &table, rule.cells, COLUMN_COUNT);) {
        rule.groups = (IndexVec){0};
        TextVec groups = words_split(arena, rule.cells[COLUMN_IMPORTS], ' ');
        vec_each (group, &groups) {
            if (text_equal(*group, "+")) continue;
            TextVec names = words_split(arena, *group, '|');
            vec_each (name, &names) {
                learn_name(imports, *name);
                learn_name(imports, arena_format(arena, "%sA", *name));
                learn_name(imports, arena_format(arena, "%sW", *name));
            }
            vec_push(arena, &rule.groups, imports->groups.count);
            vec_push(arena, &imports->groups, {0});
        }
        vec_push(arena, &imports->rules, rule);
    }
}

static void sight(Imports *imports, const char *verb, const char *name, Sighting sighting) {
    Arena *arena = imports->recorder->arena;
    sighting.text = arena_format(arena, "%s %s", verb, name);
    vec_each (group, &imports->groups_of_name.items[text_map_get(&imports->by_name, name)])
        vec_push(arena, &imports->groups.items[*group], sighting);
}

/* Gives how many there were. A stub is no user, but its callers are. */
static uint32_t sight_calls(Imports *imports, const char *name, uint64_t target, bool is_stub) {
    const Program *program = imports->recorder->input.program;
    ReferenceIndexSpan span = program_references_to(program, target, 1);
    uint32_t count = 0;
    for (uint32_t i = 0; i < MIN(span.count, MOST_USES); i++) {
        const Reference *use = &program->references.items[span.items[i]];
        if (use->function == NONE) continue;
        const Function *user = &program->functions.items[use->function];
        if (user->import == NONE) {
            if (!library_vouches(program->library, use->function))
                sight(imports, "calls", name, (Sighting){use->from});
            count++;
        } else if (!is_stub) {
            count += sight_calls(imports, name, user->address, true);
        }
    }
    return count;
}

/* A library that gives an API under the same name only passes it on. */
static void forget_exports(Imports *imports) {
    vec_each (export, &imports->recorder->image->exports) {
        if (text_map_get(&imports->by_name, export->name) != NONE)
            text_map_put(imports->recorder->arena, &imports->by_name, export->name, NONE);
    }
}

static void sight_imports(Imports *imports) {
    vec_each (import, &imports->recorder->image->imports) {
        if (import->slot && text_map_get(&imports->by_name, import->name) != NONE &&
            !sight_calls(imports, import->name, import->slot, false))
            sight(imports, "imports", import->name, (Sighting){import->slot});
    }
    ApiCallVec calls = api_calls_find(imports->recorder->input.program, imports->recorder->arena);
    vec_each (call, &calls) {
        if (text_map_get(&imports->by_name, call->name) != NONE)
            sight(imports, "calls", call->name, (Sighting){call->address});
    }
}

/* Names in lower case, such as `system` and `listen`, are words too. */
static void sight_name(Imports *imports, const Saying *saying) {
    char name[LONGEST_NAME + 1] = "";
    if (saying->text.size > LONGEST_NAME || saying->text.data[0] > 'Z') return;
    memcpy(name, saying->text.data, saying->text.size);
    if (text_map_get(&imports->by_name, name) == NONE) return;
    Sighting sighting = recorder_sight_of(imports->recorder, saying, saying->text);
    if (saying->hidden || (sighting.use && !recorder_is_library(imports->recorder, sighting.use)))
        sight(imports, saying->hidden ? "hides the name" : "names", name, sighting);
}

static void sight_names(Imports *imports) {
    const Recorder *recorder = imports->recorder;
    Text scratch = {recorder->arena};
    vec_each (string, recorder->input.strings) {
        if (string->is_terminated && string->size <= 2 * LONGEST_NAME)
            sight_name(imports, &(Saying){string_bytes(recorder->image, string, &scratch), string});
    }
    vec_each (string, &recorder->input.hidden->strings)
        sight_name(imports, &(Saying){bytes_of_text(string->text), &string->place, string});
}

/* Whether a rule has shown as much, in one function. */
static bool is_covered(const Recorder *recorder, const char *attack, Weight weight) {
    vec_each (entry, &recorder->entries) {
        if (entry->behavior.source == SOURCE_STRINGS || entry->behavior.weight < weight) continue;
        vec_each (id, &entry->behavior.attack) {
            if (text_starts_with(*id, attack)) return true;
        }
    }
    return false;
}

static void apply_rule(const Imports *imports, const ImportRule *rule) {
    Recorder *recorder = imports->recorder;
    vec_each (group, &rule->groups) {
        if (!imports->groups.items[*group].count) return;
    }
    Weight weight = evidence_weight_named(rule->cells[COLUMN_WEIGHT]);
    if (is_covered(recorder, rule->cells[COLUMN_ATTACK], weight)) return;
    Entry *entry = recorder_entry(recorder, SOURCE_IMPORTS, rule->cells[COLUMN_DESCRIPTION],
                                  rule->cells[COLUMN_ATTACK], weight);
    vec_each (group, &rule->groups) {
        const SightingVec *sightings = &imports->groups.items[*group];
        /* The later groups are ordinary calls, so they do not say where the behaviour is. */
        uint32_t count = group == rule->groups.items ? sightings->count : 1;
        for (uint32_t i = 0; i < count; i++) {
            recorder_sight(recorder, entry, sightings->items[i]);
            vec_last(&entry->sightings).merit = !i;
        }
    }
}

void gather_imports(Recorder *recorder) {
    Imports imports = {recorder};
    read_rules(&imports);
    forget_exports(&imports);
    sight_imports(&imports);
    sight_names(&imports);
    vec_each (rule, &imports.rules) apply_rule(&imports, rule);
}
