/* Programs, archives and compressed streams that lie anywhere in a file's bytes become members.
 * Pictures, and streams that hold only data, are noted as known. */
#include <inttypes.h>

#include "engine/bundle/keyed.h"
#include "engine/bundle/readers.h"

/* Each candidate is loaded, to learn where it ends. */
enum { MOST_PROGRAMS = 64, LARGEST_HIDDEN_PROGRAM = 32 << 20 };
enum { LONGEST_STREAM_HEADER = 24, DEBUG_BYTES_TRIED = 1 << 16, MOST_SECTIONS = 256 };
enum { SMALLEST_SPELLED = 256 };

typedef struct {
    uint64_t start, end;
} Span;

typedef struct {
    Bundle *bundle;
    Bytes file;
    VEC(Span) taken; /* By start. What is in these is a member's affair. */
    unsigned programs;
} Carver;

static void find_taken(Carver *carver) {
    carver->taken.count = 0;
    vec_each (member, &carver->bundle->members) {
        if (bundle_is_in_place(carver->bundle, member) && !bundle_is_plain_data(member))
            vec_push(&carver->bundle->arena, &carver->taken,
                     {member->offset, member->offset + member->stored.size});
    }
    vec_each (range, &carver->bundle->held)
        vec_push(&carver->bundle->arena, &carver->taken,
                 {range->address, range->address + range->size});
    vec_sort(&carver->taken, vec_by_key);
}

/* The end of the member that holds an offset; 0 if there is none. */
static uint64_t taken_until(const Carver *carver, uint64_t offset) {
    uint32_t next = vec_lower_bound(&carver->taken, offset + 1);
    return next && offset < carver->taken.items[next - 1].end ? carver->taken.items[next - 1].end
                                                              : 0;
}

static BundleMember member_for(Carver *carver, const Thing *thing, Role role) {
    return (BundleMember){
        arena_format(&carver->bundle->arena, "%s-0x%" PRIx64, thing->name, thing->offset),
        "embedded", bytes_slice(carver->file, thing->offset, thing->size), thing->codec,
        .role = role};
}

/* The overlay is listed in any case, and would be the same file again. */
static void add_member(Carver *carver, BundleMember member) {
    const Image *image = carver->bundle->image;
    if (member.key.size || member.codec || member.stored.size != image->overlay_size ||
        member.stored.data != carver->file.data + image->overlay_offset)
        bundle_add(carver->bundle, member);
}

static void carve_zips(Carver *carver) {
    uint64_t listed = UINT64_MAX;
    vec_each (member, &carver->bundle->members) {
        if (text_equal(member->kind, "zip") && member->holder) listed = MIN(listed, member->offset);
    }
    Bytes searched = bytes_slice(carver->file, 0, listed);
    for (Bytes zip = recognise_zip(searched, 0); zip.size;) {
        Thing thing = {THING_ARCHIVE, "zip", (uint64_t)(zip.data - searched.data), zip.size};
        if (!taken_until(carver, thing.offset))
            add_member(carver, member_for(carver, &thing, ROLE_ARCHIVE));
        zip = recognise_zip(searched, thing.offset + thing.size);
    }
}

uint64_t carve_measure_program(Bytes bytes, Bytes key) {
    Arena scratch = {0};
    if (key.size)
        bytes = bundle_undo_xor(bytes_slice(bytes, 0, LARGEST_HIDDEN_PROGRAM), key, &scratch);
    Image program;
    Error ignored;
    uint64_t size = 0;
    if (image_load(&program, bytes, &(LoadOptions){0}, &ignored)) {
        if (program.format != FORMAT_RAW && program.code.count)
            size = program.overlay_size ? program.overlay_offset : bytes.size;
        image_free(&program);
    }
    arena_free(&scratch);
    return size;
}

static uint64_t carve_program(Carver *carver, Thing thing, Bytes key) {
    if (thing.offset == carver->bundle->image->slice_offset && !key.size) return 0;
    if (carver->programs++ >= MOST_PROGRAMS) {
        bundle_note(carver->bundle,
                    "The search for embedded programs ended early: there are too many.");
        return 0;
    }
    thing.size = carve_measure_program(bytes_slice(carver->file, thing.offset, SIZE_MAX), key);
    if (!thing.size) return 0;
    BundleMember member = member_for(carver, &thing, ROLE_PROGRAM);
    if (key.size) {
        member.kind = "xor";
        member.key = (Bytes){arena_copy(&carver->bundle->arena, key.data, key.size), key.size};
    }
    add_member(carver, member);
    return thing.size;
}

