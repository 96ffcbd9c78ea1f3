/* What any file may carry without being a bundle: slices for other processors, resources, an
 * overlay, and whole programs that lie somewhere in its bytes. */
#include <inttypes.h>

#include "engine/bundle/readers.h"

/* Each candidate is loaded, to learn where it ends. */
enum { MOST_CANDIDATES = 64, PE_POINTER = 0x3c, FURTHEST_PE_HEADER = 4096 };

void parts_list_slices(Bundle *bundle) {
    vec_each (slice, &bundle->image->slices) {
        if (slice->is_loaded) continue;
        BundleMember member = {slice->arch, "slice", .role = ROLE_PROGRAM};
        bundle_place(&member, bundle->image->file, slice->offset, slice->size);
        bundle_add(bundle, member);
    }
}

void parts_list_resources(Bundle *bundle) {
    const Image *image = bundle->image;
    vec_each (resource, &image->resources) {
        const char *name = arena_format(&bundle->arena, "%s-%s-%u", resource->type,
                                        resource->name ? resource->name : "", resource->language);
        Bytes bytes = bytes_slice(image->file, resource->offset, resource->size);
        if (!bundle_add(bundle, (BundleMember){name, "resource", bytes, .role = ROLE_DATA})) return;
    }
}

void parts_list_overlay(Bundle *bundle) {
    const Image *image = bundle->image;
    if (!image->overlay_size) return;
    BundleMember overlay = {"overlay", "overlay",
                            bytes_slice(image->file, image->overlay_offset, image->overlay_size),
                            .role = ROLE_DATA};
    bool is_listed = false;
    vec_each (member, &bundle->members) {
        is_listed |=
            member->offset >= image->overlay_offset && !text_equal(member->kind, "embedded");
    }
    /* If its members are listed already, it is no archive to open a second time. */
    if (bundle_add(bundle, overlay) && is_listed) vec_last(&bundle->members).role = ROLE_DATA;
}

static bool starts_program(Bytes bytes) {
    Reader header = {bytes};
    switch (bytes.data[0]) {
    case 'M': {
        if (!bundle_has_at(bytes, 0, LITERAL("MZ"))) return false;
        reader_seek(&header, PE_POINTER);
        uint32_t offset = read_u32(&header);
        return offset < FURTHEST_PE_HEADER && bundle_has_at(bytes, offset, LITERAL("PE\0\0"));
    }
    case 0x7f:
        return bundle_has_at(bytes, 1, LITERAL("ELF")) && bundle_has_at(bytes, 6, LITERAL("\1")) &&
               (bundle_has_at(bytes, 20, LITERAL("\1\0\0\0")) ||
                bundle_has_at(bytes, 20, LITERAL("\0\0\0\1")));
    case 0xce:
    case 0xcf:
        /* After the magic come a small number for the processor, and one for the kind of file. */
        return bundle_has_at(bytes, 1, LITERAL("\xfa\xed\xfe")) &&
               bundle_has_at(bytes, 5, LITERAL("\0\0")) &&
               bundle_has_at(bytes, 13, LITERAL("\0\0\0"));
    default: return false;
    }
}

/* 0 if the bytes only look like the start of a program. */
static uint64_t measure_program(Bytes bytes) {
    Image program;
    Error ignored;
    if (!image_load(&program, bytes, &(LoadOptions){0}, &ignored)) return 0;
    uint64_t size = program.overlay_size ? program.overlay_offset : bytes.size;
    if (program.format == FORMAT_RAW || !program.code.count) size = 0;
    image_free(&program);
    return size;
}

typedef struct {
    uint64_t start, end;
    bool is_resource;
} Span;

typedef VEC(Span) SpanVec;

/* The parts of the file that members have explained, by their start. */
static SpanVec find_spans(Bundle *bundle) {
    SpanVec spans = {0};
    vec_each (member, &bundle->members) {
        if (member->stored.size && member->stored.data == bundle->image->file.data + member->offset)
            vec_push(&bundle->arena, &spans,
                     {member->offset, member->offset + member->stored.size,
                      text_equal(member->kind, "resource")});
    }
    vec_sort(&spans, vec_by_key);
    return spans;
}

void parts_list_programs(Bundle *bundle) {
    const Image *image = bundle->image;
    /* A packer's stream keeps the headers that it starts with almost as they were. */
    if (image_has_trait(image, "upx")) return;
    SpanVec spans = find_spans(bundle);
    uint64_t own_start = 0;
    vec_each (slice, &image->slices) {
        if (slice->is_loaded) own_start = slice->offset;
    }
    unsigned candidates = 0;
    for (uint64_t at = 1; at < image->file.size; at++) {
        uint8_t first = image->file.data[at];
        if (first != 'M' && first != 0x7f && (first | 1) != 0xcf) continue;
        Bytes rest = bytes_slice(image->file, at, SIZE_MAX);
        if (at == own_start || !starts_program(rest)) continue;
        uint32_t next = vec_lower_bound(&spans, at + 1);
        const Span *holder = next ? &spans.items[next - 1] : NULL;
        /* A resource may have a header of its own before the program. */
        if (holder && at < holder->end && (holder->start == at || !holder->is_resource)) {
            at = holder->end - 1;
            continue;
        }
        if (candidates++ == MOST_CANDIDATES) {
            bundle_note(bundle,
                        "The search for embedded programs ended early: there are too many.");
            return;
        }
        uint64_t size = measure_program(rest);
        if (!size || (at == image->overlay_offset && size == image->overlay_size)) {
            at += size ? size - 1 : 0;
            continue;
        }
        bundle_add(bundle,
                   (BundleMember){arena_format(&bundle->arena, "program-0x%" PRIx64, at),
                                  "embedded", bytes_slice(rest, 0, size), .role = ROLE_PROGRAM});
        at += size - 1;
    }
}
