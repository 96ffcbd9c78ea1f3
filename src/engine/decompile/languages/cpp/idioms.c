/* The commonest operations of strings and vectors, which compilers inline. Each is known by the
 * fields that it reads and writes, and becomes a call of a member function again. */
#include "engine/decompile/languages/cpp/idioms.h"
#include "engine/decompile/simplify/simplify.h"

enum { SHORT_STRING = 16, MOST_NODES = 16, MOST_STORES = 24, MOST_BYTES = 32 };

bool idiom_is_at(const Value *address, const Value *object, int64_t offset) {
    Location a = ssa_location(address), b = ssa_location(object);
    return a.space == b.space && (uint64_t)a.offset == (uint64_t)b.offset + (uint64_t)offset &&
           (a.base == b.base || (a.base && b.base && cpp_is_same_pointer(a.base, b.base)));
}

bool idiom_is_field(const Value *value, const Value *object, int64_t offset) {
    return value->op == IR_LOAD && idiom_is_at(value->in[0], object, offset);
}

static Value *bare(Value *value) {
    while (value->op == IR_ZEXT || (value->op == IR_EXTRACT && !value->immediate))
        value = value->in[0];
    return value;
}

Value *idiom_emit(Folder *folder, Value *object, const Type *type, const char *name,
                  const Type *result, Value *argument) {
    Ssa *ssa = folder->ssa;
    Prototype *prototype = arena_new(ssa->arena, Prototype, 1);
    /* Any other object may be only the start of what its pointer leads to. */
    bool is_whole = object->op == SSA_FRAME || object->op == SSA_ADDRESS;
    vec_push(ssa->arena, &prototype->parameters.ports,
             {0, (uint8_t)ssa->word_size,
              is_whole ? type_pointer(ssa->arena, type, ssa->word_size)
                       : ssa->decompiler->void_pointer});
    if (result) vec_push(ssa->arena, &prototype->results.ports, {0, (uint8_t)result->size, result});
    MemberCall member = {1, name, NONE, .owner = type};
    Call call = {{NONE, NONE},
                 NULL,
                 &prototype->parameters,
                 .slots = arena_new(ssa->arena, uint32_t, 3),
                 .types = arena_new(ssa->arena, const Type *, 3),
                 .member = arena_copy(ssa->arena, &member, sizeof member)};
    Value *value = ssa_new(ssa, IR_CALL, 0, 4);
    value->count = 2 + (argument != NULL);
    value->call = arena_copy(ssa->arena, &call, sizeof call);
    value->in[0] = ssa_const(ssa, ssa->word_size, 0);
    value->in[1] = object;
    if (argument) value->in[2] = argument;
    call_set_results(value, &prototype->results);
    folder->has_changed = true;
    return ssa_append(ssa, value);
}

/* A test that tells a long string, whose text is on the heap, from a short one. */
typedef struct {
    Value *field; /* The load that it tests; NULL if it is no such test. */
    int64_t offset, data_offset;
    CppLibrary library;
    bool is_wide, holds_if_long;
} LengthTest;

