/* Spells types, and defines the structs among them. */
#include "engine/decompile/print/printer.h"

bool print_is_tuple(const Type *type) {
    return type->name && text_starts_with(type->name, "struct tuple_");
}

/* What a type is where a pointer or an array holds it. */
static const Type *in_memory(const Printer *printer, const Type *type) {
    if (!printer->unit) return type;
    if (type->kind == TYPE_POINTER && print_is_guest(printer)) return type_integer(4, false);
    return type->kind == TYPE_FUNCTION || (type->kind == TYPE_STRUCT && !type->size) ? &type_void
                                                                                     : type;
}

static bool is_derived(const Printer *printer, const Type *type) {
    return type->target && (printer->unit || !type->name);
}

static const Type *inner(const Printer *printer, const Type *type) {
    return in_memory(printer, type->target);
}

const Type *print_base_type(const Printer *printer, const Type *type) {
    while (is_derived(printer, type)) type = inner(printer, type);
    return type;
}

static uint32_t struct_number(Printer *printer, const Type *type) {
    Structs *structs = printer->structs;
    uint64_t key = print_is_tuple(type)
                       ? map_hash_bytes(type->name, strlen(type->name))
                       : (uintptr_t)(type->members ? (const void *)type->members : type);
    uint32_t number = map_get(&structs->numbers, key);
    if (number != NONE) return number;
    /* What it holds must be defined before it. */
    for (uint32_t i = 0; printer->unit && i < type->count; i++) {
        const Type *held = type->members[i].type;
        while (held->kind == TYPE_ARRAY) held = held->target;
        if (held->kind == TYPE_STRUCT) struct_number(printer, held);
    }
    vec_push(printer->writer.out.arena, &structs->types, type);
    map_put(printer->writer.out.arena, &structs->numbers, key, structs->types.count);
    return structs->types.count;
}

static const char *scalar_name(const Type *type) {
    switch (type->kind) {
    case TYPE_BOOL: return type_bool.name;
    case TYPE_FLOAT: return type->wide ? type->name : type_float(type->size)->name;
    case TYPE_INTEGER:
        return type == &type_char ? type->name : type_integer(type->size, type->is_signed)->name;
    default: return type_void.name;
    }
}

static void print_base(Printer *printer, const Type *type) {
    size_t start = printer->writer.out.length;
    bool is_own =
        type->kind == TYPE_STRUCT && (printer->unit || !type->name || print_is_tuple(type));
    uint32_t number = is_own ? struct_number(printer, type) : 0;
    if (is_own && !print_is_tuple(type)) {
        print_text(printer, type->is_union ? "union s" : "struct s");
        print_decimal(printer, number);
    } else {
        print_text(printer,
                   is_own || (type->name && !printer->unit) ? type->name : scalar_name(type));
    }
    print_end_token(printer, TOKEN_TYPE, start, printer->writer.address, NULL);
}

static bool needs_parentheses(const Printer *printer, const Type *type) {
    const Type *target = inner(printer, type);
    return type->kind == TYPE_POINTER && is_derived(printer, target) &&
           target->kind != TYPE_POINTER;
}

void print_stars(Printer *printer, const Type *type) {
    if (!is_derived(printer, type)) return;
    print_stars(printer, inner(printer, type));
    if (type->kind == TYPE_POINTER)
        print_text(printer, needs_parentheses(printer, type) ? "(*" : "*");
}

void print_type_start(Printer *printer, const Type *type, bool has_name) {
    print_base(printer, print_base_type(printer, type));
    if (has_name || is_derived(printer, type)) print_text(printer, " ");
    print_stars(printer, type);
}

static void print_parameters(Printer *printer, const Type *function) {
    print_text(printer, "(");
    for (uint32_t i = 0; i < function->count; i++) {
        if (i) print_text(printer, ", ");
        print_type(printer, function->members[i].type);
    }
    print_text(printer, function->count && function->is_variadic ? ", ...)" : ")");
}

