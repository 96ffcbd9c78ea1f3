#include "front/batch/files.h"

#include <unistd.h>

#include "front/access.h"
#include "protocol/fields.h"

enum { MOST_DEPTH = 64 };

static const char *as_written(Arena *arena, const char *path) {
    json_t *line = json_object();
    put_text(line, "path", path);
    const char *written = arena_format(arena, "%s", field_text(line, "path"));
    json_decref(line);
    return written;
}

const char *files_stamp(Arena *arena, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) return "";
    return arena_format(arena, "%jd %jd.%09ld", (intmax_t)status.st_size,
                        (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

static void add_path(FileList *files, const char *path, unsigned depth) {
    Arena *arena = files->arena;
    struct stat status;
    bool is_there = access_exists(files->settings, path) &&
                    (depth ? lstat(path, &status) : stat(path, &status)) == 0;
    if (is_there && S_ISDIR(status.st_mode) && depth < MOST_DEPTH &&
        access(path, R_OK | X_OK) == 0) {
        /* The user may have named a link, which is only listed with a slash after it. */
        TextVec names = os_list_folder(arena, depth ? path : arena_format(arena, "%s/", path));
        vec_sort(&names, vec_by_text);
        vec_each (name, &names)
            add_path(
                files,
                arena_format(arena, "%s%s%s", path, text_ends_with(path, "/") ? "" : "/", *name),
                depth + 1);
    } else if (!depth || (is_there && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))) {
        const char *written = as_written(arena, path);
        uint32_t twin = text_map_get(&files->listed, written);
        bool is_output = is_there && status.st_dev == files->output_status.st_dev &&
                         status.st_ino == files->output_status.st_ino;
        if (is_output || (twin != NONE && text_equal(files->paths.items[twin], path))) return;
        text_map_put(arena, &files->listed, written, files->paths.count);
        vec_push(arena, &files->paths, path);
    }
}

void files_add(FileList *files, const char *path) {
    add_path(files, path, 0);
}
