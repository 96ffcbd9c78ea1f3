/* Each time control passes to code of the latest wave of writing, a new wave begins. The last such
 * passage into a program is taken for its true entry point. */
#include "engine/unpack/attempt.h"

#include <inttypes.h>

#include "engine/unpack/rebuild.h"

enum { MOST_WAVES = 250, BUDGET_PER_BYTE = 1500, MOST_EXPANSION = 32, AFTER_UNPACKING = 2000000 };

typedef struct {
    Attempts *attempts;
    Process *process;
    Layer program; /* The latest that was rebuilt. */
    Arena program_arena;
    uint64_t code_entry;
    uint64_t granted, written_before, granted_before;
} Run;

static bool is_in_other_section(const Process *process, uint64_t a, uint64_t b) {
    return space_area_at(&process->space, a) != space_area_at(&process->space, b);
}

/* Code of an older wave counts too if older code calls it, or if a stub that is done jumps there.
 */
static bool is_passage(Process *process) {
    const Cpu *cpu = &process->cpu;
    uint64_t here = cpu_address(cpu->place), before = cpu_address(cpu->previous);
    uint8_t wave = space_wave_at(&process->space, here);
    if (wave == process->space.wave) return true;
    if (map_get(&cpu->return_sites, here) != NONE || map_get(&cpu->gates, before) != NONE)
        return false;
    return space_wave_at(&process->space, before) < wave ||
           (*process_stack_pointer(process) == process->first_top &&
            is_in_other_section(process, here, before));
}

/* A stub's last instructions may lie in the program that it has mapped. */
static bool enters_mapped_elf(Process *process) {
    enum { NEAR = 16, MOST_AREAS = 64 };
    uint64_t here = cpu_address(process->cpu.place);
    if (!process->has_used_kernel || here - cpu_address(process->cpu.previous) < NEAR ||
        process->space.areas.count > MOST_AREAS)
        return false;
    Arena scratch = {0};
    bool enters = rebuild_mapped_elf(process, here, &scratch).size;
    arena_free(&scratch);
    return enters;
}

static uint64_t spent(const Run *run) {
    return run->granted - MIN(run->granted, run->process->cpu.ir.budget);
}

static Bytes rebuild_program(Process *process, uint64_t entry, Arena *arena) {
    const Area *area = space_area_at(&process->space, entry);
    Format format = process->image->format;
    if (!area || area->kind == AREA_STACK) return (Bytes){0};
    if (process->modules.count)
        return format == FORMAT_PE || area->kind != AREA_IMAGE
                   ? rebuild_pe(process, area, entry, arena)
                   : (Bytes){0};
    Bytes mapped = rebuild_mapped_elf(process, entry, arena);
    /* Its start-up would only change it, and it gets a run of its own as a child. */
    if (mapped.size) process->stop = "";
    return mapped.size || area->kind != AREA_IMAGE || format != FORMAT_ELF
               ? mapped
               : rebuild_own_elf(process, entry, arena);
}

static void note_passage(Run *run) {
    enum { COST_OF_PAGE = 2000 };
    Process *process = run->process;
    uint64_t place = process->cpu.place,
             entry = cpu_address(place) + (place & CPU_ALTERNATE ? 1 : 0);
    /* A function whose arguments were made up may have run wild. */
    const Segment *segment = image_segment_at(process->image, entry - process->bias);
    if (process->space.is_lenient && segment && !(segment->access & ACCESS_WRITE) &&
        !process->has_changed_access) {
        process->stop = "it has overwritten code that is not writable";
        return;
    }
    Arena arena = {0};
    /* Where a function has decoded another, the program still starts where it did. */
    bool is_part = segment && !run->attempts->start.is_entry;
    Layer layer = {
        LAYER_UNPACKED,
        rebuild_program(process, is_part ? process->image->entry + process->bias : entry, &arena)};
    run->attempts->budget -=
        MIN(run->attempts->budget,
            layer.file.size + (uint64_t)COST_OF_PAGE * process->space.pages.count);
    if (layer.file.size) {
        arena_free(&run->program_arena);
        run->program_arena = arena;
        payloads_explain(run->attempts, cpu_address(place), &layer);
        layer.how = arena_format(
            run->attempts->arena, "%s, and entered at 0x%" PRIx64 " after %" PRIu64 " steps",
            layer.how, entry - (process->stop ? 0 : process->bias), spent(run));
        run->program = layer;
        const Area *area = space_area_at(&process->space, entry);
        if (area->kind != AREA_IMAGE) run->attempts->rebuilt = (Range){area->address, area->size};
        /* The program itself has no claim to what its stub was allowed. */
        run->granted_before = run->granted = spent(run) + AFTER_UNPACKING;
        process->cpu.ir.budget = AFTER_UNPACKING;
        run->written_before = space_count_written(&process->space);
    } else {
        arena_free(&arena);
        run->code_entry = entry;
    }
    if (++process->space.wave == MOST_WAVES || !run->attempts->budget)
        process->stop = "it has too many layers";
}

