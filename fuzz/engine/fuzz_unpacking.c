/* The interpreter of packers with its models of the systems, and the codecs of `decode`. */
#include "engine/asking.h"
#include "engine/unpack/transforms.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Sample sample = {0};
    Bytes bytes = {data, size};
    transform_lznt1(bytes, &(Text){&sample.arena});
    transform_aplib(bytes, &(Text){&sample.arena});
    if (asking_load(&sample, bytes, "")) ASK(&sample, "members", "{\"limit\": 8}");
    sample_free(&sample);
    return 0;
}
