#include "engine/types/layout.h"

typedef struct {
    Arena *arena;
    DataModel model;
    VEC(Member) members;
    uint64_t end; /* In bits. */
    unsigned alignment;
    bool is_packed;
    unsigned packing;
    bool is_in_bits;   /* The last member holds bit fields. */
    uint64_t unit_end; /* On Windows, of the integer that they are cut from. */
    uint32_t unit_size;
} Layout;

static uint64_t round_up(uint64_t value, uint64_t step) {
    return (value + step - 1) / step * step;
}

static unsigned alignment_of(const Layout *layout, const Type *type) {
    while (type->kind == TYPE_ARRAY) type = type->target;
    if (layout->is_packed) return 1;
    unsigned own =
        type->alignment ? type->alignment : MIN(type->size, layout->model.widest_alignment);
    return layout->packing ? MIN(own, layout->packing) : own;
}

static void place_field(Layout *layout, const FieldDeclaration *field) {
    unsigned alignment = MAX(alignment_of(layout, field->type), field->alignment);
    uint64_t offset = round_up(MAX(layout->end, layout->unit_end), 8 * alignment) / 8;
    layout->alignment = MAX(layout->alignment, alignment);
    layout->end = 8 * (offset + field->type->size);
    layout->is_in_bits = false;
    if (field->name) {
        vec_push(layout->arena, &layout->members, {field->name, field->type, offset});
        return;
    }
    for (uint32_t i = 0; i < field->type->count; i++) {
        Member inner = field->type->members[i];
        vec_push(layout->arena, &layout->members, {inner.name, inner.type, inner.offset + offset});
    }
}

/* Microsoft's compilers give bit fields a whole integer of their type. The others use any bits that
 * do not straddle one. */
static void place_bits(Layout *layout, const FieldDeclaration *field) {
    unsigned alignment = alignment_of(layout, field->type), size = field->type->size;
    if (layout->model.is_windows) {
        if (!field->bits && !layout->is_in_bits) return;
        if (!field->bits || !layout->is_in_bits || size != layout->unit_size ||
            layout->end + field->bits > layout->unit_end) {
            layout->end = round_up(MAX(layout->end, layout->unit_end), 8 * alignment);
            layout->unit_end = layout->end + (field->bits ? 8 * size : 0);
            layout->unit_size = size;
            layout->is_in_bits = false;
        }
    } else if (!field->bits || (!layout->is_packed && !layout->packing &&
                                layout->end % (8 * alignment) + field->bits > 8 * size)) {
        layout->end = round_up(layout->end, 8 * alignment);
        layout->is_in_bits = false;
    }
    if (field->name || layout->model.is_windows)
        layout->alignment = MAX(layout->alignment, alignment);
    if (!field->bits) return;
    if (!layout->is_in_bits)
        vec_push(layout->arena, &layout->members, {"bits", NULL, layout->end / 8});
    Member *run = &vec_last(&layout->members);
    if (!layout->is_in_bits && field->name) run->name = field->name;
    layout->is_in_bits = true;
    layout->end += field->bits;
    uint32_t bytes = round_up(MAX(layout->end, layout->unit_end), 8) / 8 - run->offset;
    run->type = bytes <= 8 && !(bytes & (bytes - 1))
                    ? type_integer(bytes, false)
                    : type_array(layout->arena, type_integer(1, false), bytes);
}

bool layout_record(Arena *arena, DataModel model, const RecordDeclaration *declared, Type *record) {
    const Layout empty = {arena, model, .alignment = 1, .is_packed = declared->is_packed,
                          .packing = declared->packing};
    Layout whole = empty;
    unsigned nesting = 0;
    record->has_only_floats = true;
    vec_each (field, &declared->fields) {
        bool has_integers = !type_holds_only_floats(field->type);
        record->has_only_floats &= !has_integers;
        record->hides_integers |=
            (declared->is_union && has_integers) || (!field->name && field->type->hides_integers);
        Layout choice = empty, *layout = declared->is_union ? &choice : &whole;
        (field->is_bit_field ? place_bits : place_field)(layout, field);
        uint64_t end = MAX(layout->end, layout->unit_end);
        nesting = MAX(nesting, field->type->nesting);
        if (end / 8 > LARGEST_TYPE || nesting >= DEEPEST_TYPE) return false;
        if (!declared->is_union) continue;
        if (!model.is_windows || !field->is_bit_field) /* Microsoft's compilers overlook those. */
            whole.alignment = MAX(whole.alignment, choice.alignment);
        if (end <= whole.end) continue;
        whole.members = choice.members;
        whole.end = end;
    }
    whole.alignment = MAX(whole.alignment, declared->alignment);
    record->size = round_up(MAX(whole.end, whole.unit_end), 8 * whole.alignment) / 8;
    record->alignment = whole.alignment;
    record->nesting = nesting + 1;
    record->members = whole.members.items;
    record->count = whole.members.count;
    return true;
}
