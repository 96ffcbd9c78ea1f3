/* The weights were set on programs whose library's version had been left out of the signatures. */
#include "engine/library/pairing.h"

#include <math.h>

enum { MOST_CALLERS = 24, NEIGHBOUR_REACH = 6 };

Subject pairing_subject(const Pairing *pairing, uint32_t function, Arena *arena) {
    const Program *program = pairing->program;
    Subject subject = {pairing->recogniser->imprints[function], .beside = {NONE, NONE}};
    vec_each (use, &subject.imprint->uses) {
        uint32_t index = column_find(pairing->build->uses, *use);
        if (index != NONE) vec_push(arena, &subject.uses, index);
        if (index == NONE) subject.other_uses[*use % USE_CLASSES]++;
    }
    vec_each (callee, &subject.imprint->callees) {
        if (*callee != function && pairing->partner[*callee] != NONE)
            vec_push(arena, &subject.callees, pairing->partner[*callee]);
    }
    ReferenceIndexSpan span = recogniser_uses(pairing->recogniser, function);
    for (uint32_t i = 0;
         i < MIN(span.count, 4 * MOST_CALLERS) && subject.callers.count < MOST_CALLERS; i++) {
        uint32_t caller = program->references.items[span.items[i]].function;
        uint32_t known = caller == NONE || caller == function ? NONE : pairing->partner[caller];
        if (known < pairing->contents.functions.count &&
            !(subject.callers.count && vec_last(&subject.callers) == known))
            vec_push(arena, &subject.callers, known);
    }
    for (unsigned is_after = 0; is_after < 2; is_after++) {
        for (uint32_t step = 1; step <= NEIGHBOUR_REACH && subject.beside[is_after] == NONE;
             step++) {
            uint32_t other = is_after ? function + step : function - step;
            if (other >= program->functions.count ||
                pairing->partner[other] >= pairing->contents.functions.count)
                continue;
            subject.beside[is_after] = pairing->partner[other];
            subject.distance[is_after] = step;
        }
    }
    return subject;
}

static float of_code(const Imprint *own, const Imprint *known, bool is_foreign) {
    float length = (float)MIN(own->length, known->length);
    Resemblance alike = imprint_compare(own, known);
    float weight = fminf(3 + length / 4, 13);
    float numbers = alike.has_numbers ? (alike.numbers - 0.4f) * weight * 0.8f : 0;
    if (own->exact == known->exact) return fminf(2 + length / 2.5f, 16) + numbers;
    float ratio = (float)(MAX(own->length, known->length) + 4) / (length + 4);
    if (is_foreign) return 2.5f + (alike.numbers - 0.15f) * weight * 0.6f - 4 * log2f(ratio);
    return (alike.operations - 0.35f) * weight + numbers + 1.5f - 6 * log2f(ratio);
}

static float rarity(uint32_t count) {
    return count <= 1 ? 1 : count <= 3 ? 0.75f : count <= 10 ? 0.5f : count <= 40 ? 0.25f : 0.12f;
}

/* A long list of agreements, or of misses, says less for each. */
static float tempered(float sum, float most) {
    return sum * most / (sum + most);
}

static float of_uses(const Pairing *pairing, const Subject *subject, const Imprint *known) {
    static const float gains[USE_CLASSES] = {6, 10, 5, 8}, losses[USE_CLASSES] = {1.5f, 2, 1, 4};
    float gain = 0, loss = 0;
    for (unsigned i = 0; i < USE_CLASSES; i++)
        loss += (float)subject->other_uses[i] * losses[i] / 2;
    for (uint32_t i = 0, k = 0; i < subject->uses.count || k < known->uses.count;) {
        uint32_t own = i < subject->uses.count ? subject->uses.items[i] : NONE;
        uint32_t other = k < known->uses.count ? known->uses.items[k] : NONE, use = MIN(own, other);
        UseClass class = column_at(pairing->build->uses, use) % USE_CLASSES;
        if (own == other) gain += gains[class] * rarity(pairing->users[use].count);
        if (own != other) loss += losses[class];
        i += own == use;
        k += other == use;
    }
    return tempered(gain, 36) - tempered(loss, 20);
}

static float of_calls(const Pairing *pairing, const Subject *subject, uint32_t index) {
    const IndexVec *callees = &pairing->contents.functions.items[index].imprint.callees;
    float gain = 0, loss = 0;
    uint32_t shared = 0, expected = 0;
    vec_each (callee, &subject->callees) {
        bool is_shared = imprint_has(callees, *callee);
        shared += is_shared;
        gain += is_shared ? 5.5f * rarity(pairing->callers[*callee].count) : 0;
        loss += is_shared ? 0 : 2;
    }
    vec_each (callee, callees) expected += *callee != index && pairing->holder[*callee] != NONE;
    loss += 1.8f * (float)(expected - MIN(expected, shared));
    /* Another version may call other functions, but not from the very same code. */
    if (subject->imprint->exact == pairing->contents.functions.items[index].imprint.exact)
        loss *= 2;
    float score = tempered(gain, 24) - tempered(loss, 20);
    gain = loss = 0;
    vec_each (caller, &subject->callers) {
        const IndexVec *called = &pairing->contents.functions.items[*caller].imprint.callees;
        bool is_shared = imprint_has(called, index);
        gain += is_shared ? 2.5f + 5 * rarity(called->count) : 0;
        loss += is_shared ? 0 : 3;
    }
    return score + tempered(gain, 18) - tempered(loss, 12);
}

/* A linker keeps an object's functions in order, and mostly takes objects in the archive's. */
static float of_place(const Pairing *pairing, const Subject *subject, uint32_t index) {
    float score = 0;
    for (unsigned is_after = 0; is_after < 2; is_after++) {
        uint32_t other = subject->beside[is_after];
        if (other == NONE) continue;
        uint32_t apart = is_after ? other - index : index - other,
                 step = subject->distance[is_after];
        bool is_fellow = pairing->object[other] == pairing->object[index];
        score += apart == step                   ? (is_fellow ? 6.5f : 4.5f) - 0.3f * (float)step
                 : is_fellow && apart < 8 * step ? 3
                 : is_fellow || apart < 12       ? 1.5f
                 : apart < 100                   ? 1
                                                 : -0.7f;
    }
    return score;
}

float pairing_score(const Pairing *pairing, const Subject *subject, uint32_t known) {
    const Imprint *imprint = &pairing->contents.functions.items[known].imprint;
    return of_code(subject->imprint, imprint, pairing->is_foreign) +
           of_uses(pairing, subject, imprint) + of_calls(pairing, subject, known) +
           of_place(pairing, subject, known);
}
