/* A recursive descent over C's declarations. Specifiers give a base type; a declarator gives a name
 * and steps (pointer, array, function) from the name outwards, which are applied in reverse. */
#include "engine/types/declare.h"

#include "engine/types/layout.h"
#include "engine/types/lexer.h"

enum { MOST_STEPS = 16, MOST_PARAMETERS = 127, MOST_WAITING_TYPEDEFS = 4096, MOST_ALIGNED = 64 };

typedef struct {
    Arena *arena;
    Scope *scope;
    Lexer lexer;
} Parser;

/* What keywords say beside the type. */
typedef struct {
    Keyword convention;
    bool is_typedef, is_packed, are_flags, is_microsoft;
    bool may_align;     /* It is a struct or a field that is being declared. */
    unsigned alignment; /* The least that is asked for, or 0. */
    bool has_no_tag;    /* The type is a struct or a union without one. */
} Traits;

typedef struct {
    TypeKind kind;
    uint32_t count;
    const Member *parameters;
    bool is_variadic;
} Step;

typedef struct {
    const char *name;
    Traits traits;
    unsigned count;
    Step steps[MOST_STEPS];
} Declarator;

static const Type *read_specifiers(Parser *parser, Traits *traits);
static Member read_declarator(Parser *parser, const Type *base, Traits traits);

static Type *keep(Parser *parser, Type type) {
    return arena_copy(parser->arena, &type, sizeof type);
}

/* NULL if no name comes next. */
static const char *accept_name(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    if (lexer->kind != LEXEME_NAME || lexer->keyword) return NULL;
    const char *name = arena_text(parser->arena, lexer->name, lexer->next - lexer->start);
    lexer_advance(lexer);
    return name;
}

/* Stops at the closing parenthesis. */
static void read_alignment(Lexer *lexer, Traits *traits) {
    if (!traits->may_align)
        lexer_fail(lexer, "alignment can be set only after \"struct\", or before a field");
    lexer_advance(lexer);
    lexer_expect(lexer, '(');
    uint64_t alignment = lexer_read_constant(lexer);
    if (!alignment || alignment > MOST_ALIGNED || alignment & (alignment - 1))
        lexer_fail(lexer, "an alignment must be a power of 2, up to %d", MOST_ALIGNED);
    if (lexer->kind != ')') lexer_expect(lexer, ')');
    if (!lexer->failed) traits->alignment = MAX(traits->alignment, (unsigned)alignment);
}

static void read_attribute(Lexer *lexer, Traits *traits) {
    lexer_expect(lexer, '(');
    for (size_t open = 1; open && !lexer->failed; lexer_advance(lexer)) {
        if (lexer->kind == LEXEME_END) lexer_expect(lexer, ')');
        open += (lexer->kind == '(') - (lexer->kind == ')');
        if (lexer->kind != LEXEME_NAME) continue;
        const char *name = lexer->name + strspn(lexer->name, "_");
        if (text_starts_with(name, "packed")) traits->is_packed = true;
        if (text_starts_with(name, "ms_abi")) traits->is_microsoft = true;
        if (text_starts_with(name, "stdcall")) traits->convention = KEYWORD_STDCALL;
        if (text_starts_with(name, "fastcall")) traits->convention = KEYWORD_FASTCALL;
        if (text_starts_with(name, "thiscall")) traits->convention = KEYWORD_THISCALL;
        if (text_starts_with(name, "align")) read_alignment(lexer, traits);
    }
}

static void read_qualifiers(Lexer *lexer, Traits *traits) {
    for (Keyword word; (word = lexer->keyword) == KEYWORD_IGNORED || word >= KEYWORD_STDCALL;) {
        lexer_advance(lexer);
        if (word == KEYWORD_ATTRIBUTE) {
            read_attribute(lexer, traits);
        } else if (word != KEYWORD_IGNORED) {
            traits->convention = word;
        }
    }
}

/* A negative constant is cut to the type's size, and another that does not fit is left out. */
static const Type *with_constants(Parser *parser, const Type *type, const ConstantSet *set) {
    uint64_t mask = type->size < 8 ? (1ull << 8 * type->size) - 1 : UINT64_MAX, all = 0;
    vec_each (constant, &set->constants) all |= constant->value;
    Type *named = keep(parser, *type);
    named->constants = set;
    if (!(all & ~mask)) return named;
    ConstantSet *cut = arena_copy(parser->arena, set, sizeof *set);
    cut->constants.items =
        arena_copy(parser->arena, set->constants.items, set->constants.count * sizeof(Constant));
    cut->constants.count = 0;
    vec_each (constant, &set->constants) {
        if (constant->value > mask && ~constant->value > mask / 2) continue;
        cut->constants.items[cut->constants.count++] =
            (Constant){constant->value & mask, constant->name};
    }
    named->constants = cut;
    return named;
}

