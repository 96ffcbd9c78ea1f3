#include "engine/unpack/process.h"

#include <inttypes.h>

#include "base/words.h"
#include "engine/unpack/string_methods.h"

enum { STACK_SIZE = 2 << 20, ABOVE_STACK = 1 << 16, GATE_SPACING = 16, MOST_GATES = 1 << 17 };
enum { MOST_WAITING = 64, LONGEST_TEXT = 1 << 20, HEAP_CHUNK = 1 << 20, LARGEST_COPY = 256 << 20 };
enum { ATTACH = 1 }; /* Why Windows calls a DLL or a TLS callback. */
enum { GATES = 0x6f000000, STACK = 0x7e000000, MOVED_BASE = 0x10000000, COST_OF_CALL = 50 };

uint64_t *process_stack_pointer(Process *process) {
    return &process->cpu.ir.registers[process->cpu.arch->semantics->stack_pointer];
}

uint64_t process_word_at(Process *process, uint64_t address) {
    uint64_t value = 0;
    space_load(&process->space, address, process->word, &value);
    return value;
}

uint32_t process_u32_at(Process *process, uint64_t address) {
    uint64_t value = 0;
    space_load(&process->space, address, 4, &value);
    return (uint32_t)value;
}

static Bytes bytes_of_number(const Process *process, uint64_t *value, unsigned size) {
    if (process->space.big_endian) *value = __builtin_bswap64(*value) >> (64 - 8 * size);
    return (Bytes){(const uint8_t *)value, size};
}

void process_put(Process *process, uint64_t address, unsigned size, uint64_t value) {
    if (address)
        space_write(&process->space, address, bytes_of_number(process, &value, size), 0, 0);
}

static void spend(Process *process, uint64_t cost) {
    process->cpu.ir.budget -= MIN(process->cpu.ir.budget, cost);
}

void process_pass_over(Process *process, const char *name, uint32_t *count) {
    enum { MOST = 128 };
    if (++*count > MOST)
        process->stop =
            arena_format(&process->arena, "it keeps calling %.80s, which is not modelled", name);
}

Bytes process_bytes_at(Process *process, uint64_t address, uint64_t size, Arena *arena) {
    if (size > LARGEST_COPY) process->stop = "it passes a size of over 256 MiB";
    if (size > LARGEST_COPY) size = 0;
    spend(process, size / 4);
    return space_copy(&process->space, address, size, arena);
}

void process_write(Process *process, uint64_t address, Bytes bytes) {
    spend(process, bytes.size / 4);
    uint32_t writer =
        cpu_note_store(&process->cpu, (StoreSite){process->site, .function = process->function});
    space_write(&process->space, address, bytes, process->space.wave, bytes.size > 8 ? writer : 0);
}

void process_copy(Process *process, uint64_t to, uint64_t from, uint64_t size) {
    Arena scratch = {0};
    const Page *source = space_page(&process->space, from + size / 2);
    space_write(&process->space, to, process_bytes_at(process, from, size, &scratch),
                process->space.wave, source && size >= SPACE_PAGE / 8 ? source->writer : 0);
    arena_free(&scratch);
}

const char *process_text_at(Process *process, uint64_t address, unsigned width) {
    Text text = {&process->arena};
    for (uint64_t letter; address && text.length < LONGEST_TEXT &&
                          space_load(&process->space, address, width, &letter) && letter;
         address += width)
        text_add_char(&text, (char)letter);
    spend(process, 4 * text.length);
    return text_string(&text);
}

/* A gap keeps what is written in one block apart from the next. Nothing is ever freed. */
uint64_t process_allocate(Process *process, uint64_t size) {
    enum { GAP = 32 };
    if (size >= HEAP_CHUNK / 16) return space_map(&process->space, (Area){0, size, AREA_ALLOCATED});
    size = (size / GAP + 2) * GAP;
    if (size > process->heap_end - process->heap) {
        process->heap = space_map(&process->space, (Area){0, HEAP_CHUNK, AREA_ALLOCATED});
        process->heap_end = process->heap ? process->heap + HEAP_CHUNK : 0;
        if (!process->heap) return 0;
    }
    return (process->heap += size) - size;
}

uint32_t process_add_gate(Process *process, Gate gate) {
    if (process->gates.count == MOST_GATES) return 0;
    if (!gate.address) gate.address = GATES + (uint64_t)GATE_SPACING * process->gates.count;
    map_put(&process->arena, &process->cpu.gates, gate.address, process->gates.count);
    vec_push(&process->arena, &process->gates, gate);
    return process->gates.count - 1;
}

