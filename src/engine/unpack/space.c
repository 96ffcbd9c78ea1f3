#include "engine/unpack/space.h"

enum {
    MOST_PAGES = 1 << 16,
    MOST_AREAS = 4096,
    LARGEST_AREA = 1 << 30,
    GRAIN = 1 << 16,
    MOST_WILD_PAGES = 12
};

static void empty_caches(Space *space) {
    for (unsigned i = 0; i < SPACE_CACHED; i++)
        space->reads[i] = space->writes[i] = (CachedPage){1};
}

void space_begin(Space *space, Arena *arena) {
    *space = (Space){.arena = arena, .next_free = 0x20000000, .wave = 1};
    empty_caches(space);
}

static uint64_t find_room(Space *space, uint64_t size) {
    for (unsigned tries = 0; tries < MOST_AREAS; tries++) {
        uint64_t address = space->next_free, end = address + size;
        bool is_free = true;
        vec_each (area, &space->areas) {
            if (area->address >= address + size || area->address + area->size <= address) continue;
            is_free = false;
            end = area->address + area->size;
        }
        space->next_free = (end / GRAIN + 2) * GRAIN;
        if (is_free) return space->next_free >> 32 ? 0 : address;
    }
    return 0;
}

uint64_t space_map(Space *space, Area area) {
    area.size = space_round_up(MAX(area.size, 1) + area.address % SPACE_PAGE);
    area.address -= area.address % SPACE_PAGE;
    bool fits = area.size - 1 < LARGEST_AREA && space->areas.count < MOST_AREAS;
    bool is_placed = area.address;
    if (fits && !is_placed) area.address = find_room(space, area.size);
    space->is_full |= space->areas.count == MOST_AREAS;
    if (!fits || !area.address) return 0;
    vec_push(space->arena, &space->areas, area);
    if (!is_placed || !space->pages.count) return area.address;
    for (uint64_t at = 0; at < area.size; at += SPACE_PAGE) {
        uint32_t index = map_get(&space->by_address, area.address + at);
        if (index == NONE) continue;
        space->is_code_stale |= space->pages.items[index]->code != NULL;
        map_put(space->arena, &space->by_address, area.address + at, NONE);
    }
    empty_caches(space);
    return area.address;
}

const Area *space_area_at(const Space *space, uint64_t address) {
    for (uint32_t i = space->areas.count; i--;) {
        const Area *area = &space->areas.items[i];
        if (address - area->address < area->size) return area;
    }
    return NULL;
}

static uint32_t add_page(Space *space, uint64_t address) {
    const Area *area = space_area_at(space, address);
    space->is_full |= space->pages.count == MOST_PAGES;
    if ((!area && (!space->is_lenient || ++space->wild_pages > MOST_WILD_PAGES)) ||
        space->pages.count == MOST_PAGES)
        return NONE;
    Page *page = arena_new(space->arena, Page, 1);
    page->address = address;
    Bytes backing =
        area ? bytes_slice(area->backing, address - area->address, SPACE_PAGE) : (Bytes){0};
    if (backing.size) memcpy(page->bytes, backing.data, backing.size);
    if (area && space->fill) space->fill(space->owner, area, page);
    vec_push(space->arena, &space->pages, page);
    map_put(space->arena, &space->by_address, address, space->pages.count - 1);
    return space->pages.count - 1;
}

Page *space_page(Space *space, uint64_t address) {
    address -= address % SPACE_PAGE;
    uint32_t index = map_get(&space->by_address, address);
    if (index != NONE) return space->pages.items[index];
    const Area *area = space_area_at(space, address);
    uint64_t source = area && area->alias ? area->alias + address - area->address : address;
    index = map_get(&space->by_address, source);
    if (index == NONE) index = add_page(space, source);
    if (index == NONE) return NULL;
    map_put(space->arena, &space->by_address, address, index);
    return space->pages.items[index];
}

