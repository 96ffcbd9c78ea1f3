/* Whatever the bytes, a lifter gives nothing or sound IR: later passes trust its sizes. */
#include <inttypes.h>

#include "engine/arch/well_formed.h"
#include "support/unit.h"

enum { FORMS_OF_AN_OPCODE = 8, RANDOM_WORDS = 30000 };

static bool lifts_soundly(const Arch *arch, const uint64_t words[2]) {
    static IrInstruction instruction;
    CodePlace place = {{(const uint8_t *)words, 16}, 0x1000, 0x1000};
    if (!arch->semantics->lift(&place, &instruction) ||
        is_well_formed(&instruction, arch->semantics))
        return true;
    print_error("%s: %016" PRIx64 "\n", arch->name, __builtin_bswap64(words[0]));
    return false;
}

TEST(each_x86_opcode_is_sound_under_each_prefix) {
    static const char *const prefixes[] = {"",     "\x66",     "\x67",     "\xf2",    "\xf3",
                                           "\x48", "\x66\x48", "\xf2\x48", "\xf3\x48"};
    static const char *const maps[] = {"", "\x0f", "\x0f\x38", "\x0f\x3a", "\xc5\xf9", "\xc5\xfd"};
    unsigned faults = 0;
    uint64_t seed = 1;
    for (unsigned form = 0; form < 2 * COUNT_OF(prefixes) * COUNT_OF(maps); form++) {
        const Arch *arch = form % 2 ? arch_find("x86", 32, false) : arch_find("x86_64", 64, false);
        const char *prefix = prefixes[form / 2 / COUNT_OF(maps)],
                   *map = maps[form / 2 % COUNT_OF(maps)];
        for (unsigned trial = 0; trial < 256 * FORMS_OF_AN_OPCODE; trial++) {
            uint64_t words[2] = {random_next(&seed), random_next(&seed)};
            uint8_t *opcode = mempcpy(mempcpy(words, prefix, strlen(prefix)), map, strlen(map));
            *opcode = (uint8_t)trial;
            faults += !lifts_soundly(arch, words);
        }
    }
    assert_int_equal(faults, 0);
}

TEST(random_words_are_sound_on_each_processor) {
    const Arch *arm = arch_find("arm", 32, false);
    const Arch *arches[] = {arm,
                            arm->alternate,
                            arch_find("aarch64", 64, false),
                            arch_find("mips", 32, false),
                            arch_find("x86", 32, false),
                            arch_find("x86_64", 64, false)};
    unsigned faults = 0;
    uint64_t seed = 1;
    for (unsigned trial = 0; trial < RANDOM_WORDS * COUNT_OF(arches); trial++) {
        uint64_t words[2] = {random_next(&seed), random_next(&seed)};
        faults += !lifts_soundly(arches[trial % COUNT_OF(arches)], words);
    }
    assert_int_equal(faults, 0);
}

TEST(a_conversion_of_a_double_to_a_double_is_sound) {
    assert_true(lifts_soundly(arch_find("aarch64", 64, false), (uint64_t[2]){0x1e62c05a}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_x86_opcode_is_sound_under_each_prefix),
        cmocka_unit_test(random_words_are_sound_on_each_processor),
        cmocka_unit_test(a_conversion_of_a_double_to_a_double_is_sound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
