/* The letters, the stack, and the three ways in which a Swift name refers to its earlier parts. */
#include <ctype.h>

#include "engine/runtime/demangle/schemes.h"
#include "engine/runtime/demangle/swift.h"

enum { LONGEST_TEXT = 1000, MOST_REPEATS = 64 };

char swift_next(SwiftParser *parser) {
    parser->failed |= !*parser->at;
    return (char)(*parser->at ? *parser->at++ : 0);
}

bool swift_accept(SwiftParser *parser, char wanted) {
    return *parser->at == wanted && parser->at++;
}

bool swift_accept_any(SwiftParser *parser, const char *letters) {
    return *parser->at && strchr(letters, *parser->at) && parser->at++;
}

static uint32_t read_number(SwiftParser *parser) {
    uint32_t number = 0;
    while (isdigit((uint8_t)*parser->at)) number = 10 * number + (uint32_t)(*parser->at++ - '0');
    return number;
}

uint32_t swift_index(SwiftParser *parser) {
    if (swift_accept(parser, '_')) return 0;
    uint32_t number = read_number(parser);
    parser->failed |= !swift_accept(parser, '_');
    return number + 1;
}

SwiftNode swift_node(SwiftParser *parser, unsigned kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vformat(&parser->arena, format, arguments);
    va_end(arguments);
    /* References to earlier parts could double the text at every step. */
    if (strlen(text) > LONGEST_TEXT) memcpy(text + LONGEST_TEXT - 3, "...", 4);
    return (SwiftNode){kind, text};
}

SwiftNode swift_remember(SwiftParser *parser, SwiftNode node) {
    vec_push(&parser->arena, &parser->substitutions, node);
    return node;
}

SwiftNode swift_take(SwiftParser *parser, unsigned kinds) {
    bool fits = parser->stack.count && vec_last(&parser->stack).kind & kinds;
    return fits ? vec_pop(&parser->stack) : (SwiftNode){0, ""};
}

const char *swift_need(SwiftParser *parser, unsigned kinds) {
    SwiftNode node = swift_take(parser, kinds);
    parser->failed |= !node.kind;
    return node.text;
}

SwiftNode swift_fail(SwiftParser *parser) {
    parser->failed = true;
    return (SwiftNode){0, ""};
}

/* A word starts at a letter, and ends before an underscore or a new capital. */
static void learn_words(SwiftParser *parser, const char *text, size_t length) {
    const char *start = NULL;
    for (const char *at = text; at <= text + length; at++) {
        uint8_t letter = at < text + length ? (uint8_t)*at : '_';
        if (start && (letter == '_' || (isupper(letter) && !isupper((uint8_t)at[-1])))) {
            if (at - start >= 2 && parser->word_count < SWIFT_MOST_WORDS)
                parser->words[parser->word_count++] =
                    arena_text(&parser->arena, start, (size_t)(at - start));
            start = NULL;
        }
        if (!start && letter != '_' && !isdigit(letter)) start = at;
    }
}

/* A name beyond ASCII stays in Punycode. */
SwiftNode swift_read_identifier(SwiftParser *parser) {
    bool has_words = swift_accept(parser, '0');
    bool is_punycode = has_words && swift_accept(parser, '0');
    has_words &= !is_punycode;
    Text name = {&parser->arena};
    do {
        while (has_words && isalpha((uint8_t)*parser->at)) {
            has_words = islower((uint8_t)*parser->at);
            unsigned word = (unsigned)(tolower((uint8_t)*parser->at++) - 'a');
            if (word >= parser->word_count || name.length > LONGEST_TEXT) return swift_fail(parser);
            text_add(&name, parser->words[word]);
        }
        if (swift_accept(parser, '0')) break;
        uint32_t length = read_number(parser);
        if (is_punycode) swift_accept(parser, '_');
        if (!length || strnlen(parser->at, length) < length) return swift_fail(parser);
        text_add_bytes(&name, parser->at, length);
        if (!is_punycode) learn_words(parser, parser->at, length);
        parser->at += length;
    } while (has_words);
    return swift_remember(parser, (SwiftNode){SWIFT_IDENTIFIER, text_string(&name)});
}

static SwiftNode repeated(SwiftParser *parser, SwiftNode node, uint32_t count) {
    parser->failed |= count > MOST_REPEATS;
    while (!parser->failed && count-- > 1) vec_push(&parser->arena, &parser->stack, node);
    return node;
}

/* Small letters go on to another, and a capital is the last. */
SwiftNode swift_read_substitution(SwiftParser *parser) {
    for (;;) {
        bool has_number = isdigit((uint8_t)*parser->at);
        uint32_t number = read_number(parser);
        uint8_t letter = (uint8_t)swift_next(parser);
        uint32_t index = letter == '_'     ? 26 + number + has_number
                         : isalpha(letter) ? (uint32_t)(tolower(letter) - 'a')
                                           : NONE;
        if (index >= parser->substitutions.count) return swift_fail(parser);
        SwiftNode node =
            repeated(parser, parser->substitutions.items[index], letter == '_' ? 1 : number);
        if (!islower(letter)) return node;
        vec_push(&parser->arena, &parser->stack, node);
    }
}

SwiftNode swift_read_standard(SwiftParser *parser) {
    static const char plain[] =
        " AAutoreleasingUnsafeMutablePointer aArray bBool DDictionary dDouble fFloat hSet"
        " IDefaultIndices iInt JCharacter NClosedRange nRange OObjectIdentifier PUnsafePointer"
        " pUnsafeMutablePointer RUnsafeBufferPointer rUnsafeMutableBufferPointer SString"
        " sSubstring uUInt VUnsafeRawPointer vUnsafeMutableRawPointer WUnsafeRawBufferPointer"
        " wUnsafeMutableRawBufferPointer qOptional BBinaryFloatingPoint EEncodable eDecodable"
        " FFloatingPoint GRandomNumberGenerator HHashable jNumeric KBidirectionalCollection"
        " kRandomAccessCollection LComparable lCollection MMutableCollection"
        " mRangeReplaceableCollection QEquatable TSequence tIteratorProtocol UUnsignedInteger"
        " XRangeExpression xStrideable YRawRepresentable yStringProtocol ZSignedInteger"
        " zBinaryInteger";
    static const char concurrent[] =
        " AActor CCheckedContinuation cUnsafeContinuation ECancellationError"
        " eUnownedSerialExecutor FExecutor fSerialExecutor GTaskGroup gThrowingTaskGroup"
        " hTaskExecutor IAsyncIteratorProtocol iAsyncSequence JUnownedJob MMainActor"
        " PTaskPriority SAsyncStream sAsyncThrowingStream TTask tUnsafeCurrentTask";
    if (swift_accept(parser, 'o')) return (SwiftNode){SWIFT_MODULE, "__C"};
    if (swift_accept(parser, 'C')) return (SwiftNode){SWIFT_MODULE, "__C_Synthesized"};
    if (swift_accept(parser, 'g'))
        return swift_remember(parser,
                              swift_node(parser, SWIFT_TYPE, "%s?", swift_take_type(parser)));
    uint32_t count = read_number(parser);
    const char *table = swift_accept(parser, 'c') ? concurrent : plain;
    char key[] = {' ', swift_next(parser), 0};
    const char *entry = key[1] ? strstr(table, key) : NULL;
    if (!entry) return swift_fail(parser);
    return repeated(
        parser,
        swift_node(parser, SWIFT_TYPE, "Swift.%.*s", (int)strcspn(entry + 2, " "), entry + 2),
        count);
}