static uint64_t address_of_import(Process *process, uint32_t index) {
    const Import *import = &process->image->imports.items[index];
    if (import->is_weak && !import->version) return 0;
    if (process->image->format != FORMAT_PE)
        return process->gates.items[process->first_import + index].address;
    uint32_t gate =
        windows_gate(process, windows_module(process, import->library ? import->library : ""),
                     import->name, import->ordinal);
    process->gates.items[gate].was_asked_for = true;
    return process->gates.items[gate].address;
}

/* The segments, and then what relocation changes in them. */
static void fill_page(void *owner, const Area *area, Page *page) {
    Process *process = owner;
    if (area->kind == AREA_SYSTEM) windows_fill(process, area, page);
    if (area->kind != AREA_IMAGE) return;
    const Image *image = process->image;
    uint64_t start = page->address - process->bias;
    uint32_t first = vec_lower_bound(&image->segments, start + 1);
    for (uint32_t i = first - !!first; i < image->segments.count; i++) {
        uint64_t from = MAX(start, image->segments.items[i].address);
        if (from - start >= SPACE_PAGE) break;
        Bytes bytes = bytes_slice(image_bytes_at(image, from), 0, SPACE_PAGE - (from - start));
        if (bytes.size) memcpy(page->bytes + (from - start), bytes.data, bytes.size);
    }
    /* A program that no loader serves relocates itself. */
    if (image->format == FORMAT_ELF && !image->imports.count && !image->libraries.count) return;
    for (uint32_t i = vec_lower_bound(&image->pointers, start);
         i < image->pointers.count &&
         image->pointers.items[i].address - start <= SPACE_PAGE - process->word;
         i++) {
        const Pointer *pointer = &image->pointers.items[i];
        uint64_t value =
            pointer->target +
            (pointer->import == NONE ? process->bias : address_of_import(process, pointer->import));
        memcpy(page->bytes + (pointer->address - start),
               bytes_of_number(process, &value, process->word).data, process->word);
    }
}

static void map_image(Process *process) {
    const Image *image = process->image;
    if (!image->segments.count) return;
    uint64_t start = image->segments.items[0].address;
    bool must_move = start < SPACE_PAGE ||
                     (image->format == FORMAT_ELF && image->is_movable && start < MOVED_BASE);
    if (must_move && image->format != FORMAT_PE) process->bias = MOVED_BASE;
    /* Code without a format may use the memory after its end. */
    uint64_t slack = image->format == FORMAT_RAW ? 1 << 20 : 0;
    vec_each (segment, &image->segments) {
        if (segment->address + process->bias >= SPACE_PAGE)
            space_map(&process->space,
                      (Area){segment->address + process->bias, segment->size + slack, AREA_IMAGE});
        process->program_break = space_round_up(segment->address + process->bias + segment->size);
    }
}

void process_begin(Process *process, const Image *image, const Arch *arch) {
    *process = (Process){image, .word = arch->bits / 8};
    random_seed(&process->random, image->format, 1);
    Space *space = &process->space;
    space_begin(space, &process->arena);
    space->big_endian = image->big_endian;
    space->fill = fill_page;
    space->owner = process;
    cpu_begin(&process->cpu, arch, space, &process->arena);
    bool may_be_windows = image->format == FORMAT_PE ||
                          (image->format == FORMAT_RAW && text_starts_with(arch->name, "x86"));
    process->convention =
        arch->semantics->convention(may_be_windows ? &(Image){.format = FORMAT_PE} : image);
    space_map(space, (Area){GATES, (uint64_t)GATE_SPACING * MOST_GATES, AREA_SYSTEM});
    space_map(space, (Area){STACK, STACK_SIZE, AREA_STACK});
    map_image(process);
    process_add_gate(process, (Gate){.name = "return", .was_asked_for = true});
    process->exit_gate = process->gates.items[0].address;
    process->first_import = process->gates.count;
    for (uint32_t i = 0; i < image->imports.count && image->format != FORMAT_PE; i++)
        process_add_gate(process,
                         (Gate){.name = image->imports.items[i].name, .was_asked_for = true});
    if (image->imports.count >= MOST_GATES - 1) process->stop = "it has too many imports";
    uint64_t *registers = process->cpu.ir.registers;
    for (unsigned i = 0; i < process->convention->fixed_count; i++)
        registers[process->convention->fixed[i].reg] = process->convention->fixed[i].value;
    *process_stack_pointer(process) = STACK + STACK_SIZE - ABOVE_STACK;
    if (process->convention->thread_register)
        registers[process->convention->thread_register] = STACK + STACK_SIZE - SPACE_PAGE;
    if (may_be_windows) windows_begin(process);
}

