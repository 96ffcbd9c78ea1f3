/* Reads the files in data/api/, whose format docs/api-data.md describes. All that applies to the
 * image's system is read at once, so that threads share it without locks. */
#include "engine/types/api.h"

#include "engine/types/declare.h"
#include "engine/types/lexer.h"

extern const char api_types[], api_libc[], api_compiler[], api_posix_types[], api_posix[],
    api_kernel[], api_windows_constants[], api_windows_types[], api_windows[];

struct Api {
    Scope scope;
    VEC(ApiFunction) functions;
    bool adds_underscores; /* To the names of symbols. */
    const char *system, *mistake;
};

typedef struct {
    Arena *arena;
    Api *api;
    const char *tags[5]; /* What a section's heading may ask for. */
    bool is_stdcall, is_portable;
    Text declaration;
} ApiReader;

/* A declaration with any of these signs stands for two. */
static const char twin_signs[] = "$%~^";
static const char *const twin_spellings[][2] = {
    {"A", "W"}, {"", "W"}, {"", "f"}, {"double", "float"}};

static DataModel model_of(const Image *image, const char *arch) {
    uint8_t word = image->bits == 32 ? 4 : 8;
    bool is_x86 = text_equal(arch, "x86");
    if (image->format == FORMAT_PE) return (DataModel){word, 4, 2, 8, 8, true};
    bool has_long_double = word == 8 && (image->format != FORMAT_MACHO || *arch == 'x');
    bool is_arm_linux =
        image->format != FORMAT_MACHO && (text_equal(arch, "arm") || text_equal(arch, "aarch64"));
    return (DataModel){word,
                       word,
                       4,
                       is_x86            ? 12
                       : has_long_double ? 16
                                         : 8,
                       is_x86 ? 4 : 8,
                       .has_signed_wchar = !is_arm_linux,
                       .has_x87 = *arch == 'x'};
}

/* Linux has other numbers on other processors, and so have the BSDs: those get no constants. */
static const char *system_of(const Image *image, const char *arch) {
    enum { ELF_OS_ABI = 7, OS_ABI_GNU = 3 };
    if (image->format == FORMAT_PE) return "windows";
    if (image->format == FORMAT_MACHO) return "macos";
    uint8_t abi = image->format == FORMAT_ELF && image->file.size > ELF_OS_ABI
                      ? image->file.data[ELF_OS_ABI]
                      : 0;
    bool is_usual = !*arch || *arch == 'x' || text_equal(arch, "aarch64") ||
                    text_equal(arch, "arm") || (text_equal(arch, "mips") && image->bits == 32);
    return is_usual && (!abi || abi == OS_ABI_GNU) ? "linux" : "other";
}

static bool has_tag(const ApiReader *reader, const char *tag, size_t length) {
    for (size_t i = 0; i < COUNT_OF(reader->tags); i++) {
        if (strlen(reader->tags[i]) == length && !memcmp(reader->tags[i], tag, length)) return true;
    }
    return length == 3 && !memcmp(tag, "all", 3);
}

/* Whether a heading such as "[linux+x86_64 macos]" holds. */
static bool read_heading(ApiReader *reader, const char *line) {
    bool any = false, all = true;
    while (*line != ']') {
        size_t length = strcspn(++line, "+ ]");
        all &= has_tag(reader, line, length);
        line += length;
        if (*line == '+') continue;
        any |= all;
        all = true;
    }
    reader->is_stdcall = text_starts_with(line, "] stdcall");
    reader->is_portable = text_starts_with(line, "] portable");
    return any;
}

static void declare(ApiReader *reader, const char *purpose) {
    Api *api = reader->api;
    const char *text = reader->declaration.data;
    Error error;
    if (!declare_all(reader->arena, &api->scope, text, &error)) {
        if (!api->mistake)
            api->mistake = arena_format(reader->arena, "%s in %s", error.message, text);
        return;
    }
    Definition *last = &vec_last(&api->scope.definitions);
    if (!purpose || last->meaning != MEANING_OBJECT) return;
    /* The name exists on Linux, but such arguments would not mean the same there. */
    bool is_portable =
        reader->is_portable && !(api->scope.model.is_windows && strstr(text, "wchar_t"));
    last->value = api->functions.count;
    vec_push(reader->arena, &api->functions, {last->name, purpose, last->type, is_portable});
}

