/* The methods of libstdc++'s std::string that programs import. A string is a pointer, a length, and
 * either a capacity or 16 bytes of room. Inlined code reads those fields, so they are kept true. */
#include "base/words.h"
#include "engine/evidence/emulation/models.h"
#include "engine/unpack/string_methods.h"

enum { DATA, LENGTH, CAPACITY, LONGEST = 1 << 14 };

/* What a method's arguments add: the last ones that it has. */
enum { NOTHING, A_CHARACTER, A_TEXT, SOME_BYTES, A_STRING, A_RUN, A_RANGE };

static uint64_t field_at(const Machine *machine, uint64_t object, uint64_t field) {
    return object + field * machine->program->semantics->word_size;
}

static Datum get(Machine *machine, uint64_t object, unsigned field) {
    return machine_read(machine, field_at(machine, object, field),
                        machine->program->semantics->word_size);
}

static void set(Machine *machine, uint64_t object, unsigned field, Datum datum) {
    machine_write(machine, field_at(machine, object, field), machine->program->semantics->word_size,
                  datum);
}

static Datum self(Library *library) {
    return machine_argument(library->machine, 0);
}

static void set_length(Machine *machine, uint64_t object, uint64_t length) {
    set(machine, object, LENGTH, (Datum){length});
    memory_write(&machine->memory, get(machine, object, DATA).number + length, 0, 0);
}

/* The room is ample and in the heap, so that the text seldom moves. */
static void make_room(Machine *machine, uint64_t object, uint64_t kept, uint64_t needed) {
    uint64_t data = get(machine, object, DATA).number;
    if (data != field_at(machine, object, CAPACITY) &&
        needed <= get(machine, object, CAPACITY).number)
        return;
    Datum fresh = machine_allocate(machine, 2 * needed + 256);
    model_copy_cells(machine, fresh.number, data, kept);
    set(machine, object, DATA, fresh);
    set(machine, object, CAPACITY, (Datum){2 * needed + 255});
}

static Datum add(Library *library, unsigned what, unsigned first, bool keeps) {
    Machine *machine = library->machine;
    uint64_t object = self(library).number, size = what == A_CHARACTER;
    Datum source = machine_argument(machine, first), second = machine_argument(machine, first + 1);
    Datum kept = keeps ? get(machine, object, LENGTH) : (Datum){0};
    bool is_known = !kept.shadow.unknown && !self(library).shadow.unknown;
    if (what == A_TEXT) is_known &= model_measure(library, first, 1, &size);
    if (what == SOME_BYTES || what == A_RUN)
        is_known &= model_size_argument(library, first + (what == SOME_BYTES), &size);
    if (what == A_RANGE)
        is_known &= !source.shadow.unknown && !second.shadow.unknown,
            size = second.number - source.number;
    if (what == A_STRING) {
        Datum length = get(machine, source.number, LENGTH);
        is_known &= !length.shadow.unknown, size = length.number;
        source = get(machine, source.number, DATA);
    }
    if (!is_known || size > LONGEST || kept.number > LONGEST) {
        set(machine, object, DATA, machine_unknown(machine));
        set(machine, object, LENGTH, machine_unknown(machine));
        return self(library);
    }
    if (!keeps) set(machine, object, DATA, (Datum){field_at(machine, object, CAPACITY)});
    if (size) make_room(machine, object, kept.number, kept.number + size);
    uint64_t end = get(machine, object, DATA).number + kept.number;
    if (what == A_CHARACTER || what == A_RUN) {
        machine->ir.budget -= MIN(machine->ir.budget, size);
        for (uint64_t i = 0; i < size; i++)
            machine_write(machine, end + i, 1, what == A_RUN ? second : source);
        machine->characters++;
        machine->latest_progress = machine->ir.budget;
    } else {
        model_copy_cells(machine, end, source.number, size);
    }
    set_length(machine, object, kept.number + size);
    return self(library);
}

static Datum assign(Library *library, const Model *model) {
    return add(library, model->argument, 1, false);
}

static Datum append(Library *library, const Model *model) {
    return add(library, model->argument, 1, true);
}

/* Inlined code replaces all of a string, or nothing at its end. */
static Datum replace(Library *library, const Model *model) {
    return add(library, model->argument, 3, machine_argument(library->machine, 1).number);
}

static Datum reserve(Library *library, const Model *model) {
    Machine *machine = library->machine;
    uint64_t size, object = self(library).number;
    Datum length = get(machine, object, LENGTH);
    if (!model_size_argument(library, 1, &size) || length.shadow.unknown ||
        MAX(size, length.number) > LONGEST)
        return (Datum){0};
    make_room(machine, object, length.number + 1, MAX(size, length.number));
    if (model->argument) set_length(machine, object, size);
    return (Datum){0};
}

