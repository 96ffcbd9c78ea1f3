/* Stands in for Csmith's run-time header, to make a case of its program: each global that Csmith
 * would add to a checksum goes into the result and into the next of the bytes. */
#include <float.h>
#include <limits.h>
#include <math.h>

#include "case.h"

#define STATIC static inline
#define FUNC_NAME(name) safe_##name
#define UNDEFINED(value) (value)
#define LOG_INDEX
#define LOG_EXEC
#include <safe_math.h>

static uint32_t checksum;

APART void add_to_checksum(uint8_t *byte, uint64_t value) {
    checksum = checksum * 16777619 + FOLD(value);
    *byte += FOLD(value) % 251;
}

#define platform_main_begin() n = 0
#define crc32_gentab()
#define transparent_crc(value, name, is_printed) add_to_checksum(p + n++ % 256, value)
#define platform_main_end(sum, is_printed) return checksum
