// Cases of C++ for the round trip; see case.h. They need no library, so Microsoft's ABI has them.
#include "case.h"

namespace {
struct Fault {
    uint32_t code;
};
struct WorseFault : Fault {
    uint32_t more;
};

struct Tally {
    uint8_t *at;
    ~Tally() { *at = uint8_t(*at * 3 + 1); }
};

APART uint32_t risky(uint32_t x) {
    if (x % 5 == 1) throw Fault{x};
    if (x % 5 == 2) throw int(x >> 8);
    if (x % 7 == 3) throw WorseFault{{x}, x * 3};
    return x * 2;
}

APART uint32_t counted(uint8_t *p, uint32_t x) {
    Tally first{p};
    x = risky(x);
    Tally second{p + 1};
    return risky(x + 1);
}
} // namespace

extern "C" {
CASE(catch_by_type) {
    try {
        return risky(a) + b;
    } catch (const WorseFault &fault) {
        return fault.more;
    } catch (const Fault &fault) {
        return fault.code - 1000;
    } catch (int number) {
        return uint32_t(number) ^ b;
    }
}

CASE(progress_before_a_throw) {
    uint32_t stage = 0;
    try {
        risky(a);
        stage = 1 + (b & 3);
        risky(b);
        stage = n;
        stage = risky(a ^ b);
    } catch (...) {
        p[0] = uint8_t(stage);
    }
    return stage;
}

CASE(nested_in_a_loop) {
    uint32_t sum = 0;
    for (uint32_t i = 0; i < n % 16; i++) {
        try {
            try {
                sum += risky(p[i]);
            } catch (Fault &fault) {
                sum += risky(fault.code + sum);
            }
            p[i] = uint8_t(risky(sum));
        } catch (int) {
            if (i > 9) break;
        } catch (...) {
            sum++;
        }
    }
    return sum;
}

CASE(destructors_on_the_way) {
    try {
        Tally own{p + 2};
        return counted(p, a) + counted(p + 4, b);
    } catch (Fault &fault) {
        return fault.code + p[2];
    } catch (int) {
        return p[0];
    }
}

CASE(flattened_around_a_try) {
    uint32_t state = 0x1badf00d, sum = b, i = 0;
    for (;;) {
        switch (state) {
        case 0x1badf00d: state = i < n % 16 ? 0x5eed1234 : 0x600dcafe; break;
        case 0x5eed1234:
            try {
                state = 0x13579bdf;
                sum += risky(p[i] + a);
                state = sum & 4 ? 0x2468ace0 : 0x7c0ffee1;
                sum ^= risky(sum);
            } catch (Fault &fault) {
                sum += fault.code;
            } catch (int) {
                state = sum & 1 ? 0x600dcafe : 0x7c0ffee1;
            }
            break;
        case 0x13579bdf:
            p[i] = uint8_t(sum);
            state = 0x2468ace0;
            break;
        case 0x7c0ffee1:
            sum *= 3;
            state = 0x2468ace0;
            break;
        case 0x2468ace0:
            i++;
            state = 0x1badf00d;
            break;
        case 0x600dcafe: return sum;
        }
    }
}

CASE(thrown_again) {
    try {
        try {
            return risky(a);
        } catch (Fault &fault) {
            fault.code += b;
            throw;
        }
    } catch (Fault &fault) {
        return fault.code;
    } catch (...) {
        return 7;
    }
}
}
