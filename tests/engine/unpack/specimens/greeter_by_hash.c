/* Code without imports or data, which finds two functions by their hashes and shows a greeting. */
#include <stddef.h>
#include <stdint.h>

static void *find(uint32_t wanted);

void start(void) {
    volatile uint32_t name[2], words[2];
    name[0] = 0x72657375, name[1] = 0x3233; /* user32 */
    words[0] = 0x6c6c6568, words[1] = 0x6f; /* hello */
    char *library = (char *)name, *greeting = (char *)words;
    ((void *(__stdcall *)(char *))find(0xec0e4e8e))(library);
    ((int(__stdcall *)(void *, char *, char *, int))find(0xbc4da2a8))(0, greeting, greeting, 0);
}

static void *find(uint32_t wanted) {
    size_t **block;
#ifdef _WIN64
    __asm__("mov %%gs:0x60, %0" : "=r"(block));
#else
    __asm__("mov %%fs:0x30, %0" : "=r"(block));
#endif
    size_t *head = block[3] + (sizeof(size_t) == 8 ? 4 : 5);
    for (size_t *entry = (size_t *)*head; entry != head; entry = (size_t *)*entry) {
        uint8_t *base = (uint8_t *)entry[4], *header = base + *(uint32_t *)(base + 0x3c);
        uint32_t rva = *(uint32_t *)(header + (sizeof(size_t) == 8 ? 136 : 120)),
                 *exports = (uint32_t *)(base + rva);
        for (uint32_t i = 0; rva && i < exports[6]; i++) {
            uint32_t hash = 0;
            for (uint8_t *name = base + ((uint32_t *)(base + exports[8]))[i]; *name; name++)
                hash = (hash >> 13 | hash << 19) + *name;
            if (hash == wanted)
                return base +
                       ((uint32_t *)(base + exports[7]))[((uint16_t *)(base + exports[9]))[i]];
        }
    }
    return 0;
}
