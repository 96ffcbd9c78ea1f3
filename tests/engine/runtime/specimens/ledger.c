/* Prototypes and types for debug information to describe. It needs no library. */
typedef enum { PAID = 3, OVERDUE = 7 } Standing;

typedef struct Account {
    struct Account *next;
    struct {
        short year, day;
    } opened;
    Standing standing;
    long long balance;
    char owner[12];
} Account;

struct Pair {
    long long low, high, more;
};

Account house_account;

__attribute__((noinline)) long long sum_overdue(const Account *first, int since_year) {
    long long sum = 0;
    for (const Account *account = first; account; account = account->next) {
        if (account->standing == OVERDUE && account->opened.year >= since_year)
            sum += account->balance;
    }
    return sum;
}

/* An optimiser drops the first parameter, so that the code no longer fits its prototype. */
__attribute__((noinline)) static int scaled(char unused, const long long *value) {
    return (int)(*value * 3);
}

__attribute__((noinline)) struct Pair split(long long value) {
    return (struct Pair){value & 15, value >> 4, value + 1};
}

int main(int count, char **arguments) {
    house_account.balance = count;
    return (int)split(sum_overdue(&house_account, count)).high +
           scaled(1, (const long long *)arguments);
}
