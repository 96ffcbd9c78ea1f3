/* Tasks, locks and seeded random numbers. There is one thread, and each task is done at once. */
#include "engine/unpack/managed/machine.h"

enum { LAG = 55, SHORT_LAG = 21, GOLDEN_SEED = 161803398 };

static Value one(Call *call) {
    (void)call;
    return value_int(1);
}

static Value take_lock(Call *call) {
    if (call->count == 2 && call->values[1].kind == VALUE_SLOT) *call->values[1].slot = one(call);
    return UNKNOWN;
}

static Value exchange(Call *call) {
    if (call->count != 3 || call->values[0].kind != VALUE_SLOT) return UNKNOWN;
    Value *slot = call->values[0].slot, old = *slot,
          is_equal = value_combine(&(IlOperation){.sign = IL_EQUAL}, old, call->values[2]);
    *slot = !is_equal.kind ? UNKNOWN : is_equal.number ? call->values[1] : old;
    return old;
}

/* One object is the builder, its task and their awaiter. */
static Value new_task(Call *call) {
    Object *task = object_new(call->machine, OBJECT_TASK, ELEMENT_OBJECT, 0);
    if (task && call->count) task->held = call->values[0];
    return value_of(task);
}

static Value use_task(Call *call) {
    if (call_is(call, "get_Result|GetResult")) return call->self->held;
    if (call_is(call, "SetResult") && call->count) {
        call->self->held = call->values[0];
        machine_notice(call->machine, call->values[0], false);
    }
    return value_of(call->self);
}

static Value start_task(Call *call) {
    Value state =
        call->count && call->values[0].kind == VALUE_SLOT ? *call->values[0].slot : UNKNOWN;
    const Object *object = value_object(state);
    const CilMember *advance = object ? class_method(object->class, "MoveNext") : NULL;
    if (advance) machine_follow(call->machine, advance, &state, &state);
    return UNKNOWN;
}

static int32_t difference(int32_t a, int32_t b) {
    int32_t result = (int32_t)((uint32_t)a - (uint32_t)b);
    return result < 0 ? result + INT32_MAX : result;
}

/* Knuth's subtractive generator, which every version of .NET keeps for a given seed. */
static Value new_random(Call *call) {
    int64_t seed;
    Object *random = call_number(call, 0, &seed)
                         ? object_new(call->machine, OBJECT_RANDOM, ELEMENT_OBJECT, 4UL * (LAG + 1))
                         : NULL;
    if (!random) return UNKNOWN;
    int32_t *state = (int32_t *)(void *)random->data, next = 1;
    seed = (int32_t)seed;
    int32_t last = state[LAG] = GOLDEN_SEED - (int32_t)MIN(seed < 0 ? -seed : seed, INT32_MAX);
    for (unsigned i = 1; i < LAG; i++) {
        int32_t made = state[SHORT_LAG * i % LAG] = next;
        next = difference(last, made);
        last = made;
    }
    for (unsigned i = 0; i < 4 * LAG; i++)
        state[1 + i % LAG] = difference(state[1 + i % LAG], state[1 + (i + 31) % LAG]);
    return value_of(random);
}

static int32_t draw(Object *random) {
    int32_t *state = (int32_t *)(void *)random->data + 1;
    size_t at = random->position++;
    int32_t number = difference(state[at % LAG], state[(at + SHORT_LAG) % LAG]);
    return state[at % LAG] = number - (number == INT32_MAX);
}

static Value next_number(Call *call) {
    int64_t low = 0, high = 0;
    if (!call->count) return value_int(draw(call->self));
    call->self->is_spoilt = !call_number(call, call->count - 1, &high) ||
                            (call->count > 1 && !call_number(call, 0, &low)) ||
                            (uint64_t)high - (uint64_t)low > INT32_MAX;
    if (call->self->is_spoilt) return UNKNOWN;
    double share = draw(call->self) * (1.0 / INT32_MAX);
    return value_int((int32_t)low + (int64_t)(share * (double)(high - low)));
}

static Value next_bytes(Call *call) {
    Object *buffer = call_data(call, 0);
    call->self->is_spoilt = !buffer;
    for (size_t i = 0; buffer && i < buffer->size && call->machine->steps_left-- > 0; i++)
        buffer->data[i] = (uint8_t)draw(call->self);
    return UNKNOWN;
}

const ModelRow runtime_models[] = {
    {"Monitor", "Enter|Exit", take_lock},
    {"Interlocked", "CompareExchange", exchange},
    {"Environment|TaskAwaiter|TaskAwaiter`1", "get_CurrentManagedThreadId|get_IsCompleted", one},
    {"AsyncTaskMethodBuilder|AsyncTaskMethodBuilder`1|AsyncVoidMethodBuilder|Task",
     "Create|FromResult", new_task},
    {"Random", ".ctor", new_random},
    {NULL, "get_Task|GetAwaiter|ConfigureAwait|SetResult|get_Result|GetResult", use_task,
     OBJECT_TASK},
    {NULL, "get_IsCompleted", one, OBJECT_TASK},
    {NULL, "Start", start_task, OBJECT_TASK},
    {NULL, "Next", next_number, OBJECT_RANDOM},
    {NULL, "NextBytes", next_bytes, OBJECT_RANDOM},
    {0},
};
