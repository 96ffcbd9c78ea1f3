/* libyara's `magic` module needs a database that a worker cannot open. These stand in for libmagic,
 * and fail as it would, so that it and its libraries need not be loaded by every worker. */
#include <magic.h>
#include <stddef.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

magic_t magic_open(int flags) {
    return NULL;
}
void magic_close(magic_t cookie) {}
int magic_load(magic_t cookie, const char *path) {
    return -1;
}
int magic_setflags(magic_t cookie, int flags) {
    return -1;
}
const char *magic_buffer(magic_t cookie, const void *data, size_t size) {
    return NULL;
}
