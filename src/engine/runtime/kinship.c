#include "engine/runtime/kinship.h"

#include "base/words.h"

Kinship kinship_load(const char *table, Arena *arena) {
    Kinship kinship = {0};
    for (const char *cells[2]; words_next_row(arena, &table, cells, 2);) {
        TextVec names = words_split(arena, cells[0], ' ');
        vec_each (name, &names) text_map_put(arena, &kinship.by_name, *name, kinship.kin.count);
        vec_push(arena, &kinship.kin, cells[1]);
    }
    return kinship;
}

const char *kinship_find(const Kinship *kinship, const char *name) {
    uint32_t row = text_map_get(&kinship->by_name, name);
    return row == NONE ? NULL : kinship->kin.items[row];
}
