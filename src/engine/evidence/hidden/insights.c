/* What hidden strings and interpretation tell the rules about each instruction. */
#include "engine/evidence/hidden/hidden.h"

static int by_address(const void *left, const void *right) {
    const Insight *a = left, *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address) : strcmp(a->text, b->text);
}

InsightVec hidden_insights(const Program *program, const HiddenVec *hidden,
                           const Revealed **by_function, const ManagedFindings *managed,
                           Arena *arena) {
    InsightVec insights = {0};
    TextMap delayed = {0}; /* The stubs that look these up are no users of them. */
    vec_each (import, &program->image->imports) {
        if (import->is_delayed) text_map_put(arena, &delayed, import->name, 0);
    }
    vec_each (string, hidden) {
        AddressVec uses = hidden_uses(program, string, arena);
        vec_each (use, &uses)
            vec_push(arena, &insights, {*use, string->text, string->disguise == DISGUISE_API_HASH});
    }
    for (uint32_t i = 0; i < program->functions.count; i++) {
        const Revealed *revealed = by_function[i];
        vec_each (lookup, &revealed->lookups) {
            if (text_map_get(&delayed, lookup->name) == NONE)
                vec_push(arena, &insights, {lookup->site, lookup->name, true});
        }
        vec_each (string, &revealed->strings)
            vec_push(arena, &insights, {string->writer.site, string->text});
    }
    vec_each (found, &managed->texts) vec_push(arena, &insights, {found->site, found->text});
    vec_sort(&insights, by_address);
    InsightVec distinct = {0};
    vec_each (insight, &insights) {
        if (distinct.count && !by_address(insight, &vec_last(&distinct))) {
            vec_last(&distinct).is_api |= insight->is_api;
        } else {
            vec_push(arena, &distinct, *insight);
        }
    }
    return distinct;
}
