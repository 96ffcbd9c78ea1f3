/* The operators of Swift's mangling that make types, generic signatures and conformances. */
#include "engine/runtime/demangle/swift.h"

#define TYPE(...) swift_node(parser, SWIFT_TYPE, __VA_ARGS__)

const char *swift_take_type(SwiftParser *parser) {
    return swift_need(parser, SWIFT_TYPE);
}

SwiftNode swift_take_list(SwiftParser *parser, SwiftItem *take_item) {
    SwiftNode list = {SWIFT_TYPE, ""};
    if (swift_take(parser, SWIFT_EMPTY_LIST).kind) return list;
    for (bool is_first = false; !is_first && !parser->failed; list.count++) {
        is_first = swift_take(parser, SWIFT_FIRST_MARK).kind;
        list.text = TYPE("%s%s%s", take_item(parser), list.count ? ", " : "", list.text).text;
    }
    return list;
}

static const char *take_element(SwiftParser *parser) {
    bool is_variadic = swift_take(parser, SWIFT_VARIADIC).kind;
    const char *label = swift_take(parser, SWIFT_IDENTIFIER).text;
    return TYPE("%s%s%s%s", label, *label ? ": " : "", swift_take_type(parser),
                is_variadic ? "..." : "")
        .text;
}

static const char *take_declared(SwiftParser *parser) {
    const char *name = swift_need(parser, SWIFT_ANY_NAME);
    return TYPE("%s.%s", swift_need(parser, SWIFT_CONTEXT), name).text;
}

const char *swift_take_protocol(SwiftParser *parser) {
    SwiftNode type = swift_take(parser, SWIFT_TYPE);
    return type.kind ? type.text : take_declared(parser);
}

static SwiftNode take_parameters(SwiftParser *parser) {
    if (swift_take(parser, SWIFT_EMPTY_LIST).kind)
        return (SwiftNode){SWIFT_TYPE, "()", .is_tuple = true};
    SwiftNode type = swift_take(parser, SWIFT_TYPE);
    return type.kind ? type : swift_fail(parser);
}

SwiftNode swift_take_function_type(SwiftParser *parser) {
    const char *effects = "";
    for (SwiftNode effect; (effect = swift_take(parser, SWIFT_EFFECT)).kind;)
        effects = TYPE("%s%s", effect.text, effects).text;
    SwiftNode parameters = take_parameters(parser);
    SwiftNode type = TYPE(parameters.is_tuple ? "%s%s -> %s" : "(%s)%s -> %s", parameters.text,
                          effects, take_parameters(parser).text);
    type.is_function = true;
    type.count = parameters.is_tuple ? parameters.count : 1;
    return type;
}

/* The arguments of a type and of those around it, as one list. */
static const char *take_arguments(SwiftParser *parser) {
    const char *arguments = "";
    while (swift_take(parser, SWIFT_RETROACTIVE).kind) continue;
    do {
        for (SwiftNode type; (type = swift_take(parser, SWIFT_TYPE)).kind;)
            arguments = TYPE("%s%s%s", type.text, *arguments ? ", " : "", arguments).text;
    } while (swift_take(parser, SWIFT_FIRST_MARK).kind);
    swift_need(parser, SWIFT_EMPTY_LIST);
    return arguments;
}

static SwiftNode read_bound_generic(SwiftParser *parser) {
    const char *arguments = take_arguments(parser), *name = swift_take_type(parser);
    return swift_remember(parser, text_equal(name, "Swift.Array")
                                      ? TYPE("[%s]", arguments)
                                      : TYPE("%s<%s>", name, arguments));
}

/* Parameters are called A, B, C, and those of an inner scope A1, B1. */
static const char *read_parameter(SwiftParser *parser) {
    if (swift_accept(parser, 'z')) return "A";
    if (swift_accept(parser, 's')) return "Self";
    uint32_t depth = swift_accept(parser, 'd') ? swift_index(parser) + 1 : 0;
    char letter = (char)('A' + (swift_index(parser) + !depth) % 26);
    return (depth ? TYPE("%c%u", letter, depth) : TYPE("%c", letter)).text;
}

const char *swift_take_associated_name(SwiftParser *parser) {
    swift_take(parser, SWIFT_TYPE);
    return swift_need(parser, SWIFT_IDENTIFIER);
}

/* `base` is NULL if it is on the stack. */
static SwiftNode take_member(SwiftParser *parser, const char *base, bool is_path) {
    const char *path = "";
    for (bool is_first = false; !is_first && !parser->failed;) {
        is_first = !is_path || swift_take(parser, SWIFT_FIRST_MARK).kind;
        path = TYPE(".%s%s", swift_take_associated_name(parser), path).text;
    }
    return swift_remember(parser, TYPE("%s%s", base ? base : swift_take_type(parser), path));
}

