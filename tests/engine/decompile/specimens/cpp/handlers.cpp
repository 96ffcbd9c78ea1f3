// Needs no header, so that it builds for Microsoft's ABI too.
#ifdef _WIN32
#define EXPORTED extern "C" __declspec(dllexport)
#else
#define EXPORTED extern "C"
#endif

extern "C" int risky(int), say(const char *), undo(int *);

struct Oops {
    int code;
};

struct Held {
    int value;
    ~Held() { undo(&value); }
};

EXPORTED int catches(int a, int b) {
    try {
        risky(a);
        return risky(b) + b;
    } catch (const Oops &oops) {
        return oops.code - 1000;
    } catch (int number) {
        return number + 2000;
    } catch (...) {
        say("only a handler says this");
        return 3000;
    }
}

EXPORTED int nests(int a) {
    try {
        try {
            risky(a);
        } catch (Oops &) {
            risky(4000);
        }
        return risky(5000);
    } catch (int) {
        return 6000;
    }
}

EXPORTED int hides(int a) {
    try {
        return risky(a);
    } catch (...) {
        volatile char coded[] = {'h' ^ 5, 'i' ^ 5, 'd' ^ 5, 'd' ^ 5, 'e' ^ 5, 'n' ^ 5,
                                 ' ' ^ 5, 't' ^ 5, 'e' ^ 5, 'x' ^ 5, 't' ^ 5, 5};
        char text[sizeof coded];
        for (unsigned i = 0; i < sizeof coded; i++) text[i] = coded[i] ^ 5;
        return say(text);
    }
}

EXPORTED int flattened(int count) {
    int state = 0x1badf00d, sum = 0;
    for (;;) {
        switch (state) {
        case 0x1badf00d: state = count-- ? 0x5eed1234 : 0x600dcafe; break;
        case 0x5eed1234:
            try {
                sum += risky(count);
                state = 0x1badf00d;
            } catch (int) {
                state = 0x13579bdf;
            }
            break;
        case 0x13579bdf:
            say("failed");
            state = 0x1badf00d;
            break;
        case 0x600dcafe: return sum;
        }
    }
}

EXPORTED int cleans(int a) {
    Held held{a};
    return risky(a);
}

#ifdef _MSC_VER
EXPORTED int filters(int a) {
    __try {
        return risky(a);
    } __except (_exception_code() == 0xc0000005) {
        return say("it has faulted");
    }
}

EXPORTED int finishes(int a) {
    __try {
        risky(a);
    } __finally {
        say("either way");
    }
    return 7000;
}
#endif
