#include <ctype.h>
#include <inttypes.h>

#include "front/agent/agent.h"

enum { MOST_CITED = 16, LONGEST_VALUE = 2000, FEWEST_DIGITS = 4 };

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

const char *citations_refang(Arena *arena, const char *text) {
    Text plain = {arena};
    while (*text) {
        bool is_dot = text_starts_with(text, "[.]"), is_scheme = text_starts_with(text, "hxxp");
        text_add_bytes(&plain, is_dot ? "." : is_scheme ? "http" : text, is_scheme ? 4 : 1);
        text += is_dot ? 3 : is_scheme ? 4 : 1;
    }
    return text_string(&plain);
}

const json_t *citations_find_value(Agent *agent, const char *value) {
    if (strlen(value) > LONGEST_VALUE) return NULL;
    const json_t *place = ledger_find_value(&agent->ledger, value);
    if (place || !ledger_mentions(&agent->ledger, value)) return place;
    /* Code quotes strings, but also names and comments. The file's strings tell which it was. */
    Error ignored;
    json_t *found =
        toolbox_ask(agent, tool_named("search"),
                    json_pack("{s[s]ss}", "queries", value, "kind", "string"), &ignored);
    if (found) ledger_enter(&agent->ledger, found, 0);
    json_decref(found);
    return ledger_find_value(&agent->ledger, value);
}

/* A shorter number is more likely a key or a size than an address. */
static bool is_invented(Agent *agent, const char *word) {
    uint64_t place;
    bool is_offset;
    if (strstr(word, "://")) return !citations_find_value(agent, word);
    if (!text_starts_with(word, "0x") && !text_starts_with(word, "sub_")) return false;
    return strspn(word + (*word == '0' ? 2 : 4), "0123456789abcdefABCDEF") >= FEWEST_DIGITS &&
           !ledger_find_place(&agent->ledger, word, &place, &is_offset);
}

void citations_check_prose(Agent *agent, const char *text, json_t *into) {
    text = citations_refang(agent->arena, text);
    for (size_t span; *text && field_count(into, "unverified") < MOST_CITED; text += MAX(span, 1)) {
        size_t length = span = strcspn(text, " \t\r\n\"'`()<>[]*,;");
        while (length && strchr(".:!?", text[length - 1])) length--;
        const char *word = arena_text(agent->arena, text, length);
        if (!strstr(word, "://")) {
            for (length = 0; isalnum((unsigned char)word[length]) || word[length] == '_';) length++;
            word = arena_text(agent->arena, word, length);
        }
        if (is_invented(agent, word) && !field_lists(into, "unverified", word))
            append_format(into, "unverified", "%.200s", word);
    }
}
