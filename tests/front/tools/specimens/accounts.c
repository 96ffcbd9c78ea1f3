/* One program in two versions: VERSION 2 mends `parse_amount`, gains `audit` and loses `legacy`. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEPT __attribute__((noinline, used)) static

static int entry_count;
static long balance;

#if VERSION == 2
KEPT void audit(const char *who) {
    for (int i = 0; who[i]; i++) fputc(who[i] ^ 1, stderr);
    fputs("audited", stderr);
}
#endif

KEPT unsigned checksum(const char *text) {
    char copy[40];
    unsigned sum = 5381;
    snprintf(copy, sizeof copy, "<%s>", text);
    for (const char *at = copy; *at; at++) sum = sum * 33 + (unsigned char)*at;
    return sum % 65521;
}

KEPT long parse_amount(const char *text) {
    long amount = strtol(text, NULL, 10);
    if (amount < 0) {
        puts("negative amount");
        return 0;
    }
#if VERSION == 2
    if (amount > 1000000) {
        puts("amount too large");
        return 0;
    }
#endif
    return amount * 100 + (long)strlen(text);
}

KEPT void book(long amount) {
    balance += amount;
    printf("entry %d: %ld\n", ++entry_count, balance);
}

#if VERSION == 1
KEPT int legacy(int code) {
    if (getenv("LEDGER_LEGACY")) exit(code * 7 + 3);
    return abs(code - 19) / 3;
}
#endif

int main(int count, char **arguments) {
    for (int i = 1; i < count; i++) book(parse_amount(arguments[i]));
#if VERSION == 1
    legacy(count);
#else
    audit(arguments[0]);
#endif
    return (int)checksum(arguments[0]);
}
