/* Stands in for libFuzzer: runs each file that is named. */
#include "fuzzer.h"

int main(int count, char **paths) {
    for (int i = 1; i < count; i++) {
        Bytes input = fuzzer_map(paths[i]);
        LLVMFuzzerTestOneInput(input.data, input.size);
    }
    printf("ran %d inputs\n", count - 1);
    fflush(stdout);
    _Exit(0); /* A server's threads are still running. */
}
