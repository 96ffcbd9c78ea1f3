// Virtual functions, a landing pad, and names of several kinds. It needs no header.
extern "C" int puts(const char *text);
void may_throw();

namespace zoo {
struct Animal {
    virtual int legs(int spare) const;
    ~Animal();
};

int Animal::legs(int spare) const {
    return 4 + spare;
}

Animal::~Animal() {
    puts("gone");
}

template <typename T> __attribute__((noinline)) T *twice(T *value) {
    may_throw();
    return value + 1;
}

int *visit(int *value) {
    try {
        return twice(value);
    } catch (...) {
        puts("caught");
        return nullptr;
    }
}
} // namespace zoo
