#include "front/store/locks.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/map.h"
#include "base/os_clock.h"
#include "base/os_service.h"

int locks_take(const char *store_folder, const char *name, uint64_t deadline) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/locks", store_folder);
    for (;;) {
        int lock = os_try_lock(path, map_hash_bytes(name, strlen(name)));
        if (lock >= 0 || errno != EAGAIN || os_now() >= deadline) return lock;
        os_sleep(2);
    }
}
