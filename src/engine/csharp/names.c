/* Gives each type and member a name that C# accepts and that no neighbour has. A name depends on
 * the assembly alone, and one that replaces an unreadable name depends on that name alone, so that
 * a method and its overrides still agree. */
#include "base/escape.h"
#include "base/words.h"
#include "engine/csharp/project.h"

bool cs_is_keyword(const char *name) {
    static const char *const by_letter['z' - 'a' + 1] = {
        "abstract|as|await",
        "base|bool|break|byte",
        "case|catch|char|checked|class|const|continue",
        "decimal|default|delegate|do|double",
        "else|enum|event|explicit|extern",
        "false|finally|fixed|float|for|foreach",
        "goto",
        "",
        "if|implicit|in|int|interface|internal|is",
        "",
        "",
        "lock|long",
        "",
        "namespace|new|null",
        "object|operator|out|override",
        "params|private|protected|public",
        "",
        "readonly|ref|return",
        "sbyte|sealed|short|sizeof|stackalloc|static|string|struct|switch",
        "this|throw|true|try|typeof",
        "uint|ulong|unchecked|unsafe|ushort|using",
        "virtual|void|volatile",
        "while",
        "",
        "",
        ""};
    return *name >= 'a' && *name <= 'z' && words_contain(by_letter[*name - 'a'], name);
}

/* Latin, Greek, Cyrillic, kana, Han and Hangul. */
static bool is_letter(uint32_t code) {
    static const uint32_t ranges[][2] = {
        {'a', 'z'},       {'A', 'Z'},       {'_', '_'},      {0xc0, 0xd6},   {0xd8, 0xf6},
        {0xf8, 0x17f},    {0x391, 0x3a1},   {0x3a3, 0x3c9},  {0x400, 0x45f}, {0x3041, 0x3096},
        {0x30a1, 0x30fa}, {0x4e00, 0x9fa5}, {0xac00, 0xd7a3}};
    for (unsigned i = 0; i < COUNT_OF(ranges); i++) {
        if (code >= ranges[i][0] && code <= ranges[i][1]) return true;
    }
    return false;
}

const char *cs_identifier(Arena *arena, const char *name, const char *stem) {
    enum { LONGEST = 200 };
    size_t length = strlen(name);
    bool is_plain = true, is_readable = length && length <= LONGEST, has_letter = false;
    for (size_t at = 0, size; at < length && is_readable; at += size) {
        uint32_t code = (uint8_t)name[at];
        size = code < 0x80 ? 1 : utf8_decode(name + at, length - at, &code);
        bool is_digit = code >= '0' && code <= '9', fits = is_letter(code);
        has_letter |= fits || is_digit;
        is_plain &= fits || (is_digit && at);
        is_readable =
            size && (fits || is_digit || (code < 0x80 && strchr("<>$.-|@`{}, []=", (int)code)));
    }
    if (!is_readable || !has_letter)
        return arena_format(arena, "%s_%04x", stem, (unsigned)(map_hash_bytes(name, length) >> 48));
    if (is_plain) return cs_is_keyword(name) ? arena_format(arena, "@%s", name) : name;
    Text text = {arena};
    if (*name >= '0' && *name <= '9') text_add_char(&text, '_');
    for (const char *at = name; *at; at++) {
        bool fits = *at & 0x80 || is_letter((uint8_t)*at) || (*at >= '0' && *at <= '9');
        if (fits || !text.length || text.data[text.length - 1] != '_')
            text_add_char(&text, fits ? *at : '_');
    }
    return text.data;
}

static uint64_t hash_of(uint64_t scope, const char *name) {
    return map_mix(scope, map_hash_bytes(name, strlen(name)));
}

bool cs_declares(const CSharp *csharp, const CilClass *home, const char *name) {
    return map_get(&csharp->member_names, hash_of(home->token, name)) != NONE;
}

typedef struct {
    CSharp *csharp;
    Arena *arena, scratch;
    Map taken; /* By scope and name: whether methods have it. And by signature. */
    TextMap short_names;
} Namer;

static const char *claim(Namer *namer, uint64_t scope, const char *name, uint32_t token,
                         uint64_t signature) {
    uint64_t key = hash_of(scope, name);
    uint32_t holder = map_get(&namer->taken, key);
    if (holder != NONE &&
        (!signature || !holder || map_get(&namer->taken, map_mix(key, signature)) != NONE)) {
        name = arena_format(namer->arena, "%s_%x", name + (*name == '@'), token);
        key = hash_of(scope, name);
    }
    map_put(&namer->scratch, &namer->taken, key, signature != 0);
    if (signature) map_put(&namer->scratch, &namer->taken, map_mix(key, signature), 1);
    return name;
}

static const char *space_name(Arena *arena, const char *space) {
    TextVec parts = words_split(arena, space, '.');
    Text text = {arena};
    vec_each (part, &parts)
        text_format(&text, "%s%s", text.length ? "." : "",
                    cs_identifier(arena, *part, "Namespace"));
    return text_string(&text);
}

static void note_inner(Namer *namer, const char *name) {
    text_map_put(namer->arena, &namer->csharp->inner_names, name, 0);
}

