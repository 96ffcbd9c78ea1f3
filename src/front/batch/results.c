#include "front/batch/results.h"

#include <errno.h>
#include <sys/file.h>
#include <unistd.h>

#include "front/agent/verdict.h"

/* Whether an earlier line says what this run would: of the same file, by the same model. */
static bool still_holds(Call *call, const json_t *line, const char *path) {
    const json_t *investigator = json_object_get(line, "investigator");
    return field_has(line, "verdict") && !field_has(investigator, "failure") &&
           field_is(line, "stamp", files_stamp(&call->arena, path)) &&
           text_equal(field_text(investigator, "model"),
                      verdict_wants_model(call) ? call->settings->model : "") &&
           (field_flag(line, "intel") || !field_flag(call->arguments, "intel"));
}

bool results_resume(Call *call, FILE *earlier, FileList *files, Evaluation *evaluation) {
    /* Where each file's last line that holds starts, plus one. */
    off_t *starts = arena_new(&call->arena, off_t, files->paths.count), end = 0;
    char *text = NULL;
    size_t capacity = 0;
    uint32_t kept = 0;
    for (ssize_t length;
         (length = getline(&text, &capacity, earlier)) > 0 && text[length - 1] == '\n';
         end += length) {
        json_t *line = json_loads(text, 0, NULL);
        uint32_t index = text_map_get(&files->listed, field_text(line, "path"));
        if (index != NONE && !field_flag(call->arguments, "fresh"))
            starts[index] = still_holds(call, line, files->paths.items[index]) ? end + 1 : 0;
        json_decref(line);
    }
    free(text);
    bool is_read = feof(earlier);
    for (uint32_t i = 0; i < files->paths.count; i++) {
        json_t *line = starts[i] && fseeko(earlier, starts[i] - 1, SEEK_SET) == 0
                           ? json_loadf(earlier, JSON_DISABLE_EOF_CHECK, NULL)
                           : NULL;
        if (line) evaluation_add(evaluation, line);
        if (!line) files->paths.items[kept++] = files->paths.items[i];
        json_decref(line);
    }
    put_count(call->result, "resumed", files->paths.count - kept);
    files->paths.count = kept;
    return is_read && ftruncate(fileno(earlier), end) == 0;
}

FILE *results_open(Call *call, const char *given) {
    int holder = -1;
    const char *path =
        access_for_writing(call->settings, given, &call->arena, &holder, &call->error);
    bool is_ours = path && os_is_absent_or_starts_with(path, "{\"path\":");
    FILE *file = is_ours ? fopen(path, "a+e") : NULL;
    if (path && !is_ours)
        error_set(&call->error, "%s exists and is no output of batch; name another file", given);
    if (is_ours && !file) error_set(&call->error, "cannot write %s: %s", given, strerror(errno));
    os_close(holder);
    if (file && flock(fileno(file), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        error_set(&call->error, "another batch is writing to %s; wait, or name another file",
                  given);
        fclose(file);
        return NULL;
    }
    return file;
}
