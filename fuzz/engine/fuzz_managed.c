/* The interpreter of IL with its models, and what .NET programs carry. */
#include "engine/asking.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Sample sample = {0};
    if (asking_load(&sample, (Bytes){data, size}, "\"profile\": \"fast\""))
        ASK(&sample, "members", "{}");
    sample_free(&sample);
    return 0;
}
