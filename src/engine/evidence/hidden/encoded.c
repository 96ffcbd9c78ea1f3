#include "engine/evidence/hidden/encoded.h"

#include "base/base64.h"
#include "base/words.h"
#include "engine/analysis/strings.h"

enum { SHORTEST = 12, LONGEST = 1 << 16, LIKENESS_OF_WORDS = 65 };

/* Narrow text, or ASCII in UTF-16 as PowerShell encodes it; or NULL. */
static const char *as_text(Bytes bytes, Arena *arena) {
    size_t width = bytes.size > 1 && !bytes.data[1] ? 2 : 1;
    Text text = {arena};
    for (size_t i = 0; i + width <= bytes.size; i += width) {
        if (!bytes.data[i] && i + width == bytes.size) break;
        if (!is_text_byte(bytes.data[i]) || (width == 2 && bytes.data[i + 1])) return NULL;
        text_add_char(&text, (char)bytes.data[i]);
    }
    return text.length >= 8 ? text.data : NULL;
}

static bool is_in_alphabet(uint8_t byte) {
    return (uint8_t)((byte | 0x20) - 'a') < 26 || (uint8_t)(byte - '0') < 10 || byte == '+' ||
           byte == '/';
}

static bool try_word(const Classifier *classifier, Bytes word, Arena *arena, Unwrapped *found) {
    Arena scratch = {0};
    const char *encoded = arena_text(&scratch, (const char *)word.data, word.size);
    Bytes bytes = {0};
    bool is_hex = words_parse_bytes(&scratch, encoded, &bytes, NULL);
    const char *text =
        is_hex || base64_decode(word, &scratch, &bytes) ? as_text(bytes, &scratch) : NULL;
    Bytes plain = {(const uint8_t *)text, text ? strlen(text) : 0};
    bool is_meant = text && (string_classify(classifier, plain).class ||
                             string_likeness(classifier, plain) >= LIKENESS_OF_WORDS);
    if (is_meant) *found = (Unwrapped){arena_format(arena, "%s", text), is_hex ? "hex" : "base64"};
    arena_free(&scratch);
    return is_meant;
}

bool encoded_next(const Classifier *classifier, Bytes *rest, Arena *arena, Unwrapped *found) {
    while (rest->size >= SHORTEST) {
        size_t length = 0;
        while (length < rest->size && is_in_alphabet(rest->data[length])) length++;
        Bytes word = bytes_slice(*rest, 0, length);
        *rest = bytes_slice(*rest, length + 1, SIZE_MAX);
        if (length >= SHORTEST && length <= LONGEST && try_word(classifier, word, arena, found))
            return true;
    }
    return false;
}
