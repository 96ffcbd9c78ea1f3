#include "front/extract/upx.h"

#include <errno.h>
#include <inttypes.h>

#include "base/os_file.h"
#include "base/os_socket.h"
#include "base/vec.h"
#include "front/pool/bubblewrap.h"

/* upx cannot write to a descriptor, so a shell copies its output to one, and then says so on
 * another. Nothing from the sample is a part of this command. $1 is in blocks of 512 bytes. */
static const char script[] = "ulimit -v 4194304 && ulimit -f \"$1\" && "
                             "/upx -d -q -o /tmp/unpacked /sample 4>&- 5>&- && "
                             "cat /tmp/unpacked >&4 && echo >&5";

static Process *start(const int descriptors[3], uint64_t limit, Arena *arena, Error *error) {
    const char *upx = os_find_program(arena, "upx");
    if (!upx) {
        error_set(error, "the program upx is not on the PATH; install it to unpack this");
        return NULL;
    }
    const char *size = arena_format(arena, "%" PRIu64, limit),
               *blocks = arena_format(arena, "%" PRIu64, limit / 512 + 1);
    const char *const arguments[] = {
        "--ro-bind-data", "3",    "/sample",      "--ro-bind", upx,       "/upx", "--size", size,
        "--tmpfs",        "/tmp", "--remount-ro", "/",         "/bin/sh", "-c",   script,   "sh",
        blocks,           NULL};
    return bubblewrap_start(arguments, descriptors, 3, error);
}

static bool await(Process *process, int channel, Watch *watch, Error *error) {
    bool may_go_on = true;
    while (may_go_on && !os_await_input(channel, os_now() + WATCH_TICK_MILLISECONDS))
        may_go_on = watch_allows(watch, error);
    char word;
    bool is_done = may_go_on && os_read_some(channel, &word, 1) == 1;
    ProcessEnd end = os_process_end(process);
    if (is_done || !may_go_on) return is_done;
    const char *words = end.last_words + strspn(end.last_words, "\n ");
    return error_set(error, "upx could not unpack it: %.*s", (int)MIN(strcspn(words, "\n"), 200),
                     words);
}

bool upx_unpack(int sample, int output, uint64_t limit, Watch *watch, Error *error) {
    int ends[2];
    if (!os_socket_pair(ends)) return error_set(error, "cannot make a socket: %s", strerror(errno));
    Arena arena = {0};
    Process *process = start((int[]){sample, output, ends[1]}, limit, &arena, error);
    os_close(ends[1]);
    bool is_unpacked = process && await(process, ends[0], watch, error);
    os_close(ends[0]);
    arena_free(&arena);
    return is_unpacked;
}
