/* The JSON of a frame from a worker, which must be read and written as Jansson would. */
#include "fuzzer.h"
#include "support/json_agreement.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (json_agreement((Bytes){data, size}) == DISAGREED) abort();
    return 0;
}
