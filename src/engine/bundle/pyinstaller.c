/* PyInstaller: a cookie near the end of the file leads to a table of members. One member, the PYZ,
 * is an archive of its own with the modules, whose table is in Python's marshal format. */
#include "base/map.h"
#include "base/words.h"
#include "engine/bundle/readers.h"
#include "engine/runtime/python/marshal.h"

extern const char python_modules[];

enum { COOKIE_SIZE = 88, ENTRY_HEADER_SIZE = 18, MOST_COOKIES = 16, PYC_HEADER_SIZE = 16 };
enum { PYZ_PACKAGE = 1, PYZ_DATA = 2, PYZ_FIELDS = 3 };

typedef struct {
    Bundle *bundle;
    Bytes archive, table;
    uint32_t version; /* 311 for Python 3.11, and 27 for 2.7. */
    Bytes pyc_header;
    TextMap standard;
} Carrier;

typedef struct {
    BundleMember member;
    char type;
} Entry;

static bool find_cookie(Carrier *carrier) {
    Bytes file = carrier->bundle->image->file, before = file;
    for (unsigned tries = 0; tries < MOST_COOKIES; tries++) {
        size_t at = bundle_find_last(before, LITERAL("MEI\14\13\12\13\16"));
        if (at == SIZE_MAX) break;
        before.size = at;
        Reader cookie = {bytes_slice(file, at + 8, COOKIE_SIZE - 8), .big_endian = true};
        uint32_t size = read_u32(&cookie), table = read_u32(&cookie), length = read_u32(&cookie);
        carrier->version = read_u32(&cookie);
        if (cookie.failed || size > at + COOKIE_SIZE || table >= size) continue;
        carrier->archive = bytes_slice(file, at + COOKIE_SIZE - size, size);
        carrier->table = bytes_slice(carrier->archive, table, length);
        return true;
    }
    return false;
}

static bool next_entry(const Carrier *carrier, Reader *table, Entry *entry) {
    if (!reader_left(table)) return false;
    uint32_t length = read_u32(table), offset = read_u32(table), stored_size = read_u32(table);
    *entry = (Entry){{.kind = "pyinstaller", .size = read_u32(table), .role = ROLE_DATA}};
    entry->member.codec = read_u8(table) ? CODEC_ZLIB : CODEC_NONE;
    entry->type = (char)read_u8(table);
    entry->member.name =
        bundle_name(carrier->bundle, read_bytes(table, (uint64_t)length - ENTRY_HEADER_SIZE));
    bundle_place(&entry->member, carrier->archive, offset, stored_size);
    return !table->failed;
}

static bool is_standard(const Carrier *carrier, const char *module) {
    const char *top = arena_text(&carrier->bundle->arena, module, strcspn(module, "."));
    return text_map_get(&carrier->standard, top) != NONE || text_starts_with(top, "pyimod0") ||
           text_starts_with(top, "pyiboot0") || text_starts_with(top, "pyi_rth_") ||
           text_starts_with(top, "_pyi_") || text_starts_with(top, "_sysconfigdata_");
}

/* Decompilers want the header that PyInstaller takes off. Before 5.3, it left some on. */
static void make_pyc(const Carrier *carrier, BundleMember *member, const char *suffix) {
    Arena scratch = {0};
    Bytes head = expand(member->codec, member->stored, 4, &scratch).bytes;
    if (!bundle_has_at(head, 2, LITERAL("\r\n"))) member->prefix = carrier->pyc_header;
    arena_free(&scratch);
    member->name = arena_format(&carrier->bundle->arena, "%s%s.pyc", member->name, suffix);
}

/* The table is a list or a dictionary of (name, (type, offset, size)). Only the order of its names
 * and numbers matters. Equal values are written once, and then referred to. */
