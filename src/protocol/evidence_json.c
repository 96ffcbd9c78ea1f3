#include "protocol/evidence_json.h"

static const char *const part_names[] = {"code", "data", "children", "padding", "unexplained"};
static const char *const weight_names[] = {"note", "telling", "strong", "convicting"};
static const char *const source_names[] = {"layout",       "hidden",  "strings",
                                           "capabilities", "imports", "children"};
static const char *const concealment_names[] = {"nothing", "url", "code", "indicator"};

void evidence_put_spot(json_t *object, Spot spot) {
    put_address(object, spot.is_file_offset ? "file_offset" : "addr", spot.address);
    put_text(object, "function", spot.function);
}

void evidence_put_behavior(json_t *object, const Behavior *behavior) {
    put_text(object, "description", behavior->description);
    put_list(object, "attack");
    vec_each (id, &behavior->attack) append_text(object, "attack", *id);
    put_text(object, "weight", weight_names[behavior->weight]);
    put_flag(object, "strong", behavior->weight >= WEIGHT_STRONG);
    put_text(object, "source", source_names[behavior->source]);
    put_flag(object, "together", behavior->is_together);
    vec_each (citation, &behavior->citations) {
        json_t *item = append_object(object, "evidence");
        evidence_put_spot(item, citation->spot);
        put_text(item, "text", citation->text);
    }
    put_count(object, "more_evidence", behavior->more_citations);
}

void evidence_put_unplaced_indicator(json_t *object, const Indicator *indicator) {
    put_text(object, "type", indicator->type);
    put_text(object, "value", indicator->value);
    put_flag(object, "grounded", true); /* The engine has read it. */
    put_text(object, "how", indicator->how);
    put_flag(object, "common", indicator->is_common);
}

void evidence_put_indicator(json_t *object, const Indicator *indicator) {
    evidence_put_unplaced_indicator(object, indicator);
    evidence_put_spot(object, indicator->spot);
    put_flag(object, "together", indicator->is_together);
}

void evidence_put_part(json_t *object, const Part *part) {
    put_address(object, "file_offset", part->offset);
    put_number(object, "size", part->size);
    put_text(object, "kind", part_names[part->kind]);
    put_flag(object, "dense", part->is_dense);
    put_text(object, "what", part->what);
}

void evidence_put_coverage(json_t *object, const Coverage *coverage) {
    for (PartKind kind = 0; kind <= PART_UNEXPLAINED; kind++)
        put_number(put_object(object, "bytes"), part_names[kind], coverage->bytes[kind]);
    vec_each (part, &coverage->unexplained)
        evidence_put_part(append_object(object, "unexplained"), part);
    put_list(object, "gaps");
    vec_each (gap, &coverage->gaps) {
        json_t *item = append_object(object, "gaps");
        put_text(item, "what", gap->what);
        put_flag(item, "material", gap->is_material);
    }
}

void evidence_put(json_t *object, const Evidence *evidence) {
    vec_each (behavior, &evidence->behaviors)
        evidence_put_behavior(append_object(object, "behaviors"), behavior);
    vec_each (indicator, &evidence->indicators)
        evidence_put_indicator(append_object(object, "indicators"), indicator);
    put_count(object, "more_indicators", evidence->more_indicators);
    vec_each (decoder, &evidence->decoders)
        evidence_put_spot(append_object(object, "decoders"), *decoder);
    put_text(object, "conceals", concealment_names[evidence->concealment]);
    put_flag(object, "malformed", evidence->is_malformed);
    put_flag(object, "archive", evidence->is_archive);
    evidence_put_coverage(put_object(object, "coverage"), &evidence->coverage);
}

/* A name that is not known reads as the first. */
#define read_choice(object, key, names) find_choice(field_text(object, key), names, COUNT_OF(names))

static unsigned find_choice(const char *name, const char *const names[], unsigned count) {
    while (--count && !text_equal(names[count], name)) continue;
    return count;
}

static const char *copy_text(const json_t *object, const char *key, Arena *arena) {
    return arena_format(arena, "%s", field_text(object, key));
}

static const char *copy_if_there(const json_t *object, const char *key, Arena *arena) {
    return field_has(object, key) ? copy_text(object, key, arena) : NULL;
}

static Spot read_spot(const json_t *object, Arena *arena) {
    bool is_file_offset = !field_has(object, "addr");
    return (Spot){field_address(object, is_file_offset ? "file_offset" : "addr"), is_file_offset,
                  copy_if_there(object, "function", arena)};
}

static Behavior read_behavior(const json_t *object, Arena *arena) {
    Behavior behavior = {.description = copy_text(object, "description", arena),
                         .weight = read_choice(object, "weight", weight_names),
                         .source = read_choice(object, "source", source_names),
                         .is_together = field_flag(object, "together"),
                         .more_citations = field_number(object, "more_evidence")};
    field_each (id, object, "attack")
        vec_push(arena, &behavior.attack, arena_format(arena, "%s", item_text(id)));
    field_each (item, object, "evidence")
        vec_push(arena, &behavior.citations,
                 {read_spot(item, arena), copy_text(item, "text", arena)});
    return behavior;
}

static Coverage read_coverage(const json_t *object, Arena *arena) {
    Coverage coverage = {0};
    for (PartKind kind = 0; kind <= PART_UNEXPLAINED; kind++)
        coverage.bytes[kind] = field_number(json_object_get(object, "bytes"), part_names[kind]);
    field_each (part, object, "unexplained")
        vec_push(arena, &coverage.unexplained,
                 {field_address(part, "file_offset"), field_number(part, "size"),
                  read_choice(part, "kind", part_names), field_flag(part, "dense"),
                  copy_if_there(part, "what", arena)});
    field_each (gap, object, "gaps")
        vec_push(arena, &coverage.gaps,
                 {copy_text(gap, "what", arena), field_flag(gap, "material")});
    return coverage;
}

Evidence evidence_from_json(const json_t *object, Arena *arena) {
    Evidence evidence = {.more_indicators = field_number(object, "more_indicators"),
                         .concealment = read_choice(object, "conceals", concealment_names),
                         .is_malformed = field_flag(object, "malformed"),
                         .is_archive = field_flag(object, "archive"),
                         .coverage = read_coverage(json_object_get(object, "coverage"), arena)};
    field_each (item, object, "behaviors")
        vec_push(arena, &evidence.behaviors, read_behavior(item, arena));
    field_each (item, object, "indicators")
        vec_push(arena, &evidence.indicators,
                 {copy_text(item, "type", arena), copy_text(item, "value", arena),
                  copy_if_there(item, "how", arena), read_spot(item, arena),
                  field_flag(item, "together"), field_flag(item, "common")});
    field_each (item, object, "decoders")
        vec_push(arena, &evidence.decoders, read_spot(item, arena));
    return evidence;
}
