/* A model of a process, for the files of this folder: a loader, a stack, files in memory, and
 * enough of Linux, Windows and the C library for a packer's stub. Nothing in it reaches the real
 * system. */
#pragma once

#include "engine/unpack/cpu.h"
#include "engine/unpack/random.h"

typedef struct Process Process;
typedef struct Model Model;

/* Its arguments are in `process->arguments`. `detail` is from the model's row. */
typedef uint64_t Effect(Process *process, int detail);

struct Model {
    const char *names;
    Effect *effect;
    int detail;
};

/* A function of the system, which has an address and no code. */
typedef struct {
    uint64_t address;
    const char *name, *library; /* The second is NULL outside Windows. */
    uint32_t ordinal, calls;
    bool was_asked_for; /* By name; else its address can only have come from a table of exports. */
    bool was_called, has_model;
    const Model *model;
    uint64_t first_site;
} Gate;

typedef struct {
    const char *name;
    uint64_t base;
    TextMap gates;
    uint32_t gate_count;
    bool is_listed;
    Bytes exports;
} Module;

typedef struct {
    uint64_t address, size, position; /* Its bytes are an area. */
    const char *path;
} OpenFile;

/* What the Windows API's declaration of a function tells. */
typedef struct {
    const char *name, *group;
    uint8_t word_count; /* That it takes off the stack of the x86. */
    enum { GIVES_ZERO, GIVES_ONE, GIVES_MEMORY } success;
} Declared;

/* Code that goes on once a function that the system has called is done. */
typedef struct {
    uint64_t place, registers[IR_MAX_REGISTERS];
} Waiting;

enum { PROCESS_ARGUMENTS = 10 };

struct Process {
    const Image *image;
    Arena arena;
    Space space;
    Cpu cpu;
    const Convention *convention;
    unsigned word;
    uint64_t bias;      /* What was added to the image's addresses. */
    uint64_t first_top; /* Of the stack. */
    uint64_t exit_gate;
    uint64_t heap, heap_end, program_break;
    const char *stop; /* Why it cannot go on; "" if it has ended by itself. */

    VEC(Gate) gates;
    uint32_t first_import; /* The image's imports have gates in their order. */
    IndexVec called;       /* Gates, in the order of their first calls. */
    VEC(OpenFile) files;
    uint64_t arguments[PROCESS_ARGUMENTS];
    const char *function; /* Whose model is running. */
    uint64_t site;        /* Of its call. */
    /* A model may have a function called, as main or on an argument; or end the latest such call.
     */
    uint64_t jump, jump_argument;
    bool is_returning;
    VEC(Waiting) waiting;
    Random random;
    uint32_t ticks, other_system_calls;
    const uint8_t *aes_boxes;
    bool has_used_kernel, has_changed_access;
    /* Before a function gets memory that the program wrote, which it may wipe or send away. */
    void (*offer)(Process *process, uint64_t address);
    void *owner;

    VEC(Module) modules;
    bool has_declarations;
    VEC(Declared) declared;
    TextMap declared_by_name;
    VEC(struct Secret) secrets;
};

/* process.c */
/* `image` may be raw bytes of no processor. The process must not move afterwards. */
void process_begin(Process *process, const Image *image, const Arch *arch);
void process_end(Process *process);
/* Starts at the entry point; or in a function, whose arguments point at zeros. */
void process_enter(Process *process, uint64_t address, bool is_entry);
/* Runs until it reaches code that it wrote, spends its budget, or has a `stop`. */
CpuEvent process_run(Process *process);
/* Has the constructors or TLS callbacks run before that. */
void process_initialise(Process *process);
/* For a call that does nothing here. A loop of them, as for messages, would never end. */
void process_pass_over(Process *process, const char *name, uint32_t *count);
uint64_t *process_stack_pointer(Process *process);
uint32_t process_add_gate(Process *process, Gate gate);
uint64_t process_word_at(Process *process, uint64_t address);
uint32_t process_u32_at(Process *process, uint64_t address);
/* As the system, and not the program, would write it. Nothing is written at 0. */
void process_put(Process *process, uint64_t address, unsigned size, uint64_t value);
/* For models: bytes that come off the budget, and writing that counts as the program's. */
Bytes process_bytes_at(Process *process, uint64_t address, uint64_t size, Arena *arena);
void process_write(Process *process, uint64_t address, Bytes bytes);
/* What is copied keeps its maker. */
void process_copy(Process *process, uint64_t to, uint64_t from, uint64_t size);
const char *process_text_at(Process *process, uint64_t address, unsigned width);
uint64_t process_allocate(Process *process, uint64_t size);

/* opaque.c: what the IR does not model. */
void opaque_run(Process *process);

/* files.c. A descriptor is also a handle and a stream. Only the sample's own file is there to read.
 */
#define PROCESS_PATH "sample"
enum { FIRST_DESCRIPTOR = 3 };
/* 0 if there is no such file. */
uint64_t files_open(Process *process, const char *path, bool creates);
OpenFile *files_get(Process *process, uint64_t descriptor);
uint64_t files_read(Process *process, uint64_t descriptor, uint64_t address, uint64_t size);
uint64_t files_write(Process *process, uint64_t descriptor, uint64_t address, uint64_t size);
uint64_t files_seek(Process *process, uint64_t descriptor, int64_t offset, uint64_t origin);

/* linux.c */
void linux_prepare_stack(Process *process);
/* The first input is the call's number. */
uint64_t linux_call(Process *process, const uint64_t inputs[CPU_MOST_OPERANDS]);

/* windows.c */
void windows_begin(Process *process);
uint64_t windows_load(Process *process, const char *library);
/* The same without changing any memory, for while a page is being made. */
uint64_t windows_module(Process *process, const char *library);
uint32_t windows_gate(Process *process, uint64_t base, const char *name, uint32_t ordinal);
const Declared *windows_declared(Process *process, const char *name);
void windows_fill(Process *process, const Area *area, Page *page);

/* Each table ends with an empty row. */
extern const Model c_models[], linux_models[], windows_models[], system_cipher_models[],
    string_models[];
Effect model_constant, model_argument, model_exit, model_allocate, model_thread;
