/* The parts of `decode` that start from what the user gives. */
#pragma once

#include "engine/query/request.h"

/* Bytes as people give them: hex, "text:...", "utf16:...", "at:TARGET,SIZE", or a hash of those. */
bool decode_parse_bytes(Request *request, const char *text, Bytes *bytes);
/* Adds an item to the result's "data": what the bytes are, and some as hex or text. */
json_t *decode_put_data(Request *request, Bytes bytes);

/* Applies the arguments `key` and `steps` to bytes, and adds the outcome to "data". */
bool decode_transform(Request *request, Bytes bytes);
/* Interprets the function `target` on the argument `args`. */
bool decode_interpret(Request *request);
