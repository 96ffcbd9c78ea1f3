#include <inttypes.h>

#include "front/agent/agent.h"

enum { MOST_CITED = 16 };

/* A number that a tool showed may be a constant, and no address at all. */
static bool exists(Agent *agent, uint64_t place, bool is_offset) {
    Error ignored;
    const char *target =
        arena_format(agent->arena, "%s0x%" PRIx64, is_offset ? "file:" : "", place);
    json_t *read = toolbox_ask(agent, tool_named("read"),
                               json_pack("{sssi}", "target", target, "count", 1), &ignored);
    bool is_there = read && field_address(read, is_offset ? "file_offset" : "addr") == place;
    json_decref(read);
    return is_there;
}

void citations_check(Agent *agent, const json_t *item, json_t *into) {
    const char *said = json_is_string(item)
                           ? item_text(item)
                           : field_text(item, field_has(item, "addr")      ? "addr"
                                              : field_has(item, "address") ? "address"
                                                                           : "function");
    if (json_is_integer(item))
        said = arena_format(agent->arena, "0x%" PRIx64, (uint64_t)json_integer_value(item));
    /* "0x1149: the decoder" cites its first word. */
    size_t length = strcspn(said, " ,;(");
    while (length && strchr(":.", said[length - 1])) length--;
    const char *word = arena_text(agent->arena, said, MIN(length, 200)),
               *resolved = renames_resolve(agent, word);
    uint64_t place = 0;
    bool is_offset = false,
         is_seen = ledger_find_place(&agent->ledger, resolved, &place, &is_offset);
    if (field_count(into, "evidence") + field_count(into, "unverified") >= MOST_CITED) return;
    if (!is_seen || !exists(agent, place, is_offset)) {
        if (!field_lists(into, "unverified", word))
            append_text(into, "unverified", *word ? word : "(nothing)");
        return;
    }
    const char *key = is_offset ? "file_offset" : "addr";
    field_each (known, into, "evidence") {
        if (field_has(known, key) && field_address(known, key) == place) return;
    }
    json_t *evidence = append_object(into, "evidence");
    Error ignored;
    put_address(evidence, key, place);
    json_t *listing =
        is_offset
            ? NULL
            : toolbox_ask(agent, tool_named("disassemble"),
                          json_pack("{sssi}", "target", field_text(evidence, key), "limit", 1),
                          &ignored);
    put_text(evidence, "function", renames_show(agent, field_text(listing, "name")));
    const char *remark = json_is_string(item) ? said + length + strspn(said + length, ":.,; ")
                                              : field_text(item, "text");
    put_text(evidence, "text", arena_format(agent->arena, "%.200s", remark));
    json_decref(listing);
}
