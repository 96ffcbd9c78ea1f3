#include "engine/analysis/messages.h"

static const Summary *stub_at(const Discovery *discovery, const Image *image, uint64_t address) {
    const Section *section = image_section_at(image, address);
    uint32_t index = section && text_equal(section->name, "__objc_stubs")
                         ? map_get(&discovery->by_address, address)
                         : NONE;
    return index == NONE ? NULL : discovery->candidates.items[index].summary;
}

void messages_add_references(Discovery *discovery, const Image *image) {
    if (image->format != FORMAT_MACHO) return;
    vec_each (candidate, &discovery->candidates) {
        if (!candidate->summary || stub_at(discovery, image, candidate->address)) continue;
        Arena scratch = {0};
        Summary wider = *candidate->summary;
        wider.references.items = NULL;
        wider.references.count = wider.references.capacity = 0;
        vec_each (reference, &candidate->summary->references) {
            const Summary *stub = stub_at(discovery, image, reference->to);
            uint64_t slot =
                stub && stub->references.count ? stub->references.items[0].to : reference->to;
            /* The stub reads the selector for its caller, who is the sender. */
            if (slot != reference->to)
                vec_push(&scratch, &wider.references,
                         {reference->from, slot, NONE, REFERENCE_READ});
            /* These come first, since the last call at an instruction is the one that it makes. */
            for (uint32_t i = vec_lower_bound(&image->messages, slot);
                 i < image->messages.count && image->messages.items[i].slot == slot; i++)
                vec_push(&scratch, &wider.references,
                         {reference->from, image->messages.items[i].method, NONE, REFERENCE_CALL});
            vec_push(&scratch, &wider.references, *reference);
        }
        if (wider.references.count > candidate->summary->references.count) {
            Summary *kept = summary_keep(&wider);
            free(candidate->summary);
            candidate->summary = kept;
        }
        arena_free(&scratch);
    }
}
