#include "support/unit.h"

#include "base/words.h"
#include "engine/similarity/unified.h"

static const char *random_code(uint64_t *seed, Arena *arena) {
    Text code = {arena};
    for (uint64_t lines = 1 + random_next(seed) % 40; lines; lines--)
        text_format(&code, "%c();\n", (char)('a' + (random_next(seed) % 8 ? 0 : lines % 5)));
    return text_string(&code);
}

/* What `patch` would make of it. */
static const char *patched(const char *code, const char *diff, Arena *arena) {
    TextVec lines = words_split(arena, code, '\n'), edits = words_split(arena, diff, '\n');
    Text out = {arena};
    uint32_t at = 0;
    vec_each (edit, &edits) {
        char sign = **edit;
        while (sign == '@' && at + 1 < strtoul(*edit + strlen("@@ -"), NULL, 10))
            text_format(&out, "%s\n", lines.items[at++]);
        if (sign == '-' || sign == ' ') assert_string_equal(*edit + 1, lines.items[at++]);
        if (sign == '+' || sign == ' ') text_format(&out, "%s\n", *edit + 1);
    }
    for (; at < lines.count && *lines.items[at]; at++) text_format(&out, "%s\n", lines.items[at]);
    return text_string(&out);
}

TEST(a_diff_turns_the_old_code_into_the_new) {
    for (uint64_t seed = 1, round = 0; round < 2000; round++) {
        Arena arena = {0};
        const char *old = random_code(&seed, &arena), *new = random_code(&seed, &arena);
        assert_string_equal(patched(old, unified_diff(old, new, &arena), &arena), new);
        arena_free(&arena);
    }
}

TEST(automatic_names_are_no_change) {
    Arena arena = {0};
    assert_string_equal(unified_diff("v1 = data_4010;\n", "v12 = data_40a8;\n", &arena), "");
    assert_string_equal(unified_diff("v1 = 4010;\n", "v1 = 4018;\n", &arena),
                        "@@ -1,1 +1,1 @@\n-v1 = 4010;\n+v1 = 4018;\n");
    arena_free(&arena);
}

TEST(il_that_has_moved_is_no_change) {
    Arena arena = {0};
    const char *old = "  0x20  br 0x27\n  0x25  ldc.i4 0x99\n  0x27  ret\n";
    assert_string_equal(
        unified_diff(old, "  0x30  br 0x37\n  0x35  ldc.i4 0x99\n  0x37  ret\n", &arena), "");
    assert_string_not_equal(
        unified_diff(old, "  0x30  br 0x37\n  0x35  ldc.i4 0x98\n  0x37  ret\n", &arena), "");
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_diff_turns_the_old_code_into_the_new),
        cmocka_unit_test(automatic_names_are_no_change),
        cmocka_unit_test(il_that_has_moved_is_no_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