static const Type *read_enum(Parser *parser, Traits *traits) {
    Lexer *lexer = &parser->lexer;
    const char *tag = accept_name(parser);
    if (!lexer_accept(lexer, '{')) {
        const Definition *known = tag ? scope_find_tag(parser->scope, tag) : NULL;
        if (known && known->type->constants) return known->type;
        if (tag) lexer_fail(lexer, "there is no enum %s; declare it first", tag);
        lexer_fail_expecting(lexer, "a name or \"{\"");
        return &type_void;
    }
    Type *type = keep(parser, *type_integer(4, !traits->are_flags));
    ConstantSet *set = arena_new(parser->arena, ConstantSet, 1);
    set->are_flags = traits->are_flags;
    uint64_t value = 0;
    do {
        if (lexer->kind == '}' && set->constants.count) break;
        const char *name = accept_name(parser);
        if (!name) {
            lexer_fail_expecting(lexer, "the name of a constant");
            return &type_void;
        }
        if (lexer_accept(lexer, '=')) value = lexer_read_constant(lexer);
        if ((int64_t)value > UINT32_MAX || (int64_t)value < INT32_MIN)
            *type = *type_integer(8, !traits->are_flags);
        scope_define(parser->arena, parser->scope,
                     (Definition){name, MEANING_CONSTANT, type, value});
        vec_push(parser->arena, &set->constants, {value++, name});
    } while (lexer_accept(lexer, ','));
    lexer_expect(lexer, '}');
    if (tag) type->name = arena_format(parser->arena, "enum %s", tag);
    *type = *with_constants(parser, type, set);
    if (tag) scope_define(parser->arena, parser->scope, (Definition){tag, MEANING_TAG, type});
    return type;
}

static void read_field(Parser *parser, const Type *base, Traits traits, RecordDeclaration *record) {
    Lexer *lexer = &parser->lexer;
    Member member = read_declarator(parser, base, traits);
    FieldDeclaration field = {member.name, member.type, lexer_accept(lexer, ':'),
                              .alignment = traits.alignment};
    if (field.is_bit_field) {
        uint64_t bits = lexer_read_constant(lexer);
        if (!type_is_integral(field.type) || bits > 8 * field.type->size)
            lexer_fail(lexer, "a bit field must be an integer, and no wider than its type");
        field.bits = bits;
    } else if (!field.name && !(traits.has_no_tag && field.type == base)) {
        lexer_fail_expecting(lexer, "the name of a field");
    } else if (!field.type->size && field.type->kind != TYPE_ARRAY) {
        lexer_fail(lexer, "the size of this field is not known; declare its type first, or make "
                          "it a pointer");
    }
    vec_push(parser->arena, &record->fields, field);
}

static void check_field_names(Parser *parser, const RecordDeclaration *record) {
    TextMap seen = {0};
    Arena scratch = {0};
    vec_each (field, &record->fields) {
        if (!field->name) continue;
        if (text_map_get(&seen, field->name) != NONE)
            lexer_fail(&parser->lexer, "two fields are named %s", field->name);
        text_map_put(&scratch, &seen, field->name, 0);
    }
    arena_free(&scratch);
}

/* The struct that a tag stands for. Fields go to one that this scope has named and not yet filled,
 * or else to a new one that hides the old. */
static Type *record_named(Parser *parser, const char *tag, bool is_union, bool gets_fields) {
    const Definition *known = tag ? scope_find_tag(parser->scope, tag) : NULL;
    if (known && known->type->kind == TYPE_STRUCT &&
        (!gets_fields || (!known->type->size && text_map_get(&parser->scope->tags, tag) != NONE)))
        return (Type *)known->type;
    const char *name =
        arena_format(parser->arena, "%s %s", is_union ? "union" : "struct", tag ? tag : "{...}");
    Type *record = keep(parser, (Type){TYPE_STRUCT, .name = name});
    if (tag) scope_define(parser->arena, parser->scope, (Definition){tag, MEANING_TAG, record});
    return record;
}

