/* The shapes of control flow that analysis must get exactly right. It needs no header. */
#define KEEP __attribute__((noinline, used))

void exit(int status);
int puts(const char *text);
volatile int sink;

/* Each case differs, so that no compiler merges them or makes a table of values. */
#define CASE(n)                                                                                    \
    case n:                                                                                        \
        sink = sink * (2 * (n) + 3) + (n);                                                         \
        break;
#define EIGHT_CASES(n)                                                                             \
    CASE(n) CASE(n + 1) CASE(n + 2) CASE(n + 3) CASE(n + 4) CASE(n + 5) CASE(n + 6) CASE(n + 7)

KEEP void guarded(int value) {
    switch (value) { EIGHT_CASES(10) }
    sink = 1;
}

KEEP void negative(int value) {
    switch (value) { EIGHT_CASES(-8) }
    sink = 2;
}

KEEP void masked(unsigned value) {
    switch (value & 7) { EIGHT_CASES(0) }
    sink = 3;
}

KEEP void unguarded(unsigned value) {
    switch (value) {
        EIGHT_CASES(0)
    default: __builtin_unreachable();
    }
    sink = 4;
}

KEEP void hoisted(const unsigned char *values) {
    for (; *values; values++) {
        puts("in the loop");
        switch (*values) { EIGHT_CASES(1) }
    }
}

KEEP void threaded(const unsigned char *code) {
    static const void *const labels[] = {&&add, &&twice, &&done};
    goto *labels[*code++];
add:
    sink += 1;
    goto *labels[*code++];
twice:
    sink *= 2;
    goto *labels[*code++];
done:
    sink = 5;
}

KEEP void quit(int status) {
    puts("leaving");
    exit(status);
}

KEEP void give_up(void) {
    quit(sink);
}

KEEP static int only_jumped_to(int value) {
    return sink * value + puts("jumped to");
}

KEEP int jumps(int value) {
    return only_jumped_to(value + sink);
}

KEEP static int only_pointed_to(int value) {
    return value - sink;
}

int (*volatile operation)(int) = only_pointed_to;

KEEP int never_used(int value) {
    return value ^ sink;
}

int main(int count, char **words) {
    guarded(count);
    negative(count);
    masked(count);
    unguarded(count);
    hoisted((unsigned char *)words[0]);
    threaded((unsigned char *)words[0]);
    if (count > 9) give_up();
    return jumps(count) + operation(count);
}
