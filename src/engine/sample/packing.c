#include "engine/sample/packing.h"

#include "engine/evidence/capabilities/match.h"

void packing_literals(Packer *packer, void *work, const void *context) {
    const Image *image = context;
    pack_each (packer, literal, (LiteralVec *)work) {
        pack_number(packer, literal->offset, image->file.size);
        pack_number(packer, literal->size, image->file.size - literal->offset);
    }
}

static void pack_place(Packer *packer, FoundString *place, const Image *image) {
    pack_number(packer, place->offset, image->file.size);
    pack_number(packer, place->size, UINT32_MAX);
    pack_number(packer, place->encoding, ENCODING_UTF32);
    pack_number(packer, place->is_terminated, true);
    pack_number(packer, place->class, CLASS_KEYWORD);
    pack_number(packer, place->rank, UINT8_MAX);
}

void packing_strings(Packer *packer, void *work, const void *context) {
    const Image *image = context;
    pack_each (packer, string, (StringVec *)work) {
        pack_place(packer, string, image);
        pack_require(packer, string->size && string->size <= image->file.size - string->offset);
    }
}

static void pack_site(Packer *packer, XorSite *site, const Program *program) {
    if (!pack_number(packer, site->address, UINT64_MAX)) return;
    pack_number(packer, site->function, UINT32_MAX);
    pack_require(packer, site->function < program->functions.count);
    pack_number(packer, site->width, UINT32_MAX);
    pack_number(packer, site->key, UINT8_MAX);
}

void packing_hidden(Packer *packer, void *work, const void *context) {
    HiddenFindings *findings = work;
    const Program *program = context;
    pack_each (packer, string, &findings->strings) {
        pack_place(packer, &string->place, program->image);
        pack_text(packer, &string->text, false);
        pack_text(packer, &string->how, true);
        pack_number(packer, string->key.size, XOR_LONGEST_KEY);
        pack_bytes(packer, string->key.bytes, string->key.size);
        pack_site(packer, &string->decoder, program);
        pack_number(packer, string->site, UINT64_MAX);
        pack_number(packer, string->disguise, DISGUISE_API_HASH);
    }
    pack_each (packer, loop, &findings->loops) {
        pack_site(packer, loop, program);
        pack_require(packer, loop->address);
    }
    pack_each (packer, insight, &findings->insights) {
        pack_number(packer, insight->address, UINT64_MAX);
        pack_text(packer, &insight->text, false);
        pack_number(packer, insight->is_api, true);
    }
    pack_each (packer, gap, &findings->limitations) {
        pack_text(packer, &gap->what, false);
        pack_number(packer, gap->is_material, true);
    }
}

static void pack_match(Packer *packer, Match *match, const MatchInput *input) {
    const RuleSet *set = input->set;
    pack_number(packer, match->rule, UINT32_MAX);
    pack_require(packer, match->rule < set->rules.count && set->rules.items[match->rule].name);
    pack_index(packer, match->function, input->program->functions.count);
    pack_number(packer, match->address, UINT64_MAX);
    pack_each (packer, hit, &match->evidence) {
        pack_number(packer, hit->address, UINT64_MAX);
        pack_number(packer, hit->feature, UINT32_MAX);
        pack_number(packer, hit->is_file_offset, true);
        pack_text(packer, &hit->text, true);
        pack_require(packer,
                     hit->feature < set->features.count &&
                         (hit->text || set->features.items[hit->feature].kind < FEATURE_SUBSTRING));
    }
}

void packing_matches(Packer *packer, void *work, const void *context) {
    pack_each (packer, match, (MatchVec *)work) {
        if (packer->is_reading) *match = arena_new(packer->arena, Match, 1);
        pack_match(packer, (Match *)*match, context);
    }
}
