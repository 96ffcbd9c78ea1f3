/* An indicator is a whole value, which someone could block or search for. A piece of a string, a
 * string with its neighbour, or a template is none. */
#include <ctype.h>

#include "base/find.h"
#include "engine/evidence/record/recorder.h"
#include "engine/evidence/record/wording.h"

enum { LONGEST = 2048, LONGEST_COUNTED = 255, SHORTEST_PATH = 6 };

static bool is_among(uint8_t byte, const char *set) {
    return byte && strchr(set, byte);
}

static size_t span_without(Bytes text, const char *stops) {
    size_t at = 0;
    while (at < text.size && !is_among(text.data[at], stops)) at++;
    return at;
}

static uint8_t byte_at(Bytes file, uint64_t offset) {
    return offset < file.size ? file.data[offset] : 0;
}

/* The end of a string that starts there, if a tag and a length come before it; else 0. The tags are
 * Python's marshal's, DER's for a URI, and those of .NET's resources and attributes. */
static uint64_t counted_end(Bytes file, uint64_t start) {
    Reader wide = reader_at(file, start - 4, 4);
    uint32_t length = read_u32(&wide);
    if (is_among(byte_at(file, start - 5) & 0x7f, "aAtu") && length && length <= LONGEST)
        return start + length;
    uint8_t tag = byte_at(file, start - 2);
    bool is_tag = is_among(tag & 0x7f, "zZ") || tag == 0x86 || tag == 1 ||
                  (!tag && byte_at(file, start - 3) == 1);
    return is_tag ? start + byte_at(file, start - 1) : 0;
}

/* Counted strings have no terminator, so a run goes on into the tag of the next value. */
static bool cut_at_count(const Recorder *recorder, const Saying *saying, Bytes *value) {
    const FoundString *place = saying->place;
    Bytes file = recorder->image->file;
    if (saying->hidden || encoding_width(place->encoding) > 1 ||
        image_literal_at(recorder->image, place->offset))
        return false;
    uint64_t start = place->offset + (uint64_t)(value->data - saying->text.data);
    uint64_t first = MAX(place->offset, start - MIN(start, LONGEST_COUNTED));
    for (uint64_t from = start + 1; from-- > first;) {
        /* Inside a run, a word that ends with such a letter would pass for a tag too often. */
        if (from != start && from > place->offset + 2) continue;
        uint64_t end = counted_end(file, from);
        if (end < start + SHORTEST_PATH || end > place->offset + place->size) continue;
        value->size = MIN(value->size, end - start);
        return true;
    }
    return false;
}

static bool has_sure_end(const Recorder *recorder, const Saying *saying, Bytes *value) {
    if (cut_at_count(recorder, saying, value)) return true;
    const uint8_t *end = value->data + value->size;
    if (end < saying->text.data + saying->text.size) return !isalnum(*end);
    if (saying->hidden) return saying->how || saying->place->is_terminated;
    return saying->place->is_terminated;
}

/* Empty if the host is missing, or is only filled in later. */
static Bytes url_value(Bytes url) {
    Bytes host = bytes_slice(url, span_without(url, ":") + strlen("://"), SIZE_MAX);
    host.size = span_without(host, "/?#");
    bool has_dot = span_without(host, ".") + 1 < host.size;
    return has_dot && span_without(host, "%$*") == host.size ? url : (Bytes){0};
}

/* Without the sentence that follows it. On Windows and macOS, names have spaces. */
static Bytes path_value(Bytes text) {
    bool has_spaces = text.data[0] != '/' || isupper(text.data[1]);
    Bytes path =
        bytes_slice(text, 0, span_without(text, has_spaces ? "\t\r\n\"" : " \t\r\n\":;,'"));
    while (path.size < text.size && path.size && is_among(path.data[path.size - 1], ".)"))
        path.size--;
    bool is_bare_root = span_without(bytes_slice(path, 1, SIZE_MAX), "/") + 2 == path.size;
    if (path.size < SHORTEST_PATH || is_bare_root || wording_is_source_file(path))
        return (Bytes){0};
    return bytes_find(path, ": ", 2) ? (Bytes){0} : path;
}

/* A sentence that mentions a command is not itself one, nor is the bare name of a program. */
static Bytes command_value(Bytes text, Bytes phrase, bool has_hint) {
    size_t before = (size_t)(phrase.data - text.data);
    if (text.size > LONGEST || (!has_hint && wording_is_mention(text, phrase))) return (Bytes){0};
    /* The rest of this one is joined on as the program runs. */
    if (is_among(text.data[text.size - 1], " =@")) return (Bytes){0};
    while (text.size && isspace(text.data[text.size - 1])) text.size--;
    bool leads = span_without(text, " ") >= before,
         is_line = span_without(text, "\n") + 1 >= text.size;
    bool has_arguments =
        span_without(text, " ") + 1 < text.size && text.size > phrase.size + before;
    return is_line && has_arguments && (leads || has_hint) ? text : (Bytes){0};
}

