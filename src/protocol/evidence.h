/* All that a worker has found for triage, and all that it has not read, as one record.
 *
 * The engine fills it in, evidence_json.h carries it across, and the front decides from it. Lists
 * are ranked, the most telling first, so whatever cuts one drops the least. */
#pragma once

#include "base/text.h"
#include "protocol/gap.h"

typedef enum { PART_CODE, PART_DATA, PART_CHILD, PART_PADDING, PART_UNEXPLAINED } PartKind;
enum { PART_KIND_COUNT = PART_UNEXPLAINED + 1 };

/* A range of the file. */
typedef struct {
    uint64_t offset, size;
    PartKind kind;
    bool is_dense;    /* As compressed or encrypted bytes are. */
    const char *what; /* Our words for what was recognised; or NULL. */
} Part;

typedef VEC(Part) PartVec;

typedef struct {
    uint64_t bytes[PART_KIND_COUNT]; /* They add up to the file's size. */
    PartVec unexplained;             /* The dense ones first, and then the largest. */
    GapVec gaps;                     /* The material ones first. */
} Coverage;

typedef struct {
    uint64_t address;
    bool is_file_offset;  /* It is not mapped, so `address` is its offset. */
    const char *function; /* The one that holds or uses it; or NULL. */
} Spot;

typedef struct {
    Spot spot;
    const char *text; /* It may be the sample's. */
} Citation;

typedef VEC(Citation) CitationVec;

typedef enum {
    WEIGHT_NOTE,       /* Ordinary programs have it. */
    WEIGHT_TELLING,    /* Some do, but threats have it far more often. */
    WEIGHT_STRONG,     /* Few do. */
    WEIGHT_CONVICTING, /* A rule that the user has marked as malicious. */
} Weight;

/* As the tables in data/ spell it. */
static inline Weight evidence_weight_named(const char *name) {
    return text_equal(name, "strong")    ? WEIGHT_STRONG
           : text_equal(name, "telling") ? WEIGHT_TELLING
                                         : WEIGHT_NOTE;
}

typedef enum {
    SOURCE_LAYOUT,
    SOURCE_HIDDEN,
    SOURCE_STRINGS,
    SOURCE_CAPABILITIES,
    SOURCE_IMPORTS,
    SOURCE_CHILDREN,
} Source;

typedef struct {
    const char *description; /* Our words, or the name of a rule. */
    TextVec attack;
    Weight weight;
    Source source;
    /* It shows in the stretch of the program where most signs meet. In a large program, signs that
     * lie far apart belong to parts that have nothing to do with each other. */
    bool is_together;
    CitationVec citations;
    uint64_t more_citations;
} Behavior;

typedef VEC(Behavior) BehaviorVec;

typedef struct {
    const char *type, *value;
    const char *how; /* How it was concealed; NULL if it was not. */
    Spot spot;
    bool is_together; /* As for a behaviour. */
    bool is_common; /* Every system has it, as /etc/shadow, so no export offers it for blocking. */
} Indicator;

typedef enum {
    CONCEALS_NOTHING,
    CONCEALS_URL,          /* Under XOR, and the code that decodes it was not found. */
    CONCEALS_CODE,         /* A program or loose code, which it decrypts as it runs. */
    CONCEALS_WITH_DECODER, /* An indicator, and the code was. */
} Concealment;

typedef struct {
    BehaviorVec behaviors;
    VEC(Indicator) indicators;
    uint64_t more_indicators;
    VEC(Spot) decoders;
    Concealment concealment;
    bool is_malformed;
    bool is_archive; /* No program, but a file whose members were listed. */
    Coverage coverage;
} Evidence;
