/* Changed bytes are seldom JSON, so most mutations change one value in the tree instead. */
#include "base/map.h"
#include "front/stage.h"

/* libFuzzer's own. It is absent when inputs are only replayed. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room) __attribute__((weak));

typedef struct {
    json_t *parent, *value;
    const char *key; /* NULL in a list. */
    size_t index;
} Place;

typedef VEC(Place) Places;

static Places places_in(json_t *root, Arena *arena) {
    Places places = {0};
    vec_push(arena, &places, {NULL, root});
    for (uint32_t i = 0; i < places.count; i++) {
        json_t *parent = places.items[i].value, *value;
        const char *key;
        json_object_foreach (parent, key, value) vec_push(arena, &places, {parent, value, key});
        for (size_t k = 0; k < json_array_size(parent); k++)
            vec_push(arena, &places, {parent, json_array_get(parent, k), NULL, k});
    }
    return places;
}

static json_t *mutated_text(const json_t *value) {
    char text[2048] = "";
    size_t length = MIN(json_string_length(value), sizeof text / 2);
    if (length) memcpy(text, json_string_value(value), length);
    return json_stringn(text, LLVMFuzzerMutate((uint8_t *)text, MAX(length, 1), sizeof text));
}

static json_t *replacement(const Places *places, const json_t *old, uint64_t chance) {
    static const json_int_t numbers[] = {0, 1, -1, 255, 1 << 16, INT32_MAX, 1LL << 32, INT64_MAX};
    uint64_t more = chance >> 8;
    switch (chance % 10) {
    case 0: return json_integer(numbers[more % COUNT_OF(numbers)]);
    case 1: return more % 3 ? json_boolean(more % 2) : json_null();
    case 2: return more % 3 ? (more % 2 ? json_array() : json_object()) : json_real(1e300);
    case 3: return json_pack("[oo]", json_deep_copy(old), json_deep_copy(old));
    case 4:
    case 5: return json_deep_copy(places->items[more % places->count].value);
    case 6: return NULL;
    default: return mutated_text(old);
    }
}

size_t stage_mutate_json(uint8_t *data, size_t size, size_t room, unsigned seed) {
    json_t *root = seed % 16 ? json_loadb((const char *)data, size, 0, NULL) : NULL;
    Arena arena = {0};
    Places places = places_in(root, &arena);
    size_t length = 0;
    char *made = arena_new(&arena, char, room);
    if (places.count > 1) {
        Place place = places.items[1 + map_mix(1, seed) % (places.count - 1)];
        json_t *value = replacement(&places, place.value, map_mix(2, seed));
        /* Under the name of another member, a value adds an argument or a field. */
        const char *other = places.items[map_mix(3, seed) % places.count].key;
        const char *key = place.key && other && seed % 5 == 0 ? other : place.key;
        if (key) key = arena_format(&arena, "%s", key);
        if (!value) {
            key ? json_object_del(place.parent, key) : json_array_remove(place.parent, place.index);
        } else {
            key ? json_object_set_new(place.parent, key, value)
                : json_array_set_new(place.parent, place.index, value);
        }
        length = json_dumpb(root, made, room, JSON_COMPACT);
    }
    bool fits = length && length <= room;
    if (fits) memcpy(data, made, length);
    json_decref(root);
    arena_free(&arena);
    return fits ? length : LLVMFuzzerMutate(data, size, room);
}
