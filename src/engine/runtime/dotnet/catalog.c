#include "engine/runtime/dotnet/catalog.h"

/* Many rows can share one long signature, so reading has a budget, in parts of types. */
enum { DEEPEST_TYPE = 32, BUDGET_FLOOR = 1 << 16, BUDGET_A_ROW = 40, MOST_GENERICS = 128 };

typedef struct {
    Catalog *catalog;
    const Assembly *assembly;
    Arena *arena, scratch;
    Map by_signature; /* The tokens of definitions. */
    int64_t budget;
} Cataloguer;

static bool is_row(const Catalog *catalog, uint32_t token) {
    return token >> 24 < TABLE_COUNT && token_row(token) &&
           token_row(token) <= catalog->assembly->tables[token >> 24].count;
}

static CilClass *class_at(const Catalog *catalog, uint32_t token) {
    CilClass *rows = token >> 24 == TABLE_TYPE_DEF   ? catalog->classes
                     : token >> 24 == TABLE_TYPE_REF ? catalog->foreign_classes
                                                     : NULL;
    return rows && is_row(catalog, token) ? &rows[token_row(token)] : NULL;
}

static CilClass *defined_at(const Catalog *catalog, uint32_t token) {
    return token >> 24 == TABLE_TYPE_DEF ? class_at(catalog, token) : NULL;
}

static CilMember *member_at(const Catalog *catalog, uint32_t token) {
    CilMember *rows = is_row(catalog, token) ? catalog->members[token >> 24] : NULL;
    return rows && rows[token_row(token)].token ? &rows[token_row(token)] : NULL;
}

static CilMember *definition_at(const Catalog *catalog, uint32_t token) {
    CilMember *member = member_at(catalog, token);
    return member && member->home ? member : NULL;
}

const CilClass *catalog_class(const Catalog *catalog, uint32_t token) {
    return class_at(catalog, token);
}

const CilMember *catalog_member(const Catalog *catalog, uint32_t token) {
    return member_at(catalog, token);
}

const CilType *catalog_type(const Catalog *catalog, uint32_t token) {
    const CilClass *named = class_at(catalog, token);
    if (named) return named->type;
    const CilType *type = token >> 24 == TABLE_TYPE_SPEC && is_row(catalog, token)
                              ? catalog->specs[token_row(token)]
                              : NULL;
    return type ? type : cil_type_plain(ELEMENT_UNKNOWN);
}

CilTypes catalog_locals(const Catalog *catalog, uint32_t token) {
    return token >> 24 == TABLE_SIGNATURE && is_row(catalog, token)
               ? catalog->locals[token_row(token)]
               : (CilTypes){0};
}

const CilMember *catalog_member_within(Arena *arena, const CilMember *member,
                                       const CilContext *context) {
    if (!context->of_type.count && !context->of_method.count) return member;
    CilMember *copy = arena_copy(arena, member, sizeof *member);
    copy->owner = cil_type_within(arena, member->owner, context);
    copy->type = cil_type_within(arena, member->type, context);
    copy->parameters = cil_types_within(arena, member->parameters, context);
    copy->arguments = cil_types_within(arena, member->arguments, context);
    return copy;
}

uint32_t catalog_row_about(const Catalog *catalog, TableNumber table, uint32_t token) {
    uint32_t row = map_get(&catalog->rows_about, (uint64_t)table << 32 | token);
    return row == NONE ? 0 : row;
}

const CilAttribute *catalog_next_attribute(const Catalog *catalog, uint32_t token,
                                           const CilAttribute *last) {
    uint32_t index = last ? last->next : map_get(&catalog->first_attribute, token);
    return index == NONE ? NULL : &catalog->attributes.items[index];
}

const CilAttribute *catalog_attribute(const Catalog *catalog, uint32_t token, const char *name) {
    enum { MOST_SEARCHED = 64 };
    const CilAttribute *attribute = NULL;
    for (unsigned i = 0;
         i < MOST_SEARCHED && (attribute = catalog_next_attribute(catalog, token, attribute));
         i++) {
        if (text_equal(attribute->constructor->owner->named->name, name)) return attribute;
    }
    return NULL;
}

