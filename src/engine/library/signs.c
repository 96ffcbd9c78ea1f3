#include "engine/library/signs.h"

#include <ctype.h>

#include "base/find.h"
#include "base/words.h"

extern const char library_signs[];

enum { LONGEST_VERSION = 16, MOST_TRIES = 200 };

typedef VEC(Bytes) Stretches;

SignVec signs_read(const char *kind, Arena *arena) {
    SignVec signs = {0};
    const char *cells[3];
    for (const char *table = library_signs; words_next_row(arena, &table, cells, 3);) {
        if (!text_equal(cells[1], kind)) continue;
        TextVec texts = words_split(arena, cells[2], '|');
        vec_each (text, &texts) {
            char *spaced = arena_format(arena, "%s", *text);
            for (char *mark; (mark = strchr(spaced, '~'));) *mark = ' ';
            vec_push(arena, &signs, {cells[0], spaced});
        }
    }
    return signs;
}

/* Sections may overlap, so no more than the file's size is taken. */
static Stretches constant_data(const Image *image, Arena *arena) {
    Stretches all = {0};
    uint64_t room = image->file.size;
    vec_each (section, &image->sections) {
        if (section->access != ACCESS_READ || text_starts_with(section->name, ".eh_frame") ||
            text_starts_with(section->name, ".rel") || text_equal(section->name, ".rsrc"))
            continue;
        vec_push(arena, &all,
                 bytes_slice(image->file, section->offset, MIN(section->file_size, room)));
        room -= vec_last(&all).size;
    }
    if (!all.count && image->format != FORMAT_RAW) vec_push(arena, &all, image->file);
    return all;
}

TextVec signs_find_libraries(const Image *image, Arena *arena) {
    TextVec found = {0};
    SignVec signs = signs_read("text", arena);
    Stretches data = constant_data(image, arena);
    vec_each (sign, &signs) {
        vec_each (stretch, &data) {
            if (!(found.count && vec_last(&found) == sign->library) &&
                bytes_find(*stretch, sign->text, strlen(sign->text)))
                vec_push(arena, &found, sign->library);
        }
    }
    return found;
}

/* Digits with a dot among them, and perhaps a letter after. */
static size_t version_length(Bytes text) {
    size_t length = 0, dots = 0;
    while (length < text.size && (isdigit(text.data[length]) ||
                                  (length && text.data[length] == '.' && length + 1 < text.size &&
                                   isdigit(text.data[length + 1]))))
        dots += text.data[length++] == '.';
    return dots ? length + (length < text.size && islower(text.data[length])) : 0;
}

static const char *version_after(Bytes data, const char *lead, Arena *arena) {
    const uint8_t *hit;
    /* A lead of "3." is the start of the version itself, which is then a whole string. */
    bool is_part = isdigit((uint8_t)*lead);
    for (unsigned i = 0; i < MOST_TRIES * (is_part ? MOST_TRIES : 1) &&
                         (hit = bytes_find(data, lead, strlen(lead)));
         i++) {
        size_t at = (size_t)(hit - data.data);
        Bytes rest = bytes_slice(data, at + (is_part ? 0 : strlen(lead)), LONGEST_VERSION);
        size_t length = version_length(rest);
        bool is_whole = at && !hit[-1] && length >= strlen("3.10.0") && length < rest.size &&
                        !rest.data[length];
        if (length && (!is_part || is_whole))
            return arena_text(arena, (const char *)rest.data, length);
        data = bytes_slice(data, at + 1, SIZE_MAX);
    }
    return NULL;
}

const char *signs_find_version(const Image *image, const char *library, Arena *arena) {
    SignVec signs = signs_read("version", arena);
    Stretches data = constant_data(image, arena);
    const char *version = NULL;
    vec_each (sign, &signs) {
        for (uint32_t i = 0; i < data.count && !version && text_equal(sign->library, library); i++)
            version = version_after(data.items[i], sign->text, arena);
    }
    return version;
}
