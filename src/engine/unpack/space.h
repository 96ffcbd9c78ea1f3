/* The memory of a program that is being unpacked: regions, whose pages are made when first touched.
 * Beside each byte is the wave of writing that last changed it. */
#pragma once

#include "base/map.h"
#include "base/reader.h"

enum { SPACE_PAGE = 4096, SPACE_CACHED = 256 };

typedef struct {
    uint8_t bytes[SPACE_PAGE];
    uint8_t waves[SPACE_PAGE]; /* 0 if the program has not written the byte. */
    uint8_t *code;             /* A bit for each byte that has been lifted; or NULL. */
    uint64_t address;
    uint32_t writer; /* A store that changed it, as its owner numbers them from 1; or 0. */
    bool is_written;
} Page;

typedef enum { AREA_IMAGE, AREA_STACK, AREA_ALLOCATED, AREA_SYSTEM } AreaKind;

typedef struct {
    uint64_t address, size;
    AreaKind kind;
    Bytes backing;  /* What it starts with; the rest is zeros. */
    uint64_t alias; /* If not 0, its pages are those from that address on. */
} Area;

typedef struct {
    uint64_t address; /* Odd if the slot is free. */
    Page *page;
} CachedPage;

typedef struct {
    CachedPage reads[SPACE_CACHED], writes[SPACE_CACHED]; /* No page with code is in the second. */
    Arena *arena;
    VEC(Area) areas; /* A later one hides those before it. */
    VEC(Page *) pages;
    Map by_address;
    uint64_t next_free;
    uint8_t wave; /* Of what is written now. */
    bool big_endian;
    uint32_t wild_pages; /* Those that are in no area. */
    bool is_lenient;     /* A little of what is in no area is zeros, rather than a fault. */
    bool is_full;        /* It has refused a page or an area, for want of room. */
    bool is_code_stale;  /* Bytes that were lifted have changed. */
    /* Finishes a new page, as a loader would. */
    void (*fill)(void *owner, const Area *area, Page *page);
    void *owner;
} Space;

static inline uint64_t space_round_up(uint64_t size) {
    return (size + SPACE_PAGE - 1) / SPACE_PAGE * SPACE_PAGE;
}

static inline unsigned space_slot(uint64_t address) {
    return address / SPACE_PAGE % SPACE_CACHED;
}

void space_begin(Space *space, Arena *arena);
/* Gives its address, which is chosen if the area has none; or 0 if there is no room. */
uint64_t space_map(Space *space, Area area);
/* Each is NULL if nothing is there. */
const Area *space_area_at(const Space *space, uint64_t address);
Page *space_page(Space *space, uint64_t address);
uint8_t space_wave_at(Space *space, uint64_t address);

/* These give how many bytes they got through. */
uint64_t space_read(Space *space, uint64_t address, void *out, uint64_t size);
/* A wave of 0 is for what a loader or the system writes. */
uint64_t space_write(Space *space, uint64_t address, Bytes bytes, uint8_t wave, uint32_t writer);
/* Numbers of 1 to 8 bytes, in the program's byte order. They keep the page for the next time. */
bool space_load(Space *space, uint64_t address, unsigned size, uint64_t *value);
bool space_store(Space *space, uint64_t address, unsigned size, uint64_t value, uint32_t writer);
/* A copy, with zeros for what is not mapped. */
Bytes space_copy(Space *space, uint64_t address, uint64_t size, Arena *arena);

void space_mark_code(Space *space, uint64_t address, unsigned size);
void space_forget_code(Space *space);
/* Bytes that the program has set to something other than zero. */
uint64_t space_count_written(const Space *space);
