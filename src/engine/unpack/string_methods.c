/* Enough of std::string for one to hold a key or a payload. It is a pointer, a length, and either a
 * capacity or 16 bytes of room. */
#include "engine/unpack/string_methods.h"

#include "engine/unpack/process.h"

#define ARGUMENT(index) (process->arguments[index])
enum { DATA, LENGTH, CAPACITY, LOCAL_CAPACITY = 15 };

bool string_method_of(const char *name, char method[STRING_METHOD_ROOM]) {
    static const char class[] = "St7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE";
    if (!text_starts_with(name, "_ZN")) return false;
    name += name[3] == 'K' ? 4 : 3;
    if (!text_starts_with(name, class) || strlen(name + strlen(class)) >= STRING_METHOD_ROOM)
        return false;
    name += strlen(class);
    memcpy(method, name, strlen(name) + 1);
    for (char *at = strchr(method, 'E'); at && *at; at++) {
        if (*at == 'y' || *at == 'j') *at = 'm';
    }
    return true;
}

static uint64_t field_at(Process *process, int field) {
    return ARGUMENT(0) + (uint64_t)field * process->word;
}

static uint64_t get(Process *process, int field) {
    return process_word_at(process, field_at(process, field));
}

static uint64_t set(Process *process, int field) {
    process_put(process, field_at(process, field), process->word, ARGUMENT(1));
    return 0;
}

static void put_length(Process *process, uint64_t length) {
    process_put(process, field_at(process, LENGTH), process->word, length);
    process_put(process, get(process, DATA) + length, 1, 0);
}

static uint64_t set_length(Process *process, int argument) {
    put_length(process, ARGUMENT(argument));
    return 0;
}

/* Gives the place of the new characters. */
static uint64_t extend(Process *process, uint64_t count) {
    uint64_t data = get(process, DATA), length = get(process, LENGTH);
    if (length + count >
        (data == field_at(process, CAPACITY) ? LOCAL_CAPACITY : get(process, CAPACITY))) {
        uint64_t capacity = 2 * (length + count), fresh = process_allocate(process, capacity + 1);
        process_copy(process, fresh, data, length);
        process_put(process, field_at(process, DATA), process->word, data = fresh);
        process_put(process, field_at(process, CAPACITY), process->word, capacity);
    }
    put_length(process, length + count);
    return data + length;
}

enum { NOTHING, A_TEXT, SOME_BYTES, A_STRING, A_RUN, A_CHARACTER };

static uint64_t append(Process *process, int what) {
    uint64_t from = what == A_STRING ? process_word_at(process, ARGUMENT(1)) : ARGUMENT(1);
    const uint64_t sizes[] = {
        0,           what == A_TEXT ? strlen(process_text_at(process, from, 1)) : 0,
        ARGUMENT(2), what == A_STRING ? process_word_at(process, ARGUMENT(1) + process->word) : 0,
        ARGUMENT(1), 1};
    uint64_t to = extend(process, sizes[what]);
    if (what == A_CHARACTER) process_write(process, to, (Bytes){&(uint8_t){(uint8_t)from}, 1});
    if (what < A_RUN) process_copy(process, to, from, sizes[what]);
    return ARGUMENT(0);
}

static uint64_t construct(Process *process, int what) {
    process_put(process, field_at(process, DATA), process->word, field_at(process, CAPACITY));
    put_length(process, 0);
    return append(process, what);
}

static uint64_t point(Process *process, int is_indexed) {
    return get(process, DATA) + (is_indexed ? ARGUMENT(1) : get(process, LENGTH));
}

static uint64_t create(Process *process, int capacity_at) {
    return process_allocate(process, process_word_at(process, ARGUMENT(capacity_at)) + 1);
}

static uint64_t copy_range(Process *process, int first) {
    process_copy(process, ARGUMENT(0), ARGUMENT(first), ARGUMENT(first + 1) - ARGUMENT(first));
    return 0;
}

const Model string_models[] = {
    {"C1Ev|C2Ev", construct, NOTHING},
    {"C1EPKcRKS3_|aSEPKc", construct, A_TEXT},
    {"C1EPKcmRKS3_", construct, SOME_BYTES},
    {"C1ERKS4_|C1EOS4_|aSERKS4_|aSEOS4_|9_M_assignERKS4_", construct, A_STRING},
    {"C1EmcRKS3_|12_M_constructEmc", construct, A_RUN},
    {"pLEc|9push_backEc", append, A_CHARACTER},
    {"6appendEPKcm|9_M_appendEPKcm", append, SOME_BYTES},
    {"9_M_createERmm", create, 1},
    {"5c_strEv|4dataEv|5beginEv|7_M_dataEv", get, DATA},
    {"4sizeEv|6lengthEv", get, LENGTH},
    {"7_M_dataEPc|12_Alloc_hiderC1EPcRKS3_", set, DATA},
    {"11_M_capacityEm", set, CAPACITY},
    {"13_M_set_lengthEm", set_length, 1},
    {"ixEm|2atEm", point, true},
    {"3endEv", point, false},
    {"13_M_local_dataEv", field_at, CAPACITY},
    {"13_S_copy_charsEPcPKcS7_|13_S_copy_charsEPcS5_S5_", copy_range, 1},
    {0},
};
