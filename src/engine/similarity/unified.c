#include "engine/similarity/unified.h"

#include <ctype.h>

#include "base/map.h"
#include "base/words.h"

enum { CONTEXT = 3, MOST_CELLS = 1 << 26 };

typedef struct {
    char sign;
    uint32_t old, new; /* The lines that come next on each side. */
} Edit;

typedef VEC(Edit) Edits;

/* How much of a word is more than a number that the decompiler chose. */
static size_t stem_length(const char *word, size_t length) {
    static const char *const stems[] = {"local_", "arg_", "data_", "label_", "v", "s"};
    for (size_t i = 0; i < COUNT_OF(stems); i++) {
        size_t stem = strlen(stems[i]);
        if (length > stem && text_starts_with(word, stems[i]) &&
            stem + strspn(word + stem, stem > 1 ? "0123456789abcdef" : "0123456789") == length)
            return stem;
    }
    return length;
}

/* A line of IL starts with its address. 0 for any other line. */
static uint64_t address_of(const char *line) {
    char *end;
    line += strspn(line, " ");
    uint64_t address = text_starts_with(line, "0x") ? strtoull(line, &end, 16) : 0;
    return address && text_starts_with(end, "  ") ? address : 0;
}

/* `addresses` are those of the lines, which move with the code before them. */
static uint64_t key_of(const char *line, const Map *addresses) {
    uint64_t hash = 0;
    line += strspn(line, " ");
    for (size_t length; *line; line += length) {
        for (length = 0; isalnum((uint8_t)line[length]) || line[length] == '_';) length++;
        length = MAX(length, 1);
        if (text_starts_with(line, "0x") && map_get(addresses, strtoull(line, NULL, 16)) != NONE)
            continue;
        hash = map_mix(hash, map_hash_bytes(line, stem_length(line, length)));
    }
    return hash;
}

static AddressVec keys_of(const TextVec *lines, Arena *arena) {
    AddressVec keys = {0};
    Map addresses = {0};
    vec_each (line, lines) {
        if (address_of(*line)) map_put(arena, &addresses, address_of(*line), 0);
    }
    vec_each (line, lines) vec_push(arena, &keys, key_of(*line, &addresses));
    return keys;
}

/* By the longest common subsequence, between the lines that both start and end with. */
static Edits find_edits(const AddressVec *old, const AddressVec *new, Arena *arena) {
    uint32_t start = 0, tail = 0;
    while (start < MIN(old->count, new->count) && old->items[start] == new->items[start]) start++;
    while (start + tail < MIN(old->count, new->count) &&
           old->items[old->count - 1 - tail] == new->items[new->count - 1 - tail])
        tail++;
    uint64_t rows = old->count - start - tail, columns = new->count - start - tail,
             width = columns + 1;
    uint16_t *common =
        (rows + 1) * width <= MOST_CELLS ? arena_new(arena, uint16_t, (rows + 1) * width) : NULL;
    for (uint64_t i = rows; common && i--;) {
        for (uint64_t k = columns; k--;) {
            uint16_t *cell = &common[i * width + k];
            *cell = old->items[start + i] == new->items[start + k] ? cell[width + 1] + 1
                                                                   : MAX(cell[width], cell[1]);
        }
    }
    Edits edits = {0};
    for (uint32_t i = 0, k = 0; i < old->count || k < new->count;) {
        bool old_left = i >= start && i < start + rows,
             new_left = k >= start && k < start + columns;
        char sign = (char)(old_left ? '-' : new_left ? '+' : ' ');
        if (old_left && new_left && common) {
            const uint16_t *cell = &common[(i - start) * width + (k - start)];
            sign = (char)(old->items[i] == new->items[k] ? ' '
                          : cell[width] >= cell[1]       ? '-'
                                                         : '+');
        }
        vec_push(arena, &edits, {sign, i, k});
        i += sign != '+';
        k += sign != '-';
    }
    return edits;
}

static TextVec lines_of(const char *code, Arena *arena) {
    TextVec lines = words_split(arena, code, '\n');
    if (lines.count && !*vec_last(&lines)) lines.count--;
    return lines;
}

const char *unified_diff(const char *old_code, const char *new_code, Arena *arena) {
    TextVec old = lines_of(old_code, arena), new = lines_of(new_code, arena);
    AddressVec old_keys = keys_of(&old, arena), new_keys = keys_of(&new, arena);
    Edits edits = find_edits(&old_keys, &new_keys, arena);
    Text out = {arena};
    for (uint32_t at = 0; at < edits.count; at++) {
        if (edits.items[at].sign == ' ') continue;
        uint32_t first = at - MIN(at, CONTEXT), last = at;
        for (; at < edits.count && at - last <= 2 * CONTEXT; at++) {
            if (edits.items[at].sign != ' ') last = at;
        }
        at = MIN(last + CONTEXT, edits.count - 1);
        const Edit *from = &edits.items[first], *to = &edits.items[at];
        text_format(&out, "@@ -%u,%u +%u,%u @@\n", from->old + 1,
                    to->old + (to->sign != '+') - from->old, from->new + 1,
                    to->new + (to->sign != '-') - from->new);
        for (const Edit *edit = from; edit <= to; edit++)
            text_format(&out, "%c%s\n", edit->sign,
                        edit->sign == '-' ? old.items[edit->old] : new.items[edit->new]);
    }
    return text_string(&out);
}