static void read_entry(ApiReader *reader, const char *start, const char *end) {
    const char *comment = memmem(start, end - start, " // ", 4), *purpose = NULL;
    if (comment) {
        purpose = arena_text(reader->arena, comment + 4, end - comment - 4);
        end = comment;
    }
    Text *text = &reader->declaration;
    for (unsigned twin = 0, count = 1; twin < count; twin++) {
        text_truncate(text, 0);
        if (reader->is_stdcall && purpose) text_add(text, "WINAPI ");
        for (const char *at = start;; at++) {
            size_t plain = strcspn(at, "$%~^\n");
            plain = MIN(plain, (size_t)(end - at));
            text_add_bytes(text, at, plain);
            if ((at += plain) == end) break;
            if (*at == '\n') continue;
            text_add(text, twin_spellings[strchr(twin_signs, *at) - twin_signs][twin]);
            count = 2;
        }
        declare(reader, purpose);
    }
}

static void read_file(ApiReader *reader, const char *line) {
    bool applies = false;
    for (const char *end; *line; line = *end ? end + 1 : end) {
        end = strchrnul(line, '\n');
        while (*end && end[1] == ' ') end = strchrnul(end + 1, '\n');
        if (*line == '[') {
            applies = read_heading(reader, line);
        } else if (applies && *line != '#' && *line != '\n') {
            read_entry(reader, line, end);
        }
    }
}

const Api *api_load(Arena *arena, const Image *image) {
    const char *arch = image->arch ? image->arch : "";
    DataModel model = model_of(image, arch);
    Api *api = arena_new(arena, Api, 1);
    api->scope = scope_new(arena, model);
    api->system = system_of(image, arch);
    api->scope.allows_missing_enums = true;
    api->adds_underscores =
        image->format == FORMAT_MACHO || (model.is_windows && model.word_size == 4);
    ApiReader reader = {arena,
                        api,
                        {api->system, model.is_windows ? "windows" : "unix", arch,
                         model.word_size == 4 ? "32" : "64",
                         text_equal(arch, "mips") ? "" : "generic"},
                        .declaration = {arena}};
    const char *const files[] = {api_types,         api_posix_types, api_windows_constants,
                                 api_windows_types, api_libc,        api_compiler,
                                 api_posix,         api_kernel,      api_windows};
    for (size_t i = 0; i < COUNT_OF(files); i++) read_file(&reader, files[i]);
    return api;
}

static const ApiFunction *find(const Api *api, const char *name) {
    const Definition *known = scope_find(&api->scope, name);
    if (!known || known->meaning != MEANING_OBJECT) return NULL;
    return &api->functions.items[known->value];
}

const ApiFunction *api_function(const Api *api, const char *name) {
    static const char *const prefixes[] = {"__imp_", "__isoc99_", "__isoc23_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (text_starts_with(name, prefixes[i])) name += strlen(prefixes[i]);
    }
    /* Rust's allocator has a hash of the compiler before that. */
    const char *crate = text_starts_with(name, "_RNvC") ? strstr(name, "_7___rustc") : NULL;
    if (crate) name = crate;
    char plain[LONGEST_IDENTIFIER + 1];
    size_t length = strcspn(name, "@$");
    if (length >= sizeof plain) return NULL;
    memcpy(plain, name, length);
    plain[length] = 0;
    const ApiFunction *function = find(api, plain);
    if (function) return function;
    char *bare = plain + (api->adds_underscores && *plain == '_');
    if (text_starts_with(bare, "Zw")) bare[0] = 'N', bare[1] = 't';
    return find(api, bare);
}

const char *api_system(const Api *api) {
    return text_equal(api->system, "other") ? "unix" : api->system;
}

const Scope *api_scope(const Api *api) {
    return &api->scope;
}

const char *api_mistake(const Api *api) {
    return api->mistake;
}