static LengthTest as_length_test(const Folder *folder, Value *test) {
    int64_t word = folder->word;
    bool is_negated =
        ssa_is(test, IR_BOOL_NOT) || (ssa_is(test, IR_EQ) && ssa_is_number(test->in[1], 0));
    Value *flag = bare(
        is_negated || (ssa_is(test, IR_NE) && ssa_is_number(test->in[1], 0)) ? test->in[0] : test);
    if (folder->types->has_llvm && ssa_is_by_const(flag, IR_AND) && flag->in[1]->immediate == 1 &&
        bare(flag->in[0])->op == IR_LOAD && bare(flag->in[0])->size == 1)
        return (LengthTest){bare(flag->in[0]), 0, 2 * word, LIBRARY_LLVM, false, !is_negated};
    bool is_equality = ssa_is(test, IR_EQ) || ssa_is(test, IR_NE);
    for (unsigned side = 0; side < 2 && test->op >= IR_EQ && test->op <= IR_ULE && !test->lane;
         side++) {
        Value *own = bare(test->in[side]), *other = test->in[!side];
        if (is_equality && own->op == IR_LOAD && own->size == word &&
            idiom_is_at(other, own->in[0], 2 * word))
            return (LengthTest){own, .library = LIBRARY_GNU, .holds_if_long = test->op == IR_NE};
        if (is_equality || own->op != IR_LOAD || own->size != word || !ssa_is_const(other) ||
            folder->ssa->image->format != FORMAT_PE)
            continue;
        /* The least capacity of a long string. */
        uint64_t least = other->immediate + ((test->op == IR_ULT) == side);
        if (least == SHORT_STRING || least == SHORT_STRING / 2)
            return (LengthTest){
                own, SHORT_STRING + word, 0, LIBRARY_MICROSOFT, least < SHORT_STRING, side};
    }
    return (LengthTest){0};
}

/* At the cursor. */
static Value *string_tested(const Folder *folder, LengthTest test) {
    return ssa_with_const(folder->ssa, IR_ADD, test.field->in[0], -(uint64_t)test.offset);
}

static const Type *string_type(const Folder *folder, LengthTest test) {
    return folder->types->strings[test.library][test.is_wide];
}

/* c_str() and size() choose between the two forms. NULL if these values are neither. */
static Value *fold_choice(Folder *folder, Value *condition, Value *if_true, Value *if_false) {
    LengthTest test = as_length_test(folder, condition);
    if (!test.field || test.library == LIBRARY_GNU) return NULL;
    Value *if_long = test.holds_if_long ? if_true : if_false,
          *if_short = test.holds_if_long ? if_false : if_true;
    const Value *field = test.field->in[0];
    const Type *type = string_type(folder, test);
    if (idiom_is_field(if_long, field, test.data_offset - test.offset) &&
        if_long->size == folder->word &&
        idiom_is_at(if_short, field, (test.library == LIBRARY_LLVM) - test.offset))
        return idiom_emit(folder, string_tested(folder, test), type, "c_str",
                          type_member_at(type, (uint64_t)test.data_offset)->type, NULL);
    Value *halved = bare(if_short);
    if (test.library == LIBRARY_LLVM && idiom_is_field(if_long, field, folder->word) &&
        if_long->size == folder->word && ssa_is_by_const(halved, IR_SHR) &&
        bare(halved->in[0]) == test.field)
        return idiom_emit(folder, string_tested(folder, test), type, "size", type->members[1].type,
                          NULL);
    return NULL;
}

/* Whether nothing could have changed what a load of the cursor's node has read. */
static bool is_fresh(const Ssa *ssa, const Value *load) {
    const ValueVec *values = &ssa->cursor->values;
    for (uint32_t i = values->count; i-- && values->count - i < MOST_STORES;) {
        const Value *value = values->items[i];
        if (value == load) return true;
        if (ssa_has_effect(value) && !(value->op == IR_CALL && value->call->member && value->size &&
                                       value->call->member->owner))
            return false;
    }
    return false;
}

/* The distance from a vector's first pointer to its second, in elements. */
static Value *fold_vector_size(Folder *folder, const Value *value) {
    const Value *distance =
        ssa_is_by_const(value, IR_SAR) || ssa_is_by_const(value, IR_SHR) ? value->in[0] : NULL;
    if (!distance || value->size != folder->word || !ssa_is(distance, IR_SUB) ||
        value->in[1]->immediate > 8)
        return NULL;
    Value *end = distance->in[0], *begin = distance->in[1];
    if (begin->op != IR_LOAD || !idiom_is_field(end, begin->in[0], folder->word) ||
        !is_fresh(folder->ssa, begin) || !is_fresh(folder->ssa, end))
        return NULL;
    return idiom_emit(folder, begin->in[0], folder->types->vector, "size",
                      folder->types->strings[0][0]->members[1].type, NULL);
}