static bool spend(Cataloguer *maker, uint64_t parts) {
    maker->catalog->is_cut |= (maker->budget -= (int64_t)parts) < 0;
    return !maker->catalog->is_cut;
}

static const CilType *read_type(Cataloguer *maker, Reader *reader, unsigned depth);

static CilTypes read_types(Cataloguer *maker, Reader *reader, uint32_t count, unsigned depth) {
    reader->failed |= count > reader_left(reader) || !spend(maker, count);
    if (reader->failed || !count) return (CilTypes){0};
    CilTypes types = {arena_new(maker->arena, const CilType *, count), count};
    vec_each (type, &types) *type = read_type(maker, reader, depth + 1);
    return types;
}

static void read_signature(Cataloguer *maker, Reader *reader, CilMember *member, unsigned depth) {
    uint8_t form = read_u8(reader);
    member->is_field = form == SIGNATURE_FIELD;
    member->has_this = form & SIGNATURE_HAS_THIS;
    member->is_variadic = (form & 15) == SIGNATURE_VARIADIC;
    if (form & SIGNATURE_IS_GENERIC) assembly_read_packed(reader);
    uint32_t count = member->is_field ? 0 : assembly_read_packed(reader);
    member->type = read_type(maker, reader, depth + 1);
    member->parameters = read_types(maker, reader, count, depth);
}

static const CilType *read_type(Cataloguer *maker, Reader *reader, unsigned depth) {
    reader->failed |= depth > DEEPEST_TYPE || !spend(maker, 1);
    CilType type = {read_u8(reader)};
    switch (type.kind) {
    case ELEMENT_VALUE_TYPE:
    case ELEMENT_CLASS: {
        uint32_t token = signature_read_token(reader);
        CilClass *named = class_at(maker->catalog, token);
        if (named && !named->is_defined) named->is_value |= type.kind == ELEMENT_VALUE_TYPE;
        return catalog_type(maker->catalog, token);
    }
    case ELEMENT_POINTER:
    case ELEMENT_REFERENCE:
    case ELEMENT_VECTOR:
    case ELEMENT_ARRAY:
        type.element = read_type(maker, reader, depth + 1);
        if (type.kind == ELEMENT_ARRAY) type.number = signature_read_rank(reader);
        break;
    case ELEMENT_TYPE_PARAMETER:
    case ELEMENT_METHOD_PARAMETER: type.number = assembly_read_packed(reader); break;
    case ELEMENT_GENERIC:
        type = *read_type(maker, reader, depth + 1);
        type.arguments = read_types(maker, reader, assembly_read_packed(reader), depth);
        reader->failed |= !type.named;
        break;
    case ELEMENT_FUNCTION: {
        CilMember function = {0};
        read_signature(maker, reader, &function, depth);
        type.element = function.type;
        type.arguments = function.parameters;
        break;
    }
    case ELEMENT_REQUIRED:
    case ELEMENT_OPTIONAL: {
        const CilClass *modifier = class_at(maker->catalog, signature_read_token(reader));
        type = *read_type(maker, reader, depth + 1);
        type.is_volatile |= modifier && text_equal(modifier->name, "IsVolatile");
        break;
    }
    case ELEMENT_PINNED:
        type = *read_type(maker, reader, depth + 1);
        type.is_pinned = true;
        break;
    case ELEMENT_SENTINEL: return read_type(maker, reader, depth + 1);
    default: return cil_type_plain(type.kind);
    }
    return reader->failed ? cil_type_plain(ELEMENT_UNKNOWN) : cil_type_new(maker->arena, type);
}

