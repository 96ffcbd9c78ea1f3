/* What people write and compilers disguise. No test runs it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef _WIN32
#include <windows.h>
#else
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#endif

#define KEPT __attribute__((noinline, used))

struct item {
    struct item *next;
    int weight;
    double price;
};

KEPT int divides(int x) {
    return x / 7;
}
KEPT unsigned leaves_a_remainder(unsigned x) {
    return x % 10;
}
KEPT int is_a_multiple(int x) {
    return x % 10 == 0;
}
KEPT size_t leaves_a_third(size_t x) {
    return x % 3;
}
KEPT int has_a_magic(const void *header) {
    return !memcmp(header, "RIFF", 4);
}
KEPT int counts_attempts(jmp_buf place) {
    volatile int attempts = 0;
    if (setjmp(place)) return attempts;
    attempts = 77;
    longjmp(place, 1);
}
KEPT uint32_t rotates(uint32_t x) {
    return x << 5 | x >> 27;
}
KEPT int takes_the_smaller(int x, int y) {
    return x < y ? x : y;
}
KEPT uint64_t adds_wide(uint64_t x, uint64_t y) {
    return x + y;
}
KEPT double scales(double x, float y) {
    return x * 2.5 + y;
}

KEPT void counts(int count) {
    for (int i = 0; i < count; i++) printf("%d of %d\n", i, count);
}

#ifdef _WIN32
KEPT int calls_stdcall(int(WINAPI *step)(int, int), int count) {
    while (count > 9) count = step(count, 7);
    return count;
}
#endif

KEPT double walks_a_list(const struct item *item) {
    double total = 0;
    for (; item; item = item->next) {
        if (item->weight > 3) total += item->price;
    }
    return total;
}

KEPT void tests_both(int x, const char *y) {
    if (x > 3 && y) puts(y);
}

KEPT void chooses(int key) {
    switch (key) {
    case 10: puts("ten"); break;
    case 11: putchar(key); break;
    case 12: srand(12); break;
    case 13: perror("thirteen"); break;
    case 14: remove("fourteen"); break;
    case 15:
        getenv("fifteen");
        rand();
        break;
    default: fflush(NULL);
    }
}

KEPT void has_a_large_frame(const char *name) {
    char line[20000];
    strcpy(line, name);
    puts(line);
}

KEPT void clears(struct item *items) {
    memset(items, 0, 48);
}

KEPT int adds_any(int count, ...) {
    va_list rest;
    va_start(rest, count);
    int total = 0;
    while (count--) total += va_arg(rest, int);
    va_end(rest);
    return total;
}

KEPT int logs_any(int a, int b, int c, int d, int e, int f, const char *format, ...) {
    va_list rest;
    va_start(rest, format);
    int total = vprintf(format, rest) + a + b + c + d + e + f;
    va_end(rest);
    return total;
}

KEPT int logs_one(int x) {
    return logs_any(1, 2, 3, 4, 5, 6, "%d", x) + 1;
}

KEPT int calls_with_any(int x) {
    return adds_any(3, x, 20, 30) + 1;
}

#ifdef _WIN32
KEPT void *calls_the_system(void) {
    return VirtualAlloc(NULL, 4096, MEM_COMMIT | MEM_RESERVE, PAGE_EXECUTE_READWRITE);
}

KEPT int reads_a_struct(void) {
    SYSTEMTIME now;
    GetLocalTime(&now);
    return now.wHour;
}
#else
KEPT int calls_the_system(void) {
    return socket(AF_INET, SOCK_STREAM, 0);
}

KEPT int binds(int fd, uint16_t port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = port};
    return bind(fd, (struct sockaddr *)&address, sizeof address) + 1;
}

KEPT int reads_a_struct(const char *path) {
    struct stat status;
    return stat(path, &status) ? -1 : status.st_uid;
}
#endif

KEPT int leaves_early(const char *text, int *count) {
    int order = strcmp(text, "first");
    if (order == 0) return 0;
    *count += order;
    return puts(text) + 1;
}

KEPT char *finds_a_slash(const char *text) {
    return strchr(text, '/') + 1;
}

KEPT void counts_at_once(int *count) {
    __atomic_fetch_add(count, 5, __ATOMIC_SEQ_CST);
}

KEPT int reads_one_byte(void (*read_into)(char *)) {
    char byte;
    read_into(&byte);
    return byte;
}

int main(void) {
    return 0;
}