void process_end(Process *process) {
    cpu_end(&process->cpu);
    arena_free(&process->arena);
}

static uint64_t *link_register(Process *process) {
    const Arch *arch = process->cpu.arch;
    return &process->cpu.ir.registers[text_equal(arch->name, "arm") ? 14
                                      : arch->bits == 64            ? 30
                                                                    : 31];
}

static uint64_t stack_argument(Process *process, unsigned index) {
    const Convention *convention = process->convention;
    return *process_stack_pointer(process) + convention->return_address_size +
           convention->home_size +
           (uint64_t)(index - convention->standard_integers) * process->word;
}

static void set_argument(Process *process, unsigned index, uint64_t value) {
    if (index < process->convention->standard_integers) {
        process->cpu.ir.registers[process->convention->integers.items[index]] = value;
    } else {
        process_put(process, stack_argument(process, index), process->word, value);
    }
}

static void call_function(Process *process, uint64_t pointer) {
    const Convention *convention = process->convention;
    uint64_t *top = process_stack_pointer(process);
    *top = (*top - 256) / 16 * 16 - convention->return_address_size;
    if (convention->return_address_size)
        process_put(process, *top, process->word, process->exit_gate);
    if (!convention->return_address_size) *link_register(process) = process->exit_gate;
    if (convention->entry_register) process->cpu.ir.registers[convention->entry_register] = pointer;
    process->cpu.place = cpu_place_of(&process->cpu, pointer);
}

/* As main gets them: one argument, and no environment. */
static void pass_command_line(Process *process) {
    uint64_t list = space_map(&process->space, (Area){0, SPACE_PAGE, AREA_ALLOCATED}),
             name = list + 32;
    space_write(&process->space, name, bytes_of_text(PROCESS_PATH), 0, 0);
    process_put(process, list, process->word, name);
    set_argument(process, 0, 1);
    set_argument(process, 1, list);
    set_argument(process, 2, list + process->word);
}

void process_enter(Process *process, uint64_t address, bool is_entry) {
    const Image *image = process->image;
    uint64_t pointer = address + process->bias;
    if (is_entry && image->format == FORMAT_ELF) {
        linux_prepare_stack(process);
        process->cpu.place = cpu_place_of(&process->cpu, pointer);
    } else {
        call_function(process, pointer);
        pass_command_line(process);
    }
    if (is_entry && image->format == FORMAT_PE) {
        set_argument(process, 0, image->base);
        set_argument(process, 1, ATTACH);
    }
    /* A decoder is often told where it is in a register, and which one is the caller's affair. */
    for (unsigned reg = 0; image->format == FORMAT_RAW && reg < 8; reg++) {
        if (reg != process->cpu.arch->semantics->stack_pointer)
            process->cpu.ir.registers[reg] = pointer;
    }
    if (process->convention->global_pointer && image->global_pointer)
        process->cpu.ir.registers[process->convention->global_pointer] =
            image->global_pointer + process->bias;
    process->space.is_lenient = !is_entry;
    process->first_top = *process_stack_pointer(process);
}

/* What was about to run waits for the function to return. */
static bool interrupt(Process *process, uint64_t pointer) {
    if (process->waiting.count == MOST_WAITING) return false;
    vec_push(&process->arena, &process->waiting, {process->cpu.place});
    memcpy(vec_last(&process->waiting).registers, process->cpu.ir.registers,
           sizeof process->cpu.ir.registers);
    call_function(process, pointer);
    return true;
}

static void resume(Process *process) {
    if (!process->waiting.count) return;
    const Waiting *waiting = &vec_pop(&process->waiting);
    memcpy(process->cpu.ir.registers, waiting->registers, sizeof waiting->registers);
    process->cpu.place = waiting->place;
    process->cpu.previous = process->exit_gate;
    process->stop = NULL;
}

void process_initialise(Process *process) {
    const Image *image = process->image;
    for (uint32_t i = image->constructors.count; i-- && image->format != FORMAT_PE;)
        interrupt(process, image->constructors.items[i] + process->bias);
    for (uint32_t i = image->hints.count; i-- && image->format == FORMAT_PE;) {
        if (image->hints.items[i].kind != HINT_ENTRY ||
            !interrupt(process, image->hints.items[i].address))
            continue;
        set_argument(process, 0, image->base);
        set_argument(process, 1, ATTACH);
    }
}