static void name_class(Cataloguer *maker, uint32_t token) {
    CilClass *named = class_at(maker->catalog, token);
    *named = (CilClass){token, assembly_name(maker->assembly, token, TYPE_NAME),
                        assembly_name(maker->assembly, token, TYPE_NAMESPACE),
                        .is_defined = token >> 24 == TABLE_TYPE_DEF};
    for (Element kind = 0; text_equal(named->space, "System") && kind <= ELEMENT_OBJECT; kind++) {
        const char *name = cil_type_plain_name(kind);
        if (name && text_equal(name, named->name)) named->type = cil_type_plain(kind);
    }
    if (!named->type)
        named->type = cil_type_new(maker->arena, (CilType){ELEMENT_CLASS, .named = named});
    named->self = named->type;
}

static void nest(CilClass *inner, const CilClass *outer) {
    if (inner && outer && inner->is_defined == outer->is_defined) inner->outer = outer;
}

static void cut_deep_nesting(CilClass *named) {
    unsigned depth = 0;
    for (const CilClass *outer = named->outer; outer && depth <= CIL_DEEPEST_NESTING;
         outer = outer->outer)
        depth++;
    if (depth > CIL_DEEPEST_NESTING) named->outer = NULL;
}

static void read_classes(Cataloguer *maker) {
    const Assembly *assembly = maker->assembly;
    const Catalog *catalog = maker->catalog;
    assembly_each (token, assembly, TABLE_TYPE_REF) name_class(maker, token);
    assembly_each (token, assembly, TABLE_TYPE_DEF) name_class(maker, token);
    assembly_each (token, assembly, TABLE_TYPE_REF)
        nest(class_at(catalog, token),
             class_at(catalog, assembly_cell(assembly, token, TYPE_SCOPE)));
    assembly_each (row, assembly, TABLE_NESTING)
        nest(class_at(catalog, assembly_cell(assembly, row, 0)),
             class_at(catalog, assembly_cell(assembly, row, 1)));
    assembly_each (token, assembly, TABLE_TYPE_REF) cut_deep_nesting(class_at(catalog, token));
    assembly_each (token, assembly, TABLE_TYPE_DEF) {
        CilClass *named = class_at(catalog, token);
        cut_deep_nesting(named);
        if (named->outer)
            vec_push(maker->arena, &class_at(catalog, named->outer->token)->nested, named);
    }
    assembly_each (token, assembly, TABLE_TYPE_SPEC) {
        Reader reader = {assembly_blob(assembly, token, 0)};
        catalog->specs[token_row(token)] = read_type(maker, &reader, 0);
    }
}

static uint64_t key_of(const CilClass *home, const char *name, Bytes signature) {
    return map_mix(map_mix(home->token, map_hash_bytes(name, strlen(name))),
                   map_hash_bytes(signature.data, MIN(signature.size, 1024)));
}

static void read_parameters(Cataloguer *maker, CilMember *method) {
    const Assembly *assembly = maker->assembly;
    method->details = arena_new(maker->arena, CilParameter, method->parameters.count + 1);
    uint32_t row = assembly_cell(assembly, method->token, METHOD_PARAMETERS);
    uint32_t end = MIN(assembly_list_end(assembly, method->token, METHOD_PARAMETERS),
                       row + method->parameters.count + 1);
    for (; row < end; row++) {
        uint32_t position = assembly_cell(assembly, row, 1);
        if (position <= method->parameters.count)
            method->details[position] = (CilParameter){row, assembly_cell(assembly, row, 0),
                                                       assembly_name(assembly, row, 2)};
    }
}

static void read_definitions(Cataloguer *maker, CilClass *home, bool are_fields) {
    const Assembly *assembly = maker->assembly;
    unsigned list = are_fields ? TYPE_FIELDS : TYPE_METHODS,
             name = are_fields ? MEMBER_NAME : METHOD_NAME;
    uint32_t end = assembly_list_end(assembly, home->token, list);
    for (uint32_t token = assembly_cell(assembly, home->token, list);
         token < end && spend(maker, 1); token++) {
        if (!is_row(maker->catalog, token) || member_at(maker->catalog, token)) continue;
        CilMember *member = &maker->catalog->members[token >> 24][token_row(token)];
        *member = (CilMember){token,
                              assembly_name(assembly, token, name),
                              home->self,
                              .definition = member,
                              .flags = assembly_cell(assembly, token, name - 1),
                              .home = home};
        Reader reader = {assembly_blob(assembly, token, name + 1)};
        read_signature(maker, &reader, member, 0);
        member->is_field = are_fields;
        if (!are_fields) read_parameters(maker, member);
        vec_push(maker->arena, are_fields ? &home->fields : &home->methods, member);
        if (home->generics.count)
            map_put(&maker->scratch, &maker->by_signature, key_of(home, member->name, reader.bytes),
                    token);
    }
}

