#include "engine/decompile/languages/go/checks.h"
#include "engine/decompile/languages/language.h"

static bool claims(const Decompiler *decompiler, uint32_t function) {
    (void)function;
    return image_has_trait(decompiler->image, "go");
}

const Language go_language = {"go", claims, .rewrite_flow = go_drop_checks};
