#include "support/unit.h"

#include "base/vec.h"
#include "support/json_agreement.h"

static const char *const scalars[] = {
    "0",
    "7",
    "-3",
    "1.5",
    "2e3",
    "123456789012345678",
    "9223372036854775807",
    "true",
    "null",
    "\"\"",
    "\"a b\"",
    "\"\\n\\t\\\"\\\\\"",
    "\"a\\r\\/\"",
    "\"\\u001b\\u00e4\"",
    "\"ä😀\"",
    "\"\x7f\"",
};

static void add_random_value(Text *text, uint64_t *seed, unsigned depth) {
    if (depth && (depth > 3 || random_next(seed) % 2)) {
        text_add(text, scalars[random_next(seed) % COUNT_OF(scalars)]);
        return;
    }
    bool is_array = random_next(seed) % 2;
    text_add(text, is_array ? "[" : "{");
    for (unsigned i = 0, count = random_next(seed) % 4; i < count; i++) {
        if (i) text_add(text, ",");
        if (!is_array) text_add(text, random_next(seed) % 2 ? "\"k\\n\":" : "\"ä\":");
        add_random_value(text, seed, depth + 1);
    }
    text_add(text, is_array ? "]" : "}");
}

TEST(any_text_is_read_and_written_as_jansson_does) {
    static const char slips[] = "\"\\,:[]{} 09.e-u\n\xc3\x80";
    unsigned damaged_but_valid = 0;
    for (uint64_t seed = 1, round = 0; round < 20000; round++) {
        Arena arena = {0};
        Text text = {&arena};
        add_random_value(&text, &seed, 0);
        Bytes bytes = {(const uint8_t *)text.data, text.length};
        assert_int_equal(json_agreement(bytes), AGREED_VALID);
        text.data[random_next(&seed) % text.length] = slips[random_next(&seed) % sizeof slips];
        Agreement damaged = json_agreement(bytes);
        assert_int_not_equal(damaged, DISAGREED);
        damaged_but_valid += damaged == AGREED_VALID;
        bytes.size = random_next(&seed) % text.length;
        assert_int_not_equal(json_agreement(bytes), DISAGREED);
        arena_free(&arena);
    }
    assert_in_range(damaged_but_valid, 1000, 19000);
}

static Agreement nested(size_t depth) {
    Arena arena = {0};
    uint8_t *text = memset(arena_new(&arena, uint8_t, 2 * depth), ']', 2 * depth);
    Agreement agreement = json_agreement((Bytes){memset(text, '[', depth), 2 * depth});
    arena_free(&arena);
    return agreement;
}

TEST(depth_has_the_limit_of_jansson) {
    assert_int_equal(nested(200), AGREED_VALID);
    assert_int_equal(nested(1000000), AGREED_INVALID);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_text_is_read_and_written_as_jansson_does),
        cmocka_unit_test(depth_has_the_limit_of_jansson),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
