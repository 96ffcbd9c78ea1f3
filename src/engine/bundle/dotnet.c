/* What .NET programs carry: the files of a single-file bundle, the entries of managed resources,
 * and what the code decodes or loads. */
#include "base/escape.h"
#include "engine/bundle/readers.h"
#include "engine/runtime/dotnet/resources.h"

enum { FIRST_WITH_SETTINGS = 2, FIRST_COMPRESSED = 6, NEWEST = 16, ASSEMBLY = 1, NATIVE = 2 };

/* The host has a mark among its data, and before that the place of the bundle's table. */
static uint64_t find_table(const Image *image) {
    Bytes mark = LITERAL("\x8b\x12\x02\xb9\x6a\x61\x20\x38\x72\x7b\x93\x02\x14\xd7\xa0\x32"
                         "\x13\xf5\xb9\xe6\xef\xae\x33\x18\xee\x3b\x2d\xce\x24\xb3\x6a\xae");
    vec_each (segment, &image->segments) {
        Bytes data = bytes_slice(image->file, segment->offset, segment->file_size);
        size_t at = segment->access & ACCESS_WRITE ? bundle_find(data, 8, mark) : SIZE_MAX;
        if (at != SIZE_MAX) return read_u64(&(Reader){bytes_slice(data, at - 8, 8)});
    }
    return 0;
}

static bool is_of_the_runtime(const char *name) {
    static const char *const starts[] = {"System.",      "Microsoft.",   "mscorlib.",
                                         "netstandard.", "WindowsBase.", "Presentation"};
    const char *slash = strrchr(name, '/');
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (text_starts_with(slash ? slash + 1 : name, starts[i])) return true;
    }
    return false;
}

void dotnet_list_bundle(Bundle *bundle) {
    const Image *image = bundle->image;
    uint64_t place = image->arch ? find_table(image) : 0;
    if (!place) return;
    Reader table = reader_at(image->file, place, SIZE_MAX);
    uint32_t version = read_u32(&table), first = bundle->members.count;
    reader_skip(&table, 4);
    uint32_t count = read_u32(&table);
    reader_skip(&table, read_uleb128(&table));
    reader_skip(&table, version >= FIRST_WITH_SETTINGS ? 40 : 0);
    const char *entry = "";
    for (uint32_t i = 0; i < count && version <= NEWEST; i++) {
        uint64_t offset = read_u64(&table), size = read_u64(&table),
                 packed = version >= FIRST_COMPRESSED ? read_u64(&table) : 0;
        uint8_t type = read_u8(&table);
        BundleMember member = {bundle_name(bundle, read_bytes(&table, read_uleb128(&table))),
                               "dotnet", .codec = packed ? CODEC_DEFLATE : CODEC_NONE,
                               .size = size};
        bundle_place(&member, image->file, offset, packed ? packed : size);
        member.role = type != ASSEMBLY && type != NATIVE ? ROLE_DATA
                      : is_of_the_runtime(member.name)   ? ROLE_LIBRARY
                                                         : ROLE_PROGRAM;
        if (table.failed || !bundle_add(bundle, member)) break;
        if (text_ends_with(member.name, ".runtimeconfig.json"))
            entry = arena_format(&bundle->arena, "%.*s.dll",
                                 (int)(strlen(member.name) - strlen(".runtimeconfig.json")),
                                 member.name);
    }
    for (; first < bundle->members.count; first++) {
        if (text_equal(bundle->members.items[first].name, entry))
            bundle->members.items[first].role = ROLE_ENTRY;
    }
    if (table.failed || version > NEWEST)
        bundle_note(bundle, "The table of its .NET bundle is damaged, so members are missing.");
}

static void list_entries(Bundle *bundle, const Resource *resource) {
    ResourceSet set =
        resource_set_open(bytes_slice(bundle->image->file, resource->offset, resource->size));
    ResourceEntry entry;
    for (uint32_t i = 0; resource_set_entry(&set, i, &entry); i++) {
        if (entry.is_text || !entry.bytes.size) continue;
        Text name = {&bundle->arena};
        text_format(&name, "%.500s/", resource->name);
        text_add_utf16(&name, entry.name.data, MIN(entry.name.size, 1000), false);
        if (!bundle_add(bundle,
                        (BundleMember){name.data, "resource", entry.bytes, .role = ROLE_DATA}))
            return;
    }
}

void dotnet_list(Bundle *bundle) {
    if (!bundle->image->assembly) return;
    vec_each (resource, &bundle->image->resources) {
        if (text_equal(resource->type, "managed")) list_entries(bundle, resource);
    }
    const ManagedFindings *found = bundle->analysis.managed(bundle->analysis.context);
    unsigned count = 0;
    vec_each (file, &found->files) {
        if (bundle_find_equal(bundle, file->bytes)) continue;
        /* Ordinary programs compress their libraries too. */
        bool is_hidden = file->how && !text_equal(file->how, "deflate");
        BundleMember member = {arena_format(&bundle->arena, "%s-%u",
                                            file->is_loaded ? "loaded" : "decrypted", ++count),
                               is_hidden ? "decrypted" : "constant",
                               file->bytes,
                               .offset = file->source.address,
                               .role = file->is_loaded ? ROLE_ENTRY : bundle_role_of(file->bytes),
                               .how = file->how
                                          ? arena_format(&bundle->arena, "under %s", file->how)
                                          : "loaded as it stands",
                               .routine = file->decoder};
        if (bundle_add(bundle, member) && file->source.size)
            vec_push(&bundle->arena, &bundle->held, file->source);
    }
}
