#include "engine/decompile/languages/language.h"

/* The first that claims a function has it. */
static const Language *const languages[] = {&go_language, &cpp_language};

const Language *language_of(const Decompiler *decompiler, uint32_t function) {
    for (size_t i = 0; i < COUNT_OF(languages); i++) {
        if (languages[i]->claims(decompiler, function)) return languages[i];
    }
    return &c_language;
}
