#include "engine/evidence/capabilities/leaves.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/words.h"
#include "engine/evidence/capabilities/patterns.h"

extern const char com_identifiers[];

static const char *const kind_names[] = {
    "api",           "string", "mnemonic", "characteristic", "import", "export",   "section",
    "function-name", "match",  "number",   "offset",         "bytes",  "substring"};

static const char characteristics[] =
    "nzxor|peb access|fs access|gs access|indirect call|call $+5|cross section flow|"
    "unmanaged call|tight loop|stack string|calls from|calls to|loop|recursive call|embedded pe|"
    "flattened flow|opaque predicates|mixed boolean arithmetic|"
    "forwarded export|mixed mode";

RuleNode *leaf_constant(RuleSet *set, bool holds) {
    return arena_copy(&set->arena, &(RuleNode){NODE_SOME, !holds}, sizeof(RuleNode));
}

RuleNode *leaf_present(RuleSet *set, uint32_t feature) {
    return arena_copy(&set->arena, &(RuleNode){NODE_COUNT, 1, NONE, feature}, sizeof(RuleNode));
}

static bool is_true_of(const Image *image, const char *key, const char *value) {
    const char *arch = image->arch ? image->arch : "";
    if (text_equal(value, "any")) return true;
    if (text_equal(key, "arch"))
        return text_equal(arch, text_equal(value, "i386")    ? "x86"
                                : text_equal(value, "amd64") ? "x86_64"
                                                             : value);
    if (text_equal(key, "format"))
        return text_equal(value, image_format_name(image->format)) ||
               (text_equal(value, "dotnet") && image_has_trait(image, value));
    return text_equal(value, image->format == FORMAT_ELF     ? "linux"
                             : image->format == FORMAT_MACHO ? "macos"
                                                             : "windows");
}

static uint32_t read_number(RuleSet *set, FeatureKind kind, int operand, const char *text) {
    uint64_t value;
    if (!words_parse_number(text + (*text == '-'), &value)) return NONE;
    const char *label = arena_format(&set->arena, "%s0x%" PRIx64, *text == '-' ? "-" : "", value);
    if (*text == '-') value = -value;
    if (rules_number(set, kind, operand, value) == NONE) {
        map_put(&set->arena, &set->by_number[kind == FEATURE_OFFSET][operand + 1], value,
                set->features.count);
        vec_push(&set->arena, &set->features, {kind, label});
    }
    return rules_number(set, kind, operand, value);
}

static uint32_t read_bytes_feature(RuleSet *set, const char *text) {
    Bytes bytes;
    if (!words_parse_bytes(&set->arena, text, &bytes, NULL) || !bytes.size) return NONE;
    uint32_t feature = rules_intern(set, FEATURE_BYTES, text);
    set->features.items[feature].bytes = bytes;
    return feature;
}

/* Code names a COM class or interface by its bytes, or by their spelling. */
static RuleNode *read_com(RuleSet *set, const char *name, Error *error) {
    const char *cells[2];
    for (const char *table = com_identifiers; words_next_row(&set->arena, &table, cells, 2);) {
        const char *g = cells[1];
        if (!text_equal(cells[0], name)) continue;
        const char *bytes =
            arena_format(&set->arena, "%.2s%.2s%.2s%.2s%.2s%.2s%.2s%.2s%.4s%s", g + 6, g + 4, g + 2,
                         g, g + 11, g + 9, g + 16, g + 14, g + 19, g + 24);
        RuleNode *either = leaf_constant(set, false);
        vec_push(&set->arena, &either->children, leaf_present(set, read_bytes_feature(set, bytes)));
        vec_push(&set->arena, &either->children,
                 leaf_present(set, rules_intern(set, FEATURE_SUBSTRING, g)));
        return either;
    }
    error_set(error, "the COM name \"%s\" is not known; give its GUID with bytes", name);
    return NULL;
}

/* An API is matched whatever its library, unless it has only an ordinal. */
static const char *normal_name(RuleSet *set, FeatureKind kind, const char *name) {
    const char *dot = strchr(name, '.');
    if (!dot || dot != strrchr(name, '.') || strstr(name, "::")) return name;
    if (kind == FEATURE_API && dot[1] != '#') return dot + 1;
    char *lower = arena_format(&set->arena, "%s", name);
    for (char *at = lower; *at != '.'; at++) *at = (char)tolower((uint8_t)*at);
    return lower;
}

static bool is_regex(const char *text) {
    return *text == '/' && strrchr(text, '/') != text &&
           (text_ends_with(text, "/") || text_ends_with(text, "/i"));
}

