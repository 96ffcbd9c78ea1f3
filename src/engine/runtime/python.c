/* The strings of a .pyc file, from Python 3.7 on. They have lengths and no terminators, so without
 * this each would run on into the letter that gives the next value's type. */
#include "engine/runtime/marshal.h"
#include "engine/runtime/metadata.h"

enum { PYTHON_3_7 = 3392, PYTHON_3_8 = 3410, PYTHON_3_11 = 3450, PAST_PYTHON_3 = 4000 };
enum { HEADER_SIZE = 16, LINE_BREAK = 0x0a0d, VALUES_BEFORE_LINE = 8 };

void python_read(Metadata *metadata) {
    Bytes file = metadata->image->file;
    Reader reader = {file};
    uint16_t version = read_u16(&reader);
    if (version < PYTHON_3_7 || version >= PAST_PYTHON_3 || read_u16(&reader) != LINE_BREAK) return;
    reader_seek(&reader, HEADER_SIZE);
    if (marshal_read(&(Reader){reader.bytes, reader.position}).kind != MARSHAL_CODE) return;
    unsigned leading_words = version >= PYTHON_3_8 && version < PYTHON_3_11 ? 6 : 5;
    /* A code object has a bare line number among its values. For each one that is open, this counts
     * the values that are still to come before that. */
    AddressVec owed = {0};
    while (reader_left(&reader)) {
        if (owed.count && !vec_last(&owed)) {
            reader_skip(&reader, 4);
            if (--owed.count) vec_last(&owed) += version >= PYTHON_3_11 ? 2 : 1;
        }
        MarshalValue value = marshal_read(&reader);
        if (owed.count)
            vec_last(&owed) += (value.kind == MARSHAL_SEQUENCE ? value.number : 0) - 1UL;
        if (value.kind == MARSHAL_CODE) {
            reader_skip(&reader, 4 * (uint64_t)leading_words);
            vec_push(&metadata->scratch, &owed, VALUES_BEFORE_LINE);
        }
        if (value.bytes.size && runtime_text_length(value.bytes) == value.bytes.size)
            vec_push(&metadata->scratch, &metadata->literals,
                     {(uint64_t)(value.bytes.data - file.data), (uint32_t)value.bytes.size});
    }
    if (reader.failed)
        metadata_note_limitation(metadata, "The Python bytecode is damaged, or of an unknown "
                                           "version, so some strings may run together.");
}