static void read_generics(Cataloguer *maker, TableNumber of) {
    const Assembly *assembly = maker->assembly;
    assembly_each (row, assembly, TABLE_GENERIC) {
        uint32_t owner = assembly_cell(assembly, row, 2);
        CilClass *named = defined_at(maker->catalog, owner);
        CilMember *method = definition_at(maker->catalog, owner);
        CilGenericVec *list = named ? &named->generics : method ? &method->generics : NULL;
        if (owner >> 24 == of && list && list->count < MOST_GENERICS)
            vec_push(maker->arena, list,
                     {assembly_name(assembly, row, 3), row, assembly_cell(assembly, row, 1)});
    }
}

static void read_constraints(Cataloguer *maker) {
    const Assembly *assembly = maker->assembly;
    assembly_each (row, assembly, TABLE_CONSTRAINT) {
        uint32_t generic = assembly_cell(assembly, row, 0),
                 owner = assembly_cell(assembly, generic, 2);
        CilClass *named = defined_at(maker->catalog, owner);
        CilMember *method = definition_at(maker->catalog, owner);
        if (!named && !method) continue;
        vec_each (item, named ? &named->generics : &method->generics) {
            if (item->token == generic)
                vec_push(maker->arena, &item->constraints,
                         catalog_type(maker->catalog, assembly_cell(assembly, row, 1)));
        }
    }
}

static void define_class(Cataloguer *maker, CilClass *named) {
    uint32_t base = assembly_cell(maker->assembly, named->token, TYPE_BASE),
             count = named->generics.count;
    named->flags = assembly_cell(maker->assembly, named->token, 0);
    named->base = token_row(base) ? catalog_type(maker->catalog, base) : NULL;
    bool is_enum = cil_type_is(named->base, "System", "Enum");
    named->is_value = is_enum || (cil_type_is(named->base, "System", "ValueType") &&
                                  !cil_type_is(named->type, "System", "Enum"));
    if (count) {
        CilTypes own = {arena_new(maker->arena, const CilType *, count), count};
        for (uint32_t i = 0; i < count; i++)
            own.items[i] =
                cil_type_new(maker->arena, (CilType){ELEMENT_TYPE_PARAMETER, .number = i});
        named->self =
            cil_type_new(maker->arena, (CilType){ELEMENT_CLASS, .named = named, .arguments = own});
    }
    read_definitions(maker, named, true);
    read_definitions(maker, named, false);
    vec_each (field, &named->fields) {
        Element kind = (*field)->type->kind;
        if (is_enum && !((*field)->flags & MEMBER_STATIC) && kind >= ELEMENT_BOOL &&
            kind <= ELEMENT_U8)
            named->underlying = cil_type_plain(kind);
    }
}

static void instantiate(Cataloguer *maker, CilMember *member, CilContext context) {
    uint64_t parts = member->type->parts;
    vec_each (parameter, &member->parameters) parts += (*parameter)->parts;
    if (!spend(maker, parts)) return;
    member->type = cil_type_within(maker->arena, member->type, &context);
    member->parameters = cil_types_within(maker->arena, member->parameters, &context);
}

