#include "front/access.h"

#include <errno.h>

#include "base/text.h"
#include "base/whole_file.h"

const char *access_expand(const Settings *settings, const char *path, Arena *arena) {
    /* No shell has expanded what a model sends. */
    const char *home = os_home_folder();
    if (home && text_starts_with(path, "~/")) return arena_format(arena, "%s%s", home, path + 1);
    if (!settings->folder || path[0] == '/') return path;
    return arena_format(arena, "%s/%s", settings->folder, path);
}

static bool is_under(const char *root, const char *path) {
    size_t length = strlen(root);
    return text_starts_with(path, root) && (length == 1 || !path[length] || path[length] == '/');
}

bool access_is_within(const TextVec *roots, const char *real_path) {
    vec_each (root, roots) {
        if (is_under(*root, real_path)) return true;
    }
    return false;
}

/* A handle on what the path leads to, if that is allowed; else -1. */
static int hold(const Settings *settings, const char *path) {
    Arena arena = {0};
    int handle = os_open_handle(path);
    const char *real_path = handle < 0 ? NULL : os_descriptor_path(&arena, handle);
    const char *store = os_real_path(&arena, settings->home);
    bool is_allowed = real_path && access_is_within(&settings->roots, real_path) &&
                      !(store && is_under(store, real_path));
    arena_free(&arena);
    if (!is_allowed) os_close(handle);
    return is_allowed ? handle : -1;
}

bool access_exists(const Settings *settings, const char *path) {
    if (!settings->roots.count) return os_path_exists(path);
    int handle = hold(settings, path);
    os_close(handle);
    return handle >= 0;
}

bool access_refuse(const Settings *settings, const char *path, Error *error) {
    error_set(
        error,
        "%.400s is not within what --restrict-path allows, or does not exist; allowed:", path);
    vec_each (root, &settings->roots) error_set(error, "%s %s", error->message, *root);
    return false;
}

bool access_open(const Settings *settings, const char *path, Arena *arena, InputFile *file,
                 Error *error) {
    *file = (InputFile){path, .descriptor = -1};
    if (settings->roots.count) {
        int handle = hold(settings, path);
        if (handle < 0) return access_refuse(settings, path, error);
        file->descriptor = os_reopen_regular(handle, path, &file->state, error);
        os_close(handle);
    } else {
        file->descriptor = os_open_regular(path, &file->state, error);
    }
    if (file->descriptor < 0) return false;
    const char *real_path = os_descriptor_path(arena, file->descriptor);
    file->real_path = real_path ? real_path : path;
    return true;
}

const char *access_for_writing(const Settings *settings, const char *path, Arena *arena,
                               int *holder, Error *error) {
    *holder = -1;
    if (!settings->roots.count) return path;
    const char *slash = strrchr(path, '/');
    int folder = hold(settings, slash ? arena_text(arena, path, slash + 1 - path) : ".");
    if (folder < 0) {
        access_refuse(settings, path, error);
        return NULL;
    }
    *holder = os_create_within(folder, slash ? slash + 1 : path);
    os_close(folder);
    if (*holder >= 0) return os_descriptor_alias(arena, *holder);
    error_set(error, "cannot write %s: %s", path,
              errno == ELOOP ? "it is a link, and --restrict-path follows none" : strerror(errno));
    return NULL;
}

bool access_write(const Settings *settings, const char *path, const char *kind, const char *opening,
                  Bytes bytes, Error *error) {
    Arena arena = {0};
    int holder;
    const char *allowed = access_for_writing(settings, path, &arena, &holder, error);
    bool is_written = allowed &&
                      (os_is_absent_or_starts_with(allowed, opening) ||
                       error_set(error, "%s exists and is no %s; name another file", path, kind)) &&
                      (whole_file_write(allowed, bytes) ||
                       error_set(error, "cannot write %s: %s", path, strerror(errno)));
    os_close(holder);
    arena_free(&arena);
    return is_written;
}
