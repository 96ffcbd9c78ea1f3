// Cases of C++ with classes and the standard library, for the round trip; see case.h.
#include <algorithm>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "case.h"

namespace {
struct Fault {
    uint32_t code;
};
struct WorseFault : Fault {
    uint32_t more;
};

APART uint32_t risky(uint32_t x) {
    if (x % 5 == 1) throw Fault{x};
    if (x % 5 == 2) throw int(x >> 8);
    if (x % 7 == 3) throw WorseFault{{x}, x * 3};
    return x * 2;
}

struct Shape {
    virtual ~Shape() = default;
    virtual uint32_t area() const = 0;
    virtual uint32_t scaled(uint32_t by) const { return area() * by; }
};
struct Named {
    virtual ~Named() = default;
    virtual uint32_t letter() const { return 'n'; }
};
struct Square : Shape {
    uint32_t side;
    explicit Square(uint32_t size) : side(size) {}
    uint32_t area() const override { return side * side; }
};
struct Box : Shape, Named {
    uint32_t wide, high;
    Box(uint32_t w, uint32_t h) : wide(w), high(h) {}
    uint32_t area() const override { return wide * high; }
    uint32_t scaled(uint32_t by) const override { return risky(wide + by); }
    uint32_t letter() const override { return high; }
};

APART Shape *make_shape(uint32_t a, uint32_t b) {
    if (a & 1) return new Square(b);
    return new Box(a, b);
}
} // namespace

extern "C" {
CASE(thrown_by_the_library) {
    std::vector<uint32_t> numbers(p, p + n);
    try {
        return numbers.at(a & 255);
    } catch (const std::exception &error) {
        return uint8_t(error.what()[0]);
    }
}

CASE(virtual_calls) {
    std::unique_ptr<Shape> shape(make_shape(a, b));
    uint32_t sum = shape->area();
    if (auto named = dynamic_cast<Named *>(shape.get())) sum += named->letter();
    try {
        return sum + shape->scaled(n);
    } catch (...) {
        return sum;
    }
}

CASE(growing_vector) {
    std::vector<uint32_t> numbers;
    for (uint32_t i = 0; i < n; i++) numbers.push_back(p[i] * a);
    std::sort(numbers.begin(), numbers.end());
    return numbers[b % numbers.size()];
}

CASE(joined_strings) {
    std::string text = "short";
    for (uint32_t i = 0; i < n % 40; i++) text += char('a' + p[i] % 26);
    text = text.substr(a % 5) + " and a literal that is long";
    std::copy_n(text.c_str(), text.size() + 1, p);
    return uint32_t(text.find('e'));
}

CASE(counting_map) {
    std::map<uint32_t, uint32_t> counts;
    for (uint32_t i = 0; i < n; i++) counts[p[i] % 13] += a;
    uint32_t sum = 0;
    for (auto &item : counts) sum = sum * 31 + item.first + item.second;
    return sum;
}

CASE(shared_ownership) {
    auto first = std::make_shared<Square>(a);
    std::vector<std::shared_ptr<Shape>> all(n % 4 + 1, first);
    static const uint32_t once = risky(5);
    return all.back()->scaled(b) + uint32_t(first.use_count()) + once;
}
}
