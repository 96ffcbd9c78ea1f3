/* Addresses as C would write them. A walk starts at a pointer or an object and goes down through
 * elements and fields, using up the offset and the terms. If it gets stuck, casts do the rest. */
#include "engine/analysis/strings.h"
#include "engine/decompile/simplify/rules.h"
#include "engine/decompile/tree/expr.h"

enum { MAX_STEPS = 8, MIN_TABLE_STRING = 8 };

typedef struct {
    Tree *tree;
    Expr *pointer; /* To where the walk is; the offset and the terms are still to be added. */
    int64_t offset;
    Term terms[MAX_TERMS];
    unsigned count;
    const Type *wanted; /* Of the access; NULL if only the address is. */
} Walk;

static const Type *pointer_to(Tree *tree, const Type *target) {
    return type_pointer(tree->arena, target, tree->ssa->word_size);
}

Expr *expr_address(Tree *tree, Expr *place) {
    if (place->type->kind == TYPE_ARRAY) return place;
    if (place->kind == EXPR_TARGET) return place->in[0];
    return expr_new(tree, EXPR_ADDRESS, pointer_to(tree, place->type), place, NULL);
}

static Expr *target_of(Tree *tree, Expr *pointer) {
    const Type *type = pointer->type->target;
    if (pointer->kind == EXPR_ADDRESS) return pointer->in[0];
    if (pointer->type->kind == TYPE_ARRAY)
        return expr_new(tree, EXPR_ELEMENT, type, pointer, expr_number(tree, 0, 4, false));
    if (expr_is_sign(pointer, EXPR_BINARY, "+"))
        return expr_new(tree, EXPR_ELEMENT, type, pointer->in[0], pointer->in[1]);
    if (expr_is_sign(pointer, EXPR_BINARY, "-") && pointer->in[1]->kind == EXPR_NUMBER) {
        return expr_new(tree, EXPR_ELEMENT, type, pointer->in[0],
                        expr_number(tree, -pointer->in[1]->number, 8, true));
    }
    return expr_new(tree, EXPR_TARGET, type, pointer, NULL);
}

static Expr *times(Tree *tree, Expr *number, uint64_t factor) {
    unsigned size = tree->ssa->word_size;
    return factor == 1
               ? number
               : expr_wrapping(tree, '*', size, number, expr_number(tree, factor, size, false));
}

/* Moves the pointer by the whole elements among the terms and in the offset. */
static void step(Walk *walk, bool takes_offset) {
    Tree *tree = walk->tree;
    const Type *element = walk->pointer->type->target;
    unsigned word_size = tree->ssa->word_size, kept = 0;
    int64_t size = element->size,
            whole = takes_offset ? walk->offset / size - (walk->offset % size < 0) : 0;
    Expr *index = NULL;
    bool is_negative = false;
    for (unsigned i = 0; i < walk->count; i++) {
        Term term = walk->terms[i];
        if (term.scale % size) {
            walk->terms[kept++] = term;
            continue;
        }
        Expr *part =
            times(tree, expr_integer(tree, term.value), (uint64_t)llabs(term.scale / size));
        if (!index) is_negative = term.scale < 0;
        index = index ? expr_wrapping(tree, (term.scale < 0) == is_negative ? '+' : '-', word_size,
                                      index, part)
                      : part;
    }
    walk->count = kept;
    walk->offset = (int64_t)((uint64_t)walk->offset - (uint64_t)whole * (uint64_t)size);
    if (whole) {
        Expr *part =
            expr_number(tree, whole < 0 ? -(uint64_t)whole : (uint64_t)whole, word_size, false);
        if (!index) is_negative = whole < 0;
        index = index ? expr_wrapping(tree, (whole < 0) == is_negative ? '+' : '-', word_size,
                                      index, part)
                      : part;
    }
    if (index)
        walk->pointer = expr_binary(tree, is_negative ? "-" : "+", pointer_to(tree, element),
                                    walk->pointer, index);
}

static bool has_arrived(const Walk *walk, unsigned size) {
    const Type *type = walk->pointer->type->target;
    return !walk->offset && !walk->count && (!size || type_is_scalar(type));
}

