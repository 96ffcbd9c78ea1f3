/* The front without workers. Its store is in a folder that it may not leave, it is offline, and
 * "sample" is the binary that calls mean. */
#pragma once

#include "front/call/call.h"
#include "fuzzer.h"

Backend *stage_backend(void);
/* From now on a worker answers with the member that its method names. NULL restores those of the
 * file "replies.json". */
void stage_set_replies(const json_t *given);

/* A mutation of JSON that is JSON, for LLVMFuzzerCustomMutator. */
size_t stage_mutate_json(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