static void name_class(Namer *namer, const CilClass *named) {
    ClassFacts *facts = cs_class_facts(namer->csharp, named);
    const char *tick = strrchr(named->name, '`');
    const char *bare =
        tick ? arena_text(namer->arena, named->name, (size_t)(tick - named->name)) : named->name;
    bool is_like_last = token_row(named->token) > 1 && named[-1].space == named->space;
    facts->space = is_like_last ? facts[-1].space : space_name(namer->arena, named->space);
    facts->name = cs_identifier(namer->arena, bare, "Type");
    if (named->is_defined) {
        uint64_t scope = named->outer ? named->outer->token : hash_of(0, facts->space);
        uint32_t own = named->generics.count - (named->outer ? named->outer->generics.count : 0);
        if (named->outer && text_equal(named->name, named->outer->name))
            facts->name = arena_format(namer->arena, "%s_%x", facts->name, named->token);
        facts->name = claim(namer, map_mix(scope, own), facts->name, named->token, 0);
        if (named->outer || *facts->space) note_inner(namer, facts->name);
        if (strchr(facts->space, '.') && !is_like_last) {
            TextVec parts = words_split(namer->arena, strchr(facts->space, '.') + 1, '.');
            vec_each (part, &parts) note_inner(namer, *part);
        }
    }
    if (named->outer) return;
    const CilClass *twin =
        catalog_class(namer->csharp->catalog, text_map_get(&namer->short_names, named->name));
    if (twin && !text_equal(twin->space, named->space))
        facts->is_ambiguous = cs_class_facts(namer->csharp, twin)->is_ambiguous = true;
    text_map_put(&namer->scratch, &namer->short_names, named->name, named->token);
}

static uint64_t hash_type(uint64_t hash, const CilType *type) {
    hash = map_mix(map_mix(hash, type->kind | (uint64_t)type->number << 8),
                   type->named ? type->named->token : 0);
    vec_each (argument, &type->arguments) hash = hash_type(hash, *argument);
    return type->element ? hash_type(hash, type->element) : hash;
}

static void name_method(Namer *namer, const CilMember *method, uint64_t scope) {
    MemberFacts *facts = cs_member_facts(namer->csharp, method);
    if (facts->name) return;
    uint64_t signature = method->generics.count + 1;
    vec_each (parameter, &method->parameters) signature = hash_type(signature, *parameter);
    facts->name = text_equal(method->name, "<Main>$")
                      ? "Main"
                      : cs_identifier(namer->arena, method->name, "method");
    if (!cs_operator(method) && *method->name != '.')
        facts->name = claim(namer, scope, facts->name, method->token, signature | 1);
}

static void note_member(Namer *namer, const CilMember *member) {
    CSharp *csharp = namer->csharp;
    MemberFacts *facts = cs_member_facts(csharp, member);
    note_inner(namer, facts->name);
    vec_each (generic, &member->generics) note_inner(namer, generic->name);
    if (!member->is_field &&
        (member->flags & (METHOD_VIRTUAL | METHOD_NEW_SLOT)) == METHOD_VIRTUAL) {
        facts->is_overloaded = true;
        return;
    }
    uint64_t key = hash_of(member->home->token, member->name);
    const CilMember *twin = catalog_member(csharp->catalog, map_get(&csharp->member_names, key));
    if (twin) facts->is_overloaded = cs_member_facts(csharp, twin)->is_overloaded = true;
    map_put(namer->arena, &csharp->member_names, key, member->token);
}

static void name_members(Namer *namer, const CilClass *home) {
    const CSharp *csharp = namer->csharp;
    uint64_t scope = map_mix(home->token, 0);
    map_put(&namer->scratch, &namer->taken, hash_of(scope, cs_class_facts(csharp, home)->name), 0);
    vec_each (generic, &home->generics) note_inner(namer, generic->name);
    vec_each (item, &home->properties) {
        const CilMember *getter = (*item)->getter, *setter = (*item)->setter;
        const char *name =
            cs_identifier(namer->arena, (*item)->name, (*item)->is_event ? "Event" : "Property");
        bool is_indexer = !(*item)->is_event &&
                          (getter ? getter->parameters.count : setter->parameters.count - 1);
        if (!is_indexer) name = claim(namer, scope, name, (*item)->token, 0);
        if (getter) cs_member_facts(csharp, getter)->name = name;
        if (setter) cs_member_facts(csharp, setter)->name = name;
    }
    vec_each (method, &home->methods) {
        name_method(namer, *method, scope);
        note_member(namer, *method);
    }
    vec_each (field, &home->fields) {
        MemberFacts *facts = cs_member_facts(csharp, *field);
        facts->name = facts->backed ? cs_member_facts(csharp, facts->backed->getter)->name
                                    : claim(namer, scope,
                                            cs_identifier(namer->arena, (*field)->name, "field"),
                                            (*field)->token, 0);
        note_member(namer, *field);
    }
}

void cs_name_everything(CSharp *csharp, Arena *arena) {
    const Catalog *catalog = csharp->catalog;
    Namer namer = {csharp, arena};
    assembly_each (token, catalog->assembly, TABLE_TYPE_REF)
        name_class(&namer, catalog_class(catalog, token));
    assembly_each (token, catalog->assembly, TABLE_TYPE_DEF)
        name_class(&namer, catalog_class(catalog, token));
    assembly_each (token, catalog->assembly, TABLE_TYPE_DEF)
        name_members(&namer, catalog_class(catalog, token));
    arena_free(&namer.scratch);
}