static void fold_values(Folder *folder, Node *node) {
    Ssa *ssa = folder->ssa;
    ValueVec old = ssa_reopen(ssa, node);
    vec_each (item, &old) {
        Value *value = *item, *folded = NULL;
        ssa->address = value->address;
        if (ssa_is(value, IR_SELECT)) {
            Value *field = as_length_test(folder, value->in[0]).field;
            if (field && is_fresh(ssa, field))
                folded = fold_choice(folder, value->in[0], value->in[1], value->in[2]);
        } else if (ssa_is_pure(value)) {
            folded = fold_vector_size(folder, value);
        }
        if (folded) ssa_replace(ssa, value, folded);
        if (!folded) ssa_append(ssa, value);
    }
}

/* The nodes on one side of a branch, up to where they join the other. */
typedef struct {
    Node *nodes[MOST_NODES], *join;
    uint32_t count, calls, stores;
    Value *call; /* The last that returns. */
} Arm;

static bool is_stop(const Node *node) {
    return !node->end && !node->successors.count;
}

static bool is_bare_return(const Node *node) {
    return node->end && node->end->op == IR_RETURN && !node->end->count;
}

/* False if it is too large, has a loop, or leads to several places. */
static bool find_arm(Node *branch, Node *first, Arm *arm) {
    *arm = (Arm){.join = first};
    if (first->predecessors.count != 1) return true;
    *arm = (Arm){{first}, .count = 1};
    for (uint32_t i = 0; i < arm->count; i++) {
        const Node *node = arm->nodes[i];
        if (node->loop != branch->loop ||
            (node->end && node->end->op != IR_BRANCH && !is_bare_return(node)))
            return false;
        vec_each (value, &node->values) {
            if ((*value)->op == IR_CALL) arm->calls++, arm->call = *value;
            arm->stores += (*value)->op != IR_CALL && ssa_has_effect(*value);
        }
        vec_each (next, &node->successors) {
            bool is_known = graph_position(&(NodeVec){arm->nodes, arm->count}, *next) != NONE;
            /* The runtime checks what is freed, and ends the program. */
            if (is_known || (is_stop(*next) && node->end)) continue;
            bool is_own = graph_dominates(first, *next);
            if (is_own ? arm->count == MOST_NODES : arm->join && arm->join != *next) return false;
            *(is_own ? &arm->nodes[arm->count++] : &arm->join) = *next;
        }
    }
    return true;
}

/* Whether what follows gets the same by this arm as straight from the branch. */
static bool leaves_no_trace(const Node *branch, const Arm *arm, const Node *other) {
    if (!arm->join) return is_bare_return(other) && !other->values.count;
    if (arm->join != other) return false;
    uint32_t direct = graph_position(&other->predecessors, branch);
    for (uint32_t i = 0; i < other->predecessors.count; i++) {
        if (!graph_dominates(arm->nodes[0], other->predecessors.items[i])) continue;
        vec_each (phi, &other->phis) {
            if ((*phi)->in[i] != (*phi)->in[direct]) return false;
        }
    }
    return true;
}

/* Microsoft keeps the real start of a large block just before the text. */
static bool comes_from(const Value *value, const Value *field, int64_t offset) {
    for (uint32_t i = 0; value->op == SSA_PHI && i < value->count; i++) {
        if (idiom_is_field(value->in[i], field, offset)) return true;
    }
    return idiom_is_field(value, field, offset);
}

static bool frees(const Ssa *ssa, const Value *call) {
    const char *name = cpp_callee_name(ssa, call);
    return text_starts_with(name, "operator delete") || text_starts_with(name, "sub_") ||
           strstr(name, "free");
}