/* Whether the rest of the walk would end at the start of a scalar, if it went into this type. */
static bool can_arrive(const Walk *walk, const Type *type) {
    int64_t offset = walk->offset, size = type->size;
    if (!size || type->kind == TYPE_FUNCTION) return false;
    if (type->kind == TYPE_STRUCT) return true;
    for (unsigned i = 0; i < walk->count; i++) {
        if (walk->terms[i].scale % size) return false;
    }
    return offset % size == 0;
}

static bool has_term_of(const Walk *walk, int64_t size) {
    for (unsigned i = 0; i < walk->count; i++) {
        if (walk->terms[i].scale % size == 0) return true;
    }
    return false;
}

/* The member of a union that is most like what is wanted. */
static const Member *member_for(const Walk *walk, const Type *type) {
    if (!type->is_union) return type_member_at(type, (uint64_t)walk->offset);
    const Member *found = NULL;
    for (const Member *each = type->members;
         walk->wanted && !walk->offset && each < type->members + type->count; each++) {
        if (each->type->size == walk->wanted->size &&
            (!found || each->type->kind == walk->wanted->kind))
            found = each;
    }
    return found;
}

/* `size` is that of the access, or 0 if only the address is wanted. */
static void descend(Walk *walk, unsigned size) {
    Tree *tree = walk->tree;
    for (unsigned steps = 0; steps < MAX_STEPS && !has_arrived(walk, size); steps++) {
        const Type *type = walk->pointer->type->target;
        if (!can_arrive(walk, type)) return;
        /* An inferred struct ends at its last known field, so what lies beyond is no next one. */
        bool is_array = type->kind != TYPE_STRUCT || has_term_of(walk, type->size) ||
                        walk->offset % type->size == 0;
        if (is_array) step(walk, true);
        const Member *member = has_arrived(walk, size) ? NULL : member_for(walk, type);
        if (!member || !member->name) return;
        Expr *field =
            expr_new(tree, EXPR_FIELD, member->type, target_of(tree, walk->pointer), NULL);
        field->text = member->name;
        walk->pointer = expr_address(tree, field);
        walk->offset -= member->offset;
    }
}

static Expr *new_literal(Tree *tree, uint64_t address, const char *text, unsigned width) {
    const Type *letter = width == 1 ? &type_char : type_integer(width, width == 4);
    Expr *literal = expr_new(tree, EXPR_STRING, pointer_to(tree, letter), NULL, NULL);
    literal->text = text;
    literal->number = address;
    literal->is_wide = width > 1;
    return literal;
}

/* One letter and a NUL, or the start of a wide string? It is that, if nothing leads to the rest. */
static unsigned width_of_short(Tree *tree, uint64_t address) {
    const Ssa *ssa = tree->ssa;
    unsigned width = api_scope(ssa->decompiler->api)->model.wchar_size;
    const char *wide =
        address % width ? NULL : string_of_width(ssa->image, address, width, tree->arena);
    return width == 2 && wide && strlen(wide) > 1 &&
                   !program_references_to(ssa->program, address + 1, width * strlen(wide) - 1).count
               ? width
               : 1;
}

static Expr *string_literal(Tree *tree, uint64_t address, size_t least) {
    const Image *image = tree->ssa->image;
    if (context_opinion(tree->ssa->decompiler, address).name) return NULL;
    bool is_wide = false;
    const char *text =
        image_is_constant(image, address) ? string_at(image, address, tree->arena, &is_wide) : NULL;
    if (!text || strnlen(text, least) < least) return NULL;
    uint64_t second = 0;
    if (is_wide) image_read(image, address + (image->big_endian ? 0 : 2), 2, &second);
    unsigned width = is_wide ? (second ? 2 : 4) : text[1] ? 1 : width_of_short(tree, address);
    if (!is_wide && width > 1) text = string_of_width(image, address, width, tree->arena);
    /* A table that only starts like text is larger than that. */
    const Symbol *symbol = image_symbol_at(image, address);
    if (symbol && symbol->kind == SYMBOL_DATA && symbol->size > 4 * width * (strlen(text) + 1))
        return NULL;
    return new_literal(tree, address, text, width);
}

static bool is_literal(const Image *image, uint64_t address) {
    uint64_t offset;
    return image->literals.count && image_address_to_offset(image, address, &offset) &&
           image_literal_at(image, offset);
}

