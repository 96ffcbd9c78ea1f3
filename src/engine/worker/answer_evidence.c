/* The record that triage decides from, and on request the account of every byte. */
#include "engine/evidence/record/record.h"
#include "engine/query/request.h"
#include "protocol/evidence_json.h"

bool answer_evidence(Request *request) {
    Sample *sample = request->sample;
    RecordInput input = {sample_bundle(sample)};
    if (!field_flag(request->arguments, "without_code")) {
        const Matched *matched = sample_match_rules(request->sample, request->arguments);
        input = (RecordInput){.bundle = input.bundle,
                              .program = sample_program(sample),
                              .classifier = sample_classifier(sample),
                              .strings = sample_ranked_strings(sample),
                              .hidden = sample_hidden(sample),
                              .rules = matched->set,
                              .matches = &matched->matches};
    }
    PartVec parts = account_for_bytes(input.bundle, input.program, request->arena);
    input.parts = &parts;
    Evidence evidence = record_gather(&input, request->arena);
    evidence_put(request->result, &evidence);
    if (!field_flag(request->arguments, "parts")) return true;
    vec_each (part, &parts) evidence_put_part(append_object(request->result, "parts"), part);
    return true;
}
