/* A user's set of signatures. It is also tried as the inside of a build, which no fuzzer would get
 * through the checksum of its compression. */
#include <zlib.h>

#include "engine/asking.h"

static void recognise_with(Bytes set) {
    Sample sample = {.signatures = set};
    if (asking_load(&sample, asking_fixed_sample(), "\"no_built_in_signatures\": true"))
        asking_about_code(&sample, 1);
    sample_free(&sample);
}

static void open_inside(Bytes plain, Arena *arena) {
    uLongf size = compressBound(plain.size);
    uint8_t *packed = arena_new(arena, uint8_t, size);
    if (compress2(packed, &size, plain.data, plain.size, Z_NO_COMPRESSION)) abort();
    size_t columns = plain.size ? 4 * (size_t)plain.data[0] : 0;
    Bytes zeros = {arena_new(arena, uint8_t, columns + 1), columns};
    signatures_open(&(Build){.exacts = zeros, .uses = zeros, .packed = {packed, size}}, arena,
                    &(Roster){0});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Bytes input = {arena_copy(&arena, data, size), size};
    recognise_with(input);
    open_inside(input, &arena);
    arena_free(&arena);
    return 0;
}
