/* One pass over a string looks up the phrases that start at each word, and checks each dotted word
 * for a host name. Whether the string is a path is decided by how it begins. */
#include "engine/analysis/strings_class.h"

#include <ctype.h>

#include "base/words.h"

extern const char string_hints[];

enum { BUCKET_COUNT = 1024, LONGEST_HOST = 253 };

typedef enum {
    PHRASE_COMMAND,
    PHRASE_KEYWORD,
    PHRASE_REGISTRY,
    PHRASE_SCHEME,
    PHRASE_ROOT,
    PHRASE_NOISE,
    PHRASE_KIND_COUNT
} PhraseKind;

typedef struct Phrase {
    const struct Phrase *next;
    const char *text;
    size_t length;
    PhraseKind kind;
    const StringHint *hint;
    /* A program's name that only begins a longer word, as in CScriptError, is no command. */
    bool is_whole_word;
} Phrase;

struct Classifier {
    const Phrase *buckets[BUCKET_COUNT]; /* By a phrase's first two characters. */
    const char *top_level_domains;
    uint8_t pair_scores[128][128];
};

static bool is_letter(uint8_t byte) {
    return (unsigned)((byte | 0x20) - 'a') < 26;
}

static bool is_digit(uint8_t byte) {
    return byte >= '0' && byte <= '9';
}

static bool is_word_byte(uint8_t byte) {
    return is_letter(byte) || is_digit(byte);
}

static bool is_among(uint8_t byte, const char *set) {
    return byte && strchr(set, byte);
}

static unsigned bucket_of(const void *text) {
    const uint8_t *bytes = text;
    return (bytes[0] & 31) << 5 | (bytes[1] & 31);
}

/* The score of two characters in a row, but for the pairs of letters that words have. */
static uint8_t score_pair(uint8_t a, uint8_t b) {
    static const char separators[] = " ./\\_-:,%=\n";
    bool a_separates = is_among(a, separators), b_separates = is_among(b, separators);
    if (a_separates && b_separates) return 50;
    if (a_separates || b_separates) return is_word_byte(a) || is_word_byte(b) ? 80 : 35;
    if (is_digit(a) && is_digit(b)) return 65;
    if (is_word_byte(a) && is_word_byte(b)) return islower(a) && isupper(b) ? 30 : 15;
    return 10;
}

static void add_pairs(Classifier *classifier, const char *pairs) {
    for (; pairs[0] && pairs[1]; pairs += pairs[2] ? 3 : 2) {
        int a = pairs[0] & 127, b = pairs[1] & 127;
        classifier->pair_scores[a][b] = classifier->pair_scores[toupper(a)][b] = 100;
        classifier->pair_scores[toupper(a)][toupper(b)] = 75;
    }
}

static void add_phrases(Classifier *classifier, const char *cells[5], Arena *arena) {
    static const char *const kinds[] = {"command", "keyword", "registry",
                                        "scheme",  "root",    "noise"};
    PhraseKind kind = 0;
    while (kind < PHRASE_NOISE && !text_equal(kinds[kind], cells[0])) kind++;
    StringHint hint = {cells[2], cells[3], text_equal(cells[4], "strong")};
    const StringHint *kept = *hint.attack ? arena_copy(arena, &hint, sizeof hint) : NULL;
    TextVec texts = words_split(arena, cells[1], '|');
    vec_each (text, &texts) {
        const Phrase **bucket = &classifier->buckets[bucket_of(*text)];
        bool is_program = kind == PHRASE_COMMAND && !strpbrk(*text, " (./\\-");
        Phrase phrase = {*bucket, *text, strlen(*text), kind, kept, is_program};
        *bucket = arena_copy(arena, &phrase, sizeof phrase);
    }
}

const Classifier *classifier_new(Arena *arena) {
    Classifier *classifier = arena_new(arena, Classifier, 1);
    for (int a = '\t'; a <= '~'; a++) {
        for (int b = '\t'; b <= '~'; b++) classifier->pair_scores[a][b] = score_pair(a, b);
    }
    const char *cells[5];
    for (const char *table = string_hints; words_next_row(arena, &table, cells, 5);) {
        if (text_equal(cells[0], "pairs")) {
            add_pairs(classifier, cells[1]);
        } else if (text_equal(cells[0], "domains")) {
            classifier->top_level_domains = cells[1];
        } else {
            add_phrases(classifier, cells, arena);
        }
    }
    return classifier;
}

unsigned string_likeness(const Classifier *classifier, Bytes text) {
    uint64_t sum = 0;
    for (size_t i = 1; i < text.size; i++) {
        uint8_t a = text.data[i - 1], b = text.data[i];
        bool repeats =
            i > 1 && (text.data[i - 2] == b) && (a == b || (i > 2 && text.data[i - 3] == a));
        if (!repeats) sum += (a | b) & 0x80 ? 70 : classifier->pair_scores[a][b];
    }
    return text.size < 2 ? 0 : (unsigned)(sum / (text.size - 1));
}

/* Version numbers and object identifiers have four parts too, and small ones. */
static bool is_ip_address(Bytes word) {
    unsigned parts[4] = {0}, count = 0, digits = 0;
    for (size_t i = 0; i < word.size; i++) {
        if (word.data[i] == '.' && digits && count < 3) {
            count++;
            digits = 0;
        } else if (!is_digit(word.data[i]) || (digits++ && !parts[count]) ||
                   (parts[count] = 10 * parts[count] + word.data[i] - '0') > 255) {
            return false;
        }
    }
    if (count < 3 || !parts[0] || !parts[3] || parts[0] == 255) return false;
    return parts[0] >= 10 || parts[1] >= 100 || (parts[0] == parts[1] && parts[2] == parts[3]);
}

