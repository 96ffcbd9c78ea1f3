// Classes with single and multiple inheritance. It needs no library but the C++ runtime.
namespace zoo {

struct Animal {
    virtual int legs() const;
    virtual int noise(int volume) const;
    int age = 1;
};

struct Swimmer {
    virtual int depth() const;
    int gills = 2;
};

struct Bird : Animal {
    int legs() const override;
    virtual int wings() const;
};

struct Duck : Bird, Swimmer {
    int noise(int volume) const override;
    int depth() const override;
};

int Animal::legs() const {
    return age + 4;
}
int Animal::noise(int volume) const {
    return volume * age;
}
int Swimmer::depth() const {
    return gills * 100;
}
int Bird::legs() const {
    return age + 2;
}
int Bird::wings() const {
    return age * 7;
}
int Duck::noise(int volume) const {
    return volume + gills;
}
int Duck::depth() const {
    return gills + age * 3;
}

} // namespace zoo

zoo::Animal *volatile chosen;
zoo::Swimmer *volatile swimmer;

int main(int count, char **) {
    zoo::Animal animal;
    zoo::Bird bird;
    zoo::Duck duck;
    zoo::Swimmer fish;
    chosen = count > 2 ? &duck : count ? &bird : &animal;
    swimmer = count > 3 ? &duck : &fish;
    return chosen->legs() + swimmer->depth();
}
