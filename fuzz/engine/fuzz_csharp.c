/* .NET assemblies: their catalog, and each method and type as C#. */
#include "engine/asking.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Sample sample = {0};
    if (asking_load(&sample, (Bytes){data, size}, "\"profile\": \"fast\"") &&
        sample.image.assembly) {
        ASK(&sample, "decompile", "{\"all\": true, \"limit\": 200}");
        ASK(&sample, "decompile", "{\"all\": true, \"compilable\": true}");
    }
    sample_free(&sample);
    return 0;
}
