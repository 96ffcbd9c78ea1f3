#include "base/os_thread.h"

#include <sched.h>
#include <stdatomic.h>

#include "base/vec.h"

enum { THREAD_STACK_SIZE = 8 << 20 };

typedef struct {
    ParallelWork *work;
    void *context;
    uint32_t count;
    atomic_uint_fast64_t next_index;
    atomic_uint next_thread;
} Loop;

unsigned os_core_count(void) {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0) return 1;
    return (unsigned)MIN(MAX(CPU_COUNT(&cores), 1), OS_MAX_THREADS);
}

static void *take_work(void *argument) {
    Loop *loop = argument;
    unsigned thread = loop->next_thread++;
    for (uint64_t index; (index = loop->next_index++) < loop->count;) {
        loop->work(loop->context, (uint32_t)index, thread);
    }
    return NULL;
}

void os_parallel_for(unsigned threads, uint32_t count, ParallelWork *work, void *context) {
    Loop loop = {.work = work, .context = context, .count = count};
    pthread_t others[OS_MAX_THREADS];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
    unsigned started = 0, wanted = MIN(MIN(threads, count), OS_MAX_THREADS);
    /* If a thread cannot start, the others do its share. */
    while (started + 1 < wanted && !pthread_create(&others[started], &attributes, take_work, &loop))
        started++;
    pthread_attr_destroy(&attributes);
    take_work(&loop);
    while (started) pthread_join(others[--started], NULL);
}

bool os_thread_detach(void *(*run)(void *argument), void *argument) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, argument) != 0) return false;
    pthread_detach(thread);
    return true;
}

#ifdef __SANITIZE_THREAD__
/* A worker has no environment to take these from. */
const char *sanitizer_options(void) __asm__("__tsan_default_options");
const char *sanitizer_options(void) {
    return "halt_on_error=1:atexit_sleep_ms=0";
}

/* Jansson counts references with atomics that ThreadSanitizer cannot see. Its header also reads a
 * count plainly, but only to compare it with the value of constants, which never changes. */
const char *sanitizer_suppressions(void) __asm__("__tsan_default_suppressions");
const char *sanitizer_suppressions(void) {
    return "race:libjansson.so\nrace_top:json_incref\nrace_top:json_decref\n";
}
#endif