/* A constant CFString: its class, flags, a pointer to the letters, and their number. */
static Expr *string_object(Tree *tree, uint64_t address) {
    const Image *image = tree->ssa->image;
    const Section *section =
        image->format == FORMAT_MACHO ? image_section_at(image, address) : NULL;
    uint64_t word_size = tree->ssa->word_size, length;
    if (!section || !text_ends_with(section->name, "__cfstring") ||
        (address - section->address) % (4 * word_size) ||
        context_opinion(tree->ssa->decompiler, address).name)
        return NULL;
    const Pointer *letters = image_pointer_at(image, address + 2 * word_size);
    if (!letters || !image_read(image, address + 3 * word_size, word_size, &length)) return NULL;
    const char *text = length ? string_at(image, letters->target, tree->arena, NULL) : "";
    if (!text) return NULL;
    Expr *literal = expr_new(tree, EXPR_STRING, tree->ssa->decompiler->void_pointer, NULL, NULL);
    literal->text = text;
    literal->number = address;
    literal->is_object = true;
    return literal;
}

static Expr *object_place(Tree *tree, Object *object);

/* What only started like text is a datum after all, if it is taken as a struct or as numbers. */
static Expr *as_datum(Tree *tree, Expr *literal, const Type *target) {
    if (literal->is_object || literal->is_wide || strlen(literal->text) >= target->size + 2 ||
        is_literal(tree->ssa->image, literal->number))
        return literal;
    Object *object = types_object(tree->types, &(Value){SSA_ADDRESS, .immediate = literal->number});
    return (uint64_t)object->start == literal->number
               ? expr_address(tree, object_place(tree, object))
               : literal;
}

Expr *expr_as_text(Tree *tree, Expr *pointer, const Type *letter) {
    const Expr *place = pointer->kind == EXPR_ADDRESS ? pointer->in[0] : pointer;
    bool is_string = pointer->kind == EXPR_STRING && pointer->number && !pointer->is_object;
    if (is_string && letter->size > 2 && !letter->is_character)
        return as_datum(tree, pointer, letter);
    if (letter->kind != TYPE_INTEGER || letter->size > 4 || !(letter->is_character || is_string))
        return pointer;
    bool is_datum =
        place->kind == EXPR_GLOBAL && (place != pointer || place->type->kind == TYPE_ARRAY);
    if (is_datum && context_opinion(tree->ssa->decompiler, place->number).name) return pointer;
    if (!(is_datum || (is_string && pointer->type->target->size < letter->size)) ||
        !image_is_constant(tree->ssa->image, place->number))
        return pointer;
    const char *text = string_of_width(tree->ssa->image, place->number, letter->size, tree->arena);
    bool is_text = text && (!*text || letter->size > 1);
    return is_text ? new_literal(tree, place->number, text, letter->size) : pointer;
}

static Expr *object_place(Tree *tree, Object *object) {
    if (object->space == SSA_ADDRESS) {
        Expr *global = expr_new(tree, EXPR_GLOBAL, object->type, NULL, NULL);
        if (!object->is_named) vec_push(tree->arena, &tree->globals, object);
        object->is_named = true;
        global->number = (uint64_t)object->start;
        return global;
    }
    uint32_t index = map_get(&tree->frame_variables, (uint64_t)object->start);
    if (index == NONE) {
        map_put(tree->arena, &tree->frame_variables, (uint64_t)object->start,
                index = tree->variables.count);
        Variable *variable = tree_new_variable(tree, object->type, 0);
        variable->object = object;
        const char *stated = types_debug_local(tree->ssa, object->start).name;
        variable->hint = stated ? stated : object->name;
        tree_identify(tree, variable, types_frame_id(tree->arena, object->start));
    }
    return expr_variable(tree, tree->variables.items[index]);
}

static Expr *named_address(Tree *tree, ExprKind kind, uint32_t index) {
    Expr *expr = expr_new(tree, kind, tree->ssa->decompiler->void_pointer, NULL, NULL);
    expr->number = index;
    return expr;
}