static bool fold_destructor(Folder *folder, Node *node) {
    Ssa *ssa = folder->ssa;
    Value *condition = node->end->in[0];
    LengthTest test = as_length_test(folder, condition);
    const Type *type = test.field ? string_type(folder, test) : folder->types->vector;
    if (!test.field && (ssa_is(condition, IR_EQ) || ssa_is(condition, IR_NE)) &&
        ssa_is_number(condition->in[1], 0) && condition->in[0]->op == IR_LOAD)
        test = (LengthTest){condition->in[0], .holds_if_long = condition->op == IR_NE};
    Node *other = node->successors.items[test.holds_if_long];
    Arm arm;
    if (!test.field || !find_arm(node, node->successors.items[!test.holds_if_long], &arm) ||
        arm.calls != 1 || arm.stores || arm.call->count < 2 ||
        !comes_from(arm.call->in[1], test.field->in[0], test.data_offset - test.offset) ||
        !leaves_no_trace(node, &arm, other) || !frees(ssa, arm.call))
        return false;
    /* A vector is told from any other pointer by the size that it frees. */
    const Value *size = arm.call->count > 2 ? arm.call->in[2] : NULL;
    if (type == folder->types->vector &&
        !(size && ssa_is(size, IR_SUB) &&
          idiom_is_field(size->in[0], test.field->in[0], 2 * folder->word)))
        return false;
    if (test.library == LIBRARY_GNU && size && type != folder->types->vector &&
        !(ssa_is(size, IR_ADD) && ssa_is_number(size->in[1], 1)))
        type = folder->types->strings[LIBRARY_GNU][1];
    ssa->address = arm.call->address;
    idiom_emit(folder, string_tested(folder, test), type,
               arena_format(ssa->arena, "~%s", type->name + strlen("std::")), NULL, NULL);
    cpp_take_branch(ssa, node, other);
    return true;
}

/* Whether the side of a push_back that has no room left only makes some, and then goes on as the
 * other does. Either a call does that, or code that allocates and sets the pointers. */
static bool makes_room(Folder *folder, Node *node, Node *slow, Node *fast, const Value *end_field) {
    const Value *call = NULL;
    bool reloads = false;
    vec_each (item, &slow->values) {
        const Value *value = *item;
        if (!call && value->op == IR_CALL) call = value;
        for (int64_t offset = -folder->word; call && offset <= folder->word; offset += folder->word)
            reloads |= idiom_is_field(value, end_field, offset);
    }
    if (call && call->count > 2 && idiom_is_at(call->in[1], end_field, -folder->word) && !reloads &&
        !call->uses)
        return true;
    Arm quick, arm;
    if (!find_arm(node, fast, &quick) || !find_arm(node, slow, &arm) || !arm.calls || !quick.join ||
        quick.join != arm.join || quick.count != 1)
        return false;
    uint32_t way = graph_position(&quick.join->predecessors, fast);
    for (uint32_t i = 0; i < quick.join->predecessors.count; i++) {
        vec_each (phi, &quick.join->phis) {
            if (graph_dominates(slow, quick.join->predecessors.items[i]) &&
                (*phi)->in[i] != (*phi)->in[way])
                return false;
        }
    }
    bool sets_capacity = false;
    for (uint32_t i = 0; i < arm.count; i++) {
        vec_each (value, &arm.nodes[i]->values)
            sets_capacity |=
                (*value)->op == IR_STORE && idiom_is_at((*value)->in[0], end_field, folder->word);
    }
    return sets_capacity;
}

