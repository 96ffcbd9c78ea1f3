/* Something for every tool to find. No test runs it. */
#include <stdio.h>
#include <stdlib.h>

#define KEPT __attribute__((noinline, used))

const char *volatile greetings[] = {"good morning to you", "good evening to you"};
const unsigned short wide_text[] = u"a wide greeting";
const short numbers[] = {-2, 300, 7};
const double ratio = 0.25;
volatile int counter;

KEPT unsigned checksum(unsigned value) {
    for (int i = 0; i < counter; i++) value = value * 0x01000193 + 0x1badcafe;
    return value;
}

KEPT int read_setting(void) {
    return getenv("TOUR_SETTING") != NULL;
}

KEPT int middle(void) {
    return read_setting() + counter;
}

KEPT int announce(void) {
    return puts("see https://tour.example.invalid/start for more") + system(greetings[counter]);
}

int main(void) {
    counter = middle();
    if (counter) counter = announce();
    return (int)checksum(counter) + 1;
}
