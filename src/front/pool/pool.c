/* The lock guards only who holds which seat. A worker is started, asked and stopped by the thread
 * that holds its seat, outside the lock. */
#include "front/pool/pool.h"

#include <pthread.h>

#include "front/pool/worker.h"

enum { SEAT_COUNT = 8 };

typedef struct {
    Binary binary; /* Whose seat it is. Changes under the lock. */
    bool is_held;
    uint64_t last_use;
    Worker *worker;
} Seat;

struct Pool {
    const Settings *settings;
    Store *store;
    pthread_mutex_t lock;
    pthread_cond_t seat_released;
    uint64_t use_count;
    Seat seats[SEAT_COUNT];
};

Pool *pool_new(const Settings *settings, Store *store) {
    Pool *pool = malloc(sizeof *pool);
    if (!pool) arena_out_of_memory();
    *pool = (Pool){settings, store, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    return pool;
}

void pool_free(Pool *pool) {
    if (!pool) return;
    for (Seat *seat = pool->seats; seat < pool->seats + SEAT_COUNT; seat++) {
        worker_stop(seat->worker);
    }
    free(pool);
}

static Seat *seat_of(Pool *pool, const Binary *binary) {
    for (Seat *seat = pool->seats; seat < pool->seats + SEAT_COUNT; seat++) {
        if (text_equal(seat->binary.sha256, binary->sha256)) return seat;
    }
    return NULL;
}

static Seat *longest_idle_seat(Pool *pool) {
    Seat *oldest = NULL;
    for (Seat *seat = pool->seats; seat < pool->seats + SEAT_COUNT; seat++) {
        if (!seat->is_held && (!oldest || seat->last_use < oldest->last_use)) oldest = seat;
    }
    return oldest;
}

static bool is_read_alike(const Binary *a, const Binary *b) {
    return text_equal(a->sha256, b->sha256) && text_equal(a->reading.arch, b->reading.arch) &&
           text_equal(a->reading.slice, b->reading.slice) && a->reading.base == b->reading.base &&
           text_equal(a->reading.profile, b->reading.profile);
}

static void vacate(Seat *seat) {
    worker_stop(seat->worker);
    seat->worker = NULL;
}

/* Waits for the binary's seat, or for any. A worker in it is ready for that binary. */
static Seat *hold_seat(Pool *pool, const Binary *binary) {
    pthread_mutex_lock(&pool->lock);
    Seat *seat;
    for (;;) {
        seat = seat_of(pool, binary);
        if (!seat) seat = longest_idle_seat(pool);
        if (seat && !seat->is_held) break;
        pthread_cond_wait(&pool->seat_released, &pool->lock);
    }
    bool is_same = is_read_alike(&seat->binary, binary);
    seat->is_held = true;
    seat->binary = *binary;
    pthread_mutex_unlock(&pool->lock);
    if (seat->worker && (!is_same || worker_has_left(seat->worker))) vacate(seat);
    return seat;
}

static void release_seat(Pool *pool, Seat *seat) {
    pthread_mutex_lock(&pool->lock);
    seat->is_held = false;
    seat->last_use = seat->worker ? ++pool->use_count : 0;
    pthread_cond_broadcast(&pool->seat_released);
    pthread_mutex_unlock(&pool->lock);
}

json_t *pool_ask(Pool *pool, const Binary *binary, const char *method, const json_t *arguments,
                 Error *error) {
    Seat *seat = hold_seat(pool, binary);
    if (!seat->worker) seat->worker = worker_start(pool->settings, pool->store, binary, error);
    json_t *result = seat->worker ? worker_ask(seat->worker, method, arguments, error) : NULL;
    if (seat->worker && !worker_is_alive(seat->worker)) vacate(seat);
    release_seat(pool, seat);
    return result;
}

void pool_evict(Pool *pool, const Binary *binary) {
    pthread_mutex_lock(&pool->lock);
    bool is_seated = seat_of(pool, binary) != NULL;
    pthread_mutex_unlock(&pool->lock);
    if (!is_seated) return;
    Seat *seat = hold_seat(pool, binary);
    vacate(seat);
    release_seat(pool, seat);
}
