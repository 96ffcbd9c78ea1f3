/* Where a call goes: to a model, into the sample's own code, or nowhere. */
#include "base/words.h"
#include "engine/unpack/managed/machine.h"

enum { MOST_BASES = 16, MOST_FAILURES = 24, MOST_PASSED = 8, STATIC = 0xff };

Object *call_data(const Call *call, uint32_t index) {
    return index < call->count ? object_with_data(call->values[index]) : NULL;
}

bool call_number(const Call *call, uint32_t index, int64_t *number) {
    if (index >= call->count || !value_is_integer(call->values[index])) return false;
    *number = call->values[index].number;
    return true;
}

bool call_part(const Call *call, uint32_t index, const Object *whole, Bytes *part) {
    if (!whole) return false;
    int64_t length = (int64_t)object_length(whole), start = 0, width = (int64_t)object_width(whole);
    if (index < call->count && !call_number(call, index, &start)) return false;
    if (start < 0 || start > length) return false;
    int64_t count = length - start;
    if (index + 1 < call->count && !call_number(call, index + 1, &count)) return false;
    if (count < 0 || count > length - start) return false;
    *part = (Bytes){whole->data + start * width, (size_t)(count * width)};
    call->machine->steps_left -= (int64_t)part->size / 16;
    return true;
}

bool call_is_on_span(const Call *call) {
    return text_ends_with(call->class, "Span`1") && !call_is(call, ".ctor");
}

bool call_is(const Call *call, const char *methods) {
    return words_contain(methods, call->member->name);
}

static const char *class_of(const CilMember *member) {
    const CilType *owner = member->owner;
    const char *plain = owner ? cil_type_plain_name(owner->kind) : NULL;
    if (plain || !owner || !owner->named) return plain ? plain : "";
    const char *space = (owner->named->outer ? owner->named->outer : owner->named)->space;
    return text_starts_with(space, "System") || text_starts_with(space, "Microsoft.VisualBasic")
               ? owner->named->name
               : "";
}

static const ModelRow *find_model(Machine *machine, const Call *call) {
    static const ModelRow *const tables[] = {text_models,   array_models,      stream_models,
                                             cipher_models, collection_models, runtime_models};
    unsigned kind = call->self ? call->self->kind : STATIC;
    uint64_t key = (uint64_t)kind << 32 | call->member->token;
    uint32_t index = map_get(&machine->model_index, key);
    if (index != NONE) return machine->models.items[index];
    const ModelRow *found = NULL;
    for (size_t i = 0; i < COUNT_OF(tables) && *call->class; i++) {
        for (const ModelRow *row = tables[i]; row->run && !found; row++) {
            if ((row->classes ? !call->self && words_contain(row->classes, call->class)
                              : row->kind == kind) &&
                call_is(call, row->methods))
                found = row;
        }
    }
    map_put(&machine->scratch, &machine->model_index, key, machine->models.count);
    vec_push(&machine->scratch, &machine->models, found);
    return found;
}

/* True if a call of the class library only rearranges constant text or bytes. */
static bool rearranges_constants(const Call *call) {
    enum { SHORTEST = 16 };
    if (!words_contain("String|Strings|Regex|Enumerable|Uri|WebUtility|HttpUtility", call->class))
        return false;
    bool has_data = false;
    for (uint32_t i = !call->member->has_this; i <= call->count; i++) {
        Value value = i ? call->values[i - 1] : call->receiver;
        const Object *data = object_with_data(value);
        if (!value_is_informative(value) && !value.marks) return false;
        has_data |= data ? object_length(data) >= SHORTEST : !value.kind;
    }
    return has_data;
}