static const Type *read_record(Parser *parser, bool is_union, Traits *outer) {
    Lexer *lexer = &parser->lexer;
    Traits own = {.may_align = true};
    read_qualifiers(lexer, &own);
    const char *tag = accept_name(parser);
    if (!tag && lexer->kind != '{') lexer_fail_expecting(lexer, "a name or \"{\"");
    Type *record = record_named(parser, tag, is_union, lexer->kind == '{');
    if (!lexer_accept(lexer, '{') || !lexer_descend(lexer)) return record;
    RecordDeclaration declared = {.is_union = is_union, .packing = lexer->packing};
    while (!lexer->failed && lexer->kind != '}') {
        Traits traits = {.may_align = true};
        const Type *base = read_specifiers(parser, &traits);
        traits.may_align = false;
        do read_field(parser, base, traits, &declared);
        while (lexer_accept(lexer, ','));
        lexer_expect(lexer, ';');
    }
    check_field_names(parser, &declared);
    if (record->size) lexer_fail(lexer, "%s is declared inside itself", record->name);
    lexer_advance(lexer);
    read_qualifiers(lexer, &own);
    lexer->depth--;
    if (lexer->failed) return record;
    declared.is_packed = own.is_packed;
    declared.alignment = own.alignment;
    Type laid_out = *record;
    if (!layout_record(parser->arena, parser->scope->model, &declared, &laid_out))
        lexer_fail(lexer, "%s is over 1 GB, or nests more than %d deep", record->name,
                   DEEPEST_TYPE);
    if (!laid_out.size) lexer_fail(lexer, "%s needs a field that has a size", record->name);
    if (lexer->failed) return record;
    *record = laid_out;
    scope_complete(parser->scope, record);
    outer->has_no_tag = !tag;
    return record;
}

/* How often each of signed, unsigned, short and long was said. */
typedef struct {
    size_t signs, unsigneds, shorts, longs;
} Modifiers;

static const Type *modify(Parser *parser, const Type *base, Modifiers said) {
    DataModel model = parser->scope->model;
    if (base == type_float(8) && said.longs == 1 && !said.signs && !said.shorts) {
        return model.long_double_size == 8
                   ? base
                   : type_long_double(model.long_double_size, model.has_x87);
    }
    if (base == &type_int128 && said.signs == 1 && !said.shorts && !said.longs)
        return said.unsigneds ? &type_uint128 : base;
    if (base->kind != TYPE_INTEGER || said.signs > 1 || said.shorts > 1 || said.longs > 2 ||
        (said.shorts && said.longs) || (said.shorts + said.longs && base->size != 4)) {
        lexer_fail(&parser->lexer, "these words do not make a type");
        return base;
    }
    if (said.longs == 1 && !model.is_windows) {
        return keep(parser, (Type){TYPE_INTEGER, model.long_size, !said.unsigneds, .is_word = true,
                                   .name = said.unsigneds ? "unsigned long" : "long"});
    }
    return type_integer(said.shorts ? 2 : said.longs == 2 ? 8 : base->size, !said.unsigneds);
}

static const Type *attach_enum(Parser *parser, const Type *type, const char *tag) {
    const Definition *known = scope_find_tag(parser->scope, tag);
    if (!known || !known->type->constants) {
        if (!parser->scope->allows_missing_enums)
            lexer_fail(&parser->lexer, "there is no enum %s; declare it first", tag);
        return type;
    }
    if (!type_is_scalar(type)) lexer_fail(&parser->lexer, "only a scalar can take @%s", tag);
    const ConstantSet *set = known->type->constants;
    if (type->size != known->type->size && known->type->is_signed && known->type->size == 4) {
        ConstantSet *wide = arena_new(parser->arena, ConstantSet, 1);
        vec_each (constant, &set->constants)
            vec_push(parser->arena, &wide->constants, {(int32_t)constant->value, constant->name});
        set = wide;
    }
    return with_constants(parser, type, set);
}

