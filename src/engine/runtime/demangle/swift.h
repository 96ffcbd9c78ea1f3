/* Swift's mangling is postfix: each operator takes earlier results off a stack, and pushes its own.
 * A result here is its text and what kind of thing it is, so nothing recurses.
 *
 * An operator that lacks an operand sets `failed` and goes on with an empty one. */
#pragma once

#include "base/text.h"
#include "base/vec.h"

/* Kinds are bits, so that an operator can ask for any of several. */
enum {
    SWIFT_IDENTIFIER = 1 << 0,
    SWIFT_NAME = 1 << 1, /* Of an operator, or of a private or local declaration. */
    SWIFT_MODULE = 1 << 2,
    SWIFT_TYPE = 1 << 3,
    SWIFT_ENTITY = 1 << 4, /* Also an extension, and whatever is derived from an entity. */
    SWIFT_EMPTY_LIST = 1 << 5,
    SWIFT_FIRST_MARK = 1 << 6,
    SWIFT_VARIADIC = 1 << 7,
    SWIFT_EFFECT = 1 << 8, /* throws, async and the like. */
    SWIFT_REQUIREMENT = 1 << 9,
    SWIFT_SIGNATURE = 1 << 10,
    SWIFT_CONFORMANCE = 1 << 11,
    SWIFT_RETROACTIVE = 1 << 12,
    SWIFT_DISCRIMINATOR = 1 << 13,
    SWIFT_ANY_NAME = SWIFT_IDENTIFIER | SWIFT_NAME,
    SWIFT_ANY_MODULE = SWIFT_IDENTIFIER | SWIFT_MODULE,
    SWIFT_CONTEXT = SWIFT_ANY_MODULE | SWIFT_TYPE | SWIFT_ENTITY,
};

typedef struct {
    unsigned kind; /* 0 for nothing. */
    const char *text;
    const char *type; /* Of an entity, or NULL. */
    bool is_tuple, is_function;
    uint32_t count; /* Of a tuple's elements, or a function's parameters. */
} SwiftNode;

enum { SWIFT_MOST_WORDS = 26 };

typedef struct {
    Arena arena;
    const char *at;
    VEC(SwiftNode) stack, substitutions;
    const char *words[SWIFT_MOST_WORDS];
    unsigned word_count;
    bool failed;
} SwiftParser;

/* swift_stack.c */
char swift_next(SwiftParser *parser);
bool swift_accept(SwiftParser *parser, char wanted);
/* Whether the next letter is one of these, and then it is passed. */
bool swift_accept_any(SwiftParser *parser, const char *letters);
/* "_" is 0, and "0_" is 1. */
uint32_t swift_index(SwiftParser *parser);
SwiftNode swift_node(SwiftParser *parser, unsigned kind, const char *format, ...) PRINTF_LIKE(3);
/* Makes a node one that later ones can refer to. */
SwiftNode swift_remember(SwiftParser *parser, SwiftNode node);
/* The top node, if it is of one of these kinds; else nothing. */
SwiftNode swift_take(SwiftParser *parser, unsigned kinds);
/* The text of the top node, which must be of one of these kinds. */
const char *swift_need(SwiftParser *parser, unsigned kinds);
SwiftNode swift_fail(SwiftParser *parser);
SwiftNode swift_read_identifier(SwiftParser *parser);
SwiftNode swift_read_substitution(SwiftParser *parser);
SwiftNode swift_read_standard(SwiftParser *parser);

/* swift_types.c. Nothing if the letter is no operator on types. */
SwiftNode swift_read_type(SwiftParser *parser, char letter);
SwiftNode swift_take_function_type(SwiftParser *parser);
const char *swift_take_protocol(SwiftParser *parser);
/* The items back to the first one's mark, or none for an empty list, between commas. */
typedef const char *SwiftItem(SwiftParser *parser);
SwiftNode swift_take_list(SwiftParser *parser, SwiftItem *take_item);
SwiftItem swift_take_type, swift_take_associated_name;
