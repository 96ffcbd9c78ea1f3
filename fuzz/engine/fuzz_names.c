/* Mangled names. */
#include "engine/runtime/demangle/demangle.h"
#include "fuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    const char *symbol = arena_text(&arena, (const char *)data, size);
    demangle_name(symbol, &arena);
    demangle_signature(symbol, &arena);
    arena_free(&arena);
    return 0;
}