static bool is_domain(const Classifier *classifier, Bytes word) {
    char ending[16];
    const uint8_t *dot = memrchr(word.data, '.', word.size);
    size_t length = dot ? (size_t)(word.data + word.size - dot - 1) : 0;
    if (length < 2 || length >= sizeof ending || dot - word.data < (length == 2 ? 5 : 3))
        return false;
    for (size_t i = 0; i < word.size; i++) {
        if (isupper(word.data[i]) || (word.data[i] == '.' && (!i || word.data[i - 1] == '.')))
            return false;
    }
    memcpy(ending, dot + 1, length);
    ending[length] = 0;
    return word.size <= LONGEST_HOST && words_contain(classifier->top_level_domains, ending);
}

/* The letters, digits, dots and dashes from `at`, without the full stop of a sentence. */
static Bytes host_word_at(Bytes text, size_t at) {
    size_t end = at;
    while (end < text.size &&
           (is_word_byte(text.data[end]) || text.data[end] == '.' || text.data[end] == '-'))
        end++;
    while (end > at && !is_word_byte(text.data[end - 1])) end--;
    return bytes_slice(text, at, end - at);
}

/* Empty if the scheme has no host after it. */
static Bytes url_at(Bytes text, size_t at, size_t scheme_length) {
    size_t end = at + scheme_length;
    if (end == text.size || !is_word_byte(text.data[end])) return (Bytes){0};
    while (end < text.size && text.data[end] > ' ' && text.data[end] <= '~' &&
           !is_among(text.data[end], "\"<>\\^`{|}"))
        end++;
    while (is_among(text.data[end - 1], ".,;:)'!")) end--;
    return end - at >= scheme_length + 3 ? bytes_slice(text, at, end - at) : (Bytes){0};
}

static bool is_windows_path(Bytes text) {
    if (text.size < 6) return false;
    const uint8_t *data = text.data;
    if (is_letter(data[0]) && data[1] == ':' && data[2] == '\\')
        return is_word_byte(data[3]) && is_word_byte(data[4]);
    return data[0] == '\\' && data[1] == '\\' && is_among(data[2], ".?") && data[3] == '\\';
}

typedef struct {
    Bytes by_class[CLASS_KEYWORD + 1]; /* The first match of each. */
    const StringHint *hint;
    bool is_noise;
} Matches;

static void note(Matches *matches, StringClass class, Bytes match) {
    if (!matches->by_class[class].size) matches->by_class[class] = match;
}

static void match_phrases(const Classifier *classifier, Bytes text, size_t at, Matches *matches) {
    for (const Phrase *phrase = classifier->buckets[bucket_of(text.data + at)]; phrase;
         phrase = phrase->next) {
        size_t end = at + phrase->length;
        if (end > text.size ||
            strncasecmp((const char *)text.data + at, phrase->text, phrase->length) != 0 ||
            (phrase->is_whole_word && end < text.size && is_letter(text.data[end])))
            continue;
        if (phrase->hint && (!matches->hint || phrase->hint->is_strong))
            matches->hint = phrase->hint;
        switch (phrase->kind) {
        case PHRASE_COMMAND: note(matches, CLASS_COMMAND, text); break;
        case PHRASE_KEYWORD:
            note(matches, CLASS_KEYWORD, bytes_slice(text, at, phrase->length));
            break;
        case PHRASE_REGISTRY:
            if (at == 0) note(matches, CLASS_REGISTRY, text);
            break;
        case PHRASE_ROOT:
            if (at == 0) note(matches, CLASS_PATH, text);
            break;
        case PHRASE_SCHEME:
            if (!matches->by_class[CLASS_URL].size)
                note(matches, CLASS_URL, url_at(text, at, phrase->length));
            break;
        default: matches->is_noise = true;
        }
    }
}

static void match_host(const Classifier *classifier, Bytes text, size_t at, Matches *matches) {
    /* After other marks it is part of a path, a symbol, a version or a mail address. */
    if (at && !is_among(text.data[at - 1], " \t\n\"'(<")) return;
    Bytes word = host_word_at(text, at);
    size_t end = at + word.size;
    if (word.size < 7 || (end < text.size && is_among(text.data[end], "_(@"))) return;
    if (is_ip_address(word)) note(matches, CLASS_IP, word);
    if (is_domain(classifier, word)) note(matches, CLASS_DOMAIN, word);
}

Classification string_classify(const Classifier *classifier, Bytes text) {
    static const StringClass precedence[] = {CLASS_URL, CLASS_COMMAND, CLASS_REGISTRY, CLASS_PATH,
                                             CLASS_IP,  CLASS_DOMAIN,  CLASS_KEYWORD};
    Matches matches = {0};
    if (is_windows_path(text)) note(&matches, CLASS_PATH, text);
    for (size_t at = 0; at + 1 < text.size; at++) {
        if (at && is_word_byte(text.data[at - 1]) && is_word_byte(text.data[at])) continue;
        match_phrases(classifier, text, at, &matches);
        if (is_word_byte(text.data[at])) match_host(classifier, text, at, &matches);
    }
    Classification found = {.hint = matches.hint, .is_noise = matches.is_noise};
    for (size_t i = 0; i < COUNT_OF(precedence) && !found.class; i++) {
        found.match = matches.by_class[precedence[i]];
        if (found.match.size) found.class = precedence[i];
    }
    return found;
}

const char *string_class_name(StringClass class) {
    static const char *const names[] = {NULL,   "url",      "domain",  "ip",
                                        "path", "registry", "command", "keyword"};
    return names[class];
}