uint8_t space_wave_at(Space *space, uint64_t address) {
    const Page *page = space_page(space, address);
    return page ? page->waves[address % SPACE_PAGE] : 0;
}

uint64_t space_read(Space *space, uint64_t address, void *out, uint64_t size) {
    uint64_t done = 0;
    for (const Page *page; done < size && (page = space_page(space, address + done));) {
        uint64_t at = (address + done) % SPACE_PAGE, part = MIN(size - done, SPACE_PAGE - at);
        memcpy((uint8_t *)out + done, page->bytes + at, part);
        done += part;
    }
    return done;
}

uint64_t space_write(Space *space, uint64_t address, Bytes bytes, uint8_t wave, uint32_t writer) {
    uint64_t done = 0;
    for (Page *page; done < bytes.size && (page = space_page(space, address + done));) {
        uint64_t at = (address + done) % SPACE_PAGE, part = MIN(bytes.size - done, SPACE_PAGE - at);
        for (uint64_t i = at; page->code && i < at + part; i++)
            space->is_code_stale |= page->code[i / 8] >> i % 8 & 1;
        memcpy(page->bytes + at, bytes.data + done, part);
        memset(page->waves + at, wave, part);
        page->is_written |= wave != 0;
        if (writer) page->writer = writer;
        done += part;
    }
    return done;
}

static uint64_t in_order(const Space *space, uint64_t value, unsigned size) {
    return space->big_endian ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
}

bool space_load(Space *space, uint64_t address, unsigned size, uint64_t *value) {
    uint64_t raw = 0;
    if (space_read(space, address, &raw, size) != size) return false;
    *value = in_order(space, raw, size);
    space->reads[space_slot(address)] =
        (CachedPage){address - address % SPACE_PAGE, space_page(space, address)};
    return true;
}

bool space_store(Space *space, uint64_t address, unsigned size, uint64_t value, uint32_t writer) {
    value = in_order(space, value, size);
    if (space_write(space, address, (Bytes){(const uint8_t *)&value, size}, space->wave, writer) !=
        size)
        return false;
    Page *page = space_page(space, address);
    if (!page->code && writer)
        space->writes[space_slot(address)] = (CachedPage){address - address % SPACE_PAGE, page};
    return true;
}

Bytes space_copy(Space *space, uint64_t address, uint64_t size, Arena *arena) {
    uint8_t *copy = arena_new(arena, uint8_t, size + 1);
    for (uint64_t done = 0, part; done < size; done += part) {
        uint64_t at = address + done;
        part = MIN(size - done, SPACE_PAGE - at % SPACE_PAGE);
        const Area *area = space_area_at(space, at);
        /* Zeros that nothing has touched need no page. */
        if (map_get(&space->by_address, at - at % SPACE_PAGE) != NONE ||
            (area && (area->alias || area->backing.size || area->kind == AREA_IMAGE)))
            space_read(space, at, copy + done, part);
    }
    return (Bytes){copy, size};
}

void space_mark_code(Space *space, uint64_t address, unsigned size) {
    for (uint64_t at = address; at != address + size; at++) {
        Page *page = space_page(space, at);
        if (!page) return;
        if (!page->code) {
            page->code = arena_new(space->arena, uint8_t, SPACE_PAGE / 8);
            empty_caches(space);
        }
        page->code[at % SPACE_PAGE / 8] |= (uint8_t)(1 << at % 8);
    }
}

void space_forget_code(Space *space) {
    vec_each (page, &space->pages) {
        if ((*page)->code) memset((*page)->code, 0, SPACE_PAGE / 8);
    }
    space->is_code_stale = false;
}

uint64_t space_count_written(const Space *space) {
    uint64_t count = 0;
    vec_each (item, &space->pages) {
        const Page *page = *item;
        for (unsigned i = 0; page->is_written && i < SPACE_PAGE; i++)
            count += page->waves[i] && page->bytes[i];
    }
    return count;
}
