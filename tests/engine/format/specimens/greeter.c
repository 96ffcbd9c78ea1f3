/* Imports a function, exports two things, and holds pointers for the loader to fill in. It needs no
 * header, so that it also builds for systems whose SDK is not at hand. */
int puts(const char *text);

const char *greetings[] = {"good morning", "good evening"};
int (*printer)(const char *) = puts;

__attribute__((constructor)) static void prepare(void) {
    greetings[0] = "good day";
}

int greet(int which) {
    return puts("hello there") + printer(greetings[which & 1]);
}

int main(void) {
    return greet(1);
}