/* With room left, the element is stored and the end moves on. */
static bool fold_push_back(Folder *folder, Node *node) {
    Ssa *ssa = folder->ssa;
    const Value *test = node->end->in[0];
    if (test->op < IR_EQ || test->op > IR_ULE || test->in[0]->op != IR_LOAD ||
        test->in[1]->op != IR_LOAD)
        return false;
    bool is_swapped = idiom_is_field(test->in[0], test->in[1]->in[0], folder->word);
    Value *end = test->in[is_swapped], *effects[2] = {0};
    bool is_full_if_true = test->op == IR_EQ || test->op == IR_ULE;
    Node *fast = node->successors.items[is_full_if_true],
         *slow = node->successors.items[!is_full_if_true];
    if (!idiom_is_field(test->in[!is_swapped], end->in[0], folder->word) ||
        fast->predecessors.count != 1 || slow->predecessors.count != 1)
        return false;
    vec_each (value, &fast->values) {
        if (ssa_has_effect(*value) && !effects[1]) effects[effects[0] != NULL] = *value;
    }
    if (!effects[1] || effects[0]->op != IR_STORE || effects[1]->op != IR_STORE) return false;
    Value *stored = effects[effects[0]->in[0] != end], *moved = effects[effects[0]->in[0] == end];
    if (stored->in[0] != end || !idiom_is_at(moved->in[0], end->in[0], 0) ||
        moved->in[1]->uses != 1 || !makes_room(folder, node, slow, fast, end->in[0]))
        return false;
    ValueVec old = ssa_reopen(ssa, fast);
    vec_each (value, &old) {
        ssa->address = (*value)->address;
        if (*value == stored)
            idiom_emit(folder, ssa_with_const(ssa, IR_SUB, end->in[0], (uint64_t)folder->word),
                       folder->types->vector, "push_back", NULL, stored->in[1]);
        if (*value != stored && *value != moved) ssa_append(ssa, *value);
    }
    cpp_take_branch(ssa, node, fast);
    return true;
}

/* The same choice as a branch, where one side has to load. */
static bool fold_branching_choice(Folder *folder, Node *node) {
    Ssa *ssa = folder->ssa;
    Arm arms[2];
    uint32_t ways[2];
    for (unsigned i = 0; i < 2; i++) {
        if (!find_arm(node, node->successors.items[i], &arms[i]) || arms[i].count > 1 ||
            arms[i].calls || arms[i].stores || !arms[i].join || arms[i].join != arms[0].join ||
            (arms[i].count && arms[i].nodes[0]->end))
            return false;
        ways[i] =
            graph_position(&arms[i].join->predecessors, arms[i].count ? arms[i].nodes[0] : node);
    }
    bool is_settled = true, has_folded = false;
    vec_each (item, &arms[0].join->phis) {
        Value **in = (*item)->in,
              *folded = fold_choice(folder, node->end->in[0], in[ways[0]], in[ways[1]]);
        if (folded) in[ways[0]] = in[ways[1]] = folded;
        has_folded |= folded != NULL;
        is_settled &= in[ways[0]] == in[ways[1]];
    }
    if (has_folded && is_settled) cpp_take_branch(ssa, node, node->successors.items[0]);
    return has_folded && is_settled;
}

/* What a run of stores puts in the bytes of an object. */
typedef struct {
    uint8_t bytes[MOST_BYTES];
    uint64_t known; /* By byte. */
    Value *stores[MOST_STORES];
    uint32_t count;
    bool points_within; /* The first word has the address of the third. */
} Filling;

static void fill(const Folder *folder, Filling *filling, const Value *object, uint32_t size,
                 Value *store) {
    Location at = ssa_location(store->in[0]), start = ssa_location(object);
    uint64_t offset = (uint64_t)at.offset - (uint64_t)start.offset;
    const Value *stored = store->in[1];
    uint64_t length = store->op == SSA_TEXT ? stored->immediate : stored->size;
    if (at.base != start.base || at.space != start.space || offset >= size ||
        length > size - offset || filling->count == MOST_STORES)
        return;
    bool points_within = !offset && idiom_is_at(stored, object, 2 * folder->word);
    if (!points_within && !ssa_is_const(stored)) return;
    filling->points_within |= points_within;
    filling->stores[filling->count++] = store;
    size_t letters = store->op == SSA_TEXT ? strlen(store->name) : 0;
    for (uint64_t i = 0; i < length && !points_within; i++) {
        filling->bytes[offset + i] = store->op != SSA_TEXT ? (uint8_t)(stored->immediate >> 8 * i)
                                     : i < letters         ? (uint8_t)store->name[i]
                                                           : 0;
        filling->known |= (uint64_t)1 << (offset + i);
    }
}

