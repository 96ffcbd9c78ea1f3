/* Structures, variables and an unreferenced function, to annotate. No test runs it. */
#include <stdio.h>
#include <string.h>

struct entry {
    int amount;
    short flags;
    char *label;
    struct entry *next;
} * first;

__attribute__((noinline)) int add_up(struct entry *entry, int wanted) {
    int sum = 0;
    for (; entry; entry = entry->next) {
        if (entry->flags & wanted) sum += entry->amount + puts(entry->label);
    }
    return sum;
}

int unreferenced(void) {
    return puts("nobody calls this") + 1;
}

int main(int count, char **words) {
    char buffer[32];
    strcpy(buffer, words[0]);
    puts(buffer);
    return add_up(first, 2) + add_up(first, count);
}
