/* Triage of many files, on all cores. Each line is written whole as soon as its file is done. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os_socket.h"
#include "base/os_thread.h"
#include "front/agent/agent.h"
#include "front/agent/verdict.h"
#include "front/batch/evaluation.h"

enum { MOST_DEPTH = 64, PLAIN_PROGRESS_MILLISECONDS = 10000 };

typedef struct {
    Call *call;
    TextVec paths;
    TextMap listed;            /* From each path, as a line spells it, into `paths`. */
    struct stat output_status; /* It may lie in a folder that is listed. */
    int output;
    pthread_mutex_t lock; /* For what follows. */
    Evaluation evaluation;
    uint64_t done, next_progress;
    bool has_failed;
} Batch;

static const char *as_written(Arena *arena, const char *path) {
    json_t *line = json_object();
    put_text(line, "path", path);
    const char *written = arena_format(arena, "%s", field_text(line, "path"));
    json_decref(line);
    return written;
}

/* Changes when the file does. */
static const char *stamp_of(Arena *arena, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) return "";
    return arena_format(arena, "%jd %jd.%09ld", (intmax_t)status.st_size,
                        (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

/* Within a folder, links and special files are passed over. What the user names is always tried. */
static void add_path(Batch *batch, const char *path, unsigned depth) {
    Arena *arena = &batch->call->arena;
    struct stat status;
    bool is_there = access_exists(batch->call->settings, path) &&
                    (depth ? lstat(path, &status) : stat(path, &status)) == 0;
    if (is_there && S_ISDIR(status.st_mode) && depth < MOST_DEPTH &&
        access(path, R_OK | X_OK) == 0) {
        TextVec names = os_list_folder(arena, path);
        vec_sort(&names, vec_by_text);
        vec_each (name, &names)
            add_path(
                batch,
                arena_format(arena, "%s%s%s", path, text_ends_with(path, "/") ? "" : "/", *name),
                depth + 1);
    } else if (!depth || (is_there && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))) {
        const char *written = as_written(arena, path);
        uint32_t twin = text_map_get(&batch->listed, written);
        bool is_output = is_there && status.st_dev == batch->output_status.st_dev &&
                         status.st_ino == batch->output_status.st_ino;
        if (is_output || (twin != NONE && text_equal(batch->paths.items[twin], path))) return;
        text_map_put(arena, &batch->listed, written, batch->paths.count);
        vec_push(arena, &batch->paths, path);
    }
}

/* Whether an earlier line says what this run would: of the same file, by the same model. */
static bool still_holds(Call *call, const json_t *line, const char *path) {
    const json_t *investigator = json_object_get(line, "investigator");
    return field_has(line, "verdict") && !field_has(investigator, "failure") &&
           field_is(line, "stamp", stamp_of(&call->arena, path)) &&
           text_equal(field_text(investigator, "model"),
                      verdict_wants_model(call) ? call->settings->model : "") &&
           (field_flag(line, "intel") || !field_flag(call->arguments, "intel"));
}

/* Counts the verdicts that an earlier run left in the output, and drops their files from the list.
 * It cuts off the half line that a killed run may have left. */
static bool resume(Batch *batch, FILE *earlier) {
    Call *call = batch->call;
    /* Where each file's last line that holds starts, plus one. */
    off_t *starts = arena_new(&call->arena, off_t, batch->paths.count), end = 0;
    char *text = NULL;
    size_t capacity = 0;
    uint32_t kept = 0;
    for (ssize_t length;
         (length = getline(&text, &capacity, earlier)) > 0 && text[length - 1] == '\n';
         end += length) {
        json_t *line = json_loads(text, 0, NULL);
        uint32_t index = text_map_get(&batch->listed, field_text(line, "path"));
        if (index != NONE && !field_flag(call->arguments, "fresh"))
            starts[index] = still_holds(call, line, batch->paths.items[index]) ? end + 1 : 0;
        json_decref(line);
    }
    free(text);
    bool is_read = feof(earlier);
    for (uint32_t i = 0; i < batch->paths.count; i++) {
        json_t *line = starts[i] && fseeko(earlier, starts[i] - 1, SEEK_SET) == 0
                           ? json_loadf(earlier, JSON_DISABLE_EOF_CHECK, NULL)
                           : NULL;
        if (line) evaluation_add(&batch->evaluation, line);
        if (!line) batch->paths.items[kept++] = batch->paths.items[i];
        json_decref(line);
    }
    put_count(call->result, "resumed", batch->paths.count - kept);
    batch->paths.count = kept;
    return is_read && ftruncate(fileno(earlier), end) == 0;
}

/* Locked until it is closed; or NULL. */
static FILE *open_output(Call *call, const char *given) {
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

static void show_progress(Batch *batch) {
    bool is_terminal =
        isatty(STDERR_FILENO) && !(batch->output == STDOUT_FILENO && isatty(STDOUT_FILENO));
    if (!is_terminal && os_now() < batch->next_progress) return;
    batch->next_progress = os_now() + PLAIN_PROGRESS_MILLISECONDS;
    fprintf(stderr, is_terminal ? "batch: %" PRIu64 " of %u\r" : "batch: %" PRIu64 " of %u\n",
            batch->done, batch->paths.count);
    if (is_terminal && batch->done == batch->paths.count) fputs("\033[K", stderr);
}

static void write_line(Batch *batch, const json_t *line, Arena *arena) {
    Text text = {arena};
    text_add_json(&text, line, JSON_COMPACT | JSON_ENSURE_ASCII);
    text_add_char(&text, '\n');
    pthread_mutex_lock(&batch->lock);
    if (!batch->has_failed && !os_write_all(batch->output, text.data, text.length)) {
        batch->has_failed = true;
        error_set(&batch->call->error, "cannot write the results: %s", strerror(errno));
    }
    evaluation_add(&batch->evaluation, line);
    batch->done++;
    show_progress(batch);
    pthread_mutex_unlock(&batch->lock);
}

static void triage_one(void *context, uint32_t index, unsigned thread) {
    (void)thread;
    Batch *batch = context;
    const char *path = batch->paths.items[index];
    pthread_mutex_lock(&batch->lock);
    bool is_over = batch->has_failed;
    pthread_mutex_unlock(&batch->lock);
    if (is_over) return;
    Watch watch = watch_new(batch->call->settings->timeout);
    Caller caller = *batch->call->caller;
    caller.watch = &watch;
    caller.is_quiet = true;
    caller.skips_feeds = !field_flag(batch->call->arguments, "intel");
    /* With a slash, a path that is not there cannot be taken for the name of a stored binary. */
    Arena arena = {0};
    json_t *line = json_object(),
           *arguments = json_pack("{so}", "binary",
                                  json_string_nocheck(arena_format(
                                      &arena, "%s%s", strchr(path, '/') ? "" : "./", path)));
    put_copy(arguments, "fresh", batch->call->arguments);
    uint64_t start = os_now();
    Call call;
    put_text(line, "path", path);
    if (access_exists(batch->call->settings, path)) put_text(line, "stamp", stamp_of(&arena, path));
    put_flag(line, "intel", !caller.skips_feeds);
    if (call_run(&call, &caller, tool_named("triage"), arguments)) {
        json_object_update_missing(line, call.result);
    } else {
        put_text(line, "error", call.error.message);
    }
    put_number(line, "milliseconds", os_now() - start);
    write_line(batch, line, &arena);
    watch = watch_new(batch->call->settings->timeout); /* The file may have used up its own. */
    if (*call.binary.sha256) pool_evict(call.backend->pool, &call.binary, &watch, &call.error);
    call_free(&call);
    json_decref(arguments);
    json_decref(line);
    arena_free(&arena);
}

static bool check_model(Call *call) {
    bool is_local = true;
    const char *host = verdict_wants_model(call)
                           ? chat_host(call->settings, &call->arena, &is_local, &call->error)
                           : "";
    if (host && !is_local) agent_warn_of_host(host);
    return host;
}

static bool run(Call *call) {
    Labels labels = {0};
    const char *labels_path = field_text(call->arguments, "labels"),
               *output = field_text(call->arguments, "output");
    if (!check_model(call) || (*labels_path && !labels_read(call->settings, labels_path,
                                                            &call->arena, &labels, &call->error)))
        return false;
    Batch batch = {call, .output = STDOUT_FILENO, .lock = PTHREAD_MUTEX_INITIALIZER,
                   .next_progress = os_now() + PLAIN_PROGRESS_MILLISECONDS,
                   .evaluation =
                       evaluation_new(&call->arena, *labels_path ? &labels : NULL, call->result)};
    FILE *file = *output ? open_output(call, output) : NULL;
    if (*output && !file) return false;
    if (file) batch.output = fileno(file);
    bool is_to_file =
        fstat(batch.output, &batch.output_status) == 0 && S_ISREG(batch.output_status.st_mode);
    if (!is_to_file) batch.output_status = (struct stat){0};
    field_each (path, call->arguments, "path") add_path(&batch, item_text(path), 0);
    if (file && is_to_file && !resume(&batch, file)) {
        batch.has_failed = true;
        error_set(&call->error, "cannot resume %s: %s", output, strerror(errno));
    }
    uint64_t jobs = field_number(call->arguments, "jobs");
    os_parallel_for(jobs ? (unsigned)jobs : os_core_count(), batch.paths.count, triage_one, &batch);
    if (file) fclose(file);
    evaluation_finish(&batch.evaluation);
    call->has_printed = !*output;
    return !batch.has_failed;
}

static void render(Page *page, const json_t *result, const json_t *arguments) {
    (void)arguments;
    evaluation_render(page, result);
}

const Tool batch_tool = {
    .name = "batch",
    .description = "Triage files and folders, and print one JSON line a file. The summary goes to "
                   "stderr, or with --output to stdout.",
    .example = "samples/ --labels labels.csv --output results.jsonl",
    .binary_use = BINARY_NONE,
    .is_user_only = true,
    .parameters =
        (const Parameter[]){
            {"path", TYPE_TEXT_LIST, "A file, or a folder with all below it",
             PARAMETER_REQUIRED | PARAMETER_POSITIONAL | PARAMETER_ANY_COUNT},
            {"labels", TYPE_TEXT, "Measure the verdicts against this CSV file"},
            {"output", TYPE_TEXT,
             "Append the lines to this file, and skip unchanged files that it has this model's "
             "verdict for"},
            {"jobs", TYPE_NUMBER, "How many files at once; by default, one a core",
             .maximum = OS_MAX_THREADS},
            {"intel", TYPE_FLAG, "Look up each hash in the threat feeds that have keys"},
            {"fresh", TYPE_FLAG, "Skip nothing, analyse again, and ask the model again"},
            {0},
        },
    .run = run,
    .render = render,
};
