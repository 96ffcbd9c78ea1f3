#include <iostream>
#include <string>
#include <vector>

struct Named {
    virtual const char *name() const;
};
struct Shape {
    virtual ~Shape();
    virtual int area() const = 0;
    virtual int twice() const;
};
struct Square : Shape {
    int side;
    Square(int);
    int area() const override;
};
struct Circle : Named, Shape {
    int radius;
    int area() const override;
};
struct Stranger {
    virtual ~Stranger();
    virtual int weight() const;
};

const char *Named::name() const {
    return "none";
}
Shape::~Shape() {}
int Shape::twice() const {
    return 2 * area();
}
Square::Square(int size) : side(size) {}
int Square::area() const {
    return side * side;
}
int Circle::area() const {
    return 3 * radius * radius;
}
Stranger::~Stranger() {}
int Stranger::weight() const {
    return 70;
}

int total(Shape *shape, int more) {
    return shape->area() + more;
}

void use(std::string &), use(std::vector<int> &);
int next();

extern "C" void greets() {
    std::string text = "hello";
    use(text);
    std::cout << "it is " << next();
    puts(text.c_str());
    next();
}

extern "C" void reports(int count) {
    std::cout << count << std::endl;
    next();
}

extern "C" void copies(const char *source) {
    std::string first(source), second("a literal that is too long to be short");
    use(first);
    use(second);
    first.clear();
    use(first);
    first += source;
    use(first);
    next();
}

extern "C" void gathers(int count) {
    std::vector<int> numbers;
    use(numbers);
    numbers.push_back(count);
    use(numbers);
    printf("%zu", numbers.size());
}

extern "C" int once() {
    static int first = next();
    return first;
}