/* A loop that is getting somewhere writes more and more. */
static bool grant_more(Run *run) {
    Process *process = run->process;
    uint64_t written = space_count_written(&process->space);
    written = MIN(written - MIN(written, run->written_before),
                  MOST_EXPANSION * process->image->file.size);
    uint64_t earned = MIN(run->granted_before + BUDGET_PER_BYTE * written, run->attempts->budget);
    if (earned <= run->granted + run->granted / 16) return false;
    process->cpu.ir.budget = earned - run->granted;
    run->granted = earned;
    return true;
}

static void offer(Process *process, uint64_t address) {
    payloads_consider(process->owner, address);
}

static bool has_layer(const Unpacking *found, LayerKind kind) {
    vec_each (layer, &found->layers) {
        if (layer->kind == kind) return true;
    }
    return false;
}

/* Any bytes may happen to change a few of those ahead. A decoder writes a stretch of varied ones,
 * which then do something. */
static bool has_run_loose_code(const Run *run) {
    enum { STRETCH = 24, LEAST_VARIED = 10, SHORTEST = 4, SHORTEST_GUESSED = 24 };
    Process *process = run->process;
    bool is_seen[256] = {0};
    unsigned varied = 0;
    for (uint64_t at = run->code_entry; run->code_entry && at < run->code_entry + STRETCH; at++) {
        uint8_t byte = 0;
        if (!space_wave_at(&process->space, at) || !space_read(&process->space, at, &byte, 1))
            continue;
        varied += !is_seen[byte];
        is_seen[byte] = true;
    }
    bool is_code = process->image->arch || process->has_used_kernel || process->called.count;
    return varied >= LEAST_VARIED &&
           process->cpu.waves_run.count >= (is_code ? SHORTEST : SHORTEST_GUESSED);
}

static void keep_layers(Run *run) {
    Attempts *attempts = run->attempts;
    Process *process = run->process;
    Unpacking *found = attempts->found;
    Layer layer = run->program;
    /* A dynamic program is never entered, since its loader is not there to be opened. */
    if (!layer.file.size && !process->modules.count) {
        layer.file = rebuild_mapped_elf(process, 0, &run->program_arena);
        layer.routine = attempts->start.address;
        layer.how = "written to memory by the code from there on";
    }
    if (layer.file.size && !has_layer(found, LAYER_UNPACKED)) {
        layer.file.data = arena_copy(attempts->arena, layer.file.data, layer.file.size);
        vec_push(attempts->arena, &found->layers, layer);
    }
    if (!layer.file.size || !image_has_trait(process->image, "packed")) payloads_collect(attempts);
    /* Where a whole program has come out, loose code was only a stage of its stub. */
    if (has_run_loose_code(run) && !found->layers.count &&
        !image_has_trait(process->image, "upx")) {
        layer = (Layer){LAYER_CODE, rebuild_code(process, run->code_entry, attempts->arena)};
        payloads_explain(attempts, run->code_entry, &layer);
        layer.how = arena_format(attempts->arena, "%s, and entered at 0x%" PRIx64, layer.how,
                                 run->code_entry);
        if (layer.file.size) vec_push(attempts->arena, &found->layers, layer);
    }
}

static void keep_calls(Attempts *attempts, Process *process) {
    if (attempts->found->calls.count) return;
    vec_each (index, &process->called) {
        const Gate *gate = &process->gates.items[*index];
        uint64_t site = gate->first_site - process->bias;
        if (!gate->was_asked_for)
            vec_push(attempts->arena, &attempts->found->calls,
                     {arena_format(attempts->arena, "%s", gate->name),
                      image_segment_at(process->image, site) ? site : 0});
    }
}

const char *attempt_run(Attempts *attempts, Start start) {
    Arena scratch = {0};
    Process *process = attempts->process = arena_new(&scratch, Process, 1);
    attempts->start = start;
    attempts->offered = (Map){0};
    attempts->rebuilt = (Range){0};
    process_begin(process, attempts->request->image, start.arch);
    process->offer = offer;
    process->owner = attempts;
    process_enter(process, start.address, start.is_entry);
    if (start.is_first && (!start.is_entry || process->image->format == FORMAT_PE))
        process_initialise(process);
    Run run = {attempts, process};
    process->cpu.ir.budget = run.granted = run.granted_before = MIN(start.budget, attempts->budget);
    while (!process->stop) {
        CpuEvent event = process_run(process);
        if (event == CPU_WRITTEN_CODE && (is_passage(process) || enters_mapped_elf(process)))
            note_passage(&run);
        if (event == CPU_EXHAUSTED && !grant_more(&run))
            process->stop = "it has spent its budget, and writes nothing new";
    }
    attempts->budget -= MIN(attempts->budget, spent(&run));
    attempts->reach =
        process->cpu.waves_run.count + 1000ull * (process->called.count + process->has_used_kernel);
    keep_layers(&run);
    keep_calls(attempts, process);
    uint64_t place = cpu_address(process->cpu.place);
    if (image_segment_at(process->image, place - process->bias)) place -= process->bias;
    const char *stop =
        arena_format(attempts->arena, "stopped near 0x%" PRIx64 " after %" PRIu64 " steps: %s",
                     place, spent(&run), *process->stop ? process->stop : "the program ends there");
    arena_free(&run.program_arena);
    process_end(process);
    arena_free(&scratch);
    return stop;
}
