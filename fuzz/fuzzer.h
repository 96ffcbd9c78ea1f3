/* What every fuzzer defines. One that needs a program reads the file "sample" in its folder. */
#pragma once

#include <stdio.h>

#include "base/os_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline Bytes fuzzer_map(const char *path) {
    Bytes file = {0};
    FileState state;
    Error error;
    int descriptor = os_open_regular(path, &state, &error);
    if (descriptor < 0 || !os_map_file(descriptor, &file)) {
        fprintf(stderr, "cannot read %s\n", path);
        abort();
    }
    os_close(descriptor);
    return file;
}
