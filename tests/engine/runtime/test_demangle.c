#include "support/unit.h"

#include "base/text.h"
#include "engine/runtime/demangle/demangle.h"

TEST(names_lose_their_parameters_and_signatures_keep_them) {
    static const char *const cases[][3] = {
        {"_ZNK3zoo6Animal4legsEi", "zoo::Animal::legs", "zoo::Animal::legs(int) const"},
        {"_ZN3zoo5twiceIiEEPT_S2_", "zoo::twice<int>", "int* zoo::twice<int>(int*)"},
        {"_ZN3zoo6AnimalclEPFvvE", "zoo::Animal::operator()",
         "zoo::Animal::operator()(void (*)())"},
        {"_ZN12_GLOBAL__N_15countE", "(anonymous namespace)::count",
         "(anonymous namespace)::count"},
        {"_ZTVN3zoo6AnimalE", "vtable for zoo::Animal", "vtable for zoo::Animal"},
        {"_Z4workv.part.0", "work.part.0", "work() (.part.0)"},
        {"_Znwm", "operator new", "operator new(unsigned long)"},
        {"?legs@Animal@zoo@@UEBAHH@Z", "zoo::Animal::legs", "zoo::Animal::legs(int) const"},
        {"??1Animal@zoo@@QEAA@XZ", "zoo::Animal::~Animal", "zoo::Animal::~Animal()"},
        {"??$twice@H@zoo@@YAPEAHPEAH@Z", "zoo::twice<int>", "zoo::twice<int>(int*)"},
        {"??4Cage@@QAEAAV0@ABV0@@Z", "Cage::operator=", "Cage::operator=(Cage const&)"},
        {"?say@@YAXPBD0ZZ", "say", "say(char const*, char const*, ...)"},
        {"??_7Animal@zoo@@6B@", "zoo::Animal::`vftable'", "zoo::Animal::`vftable'"},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(demangle_name(cases[i][0], &arena), cases[i][1]);
        assert_string_equal(demangle_signature(cases[i][0], &arena), cases[i][2]);
    }
    assert_null(demangle_name("main", &arena));
    assert_null(demangle_signature("i", &arena));
    arena_free(&arena);
}

TEST(swift_names_have_their_labels_and_signatures_their_types) {
    static const char *const cases[][3] = {
        {"$s4Shop4CartV3add4item5countSbSS_SitKF", "Shop.Cart.add(item:count:)",
         "Shop.Cart.add(item:count:) : (Swift.String, Swift.Int) throws -> Swift.Bool"},
        {"$s4Shop4CartV5itemsSaySSGvg", "Shop.Cart.items.getter",
         "Shop.Cart.items.getter : [Swift.String]"},
        {"$s4Shop4CartV4sortyyFSbSS_SStXEfU_", "closure #1 in Shop.Cart.sort()",
         "closure #1 in Shop.Cart.sort()"},
        {"$s4Shop4takeyxxlFSi_Tg5", "specialized Shop.take(_:)",
         "specialized Shop.take(_:) : (A) -> A"},
        {"_TtC4Shop4Cart", "Shop.Cart", "Shop.Cart"},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(demangle_name(cases[i][0], &arena), cases[i][1]);
        assert_string_equal(demangle_signature(cases[i][0], &arena), cases[i][2]);
    }
    arena_free(&arena);
}

TEST(a_name_that_doubles_at_every_step_is_abandoned) {
    Arena arena = {0};
    Text name = {&arena};
    text_add(&name, "_Z1f1A1BIS_S_E");
    for (const char *step = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *step; step++) {
        text_format(&name, "S0_IS%c_S%c_E", *step, *step);
        if (*step == '3') assert_non_null(demangle_signature(text_string(&name), &arena));
    }
    assert_null(demangle_signature(text_string(&name), &arena));
    arena_free(&arena);
}

TEST(deep_nesting_does_not_exhaust_the_stack) {
    static const char *const shapes[][2] = {{"_Z1f", "P"},    {"_Z1f", "1AI"},
                                            {"?f@", "?$a@V"}, {"?f@", "?1??f@"},
                                            {"_R", "Nv"},     {"_RINvC1a1f", "R"}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        Arena arena = {0};
        Text name = {&arena};
        text_add(&name, shapes[i][0]);
        for (size_t length = 4000; length < 1000000; length *= 200) {
            while (name.length < length) text_add(&name, shapes[i][1]);
            assert_null(demangle_name(text_string(&name), &arena));
        }
        arena_free(&arena);
    }
}

TEST(a_damaged_name_gives_text_or_nothing) {
    static const char *const names[] = {
        "??$twice@V?$box@H$0BA@@zoo@@@zoo@@YAP6AXH@ZPEAH0@Z",
        "_ZN3zoo5twiceIiEEPT_S2_",
        "_ZN4shop13Cart$LT$T$GT$6weight17h0123456789abcdefE",
        "_RINvCs1_4shop8announceKj3_DG_INtB2_2FnTRL0_eEEp6OutputjEL_EB2_",
        "$sSKsSS7ElementRtzrlE6joined9separatorS2S_tF",
        "$s7DSStoreAAV14WindowSettingsV0B5FrameV7originXSdvsTf4nn_gTQ0_",
        "$sxq_Iegnr_Si4Shop4CartVySayxGGSHAAWlMaSgWOe"};
    uint64_t seed = 1;
    for (unsigned round = 0; round < 40000; round++) {
        Arena arena = {0};
        const char *original = names[round % COUNT_OF(names)];
        size_t length = strlen(original);
        char *name = arena_text(&arena, original, length);
        for (unsigned i = 0; i < 2; i++) {
            const char *donor = names[random_next(&seed) % COUNT_OF(names)];
            name[random_next(&seed) % length] = donor[random_next(&seed) % (strlen(donor) + 1)];
        }
        const char *text = demangle_signature(name, &arena);
        assert_true(!text || *text);
        arena_free(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_lose_their_parameters_and_signatures_keep_them),
        cmocka_unit_test(swift_names_have_their_labels_and_signatures_their_types),
        cmocka_unit_test(a_name_that_doubles_at_every_step_is_abandoned),
        cmocka_unit_test(deep_nesting_does_not_exhaust_the_stack),
        cmocka_unit_test(a_damaged_name_gives_text_or_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