static const Type *read_specifiers(Parser *parser, Traits *traits) {
    Lexer *lexer = &parser->lexer;
    const Type *type = NULL;
    const char *enum_tag = NULL;
    Modifiers said = {0};
    bool is_modified = false;
    for (;;) {
        read_qualifiers(lexer, traits);
        Keyword word = lexer->keyword;
        if (lexer_accept(lexer, '@')) {
            if (!(enum_tag = accept_name(parser))) lexer_fail_expecting(lexer, "an enum's name");
            continue;
        }
        if (!word && (!lexer->type || type || is_modified)) break;
        bool is_type = lexer->type || (word >= KEYWORD_STRUCT && word <= KEYWORD_ENUM);
        if (is_type && type) lexer_fail_expecting(lexer, "a name or \";\" after the type");
        if (lexer->type) type = lexer->type;
        lexer_advance(lexer);
        if (word == KEYWORD_ENUM) type = read_enum(parser, traits);
        if (word == KEYWORD_STRUCT || word == KEYWORD_UNION)
            type = read_record(parser, word == KEYWORD_UNION, traits);
        traits->is_typedef |= word == KEYWORD_TYPEDEF;
        traits->are_flags |= word == KEYWORD_FLAGS;
        is_modified |= word >= KEYWORD_SIGNED && word <= KEYWORD_LONG;
        said.signs += word == KEYWORD_SIGNED || word == KEYWORD_UNSIGNED;
        said.unsigneds += word == KEYWORD_UNSIGNED;
        said.shorts += word == KEYWORD_SHORT;
        said.longs += word == KEYWORD_LONG;
    }
    if (is_modified) type = modify(parser, type ? type : type_integer(4, true), said);
    if (!type && lexer->kind == LEXEME_NAME) {
        const Definition *tag = scope_find_tag(parser->scope, lexer->name);
        if (tag) {
            lexer_fail(lexer, "%s is no typedef; write \"%s\"", lexer->name, tag->type->name);
        } else {
            lexer_fail(lexer, "the type %s is not known; declare it first", lexer->name);
        }
    }
    if (!type) lexer_fail_expecting(lexer, "a type");
    if (lexer->failed) return type_integer(4, true);
    return enum_tag ? attach_enum(parser, type, enum_tag) : type;
}

static Step read_parameters(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    Member parameters[MOST_PARAMETERS];
    Step step = {TYPE_FUNCTION};
    while (!lexer->failed && !lexer_accept(lexer, ')')) {
        if (step.is_variadic) lexer_expect(lexer, ')');
        if (step.count && !lexer_accept(lexer, ',')) lexer_fail_expecting(lexer, "\",\" or \")\"");
        if ((step.is_variadic = lexer_accept(lexer, LEXEME_DOTS))) continue;
        if (lexer_accept(lexer, '[')) { /* "[in, optional]", as Microsoft's manuals have it. */
            while (lexer->kind == LEXEME_NAME || lexer->kind == ',') lexer_advance(lexer);
            lexer_expect(lexer, ']');
        }
        Traits traits = {0};
        const Type *base = read_specifiers(parser, &traits);
        Member parameter = read_declarator(parser, base, traits);
        const Type *type = parameter.type;
        if (type->kind == TYPE_VOID && !parameter.name && !step.count && lexer->kind == ')')
            continue;
        if (type->kind == TYPE_ARRAY || type->kind == TYPE_FUNCTION)
            parameter.type =
                type_pointer(parser->arena, type->kind == TYPE_ARRAY ? type->target : type,
                             parser->scope->model.word_size);
        if (!parameter.type->size)
            lexer_fail(lexer, "the size of this parameter is not known; make it a pointer");
        if (step.count == MOST_PARAMETERS) {
            lexer_fail(lexer, "a function may have at most %d parameters", MOST_PARAMETERS);
        } else {
            parameters[step.count++] = parameter;
        }
    }
    if (step.count)
        step.parameters = arena_copy(parser->arena, parameters, step.count * sizeof *parameters);
    return step;
}

static void add_step(Lexer *lexer, Declarator *declarator, Step step) {
    if (declarator->count < MOST_STEPS) {
        declarator->steps[declarator->count++] = step;
    } else {
        lexer_fail(lexer, "this has more than %d levels; name a part with a typedef", MOST_STEPS);
    }
}

/* After "(": whether a declarator follows, as in "(*name)", rather than parameters. */
static bool starts_declarator(const Lexer *lexer) {
    if (lexer->kind != LEXEME_NAME) return lexer->kind == '*' || lexer->kind == '(';
    return lexer->keyword ? lexer->keyword >= KEYWORD_STDCALL || text_equal(lexer->name, "__cdecl")
                          : !lexer->type;
}

static void read_steps(Parser *parser, Declarator *declarator) {
    Lexer *lexer = &parser->lexer;
    if (!lexer_descend(lexer)) return;
    size_t pointers = 0;
    read_qualifiers(lexer, &declarator->traits);
    for (; lexer_accept(lexer, '*'); pointers++) read_qualifiers(lexer, &declarator->traits);
    if (!lexer_accept(lexer, '(')) {
        declarator->name = accept_name(parser);
    } else if (starts_declarator(lexer)) {
        read_steps(parser, declarator);
        lexer_expect(lexer, ')');
    } else {
        add_step(lexer, declarator, read_parameters(parser));
    }
    for (;;) {
        if (lexer_accept(lexer, '(')) {
            add_step(lexer, declarator, read_parameters(parser));
        } else if (lexer_accept(lexer, '[')) {
            uint64_t count = lexer->kind == ']' ? 0 : lexer_read_constant(lexer);
            if (count > LARGEST_TYPE) lexer_fail(lexer, "an array must have 0 to 2^30 elements");
            lexer_expect(lexer, ']');
            add_step(lexer, declarator, (Step){TYPE_ARRAY, count});
        } else {
            break;
        }
    }
    read_qualifiers(lexer, &declarator->traits);
    while (pointers-- && !lexer->failed) add_step(lexer, declarator, (Step){TYPE_POINTER});
    lexer->depth--;
}

