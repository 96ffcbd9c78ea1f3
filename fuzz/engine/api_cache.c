/* Reading the declarations of APIs takes longer than most inputs, so each set is read once. */
#include "base/map.h"
#include "base/text.h"
#include "engine/types/api.h"

const Api *fresh_api(Arena *arena, const Image *image) __asm__("__real_api_load");
const Api *kept_api(Arena *scratch, const Image *image) __asm__("__wrap_api_load");

const Api *kept_api(Arena *scratch, const Image *image) {
    static Arena arena;
    static TextMap by_system;
    static VEC(const Api *) apis;
    const char *key = arena_format(scratch, "%s %u %u %d", image->arch ? image->arch : "",
                                   image->bits, image->format, image->big_endian);
    uint32_t index = text_map_get(&by_system, key);
    if (index == NONE) {
        text_map_put(&arena, &by_system, arena_format(&arena, "%s", key), index = apis.count);
        vec_push(&arena, &apis, fresh_api(&arena, image));
    }
    return apis.items[index];
}