static SwiftNode read_requirement(SwiftParser *parser) {
    char kind = (char)(swift_accept_any(parser, "vVcCbBtTsSmMlLpPQhiI") ? parser->at[-1] : 'g');
    if (kind == 'i' || kind == 'I') swift_index(parser);
    if (strchr("ctmpCTMP", kind)) {
        take_member(parser, read_parameter(parser), kind < 'a');
    } else if (strchr("BSLQI", kind)) {
        swift_take_type(parser);
    } else {
        read_parameter(parser);
    }
    if (strchr("pPQg", kind)) swift_take_protocol(parser);
    if (strchr("cCbBtTsShV", kind)) swift_take_type(parser);
    char layout = (char)(strchr("mMlL", kind) ? swift_next(parser) : 'U');
    if (layout && strchr("EMemS", layout)) swift_index(parser);
    if (layout == 'E' || layout == 'M') swift_index(parser);
    return (SwiftNode){SWIFT_REQUIREMENT, ""};
}

static SwiftNode read_signature(SwiftParser *parser, bool has_counts) {
    while (has_counts && !swift_accept(parser, 'l') && !parser->failed) {
        if (!swift_accept(parser, 'z')) swift_index(parser);
    }
    while (swift_take(parser, SWIFT_REQUIREMENT).kind) continue;
    return (SwiftNode){SWIFT_SIGNATURE, ""};
}

static SwiftNode read_archetype(SwiftParser *parser) {
    char kind = swift_next(parser);
    switch (kind) {
    case 'a': return take_member(parser, NULL, false);
    case 'x':
    case 'X': return take_member(parser, NULL, kind == 'X');
    case 'y':
    case 'Y': return take_member(parser, read_parameter(parser), kind == 'Y');
    case 'z':
    case 'Z': return take_member(parser, "A", kind == 'Z');
    case 'O':
        return swift_node(parser, SWIFT_ENTITY, "opaque return type of %s",
                          swift_need(parser, SWIFT_CONTEXT));
    case 'o':
        swift_index(parser);
        take_arguments(parser);
        swift_need(parser, SWIFT_ENTITY);
        return swift_remember(parser, TYPE("some"));
    case 'R': swift_index(parser); return TYPE("some");
    case 'r': return TYPE("some");
    case 'p': swift_take_type(parser); return TYPE("repeat %s", swift_take_type(parser));
    case 'e': swift_index(parser); return TYPE("each %s", swift_take_type(parser));
    case 'P': return TYPE("Pack{%s}", swift_take_list(parser, swift_take_type).text);
    default: return swift_fail(parser);
    }
}

static SwiftNode take_protocols(SwiftParser *parser, const char *more) {
    SwiftNode list = swift_take_list(parser, swift_take_protocol);
    if (!list.count) return TYPE("%s", *more ? more : "Any");
    return TYPE("%s%s%s", list.text, *more ? " & " : "", more);
}

static SwiftNode read_special(SwiftParser *parser) {
    if (swift_accept_any(parser, "EAfKULBC")) return swift_take_function_type(parser);
    switch (swift_next(parser)) {
    case 'o':
    case 'u': return TYPE("unowned %s", swift_take_type(parser));
    case 'w': return TYPE("weak %s", swift_take_type(parser));
    case 'D': swift_take_type(parser); return TYPE("Self");
    case 'M':
    case 'm': swift_next(parser); return TYPE("%s.Type", swift_take_type(parser));
    case 'p': return TYPE("%s.Type", swift_take_type(parser));
    case 'c': return take_protocols(parser, swift_take_type(parser));
    case 'l': return take_protocols(parser, "Swift.AnyObject");
    case 'x': return TYPE("{%s}", swift_take_list(parser, swift_take_type).text);
    case 'Y': return swift_remember(parser, TYPE("%s", take_declared(parser)));
    case 'P':
        while (swift_take(parser, SWIFT_REQUIREMENT | SWIFT_FIRST_MARK).kind) continue;
        return TYPE("%s", swift_take_type(parser));
    default: return swift_fail(parser);
    }
}