/* UINT64_MAX if some byte of it is not known. */
static uint64_t number_in(const Filling *filling, int64_t offset, int64_t size) {
    uint64_t number = 0;
    memcpy(&number, filling->bytes + offset, (size_t)size);
    return ~(filling->known >> offset) & ((1u << size) - 1) ? UINT64_MAX : number;
}

/* The short text that the stores construct, or NULL. */
static const char *text_of(const Folder *folder, const Filling *filling, CppLibrary library) {
    int64_t word = folder->word,
            start = library == LIBRARY_GNU ? 2 * word : library == LIBRARY_LLVM;
    uint64_t length = library == LIBRARY_LLVM
                          ? number_in(filling, 0, 1) / 2
                          : number_in(filling, library == LIBRARY_GNU ? word : SHORT_STRING, word);
    if (length >= (library == LIBRARY_LLVM ? 3 * (uint64_t)word - 1 : SHORT_STRING) ||
        (library == LIBRARY_GNU && !filling->points_within))
        return NULL;
    for (uint64_t i = 0; i <= length; i++) {
        uint64_t letter = number_in(filling, start + (int64_t)i, 1);
        if (letter > '~' || !letter != (i == length)) return NULL;
    }
    return arena_text(folder->ssa->arena, (const char *)filling->bytes + start, length);
}

static bool is_store(const Value *value) {
    return (value->op == IR_STORE || value->op == SSA_TEXT) && !value->replacement;
}

/* A store that only a string's constructor makes starts a search among those around it. */
static void fold_construction(Folder *folder, const ValueVec *old, uint32_t at) {
    Ssa *ssa = folder->ssa;
    Value *mark = old->items[at];
    bool is_gnu = idiom_is_at(mark->in[1], mark->in[0], 2 * folder->word);
    bool is_wide =
        ssa->image->format == FORMAT_PE && ssa_is_number(mark->in[1], SHORT_STRING / 2 - 1);
    bool is_llvm = folder->types->has_llvm && mark->in[1]->size == 1 && ssa_is_const(mark->in[1]) &&
                   mark->in[1]->immediate > 2 && mark->in[1]->immediate % 2 == 0;
    if (!is_gnu && !is_llvm &&
        !(ssa->image->format == FORMAT_PE && mark->in[1]->size == folder->word &&
          (is_wide || ssa_is_number(mark->in[1], SHORT_STRING - 1))))
        return;
    CppLibrary library = is_gnu ? LIBRARY_GNU : is_llvm ? LIBRARY_LLVM : LIBRARY_MICROSOFT;
    const Type *type = folder->types->strings[library][is_wide];
    Value *object = is_gnu || is_llvm ? mark->in[0]
                                      : ssa_with_const(ssa, IR_SUB, mark->in[0],
                                                       (uint64_t)(SHORT_STRING + folder->word));
    uint32_t first = at, end = at;
    while (first && at - first < MOST_STORES && old->items[first - 1]->op != IR_CALL) first--;
    while (end < old->count && end - at < MOST_STORES && old->items[end]->op != IR_CALL) end++;
    Filling filling = {0};
    for (uint32_t i = first; i < end; i++) {
        if (is_store(old->items[i])) fill(folder, &filling, object, type->size, old->items[i]);
    }
    const char *text = ssa->image->big_endian ? NULL : text_of(folder, &filling, library);
    if (!text || (is_wide && *text)) return;
    for (uint32_t i = 0; i < filling.count; i++)
        ssa_replace(ssa, filling.stores[i], ssa_undefined(ssa, 1));
    /* Microsoft's destructor leaves an empty string behind. */
    const Value *before = first ? old->items[first - 1] : NULL;
    const MemberCall *member = before && before->op == IR_CALL ? before->call->member : NULL;
    if (!*text && member && member->owner && *member->name == '~' &&
        idiom_is_at(before->in[1], object, 0))
        return;
    ((MemberCall *)idiom_emit(folder, object, type, "", NULL, NULL)->call->member)->literal = text;
}

