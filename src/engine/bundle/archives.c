/* Plain archives, also a zip at the end of a program; files that are one compressed stream; U-Boot
 * images; and the formats that only the 7z program opens. */
#include "base/words.h"
#include "engine/bundle/container.h"
#include "engine/bundle/readers.h"

typedef struct {
    Holder holder;
    Container *container;
    uint64_t offset;
} Archive;

static Expansion read_member(Holder *holder, uint64_t index, const char *password, size_t limit,
                             Arena *arena, Error *error) {
    return container_read(((Archive *)holder)->container, index, password, limit, arena, error);
}

static void close_archive(Holder *holder) {
    container_close(((Archive *)holder)->container);
}

void archives_leave_to_7z(Bundle *bundle, Role role) {
    if (bundle_add(bundle,
                   (BundleMember){"contents", "7z-program", bundle->image->file, .role = role}))
        vec_last(&bundle->members).size = 0;
}

static bool is_plain_format(const char *kind) {
    return words_contain("tar|ar|cpio|iso", kind);
}

static BundleMember member_for(Archive *archive, Bytes bytes, const ContainerEntry *entry) {
    const char *kind = container_kind(archive->container);
    BundleMember member = {entry->name, kind, .size = entry->size,
                           .role = entry->is_encrypted ? ROLE_LOCKED : ROLE_DATA};
    if (entry->has_size && !entry->size) return member;
    if (is_plain_format(kind)) {
        Arena scratch = {0};
        Expansion head =
            container_read(archive->container, entry->index, NULL, 1, &scratch, &(Error){0});
        if (head.used) member.stored = (Bytes){head.bytes.data, head.used};
        arena_free(&scratch);
    }
    if (member.stored.size) return member;
    member.holder = &archive->holder;
    member.index = entry->index;
    member.offset = archive->offset + MIN(entry->offset, bytes.size - 1);
    return member;
}

/* libarchive takes the encrypted files of RAR 5 for plain ones. They have a record that says so. */
static bool is_locked_rar(Bytes bytes) {
    enum { HAS_EXTRA = 1, HAS_DATA = 2, FILE_HEADER = 2, ENCRYPTION = 1 };
    if (!bundle_has_at(bytes, 0, LITERAL("Rar!\x1a\x07\1\0"))) return false;
    for (Reader reader = reader_at(bytes, 8, SIZE_MAX); reader_left(&reader);) {
        reader_skip(&reader, 4);
        Reader header = {read_bytes(&reader, read_uleb128(&reader))};
        uint64_t type = read_uleb128(&header), flags = read_uleb128(&header);
        uint64_t extra_size = flags & HAS_EXTRA ? read_uleb128(&header) : 0;
        reader_skip(&reader, flags & HAS_DATA ? read_uleb128(&header) : 0);
        Reader extra = reader_at(header.bytes, header.bytes.size - extra_size, extra_size);
        while (type == FILE_HEADER && reader_left(&extra)) {
            Reader record = {read_bytes(&extra, read_uleb128(&extra))};
            if (read_uleb128(&record) == ENCRYPTION) return true;
        }
    }
    return false;
}

bool archives_list_files(Bundle *bundle, Bytes bytes, uint64_t offset, bool is_zip) {
    Container *container = container_open(bytes, is_zip, &bundle->arena);
    if (!container) return false;
    Archive *archive = arena_new(&bundle->arena, Archive, 1);
    *archive = (Archive){{read_member, close_archive}, container, offset};
    vec_push(&bundle->arena, &bundle->holders, &archive->holder);
    /* The one that lists must not be sent back by reading. */
    VEC(ContainerEntry) entries = {0};
    for (ContainerEntry entry;
         entries.count <= BUNDLE_MOST_MEMBERS && container_next(container, &entry);)
        vec_push(&bundle->arena, &entries, entry);
    const char *kind = container_kind(container), *damage = container_damage(container);
    bool is_sample = bytes.data == bundle->image->file.data,
         is_locked = container_is_locked(container) || is_locked_rar(bytes);
    vec_each (entry, &entries) is_locked |= entry->is_beyond_reach;
    if (is_sample && !is_zip &&
        (is_locked || (damage && !entries.count && text_equal(kind, "7z")))) {
        archives_leave_to_7z(bundle, is_locked ? ROLE_LOCKED : ROLE_ARCHIVE);
        return true;
    }
    uint64_t start = is_zip && !offset && entries.count ? entries.items[0].offset : 0;
    /* One that lies in a resource or in the data is a member of its own. */
    if (is_zip && offset + start < bundle->image->overlay_offset) return false;
    if (damage)
        bundle_note(bundle, arena_format(&bundle->arena,
                                         "The %s archive is damaged, or has a feature that is not "
                                         "read, so members are missing.",
                                         kind));
    bool is_held = text_equal(kind, "zip"),
         needs_7z = damage && words_contain("7z|rar|cabinet", kind);
    vec_each (entry, &entries) {
        BundleMember member = member_for(archive, bytes, entry);
        is_held |= member.holder != NULL;
        if (!bundle_add(bundle, member)) break;
        /* 7z knows more methods and filters, and what it gives then stands for this member. */
        Role *role = &vec_last(&bundle->members).role;
        if (*role != ROLE_LOCKED || entry->is_encrypted || !is_sample || is_zip) continue;
        *role = ROLE_DATA;
        needs_7z = true;
    }
    if (needs_7z && is_sample) archives_leave_to_7z(bundle, ROLE_ARCHIVE);
    if (is_held && (is_sample || is_zip))
        vec_push(&bundle->arena, &bundle->held, {offset + start, bytes.size - start});
    return true;
}

