/* Capability rules: read, compiled and matched. YARA rules: cut into statements. */
#include "engine/asking.h"
#include "engine/evidence/yara_statements.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static Sample sample;
    if (!sample.is_loaded && !asking_load(&sample, asking_fixed_sample(), "")) abort();
    Arena arena = {0};
    RuleSource source = {"fuzzed.yml", arena_text(&arena, (const char *)data, size), true};
    yara_statements(source.path, source.text, &arena);
    RuleSet *set = rules_compile(&sample.image, &source, 1);
    if (set->by_rank.count) {
        Matches matches = match_rules(&(MatchInput){
            set, sample_program(&sample), sample_strings(&sample), sample_hidden(&sample), 1});
        matches_free(&matches);
    }
    rules_free(set);
    arena_free(&arena);
    return 0;
}
