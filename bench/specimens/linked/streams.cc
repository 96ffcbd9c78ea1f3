// Uses much of libstdc++, so that a static build holds it. Never run.
#include <fstream>
#include <iomanip>
#include <iostream>
#include <map>
#include <sstream>
#include <stdexcept>

__attribute__((noinline)) std::map<std::string, double> own_read(const char *path) {
    std::map<std::string, double> prices;
    std::ifstream file(path);
    if (!file) throw std::runtime_error(std::string("cannot read ") + path);
    for (std::string line, name; std::getline(file, line);) {
        std::istringstream words(line);
        if (words >> name) words >> prices[name];
    }
    return prices;
}

int main(int, char **arguments) {
    try {
        for (const auto &[name, price] : own_read(arguments[1]))
            std::cout << std::setw(20) << name << std::setprecision(3) << price << std::endl;
    } catch (const std::exception &error) {
        std::cerr << error.what() << '\n';
    }
}
