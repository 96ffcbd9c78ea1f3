/* Whatever the headers and the members explain is claimed first. The rest is judged in windows. */
#include "engine/evidence/coverage/account.h"

#include "engine/format/texture.h"

const char account_unread_code[] = "executable, and in no function";
const char account_overlay[] = "after the program";
const char account_code_in_data[] = "a program, a script or an archive inside compressed data";

typedef struct {
    const Bundle *bundle;
    const Image *image;
    const Program *program;
    Arena *arena;
    PartVec claims, parts;
    AddressVec edges; /* Offsets that no window should straddle. */
} Account;

static void claim(Account *account, Part part) {
    part.size = bytes_slice(account->image->file, part.offset, part.size).size;
    if (part.size) vec_push(account->arena, &account->claims, part);
}

static Part part_of_member(Inspector *inspector, const BundleMember *member) {
    Part part = {member->offset, member->holder ? member->size : member->stored.size, PART_CHILD};
    bool is_data = member->role == ROLE_DATA;
    if (member->role == ROLE_PROGRAM) part.what = "a program";
    /* A stream may end before the file does. */
    if (!is_data && (!member->codec || member->size)) return part;
    Inspection inspection = {CONTENTS_OPAQUE};
    if (member->codec || member->holder) inspection = bundle_inspect(inspector, member);
    if (inspection.is_whole && !member->holder) part.size = inspection.packed_size;
    if (!is_data) return part;
    part.kind = inspection.contents == CONTENTS_DATA ? PART_DATA : PART_UNEXPLAINED;
    part.is_dense = true;
    if (inspection.contents == CONTENTS_DATA) part.what = "compressed data";
    if (inspection.contents == CONTENTS_CODE) part.what = account_code_in_data;
    return part;
}

static void claim_members(Account *account, const Bundle *bundle) {
    const Image *image = account->image;
    Inspector inspector = bundle->inspector;
    vec_each (member, &bundle->members) {
        /* Its place is only roughly known, so only what is amiss in it claims any. */
        if (member->holder && member->role == ROLE_DATA) {
            Part part = part_of_member(&inspector, member);
            const Range *held = bundle_held_at(bundle, part.offset);
            if (held) part.size = MIN(part.size, held->address + held->size - part.offset);
            if (part.kind == PART_UNEXPLAINED) claim(account, part);
        }
        if (text_equal(member->kind, "upx-program") || member->how || !member->stored.size)
            continue;
        if (!bundle_is_in_place(bundle, member)) {
            /* It came out of one stream with the others. */
            claim(account, (Part){image->overlay_offset, image->overlay_size, PART_CHILD});
        } else if (!bundle_is_plain_data(member)) {
            claim(account, part_of_member(&inspector, member));
        }
    }
    vec_each (part, &bundle->known) claim(account, *part);
}

/* These are hashes. Anyone can name a section, so each may only be as large as its job needs. */
static void claim_tables(Account *account) {
    enum { BYTES_A_SYMBOL = 16, BYTES_A_PAGE_HASH = 32, CERTIFICATES = 1 << 16 };
    const Image *image = account->image;
    const Section *hashes = image_section_named(image, ".gnu.hash");
    if (hashes && hashes->file_size / BYTES_A_SYMBOL <= image->exports.count + image->imports.count)
        claim(account,
              (Part){hashes->offset, hashes->file_size, PART_DATA, true, "hashes of symbols"});
    if (image->signature_size <= CERTIFICATES + image->file.size / BYTES_A_PAGE_HASH)
        claim(account, (Part){image->signature_offset, image->signature_size, PART_DATA, true,
                              "a signature"});
}

static void add(Account *account, Part part) {
    Part *last = account->parts.count ? &vec_last(&account->parts) : NULL;
    if (last && last->kind == part.kind && last->is_dense == part.is_dense &&
        last->what == part.what) {
        last->size += part.size;
    } else {
        vec_push(account->arena, &account->parts, part);
    }
}