static void start(Walk *walk, Value *base, unsigned size) {
    Tree *tree = walk->tree;
    const Program *program = tree->ssa->program;
    if (base->op == SSA_IMPORT) {
        walk->pointer = named_address(tree, EXPR_IMPORT, (uint32_t)base->immediate);
        return;
    }
    if (!types_is_place(base)) {
        walk->pointer = expr_convert(tree, expr_of(tree, base), pointer_to(tree, &type_char));
        return;
    }
    Object *object = types_object(tree->types, base);
    if (base->op == SSA_ADDRESS) {
        uint32_t function = program_function_at(program, base->immediate);
        uint32_t import = function == NONE ? NONE : program->functions.items[function].import;
        const Type *element =
            object->type->kind == TYPE_ARRAY ? object->type->target : object->type;
        if (function != NONE) {
            walk->pointer = import == NONE ? named_address(tree, EXPR_FUNCTION, function)
                                           : named_address(tree, EXPR_IMPORT, import);
        } else if (!size && !walk->count &&
                   (walk->pointer = string_object(tree, base->immediate))) {
            return;
        } else if ((size <= 1 && element->size <= 2) ||
                   (!size && !walk->count && is_literal(tree->ssa->image, base->immediate))) {
            walk->pointer =
                string_literal(tree, base->immediate, size || walk->count ? MIN_TABLE_STRING : 1);
        }
        if (walk->pointer) return;
    }
    walk->pointer = expr_address(tree, object_place(tree, object));
    walk->offset = (int64_t)((uint64_t)walk->offset + base->immediate - (uint64_t)object->start);
}

static Expr *walk_to(Tree *tree, Sum sum, const Type *wanted) {
    Walk walk = {tree, NULL, sum.offset, .count = sum.count, .wanted = wanted};
    unsigned size = wanted ? wanted->size : 0;
    memcpy(walk.terms, sum.terms, sizeof walk.terms);
    start(&walk, sum.base, size);
    descend(&walk, size);
    if (walk.offset || walk.count) {
        if (walk.pointer->type->target->size != 1)
            walk.pointer = expr_cast(tree, pointer_to(tree, &type_char), walk.pointer);
        step(&walk, true);
    }
    return walk.pointer;
}

Expr *expr_pointer(Tree *tree, Value *value) {
    Sum sum = types_sum(tree->types, value, true, tree->is_inlined);
    return sum.is_sure ? walk_to(tree, sum, NULL) : NULL;
}

Expr *expr_place(Tree *tree, Value *address, const Type *wanted) {
    Sum sum = types_sum(tree->types, address, false, tree->is_inlined);
    /* Storing into a bool would turn any other number into 1. */
    if (wanted->kind == TYPE_BOOL) wanted = type_integer(1, false);
    Expr *pointer = sum.base ? walk_to(tree, sum, wanted) : expr_of(tree, address);
    const Type *found = expr_is_pointer(pointer) ? pointer->type->target : &type_void;
    if (!type_is_scalar(found) || found->size != wanted->size || found->kind == TYPE_BOOL) {
        pointer = expr_cast(tree, pointer_to(tree, wanted),
                            expr_is_pointer(pointer) ? pointer : expr_as_integer(tree, pointer));
    }
    return target_of(tree, pointer);
}

Expr *expr_field_within(Tree *tree, Value *address, unsigned offset) {
    Sum sum = types_sum(tree->types, address, false, tree->is_inlined);
    if (!sum.base || sum.count || !tree->variable_of[sum.base->id]) return NULL;
    sum.offset = (int64_t)((uint64_t)sum.offset + offset);
    Expr *pointer = walk_to(tree, sum, type_integer(1, false));
    Expr *field = pointer->kind == EXPR_ADDRESS ? pointer->in[0] : NULL;
    return field && field->kind == EXPR_FIELD && field->type->kind == TYPE_INTEGER ? field : NULL;
}

Expr *expr_object(Tree *tree, Value *address, const Type *type) {
    Expr *pointer = expr_of(tree, address);
    if (!expr_is_pointer(pointer)) pointer = expr_as_integer(tree, pointer);
    if (!expr_is_pointer(pointer) || !type_equal(pointer->type->target, type))
        pointer = expr_cast(tree, pointer_to(tree, type), pointer);
    return target_of(tree, pointer);
}
