#include "engine/decompile/languages/language.h"

/* The first that claims a function has it. */
static const Language *const languages[] = {&go_language, &rust_language, &cpp_language};

void languages_prepare(Decompiler *decompiler) {
    for (size_t i = 0; i < COUNT_OF(languages); i++) {
        if (languages[i]->prepare) languages[i]->prepare(decompiler);
    }
}

const Language *language_of(const Decompiler *decompiler, uint32_t function) {
    for (size_t i = 0; i < COUNT_OF(languages); i++) {
        if (languages[i]->claims(decompiler, function)) return languages[i];
    }
    return &c_language;
}
