/* Base64, which also carries bytes in JSON. */
#pragma once

#include "base/reader.h"
#include "base/text.h"

void text_add_base64(Text *text, Bytes bytes);
/* Either alphabet, with or without padding and line breaks. */
bool base64_decode(Bytes text, Arena *arena, Bytes *bytes);
