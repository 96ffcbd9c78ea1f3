#include "engine/runtime/dotnet/resources.h"

enum { VERSION = 2, TEXT = 1, BYTES = 0x20, STREAM = 0x21 };

ResourceSet resource_set_open(Bytes file) {
    Reader reader = {file};
    if (read_u32(&reader) != 0xbeefcace) return (ResourceSet){0};
    reader_skip(&reader, 4);
    reader_skip(&reader, read_u32(&reader));
    uint32_t version = read_u32(&reader);
    ResourceSet set = {file, read_u32(&reader)};
    for (uint32_t types = read_u32(&reader); types && !reader.failed; types--)
        reader_skip(&reader, read_uleb128(&reader));
    reader_skip(&reader, -reader.position % 8 + 4 * (uint64_t)set.count);
    set.positions = reader.position;
    reader_skip(&reader, 4 * (uint64_t)set.count);
    set.values = read_u32(&reader);
    set.names = reader.position;
    return reader.failed || version != VERSION ? (ResourceSet){0} : set;
}

bool resource_set_entry(const ResourceSet *set, uint32_t index, ResourceEntry *entry) {
    if (index >= set->count) return false;
    Reader reader = reader_at(set->file, set->positions + 4 * (uint64_t)index, 4);
    reader = reader_at(set->file, set->names + read_u32(&reader), SIZE_MAX);
    *entry = (ResourceEntry){read_bytes(&reader, read_uleb128(&reader))};
    reader = reader_at(set->file, set->values + read_u32(&reader), SIZE_MAX);
    uint64_t type = read_uleb128(&reader);
    entry->is_text = type == TEXT;
    entry->is_stream = type == STREAM;
    if (type == TEXT || type == BYTES || type == STREAM)
        entry->bytes =
            read_bytes(&reader, type == TEXT ? read_uleb128(&reader) : read_u32(&reader));
    return true;
}
