/* Finding bytes in a large file. */
#pragma once

#include "base/reader.h"

/* As memmem, and as safe from a text that is made to be slow; faster where there is AVX2. */
const uint8_t *bytes_find(Bytes text, const void *wanted, size_t size);
