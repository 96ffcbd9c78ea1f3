/* Runs the instructions of one frame. */
#include "engine/unpack/managed/machine.h"

enum { DEEPEST = 48, STACK_ROOM = 48, MOST_OPERATIONS = 1 << 20 };

static uint32_t index_at(const Body *body, uint64_t address) {
    uint32_t low = 0, high = body->operations.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (body->operations.items[middle].address < address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void link_targets(Machine *machine, Body *body, Operation *operation) {
    bool is_switch = operation->is.kind == IL_SWITCH;
    uint32_t count = is_switch ? (uint32_t)operation->is.operand : 1;
    uint32_t *targets = arena_new(&machine->scratch, uint32_t, count);
    CilInstruction instruction = {0};
    if (is_switch) cil_decode(machine->image, operation->address, &instruction);
    for (uint32_t i = 0; i < count; i++)
        targets[i] = index_at(body, is_switch ? cil_case_target(machine->image, &instruction, i)
                                              : operation->is.operand);
    operation->targets = targets;
}

static bool narrows(const IlOperation *is) {
    return is->kind == IL_CONVERT && (is->element == ELEMENT_U1 || is->element == ELEMENT_U2);
}

Body *machine_body(Machine *machine, const CilMember *method) {
    if (!method || method->token >> 24 != TABLE_METHOD) return NULL;
    Body **known = &machine->bodies[token_row(method->token)];
    if (*known) return (*known)->operations.count ? *known : NULL;
    Body *body = *known = arena_new(&machine->scratch, Body, 1);
    CilBody code = cil_body(machine->image->assembly, method->token);
    CilInstruction instruction;
    for (uint64_t at = code.code;
         at - code.code < code.size && machine->bytes_left > 0 &&
         body->operations.count < MOST_OPERATIONS && cil_decode(machine->image, at, &instruction);
         at += instruction.length) {
        machine->bytes_left -=
            MIN(machine->bytes_left, (int64_t)(sizeof(Operation) + instruction.length));
        vec_push(&machine->scratch, &body->operations, {il_operation(&instruction), at});
    }
    vec_each (operation, &body->operations) {
        body->has_xor |= operation->is.kind == IL_BINARY && operation->is.sign == IL_XOR;
        body->narrows |= narrows(&operation->is);
        if (operation->is.kind >= IL_JUMP && operation->is.kind <= IL_SWITCH)
            link_targets(machine, body, operation);
    }
    CilHandler handler;
    for (uint32_t i = 0;
         machine->steps_left-- > 0 && cil_handler(machine->image, &code, i, &handler); i++)
        vec_push(&machine->scratch, &body->handlers,
                 {index_at(body, handler.guarded.address),
                  index_at(body, handler.guarded.address + handler.guarded.size),
                  index_at(body, handler.handler.address), handler.kind == CIL_FINALLY});
    body->locals = catalog_locals(machine->catalog, code.locals);
    return body->operations.count ? body : NULL;
}

bool machine_enter(Machine *machine, Frame *frame, const CilMember *method,
                   const Value *arguments) {
    Body *body = machine_body(machine, method);
    uint32_t count = method->parameters.count + method->has_this;
    if (!body || machine->depth >= DEEPEST ||
        (size_t)(machine->end - machine->top) < (size_t)count + body->locals.count + STACK_ROOM)
        return false;
    *frame = (Frame){method,
                     body,
                     machine->top,
                     machine->top + count,
                     machine->top + count + body->locals.count,
                     count,
                     .room = STACK_ROOM};
    machine->top = frame->stack + STACK_ROOM;
    machine->steps_left -= count + body->locals.count;
    frame->is_closed = true;
    for (uint32_t i = 0; i < count; i++) {
        frame->arguments[i] = arguments ? arguments[i] : UNKNOWN;
        frame->is_closed &= value_is_informative(frame->arguments[i]);
    }
    frame->is_closed |= !arguments && text_equal(method->name, "Main");
    for (uint32_t i = 0; i < body->locals.count; i++)
        frame->locals[i] = value_default(body->locals.items[i]);
    return true;
}

static void push(Frame *frame, Value value) {
    frame->stack[MIN(frame->depth, frame->room - 1)] = value;
    frame->depth += frame->depth < frame->room;
}

static Value pop(Frame *frame) {
    return frame->depth ? frame->stack[--frame->depth] : UNKNOWN;
}

static Ran fail(Machine *machine, const char *why) {
    machine->stop = why;
    machine->stopped_at = machine->at;
    return RAN_TO_FAILURE;
}

static Value address_of(Value *slot) {
    return slot ? (Value){VALUE_SLOT, .slot = slot} : UNKNOWN;
}

static Element element_meant(const Machine *machine, const IlOperation *is) {
    return is->element ? is->element
                       : element_of(catalog_type(machine->catalog, (uint32_t)is->operand));
}

static Value load(Value place, Element element) {
    if (place.kind == VALUE_SLOT) return value_convert(*place.slot, element, false);
    return place.kind == VALUE_POINTER ? object_load(place.object, place.offset, element) : UNKNOWN;
}

static void store(Machine *machine, Value place, Element element, Value value) {
    if (place.kind == VALUE_SLOT) *place.slot = value_convert(value, element, false);
    if (place.kind == VALUE_POINTER)
        object_store(machine, place.object, place.offset, element, value);
}

/* Takes an array and an index. One that is out of range would throw. */
static bool pop_item(Frame *frame, bool is_written, Value *place) {
    Value index = pop(frame), array = pop(frame);
    Object *object = value_object(array);
    *place = UNKNOWN;
    if (!object || object->kind != OBJECT_ARRAY) return true;
    if (!value_is_integer(index)) {
        object->is_spoilt = is_written;
        return true;
    }
    *place = (Value){VALUE_POINTER, 0, (uint32_t)((size_t)index.number * object_width(object)),
                     .object = object};
    return (uint64_t)index.number < object_length(object);
}

static Value *variable(Frame *frame, const IlOperation *is) {
    bool is_argument = is->kind <= IL_STORE_ARGUMENT;
    uint32_t count = is_argument ? frame->argument_count : frame->body->locals.count;
    return is->operand < count ? (is_argument ? frame->arguments : frame->locals) + is->operand
                               : NULL;
}

static Element element_of_variable(const Frame *frame, const IlOperation *is) {
    return is->kind == IL_STORE_LOCAL ? element_of(frame->body->locals.items[is->operand])
                                      : ELEMENT_OBJECT;
}

/* A struct is an instance that is made when a field of it is first touched. */
static Value *field_of(Machine *machine, Frame *frame, const IlOperation *is) {
    const CilMember *field = catalog_member(machine->catalog, (uint32_t)is->operand);
    if (is->kind >= IL_LOAD_STATIC) return field ? machine_field(machine, NULL, field) : NULL;
    Value owner = pop(frame);
    if (owner.kind == VALUE_SLOT) {
        if (owner.slot->kind == VALUE_OBJECT && !owner.slot->object)
            *owner.slot = value_of(object_new(machine, OBJECT_INSTANCE, ELEMENT_OBJECT, 0));
        owner = *owner.slot;
    }
    Object *object = value_object(owner);
    if (field && field->definition && object && object->kind == OBJECT_INSTANCE && !object->class)
        object->class = field->definition->home;
    return field && object ? machine_field(machine, object, field) : NULL;
}

/* Compilers point a span at data in the file. */
static Value static_address(Machine *machine, Frame *frame, const IlOperation *is) {
    const CilMember *field = catalog_member(machine->catalog, (uint32_t)is->operand);
    Value *slot = field_of(machine, frame, is);
    if (!slot || !field->definition || !field->definition->data.size ||
        element_of(field->type) != ELEMENT_OBJECT)
        return address_of(slot);
    Bytes data = field->definition->data;
    Object *array = value_object(*slot);
    if (!array && (array = object_from(machine, OBJECT_ARRAY, ELEMENT_U1, data, NULL)))
        array->source = machine_place_of(machine, data);
    return value_convert(*slot = value_of(array), ELEMENT_NINT, false);
}

static Value literal(Machine *machine, uint32_t token) {
    uint32_t index = map_get(&machine->string_index, token);
    if (index != NONE) return value_of(machine->strings.items[index]);
    Bytes units = assembly_user_string(machine->image->assembly, token_row(token));
    Object *string = object_from(machine, OBJECT_STRING, ELEMENT_CHAR,
                                 bytes_slice(units, 0, units.size & ~(size_t)1), NULL);
    if (string) string->source = machine_place_of(machine, units);
    map_put(&machine->scratch, &machine->string_index, token, machine->strings.count);
    vec_push(&machine->scratch, &machine->strings, string);
    return value_of(string);
}

static Value number(const IlOperation *is) {
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } given = {is->operand};
    if (is->element == ELEMENT_I4) return value_int((int64_t)is->operand);
    if (is->element == ELEMENT_I8) return (Value){VALUE_LONG, .number = (int64_t)is->operand};
    return (Value){VALUE_REAL, .real = is->element == ELEMENT_R4 ? given.narrow : given.wide};
}

static Value new_array(Machine *machine, Element element, Value length) {
    if (!value_is_integer(length) || (uint64_t)length.number > INT32_MAX) return UNKNOWN;
    size_t width = cil_element_size(element) ? cil_element_size(element) : sizeof(Value);
    Object *array = object_new(machine, OBJECT_ARRAY, element, (size_t)length.number * width);
    for (size_t at = 0; array && width == sizeof(Value) && at < array->size; at += width)
        memcpy(array->data + at, &(Value){VALUE_OBJECT}, width);
    return value_of(array);
}

static Value box(Machine *machine, Element element, Value value) {
    if (!value_is_integer(value)) return value.kind == VALUE_OBJECT ? value : UNKNOWN;
    Object *boxed = object_new(machine, OBJECT_BOX, element, 0);
    if (boxed) boxed->held = value;
    return value_of(boxed);
}

static Value token(Machine *machine, uint32_t token) {
    const CilMember *member = catalog_member(machine->catalog, token);
    if (member) return (Value){VALUE_MEMBER, .member = member};
    return token >> 24 == TABLE_TYPE_DEF ? value_of(machine->own_assembly) : UNKNOWN;
}

static bool call(Machine *machine, Frame *frame, const IlOperation *is) {
    const CilMember *member = catalog_member(machine->catalog, (uint32_t)is->operand);
    bool is_new = is->kind == IL_NEW;
    if (is->kind == IL_CALL_INDIRECT) pop(frame);
    if (!member || member->is_field) return false;
    uint32_t count = member->parameters.count + (member->has_this && !is_new);
    if (count > frame->depth || (is_new && frame->depth == frame->room)) return false;
    frame->depth -= count;
    Value *arguments = frame->stack + frame->depth;
    if (is_new) memmove(arguments + 1, arguments, count * sizeof(Value));
    if (is_new) arguments[0] = UNKNOWN;
    uint64_t at = machine->at;
    Value result = is->kind == IL_CALL_INDIRECT || (is_new && !member->has_this)
                       ? UNKNOWN
                       : machine_call(machine, member, arguments, is->kind);
    machine->at = at;
    if (frame->search) machine_notice(machine, result, false);
    if (is_new || member->type->kind != ELEMENT_VOID) push(frame, result);
    return true;
}

/* `choice` is the number of a target, or past them to go on. False if the path ends. */
static bool branch(Machine *machine, Frame *frame, const Operation *operation, Value choice) {
    uint32_t count = operation->is.kind == IL_SWITCH ? (uint32_t)operation->is.operand : 1;
    if (frame->search) {
        for (uint32_t i = count; i--;) search_postpone(machine, frame, operation->targets[i]);
        search_postpone(machine, frame, frame->next);
        frame->body->is_uncertain |= !value_is_integer(choice);
    }
    if (value_is_integer(choice) && (uint64_t)choice.number < count)
        frame->next = operation->targets[choice.number];
    return value_is_integer(choice);
}

static Value choice_of(Frame *frame, const IlOperation *is) {
    Value value = pop(frame);
    if (is->kind == IL_SWITCH) return value;
    if (is->kind == IL_IF) value = value_combine(is, pop(frame), value);
    return value.kind ? value_int((value.number != 0) == (is->kind == IL_IF_FALSE)) : UNKNOWN;
}

static bool leave(Machine *machine, Frame *frame, uint32_t target) {
    uint32_t from = frame->next - 1;
    struct Search *search = frame->search;
    bool has_failed = false;
    frame->search = NULL;
    machine->steps_left -= frame->body->handlers.count;
    vec_each (handler, &frame->body->handlers) {
        if (!handler->is_finally || from < handler->first || from >= handler->end ||
            (target >= handler->first && target < handler->end))
            continue;
        frame->depth = 0;
        frame->next = handler->start;
        /* One that tests what is not known, as `using` does, spoils nothing by being cut short. */
        has_failed |= machine->depth >= DEEPEST;
        if (!has_failed) machine_run(machine, frame);
    }
    frame->search = search;
    frame->depth = 0;
    frame->next = target;
    return !has_failed;
}

/* The instructions that always go on to the next. */
static void run_plain(Machine *machine, Frame *frame, const IlOperation *is) {
    Value top = UNKNOWN, *slot;
    Object *object;
    switch (is->kind) {
    case IL_LOAD_ARGUMENT:
    case IL_LOAD_LOCAL: top = (slot = variable(frame, is)) ? *slot : UNKNOWN; break;
    case IL_ARGUMENT_ADDRESS:
    case IL_LOCAL_ADDRESS: top = address_of(variable(frame, is)); break;
    case IL_STORE_ARGUMENT:
    case IL_STORE_LOCAL:
        top = pop(frame);
        if ((slot = variable(frame, is)))
            *slot = value_convert(top, element_of_variable(frame, is), false);
        return;
    case IL_NULL: top.kind = VALUE_OBJECT; break;
    case IL_NUMBER: top = number(is); break;
    case IL_STRING: top = literal(machine, (uint32_t)is->operand); break;
    case IL_DUPLICATE: push(frame, top = pop(frame)); break;
    case IL_POP: pop(frame); return;
    case IL_VIRTUAL_FUNCTION: pop(frame); /* fallthrough */
    case IL_FUNCTION:
    case IL_TOKEN: top = token(machine, (uint32_t)is->operand); break;
    case IL_LOAD_FIELD:
    case IL_LOAD_STATIC: top = (slot = field_of(machine, frame, is)) ? *slot : UNKNOWN; break;
    case IL_FIELD_ADDRESS: top = address_of(field_of(machine, frame, is)); break;
    case IL_STATIC_ADDRESS: top = static_address(machine, frame, is); break;
    case IL_STORE_FIELD:
    case IL_STORE_STATIC:
        top = pop(frame);
        if ((slot = field_of(machine, frame, is))) *slot = top;
        if (is->kind == IL_STORE_STATIC) machine_notice(machine, top, false);
        return;
    case IL_BINARY: top = pop(frame), top = value_combine(is, pop(frame), top); break;
    case IL_NEGATE:
        top = value_combine(&(IlOperation){.sign = IL_SUBTRACT}, value_int(0), pop(frame));
        break;
    case IL_COMPLEMENT:
        top = value_combine(&(IlOperation){.sign = IL_SUBTRACT}, value_int(-1), pop(frame));
        break;
    case IL_CONVERT:
        top = pop(frame);
        if (!top.kind && top.marks & WAS_XORED && narrows(is) && frame->is_closed)
            machine->unfinished = machine->at;
        top = value_convert(top, is->element, is->is_unsigned);
        break;
    case IL_LOAD: top = load(pop(frame), element_meant(machine, is)); break;
    case IL_STORE:
        top = pop(frame), store(machine, pop(frame), element_meant(machine, is), top);
        return;
    case IL_CLEAR:
        top = value_default(catalog_type(machine->catalog, (uint32_t)is->operand));
        store(machine, pop(frame), element_meant(machine, is), top);
        return;
    case IL_BOX: top = box(machine, element_meant(machine, is), pop(frame)); break;
    case IL_UNBOX_VALUE:
        object = value_object(top = pop(frame));
        if (object && object->kind == OBJECT_BOX) top = object->held;
        break;
    case IL_AS:
        /* It is taken to succeed only for what decoders cast: bytes and text. */
        object = value_object(top = pop(frame));
        if (!object || (object->kind != OBJECT_STRING && object->kind != OBJECT_ARRAY) ||
            catalog_type(machine->catalog, (uint32_t)is->operand)->kind !=
                (object->kind == OBJECT_STRING ? ELEMENT_STRING : ELEMENT_VECTOR))
            top = UNKNOWN;
        break;
    case IL_NEW_ARRAY: top = new_array(machine, element_meant(machine, is), pop(frame)); break;
    case IL_ALLOCATE:
        top = value_convert(new_array(machine, ELEMENT_U1, pop(frame)), ELEMENT_NINT, false);
        break;
    case IL_LENGTH:
        top = pop(frame);
        top = top.kind == VALUE_OBJECT && top.object && top.object->kind == OBJECT_ARRAY &&
                      !top.object->is_spoilt
                  ? value_int((int64_t)object_length(top.object))
                  : UNKNOWN;
        break;
    case IL_SIZE:
        top = value_int(cil_element_size(element_meant(machine, is)));
        if (!top.number) top = UNKNOWN;
        break;
    case IL_COPY_BLOCK:
    case IL_FILL_BLOCK: pop(frame); /* fallthrough */
    case IL_COPY: pop(frame), value_spoil(pop(frame)); return;
    case IL_UNBOX:
    case IL_MAKE_REFERENCE:
    case IL_REFERENCE_VALUE:
    case IL_REFERENCE_TYPE: pop(frame); break;
    case IL_ARGUMENT_LIST: break;
    default: return;
    }
    push(frame, top);
}

static bool run_on_item(Machine *machine, Frame *frame, const IlOperation *is) {
    Value value = is->kind == IL_STORE_ELEMENT ? pop(frame) : UNKNOWN, place;
    if (!pop_item(frame, is->kind != IL_LOAD_ELEMENT, &place)) return false;
    Element element = is->element ? is->element : place.kind ? place.object->element : 0;
    if (is->kind == IL_STORE_ELEMENT) {
        store(machine, place, element, value);
    } else {
        push(frame, is->kind == IL_LOAD_ELEMENT ? load(place, element) : place);
    }
    return true;
}

static Ran run_all(Machine *machine, Frame *frame) {
    while (frame->next < frame->body->operations.count) {
        if (frame->search && !search_may_go_on(frame)) return RAN_TO_FAILURE;
        const Operation *operation = &frame->body->operations.items[frame->next++];
        const IlOperation *is = &operation->is;
        machine->at = operation->address;
        if (--machine->steps_left < 0 || --machine->path_steps_left < 0)
            return fail(machine, "it takes too many steps");
        switch (is->kind) {
        case IL_CALL:
        case IL_CALL_VIRTUAL:
        case IL_CALL_INDIRECT:
        case IL_NEW:
            if (!call(machine, frame, is)) return fail(machine, "the call is damaged");
            break;
        case IL_LOAD_ELEMENT:
        case IL_STORE_ELEMENT:
        case IL_ELEMENT_ADDRESS:
            if (!run_on_item(machine, frame, is)) return fail(machine, "an index is out of range");
            break;
        case IL_JUMP: frame->next = operation->targets[0]; break;
        case IL_LEAVE:
            if (!leave(machine, frame, operation->targets[0]))
                return fail(machine, "its calls go too deep");
            break;
        case IL_IF_FALSE:
        case IL_IF_TRUE:
        case IL_IF:
        case IL_SWITCH:
            if (!branch(machine, frame, operation, choice_of(frame, is)))
                return fail(machine, "it branches on a value that is not known");
            break;
        case IL_RETURN:
            frame->result = value_convert(pop(frame), element_of(frame->method->type), false);
            return RAN_TO_RETURN;
        case IL_END_FINALLY: return RAN_TO_END_OF_FINALLY;
        case IL_JUMP_TO_METHOD:
        case IL_END_FILTER:
        case IL_THROW:
        case IL_RETHROW: return fail(machine, "it throws an exception");
        default: run_plain(machine, frame, is);
        }
    }
    return fail(machine, "its code is damaged");
}

Ran machine_run(Machine *machine, Frame *frame) {
    machine->depth++;
    Ran ran = run_all(machine, frame);
    machine->depth--;
    return ran;
}
