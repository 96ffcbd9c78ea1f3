#include "engine/runtime/python/marshal.h"

#include <stdlib.h>

enum { REMEMBERED = 0x80, SLICE_ITEMS = 3 };

static MarshalValue read_typed(Reader *reader, char type) {
    switch (type) {
    case 'i': return (MarshalValue){MARSHAL_NUMBER, read_u32(reader)};
    case 'r': return (MarshalValue){MARSHAL_REFERENCE, read_u32(reader)};
    case 'z':
    case 'Z': return (MarshalValue){MARSHAL_TEXT, .bytes = read_bytes(reader, read_u8(reader))};
    case 'a':
    case 'A':
    case 't':
    case 'u': return (MarshalValue){MARSHAL_TEXT, .bytes = read_bytes(reader, read_u32(reader))};
    case 's': return (MarshalValue){MARSHAL_BYTES, .bytes = read_bytes(reader, read_u32(reader))};
    case ')': return (MarshalValue){MARSHAL_SEQUENCE, read_u8(reader)};
    case ':': return (MarshalValue){MARSHAL_SEQUENCE, SLICE_ITEMS};
    case '(':
    case '[':
    case '<':
    case '>': return (MarshalValue){MARSHAL_SEQUENCE, read_u32(reader)};
    case '{': return (MarshalValue){MARSHAL_DICTIONARY};
    case 'c': return (MarshalValue){MARSHAL_CODE};
    case 'l': {
        uint32_t digits = read_u32(reader);
        return (MarshalValue){MARSHAL_OTHER, digits,
                              read_bytes(reader, 2 * (uint64_t)llabs((int32_t)digits))};
    }
    case 'g': return (MarshalValue){MARSHAL_OTHER, .bytes = read_bytes(reader, 8)};
    case 'y': return (MarshalValue){MARSHAL_OTHER, .bytes = read_bytes(reader, 16)};
    case '0':
    case 'N':
    case 'F':
    case 'T':
    case 'S':
    case '.': break;
    default: reader->failed = true;
    }
    return (MarshalValue){MARSHAL_OTHER};
}

MarshalValue marshal_read(Reader *reader) {
    uint8_t type = read_u8(reader);
    MarshalValue value = read_typed(reader, (char)(type & ~REMEMBERED));
    value.type = (char)(type & ~REMEMBERED);
    value.is_remembered = type & REMEMBERED;
    return value;
}