static void read_reference(Cataloguer *maker, uint32_t token) {
    const Catalog *catalog = maker->catalog;
    uint32_t parent = assembly_cell(maker->assembly, token, MEMBER_PARENT);
    const CilMember *variadic = definition_at(catalog, parent);
    CilMember *member = &catalog->members[TABLE_MEMBER_REF][token_row(token)];
    *member = (CilMember){token, assembly_name(maker->assembly, token, MEMBER_NAME),
                          variadic ? variadic->owner : catalog_type(catalog, parent),
                          .definition = variadic};
    Reader reader = {assembly_blob(maker->assembly, token, MEMBER_SIGNATURE)};
    read_signature(maker, &reader, member, 0);
    const CilClass *home = member->owner->named;
    if (home && home->is_defined && !variadic) {
        const CilMember *own = definition_at(
            catalog, map_get(&maker->by_signature, key_of(home, member->name, reader.bytes)));
        if (own && own->is_field == member->is_field &&
            own->parameters.count == member->parameters.count)
            member->definition = own;
    }
}

/* A method's arguments and its type's go in at once, as either may name the caller's parameters. */
static void read_instances(Cataloguer *maker) {
    const Catalog *catalog = maker->catalog;
    assembly_each (token, maker->assembly, TABLE_METHOD_SPEC) {
        const CilMember *generic = member_at(catalog, assembly_cell(maker->assembly, token, 0));
        if (!generic) continue;
        CilMember *member = &catalog->members[TABLE_METHOD_SPEC][token_row(token)];
        Reader reader = reader_at(assembly_blob(maker->assembly, token, 1), 1, UINT32_MAX);
        *member = *generic;
        member->token = token;
        member->home = NULL;
        member->arguments = read_types(maker, &reader, assembly_read_packed(&reader), 0);
        if (!catalog->is_cut)
            instantiate(maker, member, (CilContext){member->owner->arguments, member->arguments});
    }
    assembly_each (token, maker->assembly, TABLE_MEMBER_REF) {
        CilMember *member = member_at(catalog, token);
        if (member->owner->arguments.count)
            instantiate(maker, member, (CilContext){member->owner->arguments});
    }
}

static void read_signatures(Cataloguer *maker) {
    enum { SIGNATURE_LOCALS = 7 };
    assembly_each (token, maker->assembly, TABLE_SIGNATURE) {
        Reader reader = {assembly_blob(maker->assembly, token, 0)};
        if (read_u8(&reader) == SIGNATURE_LOCALS) {
            maker->catalog->locals[token_row(token)] =
                read_types(maker, &reader, assembly_read_packed(&reader), 0);
            continue;
        }
        CilMember *member = &maker->catalog->members[TABLE_SIGNATURE][token_row(token)];
        *member = (CilMember){token, "", cil_type_plain(ELEMENT_UNKNOWN)};
        reader_seek(&reader, 0);
        read_signature(maker, &reader, member, 0);
    }
}

static void read_accessors(Cataloguer *maker) {
    enum { SETS = 1, GETS = 2, ADDS = 8, REMOVES = 16 };
    const Assembly *assembly = maker->assembly;
    uint32_t events = assembly->tables[TABLE_EVENT].count;
    CilProperty *all =
        arena_new(maker->arena, CilProperty, events + assembly->tables[TABLE_PROPERTY].count + 1);
    assembly_each (row, assembly, TABLE_ACCESSOR) {
        uint32_t role = assembly_cell(assembly, row, 0), token = assembly_cell(assembly, row, 2);
        CilMember *method = definition_at(maker->catalog, assembly_cell(assembly, row, 1));
        bool is_event = token >> 24 == TABLE_EVENT, is_getter = role & (GETS | ADDS);
        if (!method || method->property || !is_row(maker->catalog, token) ||
            !(is_getter || role & (SETS | REMOVES)))
            continue;
        CilProperty *property = &all[token_row(token) + (is_event ? 0 : events)];
        const CilMember **own = is_getter ? &property->getter : &property->setter,
                        *other = is_getter ? property->setter : property->getter;
        if (*own || (other && other->home != method->home) ||
            ((is_event || !is_getter) && !method->parameters.count))
            continue;
        if (!other) {
            *property = (CilProperty){token, assembly_name(assembly, token, 1), is_event};
            vec_push(maker->arena, &class_at(maker->catalog, method->home->token)->properties,
                     property);
        }
        *own = method;
        method->property = property;
    }
}

