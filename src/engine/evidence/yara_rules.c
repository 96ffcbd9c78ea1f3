#include "engine/evidence/yara_rules.h"

#include <pthread.h>
#include <yara.h>

#include "base/text.h"
#include "base/words.h"

enum { SCAN_SECONDS = 60, LONGEST_DATA = 80 };

static void start_library(void) {
    if (yr_initialize() != ERROR_SUCCESS) arena_out_of_memory();
}

static void start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
}

typedef struct {
    const YaraSource *sources;
    size_t count;
    const char *path;
    Arena *arena;
    YaraMistake *mistake;
} Compilation;

/* The path of a file that another includes, without "." and "..". */
static const char *included_path(Arena *arena, const char *includer, const char *name) {
    TextVec parts = words_split(
                arena, *name == '/' ? name : arena_format(arena, "%s/../%s", includer, name), '/'),
            kept = {0};
    vec_each (part, &parts) {
        if (text_equal(*part, "..")) kept.count -= kept.count > 0;
        if (!words_contain("|.|..", *part)) vec_push(arena, &kept, *part);
    }
    Text path = {arena};
    vec_each (part, &kept) text_format(&path, "/%s", *part);
    return text_string(&path);
}

static const char *find_included(const char *name, const char *includer, const char *namespace,
                                 void *context) {
    (void)namespace;
    Compilation *work = context;
    const char *path =
        included_path(work->arena, includer && *includer == '/' ? includer : work->path, name);
    for (size_t i = 0; i < work->count; i++) {
        if (text_equal(work->sources[i].path, path)) return work->sources[i].text;
    }
    return NULL;
}

static void note_mistake(int level, const char *path, int line, const YR_RULE *rule,
                         const char *message, void *context) {
    (void)rule;
    Compilation *work = context;
    if (level != YARA_ERROR_LEVEL_ERROR || work->mistake->message) return;
    *work->mistake = (YaraMistake){path ? included_path(work->arena, work->path, path) : work->path,
                                   (unsigned)line, arena_format(work->arena, "%s", message)};
}

static size_t write_items(const void *items, size_t size, size_t count, void *text) {
    text_add_bytes(text, items, size * count);
    return count;
}

static size_t read_items(void *items, size_t size, size_t count, void *reader) {
    Bytes bytes = read_bytes(reader, size * count);
    if (bytes.size) memcpy(items, bytes.data, bytes.size);
    return ((Reader *)reader)->failed ? 0 : count;
}

bool yara_compile(const YaraSource *sources, size_t count, size_t chosen, Arena *arena,
                  Bytes *compiled, YaraMistake *mistake) {
    /* Public rules expect their scanner to define these. */
    static const char *const externals[] = {"filename", "filepath", "extension", "filetype",
                                            "owner"};
    start();
    *mistake = (YaraMistake){0};
    Compilation work = {sources, count, sources[chosen].path, arena, mistake};
    YR_COMPILER *compiler;
    if (yr_compiler_create(&compiler) != ERROR_SUCCESS) arena_out_of_memory();
    yr_compiler_set_callback(compiler, note_mistake, &work);
    yr_compiler_set_include_callback(compiler, find_included, NULL, &work);
    for (size_t i = 0; i < COUNT_OF(externals); i++)
        yr_compiler_define_string_variable(compiler, externals[i], "");
    YR_RULES *rules = NULL;
    Text saved = {arena};
    bool succeeded =
        !yr_compiler_add_string(compiler, sources[chosen].text, NULL) &&
        yr_compiler_get_rules(compiler, &rules) == ERROR_SUCCESS &&
        yr_rules_save_stream(rules, &(YR_STREAM){&saved, .write = write_items}) == ERROR_SUCCESS;
    if (!succeeded && !mistake->message) *mistake = (YaraMistake){work.path, 0, "libyara failed"};
    if (rules) yr_rules_destroy(rules);
    yr_compiler_destroy(compiler);
    *compiled = (Bytes){(const uint8_t *)saved.data, saved.length};
    return succeeded;
}

typedef struct {
    Arena *arena;
    Bytes file;
    YaraMatchVec *matches;
} Scanning;

static void add_strings(YR_SCAN_CONTEXT *scan, const YR_RULE *rule, Scanning *work,
                        YaraMatch *match) {
    YR_STRING *string;
    yr_rule_strings_foreach(rule, string) {
        YaraString found = {arena_format(work->arena, "%s", string->identifier)};
        YR_MATCH place;
        /* libyara does not align these, so each is copied before it is read. */
        for (const void *next = scan->matches[string->idx].head; next; next = place.next) {
            memcpy(&place, next, sizeof place);
            if (place.is_private || found.count++) continue;
            found.offset = (uint64_t)(place.base + place.offset);
            found.data =
                bytes_slice(work->file, found.offset, MIN(place.match_length, LONGEST_DATA));
        }
        if (found.count) vec_push(work->arena, &match->strings, found);
    }
}

static int note_match(YR_SCAN_CONTEXT *scan, int message, void *data, void *context) {
    if (message != CALLBACK_MSG_RULE_MATCHING) return CALLBACK_CONTINUE;
    Scanning *work = context;
    Arena *arena = work->arena;
    const YR_RULE *rule = data;
    YaraMatch match = {arena_format(arena, "%s", rule->identifier)};
    const char *tag;
    yr_rule_tags_foreach(rule, tag) vec_push(arena, &match.tags, arena_format(arena, "%s", tag));
    YR_META *meta;
    yr_rule_metas_foreach(rule, meta) {
        vec_push(arena, &match.meta, arena_format(arena, "%s", meta->identifier));
        vec_push(arena, &match.meta,
                 meta->type == META_TYPE_STRING
                     ? arena_format(arena, "%.400s", meta->string)
                     : arena_format(arena, "%lld", (long long)meta->integer));
    }
    add_strings(scan, rule, work, &match);
    vec_push(arena, work->matches, match);
    return CALLBACK_CONTINUE;
}

bool yara_scan(Bytes compiled, Bytes file, Arena *arena, YaraMatchVec *matches, Error *error) {
    start();
    YR_RULES *rules;
    if (yr_rules_load_stream(&(YR_STREAM){&(Reader){compiled}, read_items}, &rules) !=
        ERROR_SUCCESS)
        return error_set(error, "its compiled form is damaged; delete yara-cache in the store");
    int status = yr_rules_scan_mem(rules, file.data, file.size,
                                   SCAN_FLAGS_REPORT_RULES_MATCHING | SCAN_FLAGS_NO_TRYCATCH,
                                   note_match, &(Scanning){arena, file, matches}, SCAN_SECONDS);
    yr_rules_destroy(rules);
    if (status == ERROR_SCAN_TIMEOUT)
        return error_set(error, "its scan took over %d s", SCAN_SECONDS);
    return status == ERROR_SUCCESS ||
           error_set(error, "its scan failed with libyara's error %d", status);
}
