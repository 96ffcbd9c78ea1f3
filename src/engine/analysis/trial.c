#include "engine/analysis/trial.h"

#include "engine/analysis/knowledge.h"

enum { ROOM_FOR_ARGUMENTS = 96, THREAD_HEADER_SIZE = 0x100 };

static uint8_t *own_bytes(Trial *trial, uint64_t address, unsigned size) {
    uint64_t in_data = address - TRIAL_DATA, in_stack = in_data + TRIAL_STACK_SIZE;
    return in_data <= TRIAL_DATA_SIZE - size     ? trial->data + in_data
           : in_stack <= TRIAL_STACK_SIZE - size ? trial->stack + in_stack
                                                 : NULL;
}

static bool read_variable(const Image *image, uint64_t address, unsigned size, uint64_t *value) {
    const Threads *threads = &image->threads;
    /* The system's block for a thread starts with its own address. */
    *value = address == threads->pointer ? address : 0;
    if (address - threads->address < threads->initial.size)
        return image_read(image, threads->initial.address + address - threads->address, size,
                          value);
    return image_is_thread_local(image, address) ||
           address - threads->pointer < THREAD_HEADER_SIZE ||
           image_read(image, address, size, value);
}

static bool load(void *context, uint64_t address, unsigned size, uint64_t *value) {
    Trial *trial = context;
    const Image *image = trial->program->image;
    Reader own = {{own_bytes(trial, address, size), size}, .big_endian = image->big_endian};
    if (own.bytes.data) *value = read_uint(&own, size);
    return own.bytes.data ||
           (trial->has_variables ? read_variable(image, address, size, value)
                                 : knowledge_is_fixed(trial->program->knowledge, address) &&
                                       image_read(image, address, size, value));
}

static bool store(void *context, uint64_t address, unsigned size, uint64_t value) {
    Trial *trial = context;
    const Image *image = trial->program->image;
    uint8_t *bytes = own_bytes(trial, address, size);
    for (unsigned i = 0; bytes && i < size; i++)
        bytes[image->big_endian ? size - 1 - i : i] = (uint8_t)(value >> 8 * i);
    return bytes || (trial->has_variables && image_is_thread_local(image, address));
}

void trial_begin(Trial *trial, uint32_t function, uint64_t budget) {
    const Program *program = trial->program;
    const Convention *convention = program->knowledge->convention;
    uint64_t *registers = trial->machine.registers;
    uint64_t top = TRIAL_DATA - ROOM_FOR_ARGUMENTS - convention->return_address_size;
    trial->next = program->functions.items[function].address;
    trial->machine = (IrMachine){.memory = trial, .load = load, .store = store, .budget = budget};
    for (unsigned reg = 0; reg < program->semantics->register_count; reg++) {
        if (program->semantics->registers[reg].kind == REGISTER_GENERAL)
            registers[reg] = TRIAL_RETURN;
    }
    for (unsigned i = 0; i < convention->fixed_count; i++)
        registers[convention->fixed[i].reg] = convention->fixed[i].value;
    if (convention->entry_register) registers[convention->entry_register] = trial->next;
    if (convention->global_pointer)
        registers[convention->global_pointer] = program->image->global_pointer;
    if (convention->thread_register)
        registers[convention->thread_register] = program->image->threads.pointer;
    registers[program->semantics->stack_pointer] = top;
    if (convention->return_address_size)
        store(trial, top, convention->return_address_size, TRIAL_RETURN);
}

void trial_pass(Trial *trial, unsigned position, uint64_t value) {
    const Semantics *semantics = trial->program->semantics;
    const Convention *convention = trial->program->knowledge->convention;
    if (position < convention->standard_integers) {
        trial->machine.registers[convention->integers.items[position]] = value;
        return;
    }
    store(trial,
          TRIAL_DATA - ROOM_FOR_ARGUMENTS + convention->home_size +
              (position - convention->standard_integers) * semantics->word_size,
          semantics->word_size, value);
}

IrStep trial_step(Trial *trial, IrInstruction *ir) {
    if (!program_lift(trial->program, trial->next, ir)) return IR_STEP_FAULT;
    IrStep step = ir_step(&trial->machine, ir, &trial->next);
    trial->next = program_next_step(trial->program, ir, trial->next);
    return step;
}