static Datum create(Library *library, const Model *model) {
    Datum capacity =
        get(library->machine, machine_argument(library->machine, model->argument).number, 0);
    return machine_allocate(library->machine,
                            capacity.shadow.unknown ? LONGEST : capacity.number + 1);
}

static Datum tell(Library *library, const Model *model) {
    return get(library->machine, self(library).number, model->argument);
}

static Datum change(Library *library, const Model *model) {
    set(library->machine, self(library).number, model->argument,
        machine_argument(library->machine, 1));
    return (Datum){0};
}

static Datum finish(Library *library, const Model *model) {
    uint64_t length;
    if (model_size_argument(library, model->argument, &length))
        set_length(library->machine, self(library).number, length);
    return (Datum){0};
}

/* The place of a character: at the end, or as an argument says. */
static Datum point(Library *library, const Model *model) {
    Machine *machine = library->machine;
    Datum data = get(machine, self(library).number, DATA);
    Datum index =
        model->argument ? machine_argument(machine, 1) : get(machine, self(library).number, LENGTH);
    return (Datum){data.number + index.number, {data.shadow.unknown | index.shadow.unknown}};
}

static Datum local_room(Library *library, const Model *model) {
    return (Datum){field_at(library->machine, self(library).number, model->argument),
                   self(library).shadow};
}

static Datum copy_range(Library *library, const Model *model) {
    uint64_t from = machine_argument(library->machine, model->argument).number;
    model_copy_cells(library->machine, self(library).number, from,
                     machine_argument(library->machine, 2).number - from);
    return (Datum){0};
}

static Datum do_nothing(Library *library, const Model *model) {
    (void)library;
    return (Datum){model->argument};
}

/* As they are mangled after the class's name, where size_t is m. */
static const Model methods[] = {
    {"C1Ev|C2Ev|C1ERKS3_|5clearEv", assign, NOTHING, true},
    {"C1EPKcRKS3_|C1IS3_EEPKcRKS3_|aSEPKc|6assignEPKc", assign, A_TEXT, true},
    {"C1EPKcmRKS3_|6assignEPKcm", assign, SOME_BYTES, true},
    {"C1ERKS4_|C2ERKS4_|C1EOS4_|C2EOS4_|aSERKS4_|aSEOS4_|9_M_assignERKS4_", assign, A_STRING},
    {"C1EmcRKS3_|12_M_constructEmc|6assignEmc", assign, A_RUN, true},
    {"12_M_constructIPKcEEvT_S8_St20forward_iterator_tag|12_M_constructIPcEEvT_S7_St20forward_"
     "iterator_tag",
     assign, A_RANGE, true},
    {"pLEc|9push_backEc", append, A_CHARACTER, true},
    {"pLEPKc|6appendEPKc", append, A_TEXT},
    {"6appendEPKcm|9_M_appendEPKcm", append, SOME_BYTES},
    {"pLERKS4_|6appendERKS4_", append, A_STRING},
    {"6appendEmc", append, A_RUN, true},
    {"10_M_replaceEmmPKcm", replace, SOME_BYTES},
    {"14_M_replace_auxEmmmc", replace, A_RUN, true},
    {"7reserveEm", reserve, false, true},
    {"6resizeEm|6resizeEmc", reserve, true, true},
    {"9_M_createERmm", create, 1, true},
    {"5c_strEv|4dataEv|5beginEv|7_M_dataEv", tell, DATA, true},
    {"4sizeEv|6lengthEv", tell, LENGTH, true},
    {"7_M_dataEPc|12_Alloc_hiderC1EPcRKS3_|12_Alloc_hiderC1EPcOS3_", change, DATA, true},
    {"9_M_lengthEm", change, LENGTH, true},
    {"11_M_capacityEm", change, CAPACITY, true},
    {"13_M_set_lengthEm", finish, 1, true},
    {"ixEm|2atEm", point, true, true},
    {"3endEv", point, false, true},
    {"13_M_local_dataEv|17_M_use_local_dataEv", local_room, CAPACITY, true},
    {"13_S_copy_charsEPcPKcS7_|13_S_copy_charsEPcS5_S5_", copy_range, 1, true},
    {"D1Ev|D2Ev|10_M_disposeEv", do_nothing},
};

const Model *model_of_string_method(const char *name) {
    static const Model of_allocator = {"", do_nothing, 0, true};
    if (text_starts_with(name, "_ZNSaIcE")) return &of_allocator;
    char method[STRING_METHOD_ROOM];
    if (!string_method_of(name, method)) return NULL;
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        if (words_contain(methods[i].names, method)) return &methods[i];
    }
    return NULL;
}