static void list_modules(const Carrier *carrier, Bytes pyz, uint64_t offset) {
    Bundle *bundle = carrier->bundle;
    Reader header = {bytes_slice(pyz, 8, 4), .big_endian = true};
    Reader table = reader_at(pyz, read_u32(&header), SIZE_MAX);
    Arena scratch = {0};
    VEC(MarshalValue) remembered = {0};
    uint32_t fields[PYZ_FIELDS], count = PYZ_FIELDS;
    Bytes name = {0};
    bool is_whole = reader_left(&table);
    while (reader_left(&table) && remembered.count < 8 * BUNDLE_MOST_MEMBERS) {
        MarshalValue value = marshal_read(&table);
        if (value.is_remembered) vec_push(&scratch, &remembered, value);
        if (value.kind == MARSHAL_REFERENCE && value.number < remembered.count)
            value = remembered.items[value.number];
        if (value.kind == MARSHAL_TEXT || value.kind == MARSHAL_BYTES)
            name = value.bytes, count = 0;
        if (value.kind != MARSHAL_NUMBER || count == PYZ_FIELDS) continue;
        fields[count++] = value.number;
        if (count < PYZ_FIELDS || !fields[2]) continue;
        BundleMember member = {bundle_name(bundle, name), "pyz", .codec = CODEC_ZLIB,
                               .offset = offset};
        bundle_place(&member, pyz, fields[1], fields[2]);
        /* A package may be the author's or a dependency, and nothing here says which. */
        member.role = fields[0] == PYZ_DATA                                  ? ROLE_DATA
                      : is_standard(carrier, member.name)                    ? ROLE_LIBRARY
                      : fields[0] == PYZ_PACKAGE || strchr(member.name, '.') ? ROLE_SCRIPT
                                                                             : ROLE_LOGIC;
        if (fields[0] != PYZ_DATA)
            make_pyc(carrier, &member, fields[0] == PYZ_PACKAGE ? ".__init__" : "");
        if (!bundle_add(bundle, member)) break;
    }
    if (table.failed || !is_whole)
        bundle_note(bundle, "The table of PyInstaller's PYZ is damaged, so modules are missing.");
    arena_free(&scratch);
}

static void open_pyz(Carrier *carrier, const BundleMember *member) {
    Bundle *bundle = carrier->bundle;
    Bytes pyz = expand(member->codec, member->stored, BUNDLE_LARGEST_MEMBER, &bundle->arena).bytes;
    if (!bundle_has_at(pyz, 0, LITERAL("PYZ\0")) || pyz.size < 8) {
        bundle_note(bundle, "PyInstaller's PYZ is damaged, so its modules are missing, and the "
                            "scripts lack the header of a .pyc file.");
        return;
    }
    uint8_t *header = arena_new(&bundle->arena, uint8_t, PYC_HEADER_SIZE);
    memcpy(header, pyz.data + 4, 4);
    uint32_t version = carrier->version < 100 ? carrier->version / 10 * 100 + carrier->version % 10
                                              : carrier->version;
    carrier->pyc_header = (Bytes){header, version >= 307   ? PYC_HEADER_SIZE
                                          : version >= 303 ? 12
                                                           : 8};
    list_modules(carrier, pyz, (uint64_t)(member->stored.data - bundle->image->file.data));
}

static bool is_native_library(const char *name) {
    return bundle_has_extension(name, "so|dll|pyd|dylib") || strstr(name, ".so.") ||
           strstr(name, "Python.framework/") || words_contain("base_library.zip|Python", name);
}

static bool add_entry(const Carrier *carrier, Entry *entry) {
    BundleMember *member = &entry->member;
    /* Options, links, and files that another package holds. */
    if (entry->type == 'o' || entry->type == 'n' || entry->type == 'd') return true;
    if (text_equal(member->name, "pyimod00_crypto_key"))
        bundle_note(carrier->bundle, "The modules of the PYZ are encrypted, with the key in "
                                     "pyimod00_crypto_key.pyc.");
    if (entry->type == 's' || entry->type == 'm' || entry->type == 'M') {
        /* The author's script may have any name, even that of a standard module. */
        bool is_theirs = is_standard(carrier, member->name) &&
                         (entry->type != 's' || text_starts_with(member->name, "pyi"));
        member->role = is_theirs ? ROLE_LIBRARY : entry->type == 's' ? ROLE_ENTRY : ROLE_LOGIC;
        make_pyc(carrier, member, "");
    } else if (is_native_library(member->name)) {
        member->role = ROLE_LIBRARY;
    }
    return bundle_add(carrier->bundle, *member);
}

void pyinstaller_list(Bundle *bundle) {
    if (!image_has_trait(bundle->image, "pyinstaller")) return;
    Carrier carrier = {bundle};
    if (!find_cookie(&carrier)) {
        bundle_note(bundle, "PyInstaller's table of members was not found.");
        return;
    }
    const char *rows = python_modules, *row;
    while (words_next_row(&bundle->arena, &rows, &row, 1)) {
        TextVec names = words_split(&bundle->arena, row, ' ');
        vec_each (name, &names) text_map_put(&bundle->arena, &carrier.standard, *name, 0);
    }
    Entry entry;
    Reader table = {carrier.table, .big_endian = true};
    while (next_entry(&carrier, &table, &entry)) {
        if (entry.type != 'z') continue;
        open_pyz(&carrier, &entry.member);
        break;
    }
    table = (Reader){carrier.table, .big_endian = true};
    while (next_entry(&carrier, &table, &entry) && add_entry(&carrier, &entry)) continue;
    if (table.failed || !carrier.table.size)
        bundle_note(bundle, "PyInstaller's table is damaged, so members are missing.");
}
