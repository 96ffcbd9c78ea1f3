/* What C# needs to know about a type or a method. For those of other assemblies it comes from
 * data/dotnet-library.tsv, and else from the conventions that their names follow. */
#include <stdio.h>

#include "base/words.h"
#include "engine/csharp/project.h"

extern const char dotnet_library[];

int64_t cs_wrap(int64_t bits, Element kind) {
    switch (kind) {
    case ELEMENT_I1: return (int8_t)bits;
    case ELEMENT_BOOL:
    case ELEMENT_U1: return (uint8_t)bits;
    case ELEMENT_I2: return (int16_t)bits;
    case ELEMENT_CHAR:
    case ELEMENT_U2: return (uint16_t)bits;
    case ELEMENT_I4: return (int32_t)bits;
    case ELEMENT_U4: return (uint32_t)bits;
    default: return bits;
    }
}

static const Enumeration *own_enumeration(const CSharp *csharp, const CilClass *named,
                                          Arena *arena) {
    const Catalog *catalog = csharp->catalog;
    Enumeration *result = arena_new(arena, Enumeration, 1);
    *result = (Enumeration){named->underlying->kind,
                            catalog_attribute(catalog, named->token, "FlagsAttribute")};
    vec_each (field, &named->fields) {
        Reader value = {assembly_blob(
            catalog->assembly, catalog_row_about(catalog, TABLE_CONSTANT, (*field)->token), 2)};
        int64_t bits = (int64_t)read_uint(&value, cil_element_size(result->underlying));
        if (!value.failed)
            vec_push(arena, &result->members,
                     {cs_member_facts(csharp, *field)->name, cs_wrap(bits, result->underlying)});
    }
    return result;
}

static const Enumeration *listed_enumeration(const char *const cells[], Arena *arena) {
    Enumeration *result = arena_new(arena, Enumeration, 1);
    *result = (Enumeration){ELEMENT_I4, text_equal(cells[0], "flags")};
    for (Element kind = ELEMENT_I1; kind <= ELEMENT_U8; kind++) {
        if (text_equal(cil_type_plain_name(kind), cells[2])) result->underlying = kind;
    }
    TextVec members = words_split(arena, cells[3], ' ');
    uint64_t value = UINT64_MAX;
    vec_each (member, &members) {
        const char *sign = strchr(*member, '=');
        if (!sign || !words_parse_signed(sign + 1, &value)) value++;
        vec_push(arena, &result->members,
                 {arena_text(arena, *member, strcspn(*member, "=")), (int64_t)value});
    }
    return result;
}

void cs_read_enumerations(CSharp *csharp, Arena *arena) {
    const Catalog *catalog = csharp->catalog;
    TextMap foreign = {0};
    assembly_each (token, catalog->assembly, TABLE_TYPE_DEF) {
        const CilClass *named = catalog_class(catalog, token);
        if (!named->underlying) continue;
        cs_class_facts(csharp, named)->enumeration = own_enumeration(csharp, named, arena);
        text_map_put(arena, &csharp->enumerations, assembly_entity(catalog->assembly, token).name,
                     token);
    }
    assembly_each (token, catalog->assembly, TABLE_TYPE_REF)
        text_map_put(arena, &foreign, assembly_entity(catalog->assembly, token).name, token);
    const char *cells[4];
    for (const char *table = dotnet_library;
         words_next_row(arena, &table, cells, COUNT_OF(cells));) {
        const CilClass *named = catalog_class(catalog, text_map_get(&foreign, cells[1]));
        uint64_t outs;
        if (text_equal(cells[0], "out")) {
            if (words_parse_number(cells[2], &outs))
                text_map_put(arena, &csharp->by_reference, cells[1], (uint32_t)outs);
        } else if (named) {
            cs_class_facts(csharp, named)->enumeration = listed_enumeration(cells, arena);
            text_map_put(arena, &csharp->enumerations, cells[1], named->token);
        }
    }
}

const Enumeration *cs_enumeration(const CSharp *csharp, const CilType *type) {
    return type->named ? cs_class_facts(csharp, type->named)->enumeration : NULL;
}