static Type *apply_step(Parser *parser, const Type *inner, Step step) {
    Type *type = keep(parser, (Type){step.kind, .is_variadic = step.is_variadic, .target = inner,
                                     .count = step.count, .members = step.parameters});
    if (step.kind == TYPE_POINTER) type->size = parser->scope->model.word_size;
    if (step.kind == TYPE_FUNCTION && (inner->kind == TYPE_ARRAY || inner->kind == TYPE_FUNCTION))
        lexer_fail(&parser->lexer, "a function cannot return an array or a function");
    if (step.kind != TYPE_ARRAY) return type;
    if (!inner->size) lexer_fail(&parser->lexer, "the size of this array's elements is not known");
    if ((uint64_t)inner->size * step.count > LARGEST_TYPE || inner->nesting >= DEEPEST_TYPE)
        lexer_fail(&parser->lexer, "this array is over 1 GB, or nests more than %d deep",
                   DEEPEST_TYPE);
    type->size = inner->size * step.count;
    type->nesting = inner->nesting + 1;
    return type;
}

static Member read_declarator(Parser *parser, const Type *base, Traits traits) {
    Declarator declarator;
    declarator.name = NULL;
    declarator.traits = traits;
    declarator.count = 0;
    read_steps(parser, &declarator);
    Type *function = NULL; /* The one nearest to the name has the calling convention. */
    while (declarator.count) {
        Type *type = apply_step(parser, base, declarator.steps[--declarator.count]);
        if (type->kind == TYPE_FUNCTION) function = type;
        base = type;
    }
    Keyword convention = declarator.traits.convention;
    if (function) function->is_microsoft = declarator.traits.is_microsoft;
    if (function && convention && !function->is_variadic && parser->scope->model.word_size == 4) {
        function->pops_arguments = true;
        function->register_arguments = convention - KEYWORD_STDCALL;
    }
    return (Member){declarator.name, base};
}

static void define(Parser *parser, Member declared, Traits traits) {
    Lexer *lexer = &parser->lexer;
    if (!declared.name) lexer_fail_expecting(lexer, "a name");
    if (parser->scope->waiting.count > MOST_WAITING_TYPEDEFS)
        lexer_fail(lexer, "over %d typedefs name structs without fields", MOST_WAITING_TYPEDEFS);
    if (lexer->failed) return;
    if (traits.is_typedef) {
        scope_define_type(parser->arena, parser->scope, declared.name, declared.type);
    } else {
        scope_define(parser->arena, parser->scope,
                     (Definition){declared.name, MEANING_OBJECT, declared.type});
    }
}

static void read_declaration(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    Traits traits = {0};
    const Type *base = read_specifiers(parser, &traits);
    if (lexer->kind == LEXEME_END || lexer->kind == ';') return;
    do {
        Member declared = read_declarator(parser, base, traits);
        define(parser, declared, traits);
        /* In "typedef struct {...} POINT, *LPPOINT" the pointer's target has the first name. */
        if (!lexer->failed && traits.is_typedef && declared.type == base)
            base = vec_last(&parser->scope->definitions).type;
    } while (lexer_accept(lexer, ','));
}

bool declare_all(Arena *arena, Scope *scope, const char *text, Error *error) {
    Parser parser = {arena, scope};
    Lexer *lexer = &parser.lexer;
    lexer_start(lexer, scope, text, error);
    while (lexer->kind != LEXEME_END) {
        if (lexer->kind != ';') read_declaration(&parser);
        if (lexer->kind != LEXEME_END) lexer_expect(lexer, ';');
    }
    return !lexer->failed;
}

bool declare_one(Arena *arena, Scope *scope, const char *text, Member *declared, Error *error) {
    Parser parser = {arena, scope};
    Lexer *lexer = &parser.lexer;
    lexer_start(lexer, scope, text, error);
    Traits traits = {0};
    const Type *base = read_specifiers(&parser, &traits);
    *declared = read_declarator(&parser, base, traits);
    lexer_accept(lexer, ';');
    if (lexer->kind != LEXEME_END) lexer_fail_expecting(lexer, "one type or prototype and no more");
    return !lexer->failed;
}