static const Model *find_in(const Model *model, const char *name) {
    while (model->names && !(strstr(model->names, name) && words_contain(model->names, name)))
        model++;
    return model->names ? model : NULL;
}

static const Model *find_model(const char *name) {
    static const Model *const tables[] = {c_models, linux_models, windows_models,
                                          system_cipher_models};
    char method[STRING_METHOD_ROOM];
    if (string_method_of(name, method)) return find_in(string_models, method);
    const Model *model = NULL;
    for (size_t i = 0; *name && i < COUNT_OF(tables) && !model; i++)
        model = find_in(tables[i], name);
    return model;
}

static void take_arguments(Process *process) {
    enum { OFFERED = 3 };
    const Convention *convention = process->convention;
    for (unsigned i = 0; i < PROCESS_ARGUMENTS; i++) {
        process->arguments[i] = i < convention->standard_integers
                                    ? process->cpu.ir.registers[convention->integers.items[i]]
                                    : process_word_at(process, stack_argument(process, i));
        if (i < OFFERED && process->offer) process->offer(process, process->arguments[i]);
    }
}

/* A function without a model is taken to succeed, and to change nothing. */
static uint64_t pretend(Process *process, Gate *gate, const Declared *declared) {
    bool may_pop = gate->library && process->word == 4 && !strcasestr(gate->library, "crt") &&
                   !strcasestr(gate->library, "msvc") && !strcasestr(gate->library, "lib");
    process_pass_over(process, gate->name, &gate->calls);
    if (!declared && may_pop && !process->space.is_lenient)
        process->stop =
            arena_format(&process->arena, "it calls %.80s, which is not modelled", gate->name);
    if (!declared) return 0;
    return declared->success == GIVES_MEMORY ? process_allocate(process, 256)
                                             : declared->success == GIVES_ONE;
}

static void call_gate(Process *process) {
    Cpu *cpu = &process->cpu;
    uint32_t index = map_get(&cpu->gates, cpu->place);
    uint64_t *top = process_stack_pointer(process);
    unsigned pushed = process->convention->return_address_size;
    uint64_t back = pushed ? process_word_at(process, *top) : *link_register(process);
    Gate *known = &process->gates.items[index];
    if (!known->was_called) {
        known->was_called = true;
        known->first_site = back;
        known->model = find_model(known->name);
        vec_push(&process->arena, &process->called, index);
    }
    Gate gate = *known;
    const Declared *declared = gate.library && (process->word == 4 || !gate.model)
                                   ? windows_declared(process, gate.name)
                                   : NULL;
    process->function = gate.name;
    process->site = back - 1;
    process->jump = process->jump_argument = process->is_returning = 0;
    spend(process, COST_OF_CALL);
    take_arguments(process);
    uint64_t result = gate.model ? gate.model->effect(process, gate.model->detail)
                                 : pretend(process, &process->gates.items[index], declared);
    cpu->ir.registers[process->convention->integer_results.items[0]] =
        result & ir_mask(process->word);
    *top = (*top + pushed + (declared && process->word == 4 ? 4 * declared->word_count : 0)) &
           ir_mask(process->word);
    cpu->previous = cpu->place;
    cpu->place = cpu_place_of(cpu, back);
    if (process->is_returning) resume(process);
    if (!process->jump || !interrupt(process, process->jump)) return;
    pass_command_line(process);
    /* A thread has it first, and a function that visits windows has it second. */
    for (unsigned i = 0; i < 2 && process->jump_argument; i++)
        set_argument(process, i, process->jump_argument);
    if (!text_ends_with(gate.name, "_main")) return;
    process->waiting.count--;
    process_initialise(process);
}

CpuEvent process_run(Process *process) {
    Cpu *cpu = &process->cpu;
    while (!process->stop) {
        CpuEvent event = cpu_run(cpu);
        if (event == CPU_WRITTEN_CODE || event == CPU_EXHAUSTED) return event;
        if (event == CPU_GATE) call_gate(process);
        if (event == CPU_OPAQUE) opaque_run(process);
        if (event == CPU_TRAP)
            process->stop = "it raises an exception, and handlers are not modelled";
        if (event == CPU_NO_CODE) process->stop = "there is no valid instruction";
        if (event == CPU_FAULT)
            process->stop = arena_format(
                &process->arena, "it uses memory that is not mapped, at 0x%" PRIx64, cpu->fault);
        /* A thread or a callback that cannot be followed does not end the rest. */
        if (process->stop && *process->stop) resume(process);
        if (process->space.is_full)
            process->stop = "it needs more than the 256 MiB of memory that it may have";
    }
    return CPU_TRAP;
}
