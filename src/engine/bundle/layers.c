/* What interpretation finds in a program becomes its members. */
#include "base/words.h"
#include "engine/bundle/readers.h"

/* Streams that are only compressed are too easily taken for one by chance, and lead nowhere new. */
static Range find_file(void *context, Bytes bytes, uint64_t from) {
    enum { SOUND_FOR = 4096, MOST_TRIED = 64 };
    Inspector *inspector = context;
    Bytes zip = recognise_zip(bytes, from);
    uint64_t zip_start = zip.size ? (uint64_t)(zip.data - bytes.data) : bytes.size,
             allowance = 4 * bytes.size;
    for (unsigned tried = 0; tried < MOST_TRIED;) {
        Thing thing = recognise_next(inspector->recogniser, bytes, from, &allowance);
        if (!thing.kind || thing.offset >= zip_start) break;
        Bytes rest = bytes_slice(bytes, thing.offset, SIZE_MAX);
        from = thing.offset + 1;
        if (thing.kind == THING_ARCHIVE)
            return (Range){thing.offset, thing.size == rest.size ? 0 : thing.size};
        if (thing.kind == THING_DATA || thing.key ||
            (thing.codec && !expand_starts_well(thing.codec, rest, SOUND_FOR)))
            continue;
        tried++;
        Inspection stream =
            thing.codec ? contents_inspect(inspector, thing.codec, rest) : (Inspection){0};
        if (stream.is_whole && stream.contents == CONTENTS_CODE)
            return (Range){thing.offset, stream.packed_size};
        uint64_t size = thing.codec ? 0 : carve_measure_program(rest, (Bytes){0});
        if (size) return (Range){thing.offset, size};
    }
    return (Range){zip_start, zip.size};
}

static void add_layer(Bundle *bundle, const Layer *layer, unsigned *decrypted) {
    static const char *const kinds[] = {"unpacked", "decoded", "decrypted"};
    BundleMember member = {kinds[layer->kind], kinds[layer->kind], layer->file,
                           .role = ROLE_ENTRY, .how = layer->how,  .routine = layer->routine};
    image_address_to_offset(bundle->image, layer->routine, &member.offset);
    if (layer->kind == LAYER_DECRYPTED) {
        member.role = MIN(bundle_role_of(layer->file), ROLE_ARCHIVE);
        if ((*decrypted)++) member.name = arena_format(&bundle->arena, "decrypted-%u", *decrypted);
    }
    if (layer->kind == LAYER_UNPACKED && image_has_trait(bundle->image, "upx")) member.kind = "upx";
    /* A program that only inflates what is listed already hides nothing. */
    BundleMember *listed = bundle_find_equal(bundle, layer->file);
    if (listed && listed->key.size) listed->routine = layer->routine;
    if (!listed) bundle_add(bundle, member);
}

void layers_list(Bundle *bundle) {
    const Image *image = bundle->image;
    if (!image->arch && bundle->members.count) return;
    UnpackRequest request = {
        image,     bundle->analysis.program, bundle->analysis.context, &bundle->known,
        find_file, &bundle->inspector};
    const Unpacking *found = &bundle->unpacking;
    bundle->unpacking = unpack(&request, &bundle->arena);
    unsigned decrypted = 0;
    vec_each (layer, &found->layers) add_layer(bundle, layer, &decrypted);
    if (found->stop)
        bundle_note(bundle,
                    arena_format(&bundle->arena, "It was not unpacked by interpretation, which %s.",
                                 found->stop));
    /* Only the front can start the `upx` program, so it does the work for a member of this kind. */
    if (!found->layers.count && image_has_trait(image, "upx") &&
        bundle_add(bundle,
                   (BundleMember){"unpacked", "upx-program", image->file, .role = ROLE_ENTRY}))
        vec_last(&bundle->members).size = 0;
}