/* What is not modelled may change what it is given. Its name tells whether that is likely. */
static Value skip(Call *call) {
    static const char *const writers[] = {"Read", "Get", "Fill",  "Copy",
                                          "Next", "Rec", "Trans", "Sort"};
    const char *name = call->member->name;
    Value result = {VALUE_UNKNOWN, rearranges_constants(call) ? WAS_DATA : 0};
    bool may_write = call->member->definition;
    for (size_t i = 0; i < COUNT_OF(writers); i++) may_write |= text_starts_with(name, writers[i]);
    for (uint32_t i = 0; i < call->count; i++) {
        const Object *object = value_object(call->values[i]);
        if (!call->member->definition || !machine_body(call->machine, call->member->definition))
            machine_notice(call->machine, call->values[i], true);
        call->machine->lost += call->values[i].kind && call->values[i].marks & WAS_ENCIPHERED;
        if (may_write || !object || object->kind != OBJECT_ARRAY) value_spoil(call->values[i]);
    }
    if (!text_starts_with(name, "get_") && !text_starts_with(name, "To") &&
        !call_is(call,
                 "Dispose|Close|Flush|Clear|GetType|GetHashCode|Equals|Contains|GetEnumerator"))
        value_spoil(call->receiver);
    return result;
}

const CilMember *class_method(const CilClass *class, const char *name) {
    enum { MOST_METHODS = 32 };
    const CilMember *found = NULL;
    for (uint32_t i = 0; class && i < MIN(class->methods.count, MOST_METHODS); i++) {
        const CilMember *method = class->methods.items[i];
        if (method->has_this && !method->parameters.count && text_ends_with(method->name, name) &&
            (!found || found->type->kind == ELEMENT_OBJECT))
            found = method;
    }
    return found;
}

static const CilMember *overrider(Machine *machine, const Object *self, const CilMember *member) {
    const CilClass *class = self ? self->class : NULL;
    for (unsigned i = 0; class && i < MOST_BASES; i++) {
        machine->steps_left -= class->methods.count / 4;
        vec_each (method, &class->methods) {
            if ((*method)->has_this && (*method)->parameters.count == member->parameters.count &&
                ((*method)->overridden == member ||
                 (text_equal((*method)->name, member->name) &&
                  cil_types_equal((*method)->parameters, member->parameters))))
                return *method;
        }
        class = class->base ? class->base->named : NULL;
    }
    return NULL;
}

bool machine_follow(Machine *machine, const CilMember *method, Value *arguments, Value *result) {
    Frame frame;
    Value *top = machine->top;
    machine->stop = "its calls go too deep, or it has no code";
    bool has_returned = machine_enter(machine, &frame, method, arguments) &&
                        machine_run(machine, &frame) == RAN_TO_RETURN;
    machine->top = top;
    *result = has_returned ? frame.result : UNKNOWN;
    return has_returned;
}

/* It would make text or bytes, with XOR or of the numbers that were lost while it ran. */
static bool is_like_decoder(const CilMember *method, const Body *body, uint64_t lost) {
    enum { FEWEST_LOST = 8 };
    return (body->has_xor || lost >= FEWEST_LOST) &&
           (method->type->kind == ELEMENT_STRING ||
            (method->type->kind == ELEMENT_VECTOR && body->narrows));
}

/* A method that is given nothing is explored once, in the order in which the program would run, so
 * that a decoder that works in place does not undo itself. */
static Value call_own(Call *call, const CilMember *method, Value *arguments) {
    Machine *machine = call->machine;
    Body *body = machine_body(machine, method);
    uint32_t count = method->parameters.count + method->has_this, known = 0;
    if (!body || count != call->count + call->member->has_this) return skip(call);
    machine_initialise(machine, method->home);
    for (uint32_t i = 0; i < count; i++) known += value_is_informative(arguments[i]);
    if (!known && !body->is_explored && !method->parameters.count)
        return machine_explore(machine, method);
    if (!known &&
        (body->is_uncertain || method->parameters.count || method->type->kind == ELEMENT_VOID))
        return UNKNOWN;
    if (body->failures >= MOST_FAILURES) return skip(call);
    uint64_t work = machine->work, lost = machine->lost, site = machine->at;
    Value result;
    bool has_returned = machine_follow(machine, method, arguments, &result);
    if (known && known == count && is_like_decoder(method, body, machine->lost - lost) &&
        !value_is_informative(result))
        machine->unfinished = site;
    if (has_returned) {
        body->failures = 0;
        return result;
    }
    body->failures++;
    /* A few stores are bookkeeping. */
    if (machine->work > work + 8 && known == count && !machine->unfinished)
        machine->unfinished = site;
    machine->at = site;
    if (call->self) call->self->is_vague = true;
    return skip(call);
}

