/* A case gets 256 bytes at p, aligned to 32, a length n from 1 to 200, and any two numbers. What it
 * returns and what it leaves in the bytes are compared.
 *
 * A case must do the same on every target. So it has no undefined behaviour, no `long`, and no
 * arithmetic on a plain `char`; and its `float` sums are exact, since the x87 keeps more bits. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32
#define EXPORTED __declspec(dllexport)
#else
#define EXPORTED
#endif

#define CASE(name) EXPORTED uint32_t name(uint8_t *p, uint32_t n, uint32_t a, uint32_t b)
#define APART static __attribute__((noinline))

/* For reading the bytes as wider numbers. */
typedef int16_t __attribute__((may_alias)) I16;
typedef uint16_t __attribute__((may_alias)) U16;
typedef int32_t __attribute__((may_alias)) I32;
typedef uint32_t __attribute__((may_alias)) U32;
typedef int64_t __attribute__((may_alias)) I64;
typedef uint64_t __attribute__((may_alias)) U64;

#define JOIN(high, low) ((uint64_t)(high) << 32 | (low))
#define FOLD(wide) ((uint32_t)((uint64_t)(wide) >> 32) * 31 + (uint32_t)(wide))
#define ROTATE(x, by) ((x) << (by) | (x) >> (32 - (by)))
