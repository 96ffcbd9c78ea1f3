/* What languages and debug information say, and the analysis that believes it. */
#include "engine/asking.h"

enum { LARGEST_ANALYSED = 64 << 10 };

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
        }
    }
    sample_free(&sample);
    return 0;
}
