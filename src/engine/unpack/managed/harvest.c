/* Keeps the text and the files that were decoded. */
#include "engine/unpack/managed/machine.h"

enum { SHORTEST = 4, LONGEST = 1 << 16, MOST_TEXTS = 50000, MOST_FILES = 64, SMALLEST_FILE = 512 };

static const char *how_of(const Object *object) {
    unsigned marks = object->marks;
    return marks & WAS_DECRYPTED && object->how ? object->how
           : marks & WAS_XORED                  ? "xor"
           : marks & WAS_ENCIPHERED             ? "arithmetic"
           : marks & WAS_DECODED                ? object->how ? object->how : "digits"
                                                : "joined";
}

/* A wrong key gives letters too, but from all over Unicode. */
static bool reads_as_text(const Object *object) {
    size_t length = object_length(object), width = object_width(object), foreign = 0;
    if (length < SHORTEST || length > LONGEST || width > 2) return false;
    for (size_t i = 0; i < length; i++) {
        unsigned letter = object->data[i * width] | (width > 1 ? object->data[2 * i + 1] << 8 : 0);
        if ((letter < ' ' && (letter < '\t' || letter > '\r')) || letter == 0xfffd ||
            (letter >= 0x7f && (letter < 0xa0 || width == 1)))
            return false;
        foreign += letter > 0x7f;
    }
    return 4 * foreign <= length || !(object->marks & (WAS_COMPUTED | WAS_XORED));
}

static bool is_new(Machine *machine, const Object *object, uint64_t place) {
    uint64_t key = map_mix(place, map_hash_bytes(object->data, object->size));
    machine->steps_left -= (int64_t)object->size / 16;
    if (map_get(&machine->said, key) != NONE) return false;
    map_put(&machine->scratch, &machine->said, key, 0);
    return true;
}

void machine_keep_file(Machine *machine, const Object *bytes, bool is_loaded) {
    if (!is_new(machine, bytes, 0)) {
        vec_each (file, &machine->found.files)
            file->is_loaded |= is_loaded && file->bytes.size == bytes->size;
    } else if (machine->found.files.count == MOST_FILES) {
        machine->unfinished = machine->at;
    } else {
        vec_push(machine->arena, &machine->found.files,
                 {{arena_copy(machine->arena, bytes->data, bytes->size), bytes->size},
                  bytes->marks & WAS_DECODED ? how_of(bytes) : NULL,
                  bytes->marks & WAS_DECODED ? bytes->decoder : machine->at,
                  bytes->source,
                  is_loaded});
    }
}

static bool is_file(const Object *object) {
    static const char *const marks[] = {"MZ", "\177ELF", "PK\3\4", "7z\xbc\xaf", "MSCF", "Rar!"};
    for (size_t i = 0; object->size >= SMALLEST_FILE && i < COUNT_OF(marks); i++) {
        if (!memcmp(object->data, marks[i], strlen(marks[i]))) return true;
    }
    return false;
}

void machine_notice(Machine *machine, Value value, bool is_used) {
    const Object *object = object_with_data(value);
    if (!object || object->kind == OBJECT_BUILDER ||
        !(object->marks & (is_used ? WAS_DECODED | WAS_JOINED : WAS_DECODED)))
        return;
    bool is_string = object->kind == OBJECT_STRING;
    if (!is_string && object->marks & WAS_DECODED && is_file(object))
        machine_keep_file(machine, object, false);
    if (!is_string && (!is_used || object->kind != OBJECT_ARRAY)) return;
    if (!reads_as_text(object) || !is_new(machine, object, machine->at)) return;
    if (machine->found.texts.count == MOST_TEXTS) {
        machine->unfinished = machine->at;
        return;
    }
    vec_push(machine->arena, &machine->found.texts,
             {machine->at,
              object_width(object) == 1
                  ? arena_text(machine->arena, (const char *)object->data, object->size)
                  : string_text(object, machine->arena),
              how_of(object),
              object->marks & WAS_ENCIPHERED ? MANAGED_ENCIPHERED
              : object->marks & WAS_DECODED  ? MANAGED_ENCODED
                                             : MANAGED_JOINED,
              object->decoder, object->source});
}
