/* NSIS installers: a run of blocks that each have a length. The first is the compiled script, whose
 * instructions name the others. They are compressed one by one, or all as one ("solid"). */
#include "base/escape.h"
#include "base/map.h"
#include "engine/bundle/readers.h"

enum { MARK_SIZE = 16, CODE_TABLE = 20, INSTRUCTION_SIZE = 28, EXTRACT_FILE = 20 };
enum { LONGEST_NAME = 300, LAST_ESCAPE = 4, FIRST_OLD_ESCAPE = 252, LARGEST_SCRIPT = 64 << 20 };
#define IS_COMPRESSED 0x80000000u

typedef struct {
    Bundle *bundle;
    Bytes blocks;
    uint64_t offset;
    Codec codec; /* Of the blocks that say that they are compressed. */
} Installer;

/* The usual properties, a dictionary of whole megabytes, and the zero that every stream starts
 * with. */
static bool is_lzma(Bytes data, size_t at) {
    enum { USUAL_PROPERTIES = 0x5d };
    Reader reader = reader_at(data, at, 6);
    uint8_t properties = read_u8(&reader);
    uint32_t dictionary = read_u32(&reader);
    return properties == USUAL_PROPERTIES && dictionary % (1 << 20) == 0 && !read_u8(&reader);
}

/* NSIS has a bzip2 of its own, without the usual headers. */
static bool is_bzip2(Bytes data, size_t at) {
    Reader reader = reader_at(data, at, 2);
    uint8_t mark = read_u8(&reader), top_of_origin = read_u8(&reader);
    return mark == '1' && top_of_origin < 14;
}

static BundleMember read_block(const Installer *installer, uint64_t at, const char *name) {
    Reader header = reader_at(installer->blocks, at, 4);
    uint32_t size = read_u32(&header);
    BundleMember member = {name, "nsis",
                           .codec = size & IS_COMPRESSED ? installer->codec : CODEC_NONE,
                           .offset = installer->offset, .role = ROLE_DATA};
    bundle_place(&member, installer->blocks, at + 4, size & ~IS_COMPRESSED);
    if (header.failed) member.obstacle = "its bytes lie outside the file";
    return member;
}

/* An escape stands for a variable, a shell folder or a translation, and is shown as "$". */
static const char *read_name(Bundle *bundle, Bytes strings, uint32_t index) {
    bool is_wide = bundle_has_at(strings, 0, LITERAL("\0\0"));
    unsigned unit = is_wide ? 2 : 1;
    Reader reader = reader_at(strings, (uint64_t)index * unit, (uint64_t)LONGEST_NAME * unit);
    Text name = {&bundle->arena};
    for (uint32_t letter; (letter = (uint32_t)read_uint(&reader, unit));) {
        bool is_escape = letter <= LAST_ESCAPE || (!is_wide && letter > FIRST_OLD_ESCAPE);
        if (is_escape) reader_skip(&reader, 2);
        text_add_code_point(&name, is_escape ? '$' : letter);
    }
    return text_string(&name);
}

static void list_files(const Installer *installer, Bytes script, uint64_t first_file) {
    Bundle *bundle = installer->bundle;
    Reader tables = reader_at(script, CODE_TABLE, 12);
    uint32_t start = read_u32(&tables), count = read_u32(&tables);
    Bytes strings = bytes_slice(script, read_u32(&tables), SIZE_MAX);
    Reader code = reader_at(script, start, (uint64_t)count * INSTRUCTION_SIZE);
    if (!strings.size || code.bytes.size / INSTRUCTION_SIZE != count)
        bundle_note(bundle, "The installer's script is damaged, so files are missing.");
    Map seen = {0};
    while (reader_left(&code) >= INSTRUCTION_SIZE) {
        Reader instruction = {read_bytes(&code, INSTRUCTION_SIZE)};
        if (read_u32(&instruction) != EXTRACT_FILE) continue;
        reader_skip(&instruction, 4);
        uint32_t name = read_u32(&instruction), at = read_u32(&instruction);
        if (map_get(&seen, at) != NONE) continue;
        map_put(&bundle->arena, &seen, at, 0);
        BundleMember file =
            read_block(installer, first_file + at, read_name(bundle, strings, name));
        if (!bundle_add(bundle, file)) return;
    }
}

void nsis_list(Bundle *bundle) {
    const Image *image = bundle->image;
    if (!image_has_trait(image, "nsis")) return;
    size_t at =
        bundle_find(image->file, image->overlay_offset, LITERAL("\xef\xbe\xad\xdeNullsoftInst"));
    if (at == SIZE_MAX) return;
    Reader header = reader_at(image->file, at + MARK_SIZE, SIZE_MAX);
    uint32_t script_size = read_u32(&header);
    reader_skip(&header, 4);
    Installer installer = {bundle, .offset = at + MARK_SIZE + header.position};
    Bytes data = installer.blocks = read_bytes(&header, reader_left(&header));
    uint32_t first = read_u32(&(Reader){data});
    bool is_solid =
        is_lzma(data, 0) || (first != script_size && first >> 24 != IS_COMPRESSED >> 24);
    size_t start = is_solid ? 0 : 4;
    installer.codec = is_lzma(data, start)    ? CODEC_LZMA
                      : is_bzip2(data, start) ? CODEC_NSIS_BZIP2
                                              : CODEC_DEFLATE;
    Expansion whole = {0};
    if (is_solid) whole = expand(installer.codec, data, BUNDLE_LARGEST_MEMBER, &bundle->arena);
    if (is_solid) installer.blocks = whole.bytes;
    if (whole.outcome == EXPANDED_TO_LIMIT)
        bundle_note(bundle, "The installer expands to more than the limit, so files are missing.");
    BundleMember script = read_block(&installer, 0, "compiled script");
    Bytes code =
        expand(script.codec, script.stored, MIN(script_size, LARGEST_SCRIPT), &bundle->arena).bytes;
    script.size = script_size;
    script.role = ROLE_ENTRY;
    bundle_add(bundle, script);
    list_files(&installer, code, 4 + script.stored.size);
}