Value machine_invoke(Machine *machine, const Object *delegate, const Value *values,
                     uint32_t count) {
    if (!delegate || delegate->kind != OBJECT_DELEGATE || count >= MOST_PASSED ||
        delegate->held.member->parameters.count != count || machine->depth > 2 * MOST_BASES)
        return UNKNOWN;
    const CilMember *method = delegate->held.member;
    Value arguments[MOST_PASSED] = {value_of(delegate->first)};
    memcpy(arguments + method->has_this, values, count * sizeof(Value));
    machine->depth++;
    Value result = machine_call(machine, method, arguments, IL_CALL);
    machine->depth--;
    return result;
}

static Value construct(Call *call, Value *arguments) {
    Machine *machine = call->machine;
    const CilMember *own = call->member->definition;
    bool is_delegate = call->count == 2 && call->values[1].kind == VALUE_MEMBER;
    if (!own && !is_delegate) return skip(call);
    Object *object =
        object_new(machine, is_delegate ? OBJECT_DELEGATE : OBJECT_INSTANCE, ELEMENT_OBJECT, 0);
    if (!object) return UNKNOWN;
    if (is_delegate) {
        object->first = value_object(call->values[0]);
        object->held = call->values[1];
        return value_of(object);
    }
    object->class = own->home;
    arguments[0] = value_of(call->self = object);
    call_own(call, own, arguments);
    return value_of(object);
}

Value machine_call(Machine *machine, const CilMember *member, Value *arguments, IlKind how) {
    Call call = {machine, member, class_of(member), arguments + member->has_this,
                 member->parameters.count};
    if (member->has_this) call.receiver = arguments[0];
    const Object *held =
        call.receiver.kind == VALUE_SLOT ? value_object(*call.receiver.slot) : NULL;
    bool is_struct = held && (held->kind == OBJECT_ENUMERATOR || call_is_on_span(&call) ||
                              held->kind == OBJECT_TASK);
    if (call.receiver.kind == VALUE_SLOT && call.receiver.slot->kind == VALUE_OBJECT &&
        (how == IL_CALL_VIRTUAL || is_struct))
        call.receiver = *call.receiver.slot;
    call.self = value_object(call.receiver);
    if (call.self && call.self->kind == OBJECT_DELEGATE && call_is(&call, "Invoke"))
        return machine_invoke(machine, call.self, call.values, call.count);
    const ModelRow *model = find_model(machine, &call);
    if (model) {
        Value result = model->run(&call);
        if (!result.kind && rearranges_constants(&call)) result.marks = WAS_DATA;
        return result;
    }
    if (how == IL_NEW) return construct(&call, arguments);
    const CilMember *own = member->definition;
    if (how == IL_CALL_VIRTUAL && (!own || own->flags & METHOD_VIRTUAL))
        own = overrider(machine, call.self, member);
    return own ? call_own(&call, own, arguments) : skip(&call);
}

void machine_initialise(Machine *machine, const CilClass *class) {
    if (!class || !class->is_defined || machine->is_initialised[token_row(class->token)]) return;
    machine->is_initialised[token_row(class->token)] = true;
    vec_each (method, &class->methods) {
        if (text_equal((*method)->name, ".cctor")) machine_explore(machine, *method);
    }
}

Value machine_instance(Machine *machine, const CilClass *class) {
    if (!class || !class->is_defined) return UNKNOWN;
    Object **instance = &machine->instances[token_row(class->token)];
    if (*instance) return value_of(*instance);
    *instance = object_new(machine, OBJECT_INSTANCE, ELEMENT_OBJECT, 0);
    if (!*instance) return UNKNOWN;
    (*instance)->class = class;
    (*instance)->is_vague = true;
    vec_each (method, &class->methods) {
        if (text_equal((*method)->name, ".ctor")) machine_explore(machine, *method);
    }
    return value_of(*instance);
}