static uint32_t read_feature(RuleSet *set, FeatureKind kind, int operand, const char *value,
                             Error *error) {
    error_set(error, "\"%s\" is no valid %s", value, kind_names[kind]);
    if (kind == FEATURE_NUMBER || kind == FEATURE_OFFSET)
        return read_number(set, kind, operand, value);
    if (kind == FEATURE_BYTES) return read_bytes_feature(set, value);
    if (kind == FEATURE_CHARACTERISTIC && !words_contain(characteristics, value)) return NONE;
    if (kind == FEATURE_API || kind == FEATURE_IMPORT) value = normal_name(set, kind, value);
    if (kind != FEATURE_STRING || !is_regex(value)) return rules_intern(set, kind, value);
    uint32_t index = rules_intern(set, FEATURE_REGEX, value);
    Feature *feature = &set->features.items[index];
    const char *mistake = feature->regex ? NULL : patterns_compile(set, feature);
    if (mistake) error_set(error, "the regular expression %s is wrong: %s", value, mistake);
    return mistake ? NONE : index;
}

static bool fits_level(FeatureKind kind, Level level) {
    if (kind >= FEATURE_IMPORT && kind <= FEATURE_FUNCTION_NAME) return level == LEVEL_FILE;
    return level != LEVEL_FILE || kind == FEATURE_STRING || kind == FEATURE_SUBSTRING ||
           kind == FEATURE_MATCH || kind == FEATURE_CHARACTERISTIC;
}

static RuleNode *read_plain(RuleSet *set, Level level, const char *key, const char *value,
                            Error *error) {
    const char *description = text_equal(key, "string") ? NULL : strstr(value, " = ");
    while (description && description > value && description[-1] == ' ') description--;
    if (description) value = arena_text(&set->arena, value, description - value);
    if (words_contain("os|arch|format", key))
        return leaf_constant(set, is_true_of(set->image, key, value));
    if (words_contain("com/class|com/interface", key)) return read_com(set, value, error);
    if (words_contain("class|namespace|property|property/read|property/write", key))
        return leaf_present(set, rules_intern(set, FEATURE_CHARACTERISTIC,
                                              arena_format(&set->arena, "%s %s", key, value)));
    if (words_contain("basic blocks", key))
        return leaf_present(set, rules_intern(set, FEATURE_CHARACTERISTIC, "basic block"));
    int operand = ANY_OPERAND;
    if (text_starts_with(key, "operand[") && key[8] >= '0' && key[8] < '0' + MOST_OPERANDS &&
        words_contain("].number|].offset", key + 9)) {
        operand = key[8] - '0';
        key += strlen("operand[0].");
    }
    for (FeatureKind kind = 0; kind < COUNT_OF(kind_names); kind++) {
        if (!text_equal(key, kind_names[kind])) continue;
        if (!fits_level(kind, level)) {
            error_set(error, "\"%s\" cannot occur in this scope", key);
            return NULL;
        }
        uint32_t feature = read_feature(set, kind, operand, value, error);
        return feature == NONE ? NULL : leaf_present(set, feature);
    }
    error_set(error, "\"%s\" is no statement or feature", key);
    return NULL;
}

/* Empty text leaves the bound as it is. */
static bool read_bound(Arena *arena, const char *text, size_t length, uint32_t *bound) {
    for (; length && *text == ' '; length--) text++;
    while (length && text[length - 1] == ' ') length--;
    uint64_t value = *bound;
    bool is_valid = !length || words_parse_number(arena_text(arena, text, length), &value);
    *bound = (uint32_t)MIN(value, NONE);
    return is_valid;
}

static bool read_range(Arena *arena, const char *text, RuleNode *node) {
    const char *comma = strchr(text, ',');
    node->least = 0;
    if (*text == '(' && comma && text_ends_with(text, ")"))
        return read_bound(arena, text + 1, comma - text - 1, &node->least) &&
               read_bound(arena, comma + 1, strlen(comma) - 2, &node->most);
    size_t length = strcspn(text, " ");
    return length && words_contain("| or more| or fewer", text + length) &&
           (text_ends_with(text, "fewer") || read_bound(arena, text, length, &node->least)) &&
           (text_ends_with(text, "more") || read_bound(arena, text, length, &node->most));
}

RuleNode *leaf_read(RuleSet *set, Level level, const char *key, const char *value, Error *error) {
    if (!text_starts_with(key, "count(") || !text_ends_with(key, ")"))
        return read_plain(set, level, key, value, error);
    char *term = arena_text(&set->arena, key + strlen("count("), strlen(key) - strlen("count()"));
    char *argument = text_ends_with(term, ")") ? strchr(term, '(') : NULL;
    if (argument) {
        term[strlen(term) - 1] = 0;
        *argument++ = 0;
    }
    RuleNode *node = read_plain(set, level, term, argument ? argument : "", error);
    if (!node || (node->kind == NODE_COUNT && read_range(&set->arena, value, node))) return node;
    error_set(error, "%s needs a feature, and a range such as 2, \"2 or more\" or \"(2, 5)\"", key);
    return NULL;
}