Passing cs_passing(const CSharp *csharp, const CilMember *method, uint32_t index) {
    if (method->definition) {
        if (index >= method->definition->parameters.count) return PASS_REF;
        const CilParameter *parameter = &method->definition->details[index + 1];
        if ((parameter->flags & (PARAMETER_IN | PARAMETER_OUT)) == PARAMETER_OUT) return PASS_OUT;
        return parameter->token &&
                       catalog_attribute(csharp->catalog, parameter->token, "IsReadOnlyAttribute")
                   ? PASS_IN
                   : PASS_REF;
    }
    char key[160];
    const char *owner = method->owner->named ? method->owner->named->name
                                             : cil_type_plain_name(method->owner->kind);
    snprintf(key, sizeof key, "%s::%s/%u", owner ? owner : "", method->name,
             method->parameters.count);
    uint32_t outs = text_map_get(&csharp->by_reference, key);
    if (outs != NONE) return index < 31 && outs >> index & 1 ? PASS_OUT : PASS_REF;
    return text_starts_with(method->name, "Try") || text_equal(method->name, "Deconstruct")
               ? PASS_OUT
               : PASS_REF;
}

Access cs_access(const CilMember *method) {
    const CilMember *own = method->definition;
    if (own) {
        if (!own->property || method->is_field) return ACCESS_NONE;
        return (own->property->is_event ? ACCESS_ADD : ACCESS_GET) + (own->property->setter == own);
    }
    if (method->is_field) return ACCESS_NONE;
    if (method->type->kind != ELEMENT_VOID)
        return text_starts_with(method->name, "get_") &&
                       (method->has_this || !method->parameters.count)
                   ? ACCESS_GET
                   : ACCESS_NONE;
    if (method->parameters.count && text_starts_with(method->name, "set_")) return ACCESS_SET;
    if (method->parameters.count != 1) return ACCESS_NONE;
    return text_starts_with(method->name, "add_")      ? ACCESS_ADD
           : text_starts_with(method->name, "remove_") ? ACCESS_REMOVE
                                                       : ACCESS_NONE;
}

const char *cs_accessed_name(const CilMember *method) {
    return method->definition ? method->definition->property->name : strchr(method->name, '_') + 1;
}

const char *cs_operator(const CilMember *method) {
    static const struct {
        const char *name, *sign;
        uint32_t operands;
    } operators[] = {
        {"Equality", "==", 2},       {"Inequality", "!=", 2},      {"Implicit", "implicit", 1},
        {"Explicit", "explicit", 1}, {"Addition", "+", 2},         {"Subtraction", "-", 2},
        {"Multiply", "*", 2},        {"Division", "/", 2},         {"Modulus", "%", 2},
        {"BitwiseAnd", "&", 2},      {"BitwiseOr", "|", 2},        {"ExclusiveOr", "^", 2},
        {"LeftShift", "<<", 2},      {"RightShift", ">>", 2},      {"LessThan", "<", 2},
        {"GreaterThan", ">", 2},     {"LessThanOrEqual", "<=", 2}, {"GreaterThanOrEqual", ">=", 2},
        {"UnaryNegation", "-", 1},   {"UnaryPlus", "+", 1},        {"LogicalNot", "!", 1},
        {"OnesComplement", "~", 1},  {"Increment", "++", 1},       {"Decrement", "--", 1},
        {"True", "true", 1},         {"False", "false", 1}};
    if (method->has_this || method->is_field || strncmp(method->name, "op_", 3) != 0 ||
        (method->definition && !(method->definition->flags & METHOD_SPECIAL)))
        return NULL;
    for (unsigned i = 0; i < COUNT_OF(operators); i++) {
        if (text_equal(method->name + 3, operators[i].name) &&
            method->parameters.count == operators[i].operands)
            return operators[i].sign;
    }
    return NULL;
}

bool cs_is_interface(const CilType *type) {
    if (!type->named) return false;
    if (type->named->is_defined) return type->named->flags & CLASS_INTERFACE;
    const char *name = type->named->name;
    return name[0] == 'I' && name[1] >= 'A' && name[1] <= 'Z' && name[2] >= 'a' && name[2] <= 'z' &&
           !type->named->is_value;
}

bool cs_is_delegate(const CilType *type) {
    if (!type->named) return false;
    if (type->named->is_defined)
        return cil_type_is(type->named->base, "System", "MulticastDelegate");
    static const char *const starts[] = {"Func`",        "Action",     "Predicate`",
                                         "Comparison`",  "Converter`", "EventHandler",
                                         "AsyncCallback"};
    for (unsigned i = 0; i < COUNT_OF(starts) && text_equal(type->named->space, "System"); i++) {
        if (text_starts_with(type->named->name, starts[i])) return true;
    }
    return false;
}

bool cs_is_extension(const CSharp *csharp, const CilMember *method) {
    if (method->has_this || !method->parameters.count) return false;
    if (method->definition)
        return catalog_attribute(csharp->catalog, method->definition->token, "ExtensionAttribute");
    const CilClass *owner = method->owner->named;
    if (owner && text_equal(owner->space, "System.Linq"))
        return !words_contain("Range|Repeat", method->name);
    return owner && text_ends_with(owner->name, "Extensions");
}
