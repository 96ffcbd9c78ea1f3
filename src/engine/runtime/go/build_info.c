/* The record that `go version -m` prints. */
#include "base/words.h"
#include "engine/runtime/go/go.h"

enum { HEADER_SIZE = 32, HAS_INLINE_TEXT = 2, FRAME_SIZE = 16, LONGEST_RECORD = 1 << 20 };

static Bytes pointed_string(const Metadata *metadata, uint64_t slot) {
    uint64_t header = metadata_word(metadata, slot);
    return bytes_slice(image_bytes_at(metadata->image, metadata_word(metadata, header)), 0,
                       metadata_word(metadata, header + metadata->word));
}

static const char *read_modules(Image *image, const char *text) {
    const char *cells[3], *main_module = "";
    while (words_next_row(&image->arena, &text, cells, 3)) {
        const char *equals = strchr(cells[1], '=');
        if (text_equal(cells[0], "path")) {
            loader_add_fact(image, NULL, "go_package", "%s", cells[1]);
            main_module = cells[1];
        } else if (words_contain("mod|dep", cells[0])) {
            vec_push(&image->arena, &image->packages, {cells[1], cells[2]});
            if (cells[0][0] == 'm') main_module = cells[1];
        } else if (text_equal(cells[0], "=>") && image->packages.count) {
            Package *last = &vec_last(&image->packages);
            last->version =
                arena_format(&image->arena, "%.80s => %s %s", last->version, cells[1], cells[2]);
        } else if (text_equal(cells[0], "build") && equals) {
            const char *key = arena_text(&image->arena, cells[1], (size_t)(equals - cells[1]));
            if (!text_equal(key, "DefaultGODEBUG"))
                loader_add_fact(image, "go_build", key, "%s", equals + 1);
        }
    }
    return main_module;
}

const char *go_read_build_info(Metadata *metadata) {
    static const char magic[] = "\xff Go buildinf:";
    Image *image = metadata->image;
    AddressVec places = metadata_find(metadata, magic, strlen(magic));
    vec_each (place, &places) {
        Reader reader = image_reader(image, *place + strlen(magic));
        uint8_t word = read_u8(&reader), flags = read_u8(&reader);
        if (*place % 16 || word != metadata->word) continue;
        reader_skip(&reader, HEADER_SIZE - strlen(magic) - 2);
        Bytes texts[2];
        for (unsigned i = 0; i < 2; i++) {
            texts[i] = flags & HAS_INLINE_TEXT ? read_bytes(&reader, read_uleb128(&reader))
                                               : pointed_string(metadata, *place + 16 + i * word);
        }
        if (!texts[0].size) {
            metadata_note_limitation(metadata, "Go's build information is damaged, so its "
                                               "version and modules are not known.");
            return "";
        }
        loader_add_fact(image, NULL, "go_version", "%s",
                        loader_padded_name(image, bytes_slice(texts[0], 0, 80)));
        if (texts[1].size <= 2 * FRAME_SIZE) return "";
        size_t size = MIN(texts[1].size - 2 * FRAME_SIZE, LONGEST_RECORD);
        return read_modules(image,
                            loader_padded_name(image, bytes_slice(texts[1], FRAME_SIZE, size)));
    }
    return "";
}
