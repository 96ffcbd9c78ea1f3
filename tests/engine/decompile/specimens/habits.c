/* What compilers do to plain code, for test_habits.py. It is only ever compiled. */
#include <stdio.h>
#include <string.h>

#define KEPT __attribute__((noipa))

struct stream {
    int mode, error;
    short low, high;
    int count;
    struct stream *next;
};

int work(int), other(int);
int serial;

int checks_first(struct stream *stream, int size) {
    if (!stream || stream->mode != 77) return -2;
    struct stream *next = stream->next;
    if (!next) return -2;
    if (next->mode < 3 || next->error > size) return -2;
    next->count = work(size);
    next->error = other(size);
    return next->mode;
}

int picks_a_call(int loud) {
    int picked = loud ? work(1) : other(2);
    while (work(picked)) other(picked);
    return picked;
}

int picks_a_number(int a) {
    return a == 9 ? -5 : 0;
}

int falls_back(const char *text) {
    int found = 0;
    const char *key = text ? strstr(text, "gap") : NULL, *sign = key ? strchr(key, '=') : NULL;
    if (sign) {
        work(1);
        found = other(sign[1]);
    }
    return work(found) + found;
}

void has_cases(int kind) {
    switch (kind) {
    default: serial = other(9) + 9; break;
    case 4: serial = work(4) + 4; break;
    case 0: serial = work(7) * 3; break;
    case 3: serial = other(3) - 3; break;
    case 1: serial = work(1) ^ 6; break;
    case 2: serial = other(2) | 8; break;
    }
}

KEPT int sums(struct stream *stream) {
    return stream->mode + stream->error + stream->count;
}

int resets(struct stream *stream) {
    stream->mode = 3;
    stream->error = 5;
    return sums(stream) + stream->count;
}

int calls_back(int (*callback)(int), int value) {
    return callback(value) + 1;
}

void *finds_a_line(void *data, size_t size) {
    return memchr(data, '\n', size);
}

int shares_a_tail(int a, int b) {
    const char *what = "first";
    if (work(a)) {
        if (other(b)) goto fails;
    } else if (other(a)) {
        what = "second";
        if (work(b)) goto fails;
    }
    while (work(b)) other(a);
    return 1;
fails:
    puts(what);
    return other(3) + 3;
}

int prints_a_slash(const char *home, struct stream *stream) {
    return printf("%c%s%c", stream->error, home, '/') + stream->mode;
}

union slot {
    long number;
    struct stream *stream;
};

KEPT void puts_number(union slot *slot, long number) {
    slot[1].number = number;
    slot[2].number = 3;
}

int uses_slots(union slot *slot) {
    puts_number(slot, 40);
    return slot[1].stream->error + slot[1].stream->count;
}

int next_serial(void) {
    return ++serial;
}

__int128 multiplies(long a, long b) {
    return (__int128)a * b;
}
