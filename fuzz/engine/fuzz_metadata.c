/* What languages and debug information say, and the analysis that believes it. */
#include <inttypes.h>

#include "engine/asking.h"

enum { LARGEST_ANALYSED = 64 << 10, MOST_TABLES = 6 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Sample sample = {0};
    Bytes file = {data, size};
    /* A PDB is read only beside its program. */
    if (size > 9 && !memcmp(data, "Microsoft", 9)) {
        static Bytes program;
        if (!program.size) program = fuzzer_map("sample.exe");
        sample.debug_file = file;
        file = program;
    }
    if (asking_load(&sample, file, "\"profile\": \"fast\"")) {
        ASK(&sample, "info", "{\"detail\": \"packages\"}");
        if (file.size <= LARGEST_ANALYSED) {
            ASK(&sample, "functions", "{\"kind\": \"types\"}");
            asking_about_code(&sample, 3);
            for (uint32_t i = 0; i < MIN(sample.image.exception_tables.count, MOST_TABLES); i++)
                ASK(&sample, "decompile", "{\"target\": [\"%#" PRIx64 "\"], \"compilable\": %s}",
                    sample.image.exception_tables.items[i].owner,
                    (size + i) % 8 ? "false" : "true");
        }
    }
    sample_free(&sample);
    return 0;
}
