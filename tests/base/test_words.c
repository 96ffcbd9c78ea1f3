#include "support/unit.h"

#include "base/escape.h"
#include "base/find.h"
#include "base/words.h"

TEST(addresses_are_read_however_they_are_typed) {
    const char *forms[] = {"0x401000", "401000h", "00401000", "0X401000", "00000000`00401000"};
    uint64_t value;
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        assert_true(words_parse_address(forms[i], &value));
        assert_int_equal(value, 0x401000);
    }
    const char *wrong[] = {"", "0x", "h", "-1", "0x1g", " 1", "10000000000000000"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(words_parse_address(wrong[i], &value));
}

TEST(byte_patterns_have_wildcards_by_the_digit) {
    Arena arena = {0};
    Bytes bytes, mask;
    assert_true(words_parse_bytes(&arena, "48 ?? ?5 ? c3", &bytes, &mask));
    assert_int_equal(bytes.size, 5);
    assert_memory_equal(bytes.data, "\x48\0\x05\0\xc3", 5);
    assert_memory_equal(mask.data, "\xff\0\x0f\0\xff", 5);
    assert_false(words_parse_bytes(&arena, "48 ??", &bytes, NULL));
    assert_false(words_parse_bytes(&arena, "488", &bytes, &mask));
    arena_free(&arena);
}

TEST(a_swap_is_one_slip_and_another_word_is_none) {
    assert_int_equal(words_distance("mian", "main"), 1);
    assert_int_equal(words_distance("MAIN", "main"), 0);
    assert_int_equal(words_distance("exit", "main"), NONE);
}

TEST(any_bytes_become_valid_text_that_is_all_visible) {
    static const uint8_t alphabet[] = {0,    '\n', 0x1b, 'a',  0x7f, 0x80, 0x9b, 0xa0,
                                       0xae, 0xc0, 0xc2, 0xe2, 0xed, 0xf3, 0xff};
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        uint8_t bytes[6];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = alphabet[random_next(&seed) % sizeof alphabet];
        Arena arena = {0};
        Text text = {&arena};
        text_add_visible(&text, bytes, sizeof bytes);
        for (size_t at = 0, length; at < text.length; at += length) {
            uint32_t code_point;
            length = utf8_decode(text.data + at, text.length - at, &code_point);
            assert_true(length > 0 && code_point >= ' ' &&
                        (code_point < 0x7f || code_point > 0x9f));
            assert_int_not_equal(code_point, 0x202e);
        }
        arena_free(&arena);
    }
}

TEST(a_quotation_keeps_letters_and_says_when_it_is_cut) {
    Arena arena = {0};
    Text text = {&arena};
    text_add_quoted(&text, "\xc3\xa9\"\n\xffmore", 4);
    assert_string_equal(text.data, "\"\xc3\xa9\\\"\\n\\xff\"...");
    arena_free(&arena);
}

TEST(bytes_are_found_where_memmem_finds_them) {
    static uint8_t text[20000];
    for (uint64_t seed = 3, round = 0; round < 600; round++) {
        size_t length = 1 + random_next(&seed) % (round % 8 ? 200 : sizeof text);
        uint8_t wanted[24];
        size_t size = 1 + random_next(&seed) % sizeof wanted;
        for (size_t i = 0; i < length; i++) text[i] = random_next(&seed) % 3 == 0;
        for (size_t i = 0; i < size; i++) wanted[i] = random_next(&seed) % 3 == 0;
        if (round % 2 && size <= length) memcpy(text + length - size, wanted, size);
        assert_ptr_equal(bytes_find((Bytes){text, length}, wanted, size),
                         memmem(text, length, wanted, size));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_are_read_however_they_are_typed),
        cmocka_unit_test(byte_patterns_have_wildcards_by_the_digit),
        cmocka_unit_test(bytes_are_found_where_memmem_finds_them),
        cmocka_unit_test(a_swap_is_one_slip_and_another_word_is_none),
        cmocka_unit_test(any_bytes_become_valid_text_that_is_all_visible),
        cmocka_unit_test(a_quotation_keeps_letters_and_says_when_it_is_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