/* A disc may have both file systems, with only a note in the older one. */
static bool has_udf(Bytes file) {
    enum { SECTOR = 2048, FIRST = 16, LAST = 32 };
    for (uint64_t sector = FIRST; sector < LAST; sector++) {
        if (bundle_has_at(file, sector * SECTOR, LITERAL("\0NSR0"))) return true;
    }
    return false;
}

/* Its offsets count from its own start, or from the program's. */
static void list_appended_zip(Bundle *bundle) {
    enum { LONGEST_TAIL = 1 << 16 };
    Bytes file = bundle->image->file;
    if (bundle_find(file, file.size - MIN(file.size, LONGEST_TAIL), LITERAL("PK\5\6")) == SIZE_MAX)
        return;
    Bytes zip = recognise_zip(file, bundle->image->overlay_offset);
    if (!zip.size || (size_t)(zip.data - file.data) + zip.size + LONGEST_TAIL < file.size)
        zip = file;
    archives_list_files(bundle, zip, (uint64_t)(zip.data - file.data), true);
}

void archives_list_container(Bundle *bundle) {
    const Image *image = bundle->image;
    /* If an earlier reader has found what the file is, an archive in it is only a member. */
    if (bundle->members.count) return;
    if (image->format != FORMAT_RAW) {
        if (image->overlay_size) list_appended_zip(bundle);
        return;
    }
    if (image->holds != HOLDS_FILES_FOR_7Z) archives_list_files(bundle, image->file, 0, false);
    if (image->holds == HOLDS_FILES_FOR_7Z || has_udf(image->file))
        archives_leave_to_7z(bundle, ROLE_ARCHIVE);
}

void archives_list_stream(Bundle *bundle) {
    const struct {
        Bytes mark;
        const char *kind;
        Codec codec;
    } streams[] = {{LITERAL("\x1f\x8b\x08"), "gzip", CODEC_GZIP},
                   {LITERAL("\3757zXZ\0"), "xz", CODEC_XZ},
                   {LITERAL("BZh"), "bzip2", CODEC_BZIP2},
                   {LITERAL("\x28\xb5\x2f\xfd"), "zstd", CODEC_ZSTD},
                   {LITERAL("\x04\x22\x4d\x18"), "lz4", CODEC_LZ4},
                   {LITERAL("\x5d\0\0"), "lzma", CODEC_LZMA_FILE}};
    Bytes file = bundle->image->file;
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        if (bundle_has_at(file, 0, streams[i].mark) && !bundle->image->arch)
            bundle_add(bundle, (BundleMember){"contents", streams[i].kind, file, streams[i].codec,
                                              .role = ROLE_DATA});
    }
}

/* An image of several files starts with their sizes, and a zero. */
void archives_list_u_boot(Bundle *bundle) {
    enum { TYPE = 30, NAME_SIZE = 32, HEADER_SIZE = 64, SEVERAL = 4, SCRIPT = 6, LZO = 4 };
    static const Codec codecs[] = {CODEC_NONE, CODEC_GZIP, CODEC_BZIP2, CODEC_LZMA_FILE,
                                   CODEC_NONE, CODEC_LZ4,  CODEC_ZSTD};
    Bytes file = bundle_has_at(bundle->image->file, 0, LITERAL(U_BOOT_MARK)) ? bundle->image->file
                                                                             : (Bytes){0};
    file = bytes_slice(file, 0, recognise_u_boot(file));
    if (!file.size) return;
    Reader header = reader_at(file, TYPE, 2 + NAME_SIZE);
    uint8_t type = read_u8(&header), compression = read_u8(&header);
    const char *name = bundle_name(bundle, read_bytes(&header, NAME_SIZE));
    Reader table = {bytes_slice(file, HEADER_SIZE, SIZE_MAX), .big_endian = true};
    AddressVec sizes = {0};
    for (uint32_t size; (type == SEVERAL || type == SCRIPT) && (size = read_u32(&table));)
        vec_push(&bundle->arena, &sizes, size);
    if (!sizes.count) vec_push(&bundle->arena, &sizes, reader_left(&table));
    uint64_t at = HEADER_SIZE + table.position;
    for (uint32_t i = 0; i < sizes.count; i++) {
        BundleMember member = {*name ? name : "contents", "u-boot",
                               .role = type == SCRIPT ? ROLE_SCRIPT : ROLE_DATA};
        if (sizes.count > 1)
            member.name = arena_format(&bundle->arena, "%s-%u", member.name, i + 1);
        bundle_place(&member, file, at, sizes.items[i]);
        at += (sizes.items[i] + 3) / 4 * 4;
        /* The header tells only of the first. A kernel holds a file system of its own. */
        if (!i && compression < COUNT_OF(codecs)) member.codec = codecs[compression];
        if (!i && (compression == LZO || compression >= COUNT_OF(codecs)))
            member.obstacle = "its compression, such as LZO, is not read";
        if (!bundle_add(bundle, member)) return;
        vec_last(&bundle->members).role = MIN(vec_last(&bundle->members).role, ROLE_ARCHIVE);
    }
}

void archives_note_unopened(Bundle *bundle) {
    const Image *image = bundle->image;
    vec_each (member, &bundle->members) {
        if (!words_contain("embedded|xor|resource|overlay", member->kind)) return;
    }
    if (image->holds == HOLDS_FILES && !bundle->limitations.count)
        bundle_note(bundle, arena_format(&bundle->arena,
                                         "Its format (%s) could not be opened, so the files in it "
                                         "are not listed.",
                                         image->description));
    vec_each (packaging, &image->packagings) {
        if (words_contain("installer|bundler", packaging->kind) && !bundle->limitations.count &&
            !words_contain("sfx|wix|appimage", packaging->trait))
            bundle_note(bundle, arena_format(&bundle->arena,
                                             "The files that %s has put in it could not be opened.",
                                             packaging->name));
    }
}
