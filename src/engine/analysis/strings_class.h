/* What a string is, by its text alone. The words that it looks for are in data/string-hints.tsv. */
#pragma once

#include "base/reader.h"
#include "base/vec.h"

typedef enum {
    CLASS_NONE,
    CLASS_URL,
    CLASS_DOMAIN,
    CLASS_IP,
    CLASS_PATH,
    CLASS_REGISTRY,
    CLASS_COMMAND,
    CLASS_KEYWORD,
} StringClass;

/* What a phrase suggests that a program does. */
typedef struct {
    const char *attack, *description;
    bool is_strong; /* Ordinary programs hardly ever say it. */
} StringHint;

typedef struct {
    StringClass class;
    Bytes match;            /* The part that has the class, such as a URL in a sentence. */
    const StringHint *hint; /* Or NULL. */
    bool is_noise;          /* Compilers, libraries or certificates put it in many files. */
} Classification;

/* Read-only, so threads may share one. */
typedef struct Classifier Classifier;

const Classifier *classifier_new(Arena *arena);
Classification string_classify(const Classifier *classifier, Bytes text);
/* How much it reads like words, names or paths: about 30 for random letters, 85 for prose. */
unsigned string_likeness(const Classifier *classifier, Bytes text);
/* NULL for CLASS_NONE. */
const char *string_class_name(StringClass class);
