/* Archives, installers, file systems and dumps, and the codec that only NSIS has. */
#include "engine/asking.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Sample sample = {0};
    expand(CODEC_NSIS_BZIP2, (Bytes){data, size}, 1 << 20, &sample.arena);
    if (asking_load(&sample, (Bytes){data, size}, "")) {
        json_t *listed = asking_for(&sample, "members", "{\"limit\": 8}");
        for (size_t id = field_count(listed, "members"); id; id--)
            ASK(&sample, "member", "{\"id\": %zu, \"room\": 1000000}", id);
        json_decref(listed);
        ASK(&sample, "evidence", "{\"without_code\": true}");
    }
    sample_free(&sample);
    return 0;
}