static uint64_t add_known(Carver *carver, uint64_t offset, uint64_t size, const char *what) {
    vec_push(&carver->bundle->arena, &carver->bundle->known,
             {offset, size, PART_DATA, .is_dense = true, what});
    return size;
}

/* Expanding all of it would take as long as the rest of triage. */
static uint64_t measure_debug_section(const Image *image, const Thing *thing) {
    for (uint32_t i = 0; i < MIN(image->sections.count, MOST_SECTIONS); i++) {
        const Section *section = &image->sections.items[i];
        uint64_t header = thing->offset - section->offset;
        if (header > MIN(section->file_size, LONGEST_STREAM_HEADER) ||
            !strstr(section->name, "debug_"))
            continue;
        Bytes stream = bytes_slice(image->file, thing->offset, section->file_size - header);
        if (expand_starts_well(thing->codec, stream, DEBUG_BYTES_TRIED)) return stream.size;
    }
    return 0;
}

static uint64_t carve_stream(Carver *carver, Thing thing) {
    Bundle *bundle = carver->bundle;
    thing.size = measure_debug_section(bundle->image, &thing);
    if (thing.size) return add_known(carver, thing.offset, thing.size, "debug information");
    if (!bundle->inspector.budget)
        bundle_note(bundle, "It has more compressed data than could be searched for programs.");
    Inspection inspection = contents_inspect(&bundle->inspector, thing.codec,
                                             bytes_slice(carver->file, thing.offset, SIZE_MAX));
    thing.size = inspection.packed_size;
    /* A rule or a scanner has only the mark. */
    if (thing.codec == CODEC_BASE64 && inspection.size < SMALLEST_SPELLED) return 0;
    if (inspection.contents == CONTENTS_OPAQUE) return inspection.is_whole ? thing.size : 0;
    if (inspection.contents == CONTENTS_DATA)
        return add_known(carver, thing.offset, thing.size, "compressed data");
    if (!inspection.is_whole) thing.size = SIZE_MAX;
    BundleMember member = member_for(carver, &thing, ROLE_DATA);
    if (inspection.is_whole) member.size = inspection.size;
    if (bundle_add(bundle, member))
        vec_last(&bundle->members).role = MIN(vec_last(&bundle->members).role, ROLE_ARCHIVE);
    return inspection.packed_size;
}

/* Gives how many bytes need no further search. */
static uint64_t carve_thing(Carver *carver, Thing thing) {
    switch (thing.kind) {
    case THING_PROGRAM: return carve_program(carver, thing, (Bytes){&thing.key, thing.key != 0});
    case THING_STREAM: return carve_stream(carver, thing);
    case THING_DATA: return add_known(carver, thing.offset, thing.size, thing.name);
    default:
        /* The sample itself. Each entry of a cpio archive looks like the start of another. */
        if (!thing.offset) return text_equal(thing.name, "cpio") ? thing.size : 0;
        add_member(carver, member_for(carver, &thing, ROLE_ARCHIVE));
        return thing.size;
    }
}

static void carve_keyed_programs(Carver *carver) {
    KeyedProgramVec programs = keyed_find_programs(carver->file, &carver->bundle->arena);
    uint64_t end = 0;
    vec_each (program, &programs) {
        Thing thing = {THING_PROGRAM, "program", program->offset};
        if (thing.offset >= end && !taken_until(carver, thing.offset))
            end = thing.offset + carve_program(carver, thing, program->key);
    }
}

void carve_list(Bundle *bundle) {
    /* A packer's stream keeps the headers that it starts with almost as they were. */
    if (image_has_trait(bundle->image, "upx")) return;
    Carver carver = {bundle, bundle->image->file};
    find_taken(&carver);
    carve_zips(&carver);
    find_taken(&carver);
    Inspector *inspector = &bundle->inspector;
    for (uint64_t from = 0, known_until = 0;;) {
        Thing thing =
            recognise_next(inspector->recogniser, carver.file, from, &inspector->allowance);
        if (!thing.kind) break;
        from = taken_until(&carver, thing.offset);
        if (from) continue;
        /* A picture is searched too, for all but its own pixels and thumbnails. */
        bool is_its_own =
            thing.offset < known_until && (thing.kind == THING_DATA || thing.codec == CODEC_ZLIB);
        uint64_t size = is_its_own ? 0 : carve_thing(&carver, thing);
        if (size && thing.kind == THING_DATA) known_until = thing.offset + size;
        from = thing.offset + (size && thing.kind != THING_DATA ? size : 1);
    }
    find_taken(&carver);
    carve_keyed_programs(&carver);
    if (!inspector->allowance)
        bundle_note(bundle, "It has more marks of pictures and archives than could be followed.");
}