/* libstdc++ sets the size to 0, and then the first letter. */
static void fold_clear(Folder *folder, const ValueVec *old, uint32_t at) {
    Ssa *ssa = folder->ssa;
    Value *size = old->items[at], *end = NULL;
    if (!ssa_is_number(size->in[1], 0) || size->in[1]->size != folder->word ||
        ssa->image->format != FORMAT_ELF)
        return;
    for (uint32_t i = at + 1; !end && i < MIN(old->count, at + MOST_STORES); i++) {
        if (ssa_has_effect(old->items[i])) end = old->items[i];
    }
    if (!end || end->op != IR_STORE || end->in[1]->size != 1 || !ssa_is_number(end->in[1], 0) ||
        !idiom_is_field(end->in[0], size->in[0], -folder->word))
        return;
    idiom_emit(folder, ssa_with_const(ssa, IR_SUB, size->in[0], (uint64_t)folder->word),
               folder->types->strings[LIBRARY_GNU][0], "clear", NULL, NULL);
    ssa_replace(ssa, size, ssa_undefined(ssa, 1));
    ssa_replace(ssa, end, ssa_undefined(ssa, 1));
}

static void fold_stores(Folder *folder, Node *node) {
    Ssa *ssa = folder->ssa;
    ValueVec old = ssa_reopen(ssa, node);
    for (uint32_t i = 0; i < old.count; i++) {
        ssa->address = old.items[i]->address;
        if (old.items[i]->op == IR_STORE && is_store(old.items[i]))
            fold_construction(folder, &old, i);
        if (old.items[i]->op == IR_STORE && is_store(old.items[i])) fold_clear(folder, &old, i);
        ssa_append(ssa, old.items[i]);
    }
}

static bool fold_branch(Folder *folder, Node *node) {
    if (node->index == NONE || !node->end || node->end->op != IR_BRANCH) return false;
    folder->ssa->cursor = node;
    folder->ssa->address = node->end->address;
    return idiom_fold_check(folder, node) || fold_destructor(folder, node) ||
           fold_branching_choice(folder, node) || fold_push_back(folder, node);
}

void cpp_fold_idioms(Ssa *ssa) {
    Folder folder = {ssa, cpp_library_types(ssa->decompiler), ssa->word_size};
    for (uint32_t i = 0, count = ssa->values.count;
         i < count && ssa->work.budget > 256 * (int64_t)count; i++) {
        if (ssa->values.items[i]->op != IR_CALL) continue;
        idiom_fold_long_construction(&folder, ssa->values.items[i]);
        idiom_fold_newline(&folder, ssa->values.items[i]);
    }
    if (folder.has_changed) simplify_branches(ssa), ssa_sweep(ssa);
    vec_each (call, &folder.measures) {
        if (!(*call)->uses && !(*call)->replacement)
            ssa_replace(ssa, *call, ssa_undefined(ssa, (*call)->size));
    }
    if (folder.measures.count) ssa_sweep(ssa);
    NodeVec nodes = {arena_copy(ssa->arena, ssa->nodes.items, ssa->nodes.count * sizeof(Node *)),
                     ssa->nodes.count};
    /* Each fold sorts the graph again, which a huge function cannot afford for all. */
    for (uint32_t i = nodes.count; i-- && ssa->work.budget > 256 * (int64_t)ssa->values.count;)
        fold_branch(&folder, nodes.items[i]);
    if (folder.has_changed) simplify_branches(ssa), ssa_sweep(ssa);
    vec_each (node, &ssa->nodes) {
        fold_values(&folder, *node);
        fold_stores(&folder, *node);
    }
    ssa_sweep(ssa);
}
