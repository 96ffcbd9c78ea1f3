/* Electron's ASAR: a tree of folders in JSON, and after it the files, end to end. */
#include <jansson.h>

#include "base/words.h"
#include "engine/bundle/readers.h"

enum { TREE_OFFSET = 16, LARGEST_TREE = 64 << 20, LARGEST_MANIFEST = 1 << 20 };

typedef struct {
    const char *path; /* Empty, or with its last slash. */
    json_t *files;
} Folder;

static BundleMember read_file(const json_t *file, const char *path, Bytes data) {
    BundleMember member = {path, "asar", .role = ROLE_DATA};
    const char *digits = json_string_value(json_object_get(file, "offset"));
    uint64_t offset;
    if (json_is_true(json_object_get(file, "unpacked"))) {
        member.obstacle =
            "it is kept beside the archive, in the folder whose name ends in .unpacked";
    } else if (!digits || !words_parse_digits(digits, 10, &offset)) {
        member.obstacle = "its entry is damaged";
    } else {
        bundle_place(&member, data, offset,
                     (uint64_t)json_integer_value(json_object_get(file, "size")));
    }
    return member;
}

/* The script that package.json names, perhaps without its extension. */
static const char *find_main(Bundle *bundle, const json_t *files, Bytes data) {
    Bytes text = read_file(json_object_get(files, "package.json"), "", data).stored;
    json_t *manifest =
        json_loadb((const char *)text.data, MIN(text.size, LARGEST_MANIFEST), 0, NULL);
    const char *name = json_string_value(json_object_get(manifest, "main"));
    if (!name) name = "index.js";
    name = arena_format(&bundle->arena, "%s", name + (text_starts_with(name, "./") ? 2 : 0));
    json_decref(manifest);
    return name;
}

static Role role_of(const char *path, const char *entry) {
    if (text_starts_with(path, entry) &&
        (!path[strlen(entry)] || words_contain(".js|/index.js", path + strlen(entry))))
        return ROLE_ENTRY;
    if (!bundle_has_extension(path, "js|mjs|cjs|jsc")) return ROLE_DATA;
    return strstr(path, "node_modules/") ? ROLE_LIBRARY : ROLE_LOGIC;
}

static void list_tree(Bundle *bundle, json_t *root, Bytes data) {
    const char *entry = find_main(bundle, root, data), *name;
    VEC(Folder) folders = {0};
    vec_push(&bundle->arena, &folders, {"", root});
    for (uint32_t i = 0; i < folders.count; i++) {
        json_t *file;
        json_object_foreach (folders.items[i].files, name, file) {
            json_t *files = json_object_get(file, "files");
            const char *path = arena_format(&bundle->arena, "%.700s%.300s%s", folders.items[i].path,
                                            name, files ? "/" : "");
            if (files) vec_push(&bundle->arena, &folders, {path, files});
            if (files || json_object_get(file, "link")) continue;
            BundleMember member = read_file(file, path, data);
            member.role = role_of(path, entry);
            if (!bundle_add(bundle, member)) return;
        }
    }
}

void asar_list(Bundle *bundle) {
    const Image *image = bundle->image;
    if (image->format != FORMAT_RAW || !image_has_trait(image, "electron")) return;
    Reader header = reader_at(image->file, 4, TREE_OFFSET - 4);
    uint64_t data_offset = 8 + (uint64_t)read_u32(&header);
    reader_skip(&header, 4);
    uint32_t size = read_u32(&header);
    Bytes text = bytes_slice(image->file, TREE_OFFSET, MIN(size, LARGEST_TREE));
    json_t *tree = json_loadb((const char *)text.data, text.size,
                              JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, NULL);
    if (!tree) bundle_note(bundle, "The ASAR archive's list of files is damaged, or too large.");
    list_tree(bundle, json_object_get(tree, "files"),
              bytes_slice(image->file, data_offset, SIZE_MAX));
    json_decref(tree);
}