/* A function type as the compiler lowers it: attributes, then a letter for each type. */
static SwiftNode read_lowered_function(SwiftParser *parser) {
    if (swift_accept(parser, 's')) {
        take_arguments(parser);
        swift_need(parser, SWIFT_SIGNATURE);
    }
    if (swift_accept(parser, 'I')) take_arguments(parser);
    if (swift_take(parser, SWIFT_SIGNATURE).kind) swift_accept(parser, 'P');
    static const char *const attributes[] = {"e", "A", "ygxt", "BCMOKW", "AIG", "h", "H", "T"};
    for (size_t i = 0; i < COUNT_OF(attributes); i++) swift_accept_any(parser, attributes[i]);
    const char *types = "";
    while (!swift_accept(parser, '_') && !parser->failed) {
        if (swift_accept_any(parser, "wTILYz")) continue;
        swift_next(parser);
        types = TYPE("%s%s%s", swift_take_type(parser), *types ? ", " : "", types).text;
    }
    return TYPE("function(%s)", types);
}

static SwiftNode read_annotation(SwiftParser *parser) {
    if (swift_accept_any(parser, "iktu")) return TYPE("%s", swift_take_type(parser));
    char kind = swift_next(parser);
    if (kind == 'c' || kind == 'K') swift_take_type(parser);
    return (SwiftNode){SWIFT_EFFECT, kind == 'a' ? " async" : kind == 'K' ? " throws" : ""};
}

static const char *take_conformance(SwiftParser *parser) {
    return swift_need(parser, SWIFT_CONFORMANCE);
}

static SwiftNode read_conformance(SwiftParser *parser) {
    char kind = swift_next(parser);
    if (!kind || !strchr("CPpDIAO", kind)) return swift_fail(parser);
    if (strchr("DIA", kind)) swift_index(parser);
    if (kind == 'C') swift_take_list(parser, take_conformance);
    bool has_protocol = kind == 'O' || (kind == 'C' && swift_take(parser, SWIFT_CONFORMANCE).kind);
    if (kind == 'C' && !has_protocol) swift_need(parser, SWIFT_ANY_MODULE);
    if (!has_protocol) swift_take_protocol(parser);
    if (strchr("CDAO", kind)) swift_take_type(parser);
    if (strchr("IAO", kind)) take_conformance(parser);
    return (SwiftNode){SWIFT_CONFORMANCE, ""};
}

static SwiftNode read_builtin(SwiftParser *parser) {
    char kind = swift_next(parser);
    if (kind == 'i' || kind == 'f')
        return TYPE("Builtin.%s%u", kind == 'i' ? "Int" : "FPIEEE", swift_index(parser) - 1);
    if (kind == 'v') {
        uint32_t count = swift_index(parser) - 1;
        return TYPE("Builtin.Vec%ux%s", count, swift_take_type(parser));
    }
    return TYPE("Builtin.%s", kind == 'o'   ? "NativeObject"
                              : kind == 'O' ? "UnknownObject"
                              : kind == 'b' ? "BridgeObject"
                              : kind == 'p' ? "RawPointer"
                              : kind == 'w' ? "Word"
                                            : "Value");
}

static SwiftNode read_tuple(SwiftParser *parser) {
    SwiftNode list = swift_take_list(parser, take_element), tuple = TYPE("(%s)", list.text);
    tuple.is_tuple = true;
    tuple.count = list.count;
    return tuple;
}

SwiftNode swift_read_type(SwiftParser *parser, char letter) {
    switch (letter) {
    case 'C':
    case 'O':
    case 'P':
    case 'V':
    case 'a': return swift_remember(parser, TYPE("%s", take_declared(parser)));
    case 'B': return read_builtin(parser);
    case 'G': return read_bound_generic(parser);
    case 'H': return read_conformance(parser);
    case 'I': return read_lowered_function(parser);
    case 'K': return (SwiftNode){SWIFT_EFFECT, " throws"};
    case 'Q': return read_archetype(parser);
    case 'R': return read_requirement(parser);
    case 'X': return read_special(parser);
    case 'Y': return read_annotation(parser);
    case 'c': return swift_take_function_type(parser);
    case 'd': return (SwiftNode){SWIFT_VARIADIC, ""};
    case 'g': swift_index(parser); return (SwiftNode){SWIFT_RETROACTIVE, take_conformance(parser)};
    case 'h':
    case 'n': return TYPE("%s", swift_take_type(parser));
    case 'z': return TYPE("inout %s", swift_take_type(parser));
    case 'l':
    case 'r': return read_signature(parser, letter == 'r');
    case 'm': return TYPE("%s.Type", swift_take_type(parser));
    case 'p': return take_protocols(parser, "");
    case 'q': return TYPE("%s", read_parameter(parser));
    case 'x': return TYPE("A");
    case 't': return read_tuple(parser);
    case 'u': swift_need(parser, SWIFT_SIGNATURE); return swift_take(parser, SWIFT_TYPE);
    case 'y': return (SwiftNode){SWIFT_EMPTY_LIST, ""};
    case '_': return (SwiftNode){SWIFT_FIRST_MARK, ""};
    default: return swift_fail(parser);
    }
}