void print_type_end(Printer *printer, const Type *type) {
    for (; is_derived(printer, type); type = inner(printer, type)) {
        if (needs_parentheses(printer, type)) print_text(printer, ")");
        if (type->kind == TYPE_FUNCTION) print_parameters(printer, type);
        if (type->kind != TYPE_ARRAY) continue;
        print_text(printer, "[");
        if (type->count) print_decimal(printer, type->count);
        print_text(printer, "]");
    }
}

void print_type(Printer *printer, const Type *type) {
    print_type_start(printer, type, false);
    print_type_end(printer, type);
}

void print_cast(Printer *printer, const Type *type) {
    print_text(printer, "(");
    print_type(printer, type);
    print_text(printer, ")");
}

/* For people, a field's name says where it is. */
static void print_padding(Printer *printer, uint32_t from, uint32_t to) {
    if (!printer->unit || to <= from) return;
    print_gap(printer);
    text_format(&printer->writer.out, "char gap_%x[%u];", from, to - from);
}

void print_field(Printer *printer, const Type *whole, const char *name) {
    Structs *structs = printer->structs;
    print_token(printer, TOKEN_FIELD, name, printer->writer.address);
    if (!whole->is_inferred || printer->unit) return;
    if (printer->writer.wants_tokens) vec_last(&printer->writer.result.tokens).owner = whole->name;
    map_put(printer->writer.out.arena, &structs->fields, (uintptr_t)name, 0);
    if (map_get(&structs->fields, (uintptr_t)whole) != NONE) return;
    map_put(printer->writer.out.arena, &structs->fields, (uintptr_t)whole, 0);
    vec_push(printer->writer.out.arena, &structs->shared, whole);
}

/* Of a struct that many functions share, people are shown the fields that this one uses. */
static void print_struct(Printer *printer, const Type *type) {
    uint32_t end = 0, left_out = 0;
    Text *out = &printer->writer.out;
    SharedMember shared = {(uint32_t)out->length, .count = type->count};
    print_base(printer, type);
    shared.owner_length = (uint32_t)out->length - shared.owner_offset;
    print_text(printer, " {");
    for (const Member *member = type->members; member && member < type->members + type->count;
         member++) {
        const Type *field = in_memory(printer, member->type);
        if (!member->name) continue;
        if (type->is_inferred && !printer->unit &&
            map_get(&printer->structs->fields, (uintptr_t)member->name) == NONE) {
            left_out++;
            continue;
        }
        if (!print_is_tuple(type)) print_padding(printer, end, member->offset);
        print_gap(printer);
        if (printer->unit && print_is_tuple(type)) print_text(printer, "_Alignas(8) ");
        shared.offset = (uint32_t)out->length;
        print_type_start(printer, field, true);
        print_token(printer, TOKEN_FIELD, member->name, 0);
        print_type_end(printer, field);
        print_text(printer, ";");
        shared.length = (uint32_t)out->length - shared.offset;
        shared.index = (uint32_t)(member - type->members);
        if (type->name && !printer->unit)
            vec_push(out->arena, &printer->writer.result.shared, shared);
        end = MAX(end, member->offset + field->size);
    }
    if (!print_is_tuple(type)) print_padding(printer, end, type->size);
    if (left_out) {
        print_gap(printer);
        print_token(printer, TOKEN_COMMENT,
                    arena_format(printer->writer.out.arena, "/* %u more */", left_out), 0);
    }
    print_text(printer, printer->unit && !print_is_tuple(type) ? " } PACKED;" : " };");
    print_newline(printer);
}

void print_structs(Printer *printer) {
    vec_each (type, &printer->structs->shared) print_struct(printer, *type);
    /* For people, tuples go before the structs that are the function's own. */
    for (uint32_t i = 0; !printer->unit && i < printer->structs->types.count; i++) {
        if (print_is_tuple(printer->structs->types.items[i]))
            print_struct(printer, printer->structs->types.items[i]);
    }
    printer->writer.result.shared_size = printer->unit ? 0 : (uint32_t)printer->writer.out.length;
    for (uint32_t i = 0; i < printer->structs->types.count; i++) {
        if (printer->unit || !print_is_tuple(printer->structs->types.items[i]))
            print_struct(printer, printer->structs->types.items[i]);
    }
}