static bool has_function_in(const Program *program, uint64_t address, uint64_t size) {
    if (!program) return false;
    uint32_t after = vec_lower_bound(&program->extents, address + size);
    const Extent *extent = after ? &program->extents.items[after - 1] : NULL;
    return extent && extent->address + extent->size > address;
}

static Part judge_window(const Account *account, uint64_t offset, uint64_t size) {
    const Image *image = account->image;
    if (bundle_held_at(account->bundle, offset)) return (Part){offset, size, PART_CHILD};
    Bytes window = bytes_slice(image->file, offset, size);
    Texture texture = texture_of(window);
    Part part = {offset, size, PART_DATA};
    uint64_t address = 0;
    bool is_mapped = image_offset_to_address(image, offset, &address);
    if (texture == TEXTURE_PADDING) {
        part.kind = PART_PADDING;
    } else if (texture == TEXTURE_ENCODED && texture_is_in_certificate(image->file, offset)) {
        part.what = "certificates";
    } else if (texture == TEXTURE_DENSE || texture == TEXTURE_ENCODED) {
        part = (Part){offset, size, PART_UNEXPLAINED, .is_dense = true};
    } else if (is_mapped && has_function_in(account->program, address, size)) {
        part.kind = PART_CODE;
    } else if (texture == TEXTURE_TEXT) {
        return part;
    } else if (is_mapped && image_code_at(image, address) && !image->assembly) {
        part = (Part){offset, size, PART_UNEXPLAINED, .what = account_unread_code};
    } else if (offset - image->overlay_offset < image->overlay_size) {
        part = (Part){offset, size, PART_UNEXPLAINED, .what = account_overlay};
    }
    return part;
}

static void judge_range(Account *account, uint64_t start, uint64_t end) {
    for (uint32_t edge = vec_lower_bound(&account->edges, start); start < end;) {
        while (edge < account->edges.count && account->edges.items[edge] <= start) edge++;
        uint64_t stop = MIN(end, start + TEXTURE_WINDOW);
        if (edge < account->edges.count) stop = MIN(stop, account->edges.items[edge]);
        add(account, judge_window(account, start, stop - start));
        start = stop;
    }
}

static void add_edges(Account *account, uint64_t offset, uint64_t size) {
    /* Many tiny sections must not cut dense data into windows that are too short to judge. */
    enum { USUAL_EDGES = 32 };
    if (size < TEXTURE_WINDOW && account->edges.count > USUAL_EDGES) return;
    vec_push(account->arena, &account->edges, offset);
    vec_push(account->arena, &account->edges, offset + size);
}

static int by_offset(const void *left, const void *right) {
    const Part *a = left, *b = right;
    return a->offset != b->offset ? COMPARE(a->offset, b->offset) : COMPARE(b->size, a->size);
}

PartVec account_for_bytes(const Bundle *bundle, const Program *program, Arena *arena) {
    const Image *image = bundle->image;
    Account account = {bundle, image, program, arena};
    claim_members(&account, bundle);
    claim_tables(&account);
    vec_sort(&account.claims, by_offset);
    add_edges(&account, image->overlay_offset, image->overlay_size);
    vec_each (range, &bundle->held) add_edges(&account, range->address, range->size);
    vec_each (range, &image->code) {
        uint64_t offset;
        if (image_address_to_offset(image, range->address, &offset))
            add_edges(&account, offset, range->size);
    }
    vec_sort(&account.edges, vec_by_key);
    uint64_t done = 0;
    vec_each (part, &account.claims) {
        uint64_t end = part->offset + part->size;
        if (end <= done) continue;
        judge_range(&account, done, part->offset);
        part->offset = MAX(part->offset, done);
        part->size = end - part->offset;
        add(&account, *part);
        done = end;
    }
    judge_range(&account, done, image->file.size);
    return account.parts;
}
