/* Node's single executables: one blob, in a resource, a section or a note, with the script and its
 * assets as strings that each have a 64-bit length. */
#include "engine/bundle/readers.h"

enum { MAGIC = 0x0143da20, HAS_SNAPSHOT = 2, HAS_CODE_CACHE = 4, HAS_ASSETS = 8 };
enum { NOTE_NAME_SIZE = 14, NOTE_HEADER_SIZE = 12, MOST_OPTION_BYTES = 4, LONGEST_PATH = 4096 };

static Bytes find_blob(const Image *image) {
    vec_each (resource, &image->resources) {
        if (resource->name && text_equal(resource->name, "NODE_SEA_BLOB"))
            return bytes_slice(image->file, resource->offset, resource->size);
    }
    const Section *section = image_section_named(image, "__NODE_SEA_BLOB");
    if (section) return bytes_slice(image->file, section->offset, section->file_size);
    /* The tool that adds the note leaves the sections of notes in disorder. */
    Bytes name = LITERAL("NODE_SEA_BLOB\0\0\0");
    for (size_t at = 0; (at = bundle_find(image->file, at + 1, name)) != SIZE_MAX;) {
        Reader note = reader_at(image->file, at - NOTE_HEADER_SIZE, NOTE_HEADER_SIZE);
        if (read_u32(&note) == NOTE_NAME_SIZE)
            return bytes_slice(image->file, at + name.size, read_u32(&note));
    }
    return (Bytes){0};
}

static Bytes read_string(Reader *blob) {
    return read_bytes(blob, read_u64(blob));
}

/* Later versions have bytes of options before the script's path, and do not say how many. */
static bool read_script(Reader *blob, Bytes *path, Bytes *script) {
    for (unsigned options = 0; options <= MOST_OPTION_BYTES; options++) {
        Reader attempt = *blob;
        reader_skip(&attempt, options);
        *path = read_string(&attempt);
        *script = read_string(&attempt);
        if (attempt.failed || !path->size || path->size > LONGEST_PATH ||
            memchr(path->data, 0, path->size))
            continue;
        *blob = attempt;
        return true;
    }
    return false;
}

void node_list(Bundle *bundle) {
    if (!image_has_trait(bundle->image, "node")) return;
    Reader blob = {find_blob(bundle->image)};
    bool has_magic = read_u32(&blob) == MAGIC;
    uint32_t flags = read_u32(&blob);
    Bytes path, script;
    if (!has_magic || !read_script(&blob, &path, &script)) {
        bundle_note(bundle, "Node's blob is missing, damaged or of an unknown version, so its "
                            "script and assets are not told apart.");
        bundle_add(bundle, (BundleMember){"NODE_SEA_BLOB", "node", blob.bytes, .role = ROLE_ENTRY});
        return;
    }
    if (flags & HAS_SNAPSHOT) bundle_note(bundle, "Node's entry is a V8 snapshot, and no script.");
    bundle_add(bundle,
               (BundleMember){bundle_name(bundle, path), "node", script, .role = ROLE_ENTRY});
    if (flags & HAS_CODE_CACHE)
        bundle_add(bundle,
                   (BundleMember){"code cache", "node", read_string(&blob), .role = ROLE_DATA});
    for (uint64_t left = flags & HAS_ASSETS ? read_u64(&blob) : 0; left && !blob.failed; left--) {
        BundleMember asset = {bundle_name(bundle, read_string(&blob)), "node", .role = ROLE_DATA};
        asset.stored = read_string(&blob);
        if (!blob.failed && !bundle_add(bundle, asset)) return;
    }
    if (blob.failed) bundle_note(bundle, "Node's blob is damaged, so assets are missing.");
}