static uint64_t hash_of_first_label(Bytes name) {
    return map_hash_bytes(name.data, span_without(name, "."));
}

void indicators_learn_name(Recorder *recorder, Bytes text) {
    if (span_without(text, ". /") + 1 >= text.size || text.data[span_without(text, ". /")] != '.')
        return;
    uint64_t key = hash_of_first_label(text);
    map_put(recorder->arena, &recorder->namespaces, key, map_get(&recorder->namespaces, key) + 1);
}

/* Among many names such as llvm.x86.pause, llvm.ppc.tw is no host in Taiwan. */
static bool is_in_namespace(const Recorder *recorder, Bytes name) {
    enum { MANY = 16 };
    return map_get(&recorder->namespaces, hash_of_first_label(name)) + 1 > MANY;
}

static Bytes value_of(const Recorder *recorder, const Saying *saying, Classification part,
                      bool has_hint) {
    Bytes text = saying->text;
    switch (part.class) {
    case CLASS_URL: return url_value(part.match);
    case CLASS_IP: return part.match;
    case CLASS_DOMAIN:
        /* In a script's code, as opposed to its quoted strings, `this.top` is no host. */
        if (!recorder->image->arch &&
            (text.size > LONGEST || span_without(text, "(){};") < text.size))
            break;
        return is_in_namespace(recorder, part.match) ? (Bytes){0} : part.match;
    case CLASS_PATH:
    case CLASS_REGISTRY:
        if (!saying->how && !has_hint && wording_is_template(text)) break;
        return path_value(text);
    case CLASS_COMMAND: return command_value(text, part.match, has_hint);
    default: break;
    }
    return (Bytes){0};
}

static uint32_t merit_of(const Saying *saying, StringClass class, Bytes value, bool has_hint,
                         bool is_used) {
    static const uint8_t by_class[] = {
        [CLASS_URL] = 28,     [CLASS_IP] = 26,       [CLASS_DOMAIN] = 24,
        [CLASS_COMMAND] = 22, [CLASS_REGISTRY] = 12, [CLASS_PATH] = 10};
    bool stands_alone = value.size == saying->text.size;
    return by_class[class] + (saying->how ? 200 : 0) + (has_hint ? 100 : 0) +
           (stands_alone ? 20 : 0) + (is_used ? 10 : 0);
}

/* A path that our tables know whole is the system's, and not one that the sample chose. */
static bool is_common(Recorder *recorder, Classification part, Bytes value) {
    if (part.class != CLASS_PATH) return false;
    ClassificationVec known =
        string_classify_parts(recorder->input.classifier, value, recorder->arena);
    vec_each (phrase, &known) {
        if (phrase->class == CLASS_KEYWORD && phrase->match.size == value.size) return true;
    }
    return part.is_noise;
}

bool indicators_offer(Recorder *recorder, const Saying *saying, Classification part,
                      bool has_hint) {
    if (part.is_noise && !(has_hint && part.class == CLASS_PATH)) return false;
    Bytes value = value_of(recorder, saying, part, has_hint);
    if (!value.size || value.size > LONGEST || !has_sure_end(recorder, saying, &value))
        return false;
    Sighting sighting = recorder_sight_of(recorder, saying, value);
    const Program *program = recorder->input.program;
    /* Among instructions, it is a piece that one of them stores, and the opcode of the next. */
    enum { LONGEST_PIECE = 20 }; /* Loose code keeps whole texts after a call. */
    bool is_whole = saying->place->is_terminated && value.size > LONGEST_PIECE;
    bool is_immediate = !saying->hidden && !sighting.is_file_offset && !is_whole &&
                        program_function_containing(program, sighting.address) != NONE;
    if (is_immediate || (!saying->how && recorder_is_library_text(recorder, saying, sighting.use)))
        return false;
    sighting.text = arena_text(recorder->arena, (const char *)value.data, value.size);
    sighting.merit = merit_of(saying, part.class, value, has_hint, sighting.use);
    Lead lead = {{string_class_name(part.class), sighting.text, saying->how,
                  .is_common = is_common(recorder, part, value)},
                 sighting};
    uint32_t known = text_map_get(&recorder->by_value, sighting.text);
    if (known == NONE) {
        text_map_put(recorder->arena, &recorder->by_value, sighting.text, recorder->leads.count);
        vec_push(recorder->arena, &recorder->leads, lead);
    } else if (sighting.merit > recorder->leads.items[known].sighting.merit) {
        recorder->leads.items[known] = lead;
    }
    return true;
}
