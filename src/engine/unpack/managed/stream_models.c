/* Streams, the sample's own resources, and the loading of assemblies.
 *
 * A stream that decodes another does all its work at once: at the first read, or when it is closed.
 */
#include "base/inflate.h"
#include "engine/runtime/dotnet/resources.h"
#include "engine/unpack/managed/machine.h"

enum { PLAIN, READS_THROUGH, WRITES_THROUGH, DEEPEST_CHAIN = 8 };

static Object *stream_at(const Call *call, uint32_t index) {
    Object *object = index < call->count ? value_object(call->values[index]) : NULL;
    return object && object->kind == OBJECT_STREAM ? object : NULL;
}

static Object *decoded(Machine *machine, const Object *stream, const Object *input) {
    if (!input) return NULL;
    if (stream->second) return cipher_decrypt(machine, stream->second, object_bytes(input), input);
    Arena scratch = {0};
    Bytes bytes;
    Object *out = NULL;
    if (inflate_bytes(object_bytes(input), INFLATE_ANY, (size_t)machine->bytes_left / 4, &scratch,
                      &bytes))
        out = object_from(machine, OBJECT_ARRAY, ELEMENT_U1, bytes, input);
    if (!out) machine->steps_left -= 1 << 20;
    arena_free(&scratch);
    return object_mark(machine, out, WAS_INFLATED, "deflate");
}

static void write_bytes(Machine *machine, Object *stream, Bytes bytes, const Object *origin) {
    size_t end = stream->position + bytes.size;
    stream->is_spoilt |= !origin;
    if (!origin || (end > stream->size && !object_resize(machine, stream, end))) return;
    if (bytes.size) memmove(stream->data + stream->position, bytes.data, bytes.size);
    stream->position = end;
    machine->path_steps_left += bytes.size ? 200 : 0;
    object_inherit(stream, origin);
}

/* False if its contents are not known. */
static bool fill(Machine *machine, Object *stream) {
    if (stream->mode == READS_THROUGH) {
        stream->mode = PLAIN;
        const Object *plain = decoded(machine, stream, stream_rest(machine, stream->first));
        write_bytes(machine, stream, plain ? object_bytes(plain) : (Bytes){0}, plain);
        stream->position = 0;
    }
    return !stream->is_spoilt;
}

static Object *take(Machine *machine, Object *stream, size_t size) {
    if (!stream || !fill(machine, stream)) return NULL;
    Bytes part = bytes_slice(object_bytes(stream), stream->position, size);
    stream->position += part.size;
    machine->path_steps_left += part.size ? 200 : 0;
    return object_from(machine, OBJECT_ARRAY, ELEMENT_U1, part, stream);
}

Object *stream_rest(Machine *machine, Object *stream) {
    return take(machine, stream, SIZE_MAX);
}

static Object *new_stream(Machine *machine, Bytes bytes, const Object *origin) {
    return object_from(machine, OBJECT_STREAM, ELEMENT_U1, bytes, origin);
}

static Value open_memory(Call *call) {
    const Object *given = call_data(call, 0);
    Bytes part = given ? object_bytes(given) : (Bytes){0};
    if (call->count && !value_is_integer(call->values[0]) &&
        (!given || (call->count > 2 && !call_part(call, 1, given, &part))))
        return UNKNOWN;
    return value_of(new_stream(call->machine, part, given));
}

static Value open_through(Call *call) {
    bool is_cipher = text_equal(call->class, "CryptoStream");
    Object *inner = stream_at(call, 0),
           *cipher = call->count > 1 && is_cipher ? value_object(call->values[1]) : NULL;
    int64_t writes = 1;
    bool is_known = call_number(call, 1 + is_cipher, &writes) &&
                    (is_cipher ? cipher && cipher->kind == OBJECT_CIPHER : !writes);
    Object *stream = is_known && inner && inner->padding < DEEPEST_CHAIN
                         ? new_stream(call->machine, (Bytes){0}, NULL)
                         : NULL;
    if (!stream) {
        value_spoil(value_of(inner));
        return UNKNOWN;
    }
    stream->mode = writes ? WRITES_THROUGH : READS_THROUGH;
    stream->padding = inner->padding + 1;
    stream->first = inner;
    stream->second = cipher;
    return value_of(stream);
}

static Value close_stream(Call *call) {
    Object *stream = call->self;
    if (stream->mode != WRITES_THROUGH) return UNKNOWN;
    stream->mode = PLAIN;
    const Object *plain = decoded(call->machine, stream, stream);
    write_bytes(call->machine, stream->first, plain ? object_bytes(plain) : (Bytes){0}, plain);
    return UNKNOWN;
}

static Object *source_of(const Call *call) {
    return call->self->kind == OBJECT_READER ? call->self->first : call->self;
}

