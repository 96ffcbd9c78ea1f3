/* Typed arguments: how a tool declares them, and how they are checked. */
#pragma once

#include "base/error.h"
#include "protocol/fields.h"

typedef enum { TYPE_TEXT, TYPE_NUMBER, TYPE_FLAG, TYPE_TEXT_LIST, TYPE_OBJECT_LIST } ParameterType;

enum {
    PARAMETER_REQUIRED = 1 << 0,
    PARAMETER_POSITIONAL = 1 << 1, /* On the command line. A list takes all that are left. */
    PARAMETER_UNLISTED = 1 << 2,   /* Accepted from a model, and left out of its schema. */
    PARAMETER_USER_ONLY = 1 << 3,  /* Only for the command line. */
    PARAMETER_PLAIN = 1 << 4,      /* Its name says enough, so a model is spared the help. */
    PARAMETER_READING = 1 << 5,    /* One of the reading options, which many tools share. */
    PARAMETER_MODEL_ONLY = 1 << 6,
    PARAMETER_ANY_COUNT = 1 << 7, /* A list that a shell's wildcard may fill. */
};

typedef struct Parameter {
    const char *name;
    ParameterType type;
    const char *help;
    unsigned traits;
    const char *choices;            /* "a|b|c", or NULL for any text. */
    const char *fallback;           /* The default as it would be typed, or NULL. */
    uint64_t maximum;               /* For a number; 0 for no bound. */
    const struct Parameter *fields; /* Of each object in a list. Ends with a row of zeros. */
} Parameter;

typedef VEC(Parameter) ParameterVec;

/* The arguments in their declared types, with defaults added; or NULL. Numbers and flags may come
 * as text, and one value stands for a list of one. The caller owns the result. */
json_t *parameters_check(const ParameterVec *parameters, const json_t *given, Arena *arena,
                         Error *error);

/* A JSON schema of those that a model is told about. The caller owns it. */
json_t *parameters_schema(const ParameterVec *parameters, Arena *arena);

/* "--min-length" for "min_length". */
const char *parameter_flag(const char *name, Arena *arena);
