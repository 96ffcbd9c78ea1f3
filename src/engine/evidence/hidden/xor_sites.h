/* Code that loads data, XORs it and stores the result. Ciphers, checksums and graphics do that as
 * well as decoders, so a site alone proves nothing. */
#pragma once

#include "engine/analysis/program.h"

typedef struct {
    uint64_t address; /* Of the XOR. */
    uint32_t function;
    uint32_t width; /* The bytes stored in one turn of the loop; 0 if it is in no loop. */
    uint8_t key;    /* If every byte is XORed with one constant; else 0. */
} XorSite;

typedef VEC(XorSite) XorSiteVec;

/* Adds a function's small loops that XOR memory, one site for each. */
void xor_sites_in_loops(const Program *program, uint32_t function, Arena *arena, XorSiteVec *sites);
/* Adds its sites whether or not they are in loops, for decoders that the compiler unrolled. */
void xor_sites_unrolled(const Program *program, uint32_t function, Arena *arena, XorSiteVec *sites);