static Value read_into(Call *call) {
    Object *buffer = call_data(call, 0);
    Bytes room;
    const Object *got =
        call->count == 3 && call_part(call, 1, buffer, &room) && buffer->element == ELEMENT_U1
            ? take(call->machine, source_of(call), room.size)
            : NULL;
    if (!got) {
        if (call->count) value_spoil(call->values[0]);
        source_of(call)->is_spoilt = true;
        return UNKNOWN;
    }
    memcpy(buffer->data + (room.data - buffer->data), got->data, got->size);
    object_inherit(buffer, got);
    return value_int((int64_t)got->size);
}

static Value read_value(Call *call) {
    Machine *machine = call->machine;
    Object *stream = source_of(call);
    int64_t count = 0;
    if (call_is(call, "ReadBytes"))
        return call_number(call, 0, &count) ? value_of(take(machine, stream, (size_t)count))
                                            : UNKNOWN;
    if (!fill(machine, stream)) return UNKNOWN;
    if (call_is(call, "ReadToEnd|ReadString")) {
        Reader length = {bytes_slice(object_bytes(stream), stream->position, 5)};
        size_t size = call_is(call, "ReadString") ? read_uleb128(&length) : SIZE_MAX;
        stream->position += length.position;
        const Object *bytes = take(machine, stream, size);
        size_t mark = bytes && bytes->size > 2 && !memcmp(bytes->data, "\xef\xbb\xbf", 3) ? 3 : 0;
        return bytes
                   ? value_of(text_decode(machine, call->self->second,
                                          bytes_slice(object_bytes(bytes), mark, SIZE_MAX), bytes))
                   : UNKNOWN;
    }
    Element element = call_is(call, "ReadByte") ? ELEMENT_U1 : call->member->type->kind;
    if (stream->position >= stream->size && stream == call->self) return value_int(-1);
    Value value = object_load(stream, stream->position, element);
    stream->position += cil_element_size(element);
    machine->path_steps_left += value.kind ? 100 : 0;
    return value;
}

static Value write_from(Call *call) {
    Object *stream = call->self, *given = call_data(call, 0);
    Bytes part = {0};
    if (call->count == 1 && value_is_integer(call->values[0])) {
        part = (Bytes){(const uint8_t *)&call->values[0].number, 1};
        given = object_mark(call->machine, stream, call->values[0].marks, NULL);
    } else if (!call_part(call, 1, given, &part)) {
        given = NULL;
    }
    write_bytes(call->machine, stream, part, given);
    if (stream->is_spoilt && stream->mode == WRITES_THROUGH) stream->first->is_spoilt = true;
    return UNKNOWN;
}

static Value copy_to(Call *call) {
    Object *target = stream_at(call, 0), *rest = stream_rest(call->machine, call->self);
    if (target) write_bytes(call->machine, target, rest ? object_bytes(rest) : (Bytes){0}, rest);
    if (!target) machine_notice(call->machine, value_of(rest), true);
    return UNKNOWN;
}

static Value measure(Call *call) {
    Object *stream = call->self;
    if (!fill(call->machine, stream)) return UNKNOWN;
    if (call_is(call, "ToArray|GetBuffer"))
        return value_of(
            object_from(call->machine, OBJECT_ARRAY, ELEMENT_U1, object_bytes(stream), stream));
    int64_t distance = 0, from = 0;
    if (call->count) {
        stream->is_spoilt =
            !call_number(call, 0, &distance) || (call->count > 1 && !call_number(call, 1, &from));
        size_t place = (from == 1 ? stream->position : from ? stream->size : 0) + (size_t)distance;
        stream->is_spoilt |= place > stream->size;
        stream->position = MIN(place, stream->size);
    }
    return (Value){VALUE_LONG, .number = (int64_t)(call_is(call, "get_Length") ? stream->size
                                                                               : stream->position)};
}

static Value open_reader(Call *call) {
    if (call->count) machine_notice(call->machine, call->values[0], true);
    Object *stream = stream_at(call, 0),
           *encoding = call->count > 1 ? value_object(call->values[1]) : NULL;
    Object *reader = stream ? object_new(call->machine, OBJECT_READER, ELEMENT_OBJECT, 0) : NULL;
    if (reader) reader->first = stream;
    if (reader && encoding && encoding->kind == OBJECT_ENCODING) reader->second = encoding;
    return value_of(reader);
}

static Value base_stream(Call *call) {
    return value_of(call->self->first);
}

static Value own_assembly(Call *call) {
    bool is_own = !call->count || value_object(call->values[0]) == call->machine->own_assembly;
    return is_own ? value_of(call->machine->own_assembly) : UNKNOWN;
}

static Value is_same_assembly(Call *call) {
    for (uint32_t i = 0; i < call->count; i++) {
        if (value_object(call->values[i]) != call->machine->own_assembly) return UNKNOWN;
    }
    return value_int(!call_is(call, "op_Inequality"));
}