static void index_rows(Cataloguer *maker, TableNumber table, unsigned column) {
    assembly_each (row, maker->assembly, table)
        map_put(maker->arena, &maker->catalog->rows_about,
                (uint64_t)table << 32 | assembly_cell(maker->assembly, row, column), row);
}

static void read_relations(Cataloguer *maker) {
    const Assembly *assembly = maker->assembly;
    Catalog *catalog = maker->catalog;
    assembly_each (row, assembly, TABLE_INTERFACE) {
        CilClass *named = defined_at(catalog, assembly_cell(assembly, row, 0));
        if (named)
            vec_push(maker->arena, &named->interfaces,
                     catalog_type(catalog, assembly_cell(assembly, row, 1)));
    }
    assembly_each (row, assembly, TABLE_OVERRIDE) {
        CilMember *method = definition_at(catalog, assembly_cell(assembly, row, 1));
        if (method) method->overridden = member_at(catalog, assembly_cell(assembly, row, 2));
    }
    assembly_each (row, assembly, TABLE_FIELD_DATA) {
        CilMember *field = definition_at(catalog, assembly_cell(assembly, row, 1));
        if (field)
            field->data = image_bytes_at(assembly->image,
                                         assembly->image->base + assembly_cell(assembly, row, 0));
    }
    for (uint32_t row = token_of(TABLE_ATTRIBUTE, assembly->tables[TABLE_ATTRIBUTE].count);
         token_row(row); row--) {
        uint32_t owner = assembly_cell(assembly, row, 0);
        const CilMember *constructor = member_at(catalog, assembly_cell(assembly, row, 1));
        if (!constructor || !constructor->owner->named) continue;
        vec_push(maker->arena, &catalog->attributes,
                 {constructor, assembly_blob(assembly, row, 2),
                  map_get(&catalog->first_attribute, owner)});
        map_put(maker->arena, &catalog->first_attribute, owner, catalog->attributes.count - 1);
    }
    index_rows(maker, TABLE_CONSTANT, 1);
    index_rows(maker, TABLE_MARSHAL, 0);
    index_rows(maker, TABLE_CLASS_LAYOUT, 2);
    index_rows(maker, TABLE_FIELD_LAYOUT, 1);
    index_rows(maker, TABLE_PLATFORM_CALL, 1);
}

const Catalog *catalog_new(const Assembly *assembly, Arena *arena) {
    static const TableNumber of_members[] = {TABLE_FIELD, TABLE_METHOD, TABLE_MEMBER_REF,
                                             TABLE_METHOD_SPEC, TABLE_SIGNATURE};
    const Table *tables = assembly->tables;
    Catalog *catalog = arena_new(arena, Catalog, 1);
    Cataloguer maker = {catalog, assembly, arena, .budget = BUDGET_FLOOR};
    *catalog =
        (Catalog){assembly, arena_new(arena, CilClass, tables[TABLE_TYPE_DEF].count + 1),
                  arena_new(arena, CilClass, tables[TABLE_TYPE_REF].count + 1),
                  .specs = arena_new(arena, const CilType *, tables[TABLE_TYPE_SPEC].count + 1),
                  .locals = arena_new(arena, CilTypes, tables[TABLE_SIGNATURE].count + 1)};
    for (unsigned i = 0; i < TABLE_COUNT; i++)
        maker.budget += (int64_t)BUDGET_A_ROW * tables[i].count;
    for (unsigned i = 0; i < COUNT_OF(of_members); i++)
        catalog->members[of_members[i]] =
            arena_new(arena, CilMember, tables[of_members[i]].count + 1);
    read_classes(&maker);
    read_generics(&maker, TABLE_TYPE_DEF);
    assembly_each (token, assembly, TABLE_TYPE_DEF) define_class(&maker, class_at(catalog, token));
    read_generics(&maker, TABLE_METHOD);
    read_constraints(&maker);
    assembly_each (token, assembly, TABLE_MEMBER_REF) read_reference(&maker, token);
    read_instances(&maker);
    read_signatures(&maker);
    read_accessors(&maker);
    read_relations(&maker);
    arena_free(&maker.scratch);
    return catalog;
}
