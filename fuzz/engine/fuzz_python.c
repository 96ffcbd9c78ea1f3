/* Python bytecode. The last byte chooses the version, so that one seed serves for all. */
#include <stdlib.h>

#include "engine/asking.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const uint16_t magics[] = {3394, 3413, 3425, 3439, 3495, 3531, 3571, 3627};
    if (size < 4) return 0;
    uint8_t *copy = malloc(size);
    memcpy(copy, data, size);
    if (data[size - 1] & 0x80) memcpy(copy, &magics[data[size - 1] % COUNT_OF(magics)], 2);
    Sample sample = {0};
    if (asking_load(&sample, (Bytes){copy, size}, "\"profile\": \"fast\"")) {
        if (size % 4 == 0) asking_about_code(&sample, 8);
        ASK(&sample, "members", "{}");
        /* Listings and rules cost far more than the reading, so few inputs pay for them. */
        if (size % 64 == 0) ASK(&sample, "evidence", "{}");
    }
    sample_free(&sample);
    free(copy);
    return 0;
}