static Object *placed(Machine *machine, Object *object, Bytes bytes) {
    if (object) object->source = machine_place_of(machine, bytes);
    return object;
}

static Value open_resource(Call *call) {
    Machine *machine = call->machine;
    bool is_set = call_is(call, ".ctor");
    const Object *name = call_data(call, 0);
    if (!name || name->size > 2000) return UNKNOWN;
    const char *wanted =
        arena_format(&machine->scratch, "%s%s", string_text(name, &machine->scratch),
                     is_set ? ".resources" : "");
    machine->steps_left -= machine->image->resources.count + (int64_t)name->size;
    vec_each (resource, &machine->image->resources) {
        if (!text_equal(resource->type, "managed") || !text_equal(resource->name, wanted)) continue;
        Bytes bytes = bytes_slice(machine->image->file, resource->offset, resource->size);
        return value_of(placed(machine,
                               is_set ? object_new(machine, OBJECT_RESOURCES, ELEMENT_OBJECT, 0)
                                      : new_stream(machine, bytes, NULL),
                               bytes));
    }
    return UNKNOWN;
}

static Value look_up(Call *call) {
    Machine *machine = call->machine;
    const Object *name = call_data(call, 0);
    ResourceSet set = resource_set_open(
        bytes_slice(machine->image->file, call->self->source.address, call->self->source.size));
    ResourceEntry entry;
    machine->steps_left -= set.count;
    for (uint32_t i = 0; name && resource_set_entry(&set, i, &entry); i++) {
        if (entry.name.size != name->size || !name->size ||
            memcmp(entry.name.data, name->data, name->size) != 0 || !entry.bytes.data)
            continue;
        return value_of(placed(
            machine,
            entry.is_text ? string_new(machine, entry.bytes, NULL)
                          : object_from(machine, entry.is_stream ? OBJECT_STREAM : OBJECT_ARRAY,
                                        ELEMENT_U1, entry.bytes, NULL),
            entry.bytes));
    }
    return UNKNOWN;
}

static Value load_assembly(Call *call) {
    Machine *machine = call->machine;
    Object *bytes =
        stream_at(call, 0) ? stream_rest(machine, stream_at(call, 0)) : call_data(call, 0);
    bool takes_bytes = call->count && (call->member->parameters.items[0]->kind == ELEMENT_VECTOR ||
                                       call_is(call, "LoadFromStream"));
    if (takes_bytes && bytes && bytes->size > 1 && !memcmp(bytes->data, "MZ", 2)) {
        machine_keep_file(machine, bytes, true);
    } else if (takes_bytes) {
        machine->unread = machine->at;
    } else if (call->count) {
        machine_notice(machine, call->values[0], true);
    }
    return UNKNOWN;
}

const ModelRow stream_models[] = {
    {"MemoryStream", ".ctor", open_memory},
    {"CryptoStream|DeflateStream|GZipStream|ZLibStream", ".ctor", open_through},
    {"StreamReader|BinaryReader", ".ctor", open_reader},
    {"Assembly|Type|IntrospectionExtensions",
     "GetExecutingAssembly|GetCallingAssembly|GetEntryAssembly|GetTypeFromHandle|GetTypeInfo",
     own_assembly},
    {"Assembly", "op_Equality|op_Inequality", is_same_assembly},
    {"ResourceManager", ".ctor", open_resource},
    {"Assembly|AppDomain|AssemblyLoadContext", "Load|LoadFromStream", load_assembly},
    {NULL, "get_Assembly", own_assembly, OBJECT_ASSEMBLY},
    {NULL, "GetManifestResourceStream", open_resource, OBJECT_ASSEMBLY},
    {NULL, "GetObject|GetString|GetStream", look_up, OBJECT_RESOURCES},
    {NULL, "Dispose|Close|FlushFinalBlock|Clear", close_stream, OBJECT_STREAM},
    {NULL, "Read", read_into, OBJECT_STREAM},
    {NULL, "ReadByte", read_value, OBJECT_STREAM},
    {NULL, "Write|WriteByte", write_from, OBJECT_STREAM},
    {NULL, "CopyTo", copy_to, OBJECT_STREAM},
    {NULL, "ToArray|GetBuffer|get_Length|get_Position|set_Position|Seek", measure, OBJECT_STREAM},
    {NULL, "Read", read_into, OBJECT_READER},
    {NULL,
     "ReadToEnd|ReadString|ReadBytes|ReadByte|ReadInt16|ReadUInt16|ReadInt32|ReadUInt32|ReadInt64",
     read_value, OBJECT_READER},
    {NULL, "get_BaseStream", base_stream, OBJECT_READER},
    {0},
};
