/* Itanium names go to libc++abi, whose calls to allocate and to copy the build redirects here.
 * That lets a name that expands without end be abandoned, with all its memory in one arena. */
#include "engine/runtime/demangle/demangle.h"

#include <setjmp.h>

#include "base/text.h"
#include "engine/runtime/demangle/schemes.h"

/* The parser recurses at most once a letter, so the length bounds its stack. */
enum { MAX_MEMORY = 1 << 20, MAX_COPIES = 1 << 15, HEADER_SIZE = 16 };

typedef struct {
    Arena arena;
    size_t memory, copies;
    jmp_buf give_up;
} Budget;

/* The library's calls have no argument that could carry it. */
static _Thread_local Budget *budget;

char *demangler_itanium(const char *symbol, char *buffer, size_t *size, int *status);
void *demangler_malloc(size_t size);
void *demangler_realloc(void *old, size_t size);
void demangler_free(void *memory);
void *demangler_memmove(void *to, const void *from, size_t size);
void *demangler_checked_memmove(void *to, const void *from, size_t size, size_t room);

void *demangler_malloc(size_t size) {
    if (size > MAX_MEMORY - budget->memory) longjmp(budget->give_up, 1);
    budget->memory += size;
    char *block = arena_allocate(&budget->arena, HEADER_SIZE + size, 1);
    memcpy(block, &size, sizeof size);
    return block + HEADER_SIZE;
}

void *demangler_realloc(void *old, size_t size) {
    void *moved = demangler_malloc(size);
    if (!old) return moved;
    size_t old_size;
    memcpy(&old_size, (char *)old - HEADER_SIZE, sizeof old_size);
    return memcpy(moved, old, old_size < size ? old_size : size);
}

void demangler_free(void *memory) {
    (void)memory;
}

void *demangler_memmove(void *to, const void *from, size_t size) {
    if (++budget->copies > MAX_COPIES) longjmp(budget->give_up, 1);
    return size ? memmove(to, from, size) : to;
}

void *demangler_checked_memmove(void *to, const void *from, size_t size, size_t room) {
    if (size > room) longjmp(budget->give_up, 1);
    return demangler_memmove(to, from, size);
}

static const char *demangle_within(Budget *limits, const char *symbol) {
    if (setjmp(limits->give_up)) return NULL;
    int status;
    return demangler_itanium(symbol, NULL, NULL, &status);
}

static char *demangle_itanium(const char *symbol, Arena *arena) {
    if (!text_starts_with(symbol, "_Z") || strnlen(symbol, LONGEST_SYMBOL) == LONGEST_SYMBOL)
        return NULL;
    Budget limits = {0};
    budget = &limits;
    const char *text = demangle_within(&limits, symbol);
    budget = NULL;
    char *kept = text ? arena_text(arena, text, strlen(text)) : NULL;
    arena_free(&limits.arena);
    return kept;
}

/* Ends the text before the last parameter list, if only qualifiers follow that. */
static void drop_parameters(char *text) {
    char *at = strrchr(text, ')');
    if (!at || strpbrk(at, ":>}'")) return;
    for (int depth = 0; at > text; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth) continue;
        *at = 0;
        return;
    }
}

/* Only a template's name has a result type before it, which ends at the last bare space. */
static const char *after_result_type(const char *text) {
    const char *name = text;
    int depth = 0;
    for (const char *at = text; *at && (depth || !text_starts_with(at, "operator")); at++) {
        depth +=
            (*at == '<' || *at == '(' || *at == '{') - (*at == '>' || *at == ')' || *at == '}');
        bool precedes_qualifier = text_starts_with(at, " const::");
        if (*at == ' ' && !depth && !precedes_qualifier) name = at + 1;
    }
    return name;
}

static const char *demangle_other(const char *symbol, bool with_parameters, Arena *arena) {
    if (symbol[0] == '?') return demangle_msvc(symbol, with_parameters, arena);
    if (text_starts_with(symbol, "_R")) return demangle_rust_v0(symbol, arena);
    if (text_starts_with(symbol, "_Z")) return demangle_rust_legacy(symbol, arena);
    return demangle_swift(symbol, with_parameters, arena);
}

const char *demangle_name(const char *symbol, Arena *arena) {
    const char *other = demangle_other(symbol, false, arena);
    if (other || !text_starts_with(symbol, "_Z")) return other;
    /* A compiler's suffix, such as ".isra.0", tells copies of one function apart, so it stays. */
    const char *suffix = strrchr(symbol, 'E');
    suffix = strchr(suffix ? suffix : symbol, '.');
    char *text =
        demangle_itanium(suffix ? arena_text(arena, symbol, suffix - symbol) : symbol, arena);
    if (!text) return NULL;
    bool is_special = symbol[2] == 'T' || symbol[2] == 'G';
    bool is_thunk = symbol[2] == 'T' && strchr("hvc", symbol[3]);
    if (!is_special || is_thunk) drop_parameters(text);
    const char *name = !is_special && text_ends_with(text, ">") ? after_result_type(text) : text;
    return suffix ? arena_format(arena, "%s%s", name, suffix) : name;
}

const char *demangle_signature(const char *symbol, Arena *arena) {
    const char *other = demangle_other(symbol, true, arena);
    return other ? other : demangle_itanium(symbol, arena);
}
