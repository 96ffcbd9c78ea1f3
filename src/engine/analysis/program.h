/* What analysis finds in an Image: functions and references, and on demand blocks and names.
 *
 * A Program is a pure function of the image and the profile. It is read-only once built, so many
 * threads may query it. It borrows the image, which must outlive it. */
#pragma once

#include "base/text.h"
#include "engine/arch/scan.h"
#include "engine/arch/semantics.h"
#include "engine/format/image.h"

typedef enum {
    PROFILE_FAST,    /* Only what tables, calls and relocated pointers lead to. */
    PROFILE_DEFAULT, /* Also pointers without relocations, and the gaps between functions. */
    PROFILE_DEEP,    /* Also dead code, and code amid data; with eight times the budgets. */
} Profile;

enum {
    FUNCTION_THUNK = 1 << 0, /* Only jumps on: to `import`, or to the function `target`. */
    FUNCTION_NO_RETURN = 1 << 1,
    FUNCTION_ENTRY = 1 << 2, /* The entry point, a TLS callback or an initialiser. */
    FUNCTION_EXPORTED = 1 << 3,
    FUNCTION_MAIN = 1 << 4,
    FUNCTION_HAS_LOOP = 1 << 5,
    FUNCTION_MAY_XOR = 1 << 14,   /* Not all of its instructions are SCAN_NO_XOR. */
    FUNCTION_SPELLS = 1 << 15,    /* One block has several characters in its instructions. */
    FUNCTION_INCOMPLETE = 1 << 6, /* Ran into invalid code or its budget. */
    FUNCTION_ADDRESS_TAKEN = 1 << 7,
    FUNCTION_ALTERNATE = 1 << 8,    /* In the processor's second instruction set: ARM's Thumb. */
    FUNCTION_BYTECODE = 1 << 9,     /* See bytecode.h. */
    FUNCTION_WINDOWED = 1 << 10,    /* Beside FUNCTION_MAIN: it is WinMain. */
    FUNCTION_MODULE_MAIN = 1 << 11, /* DllMain or DriverEntry. */
};

typedef struct {
    uint64_t address;
    uint32_t size; /* The bytes of all its blocks. */
    uint32_t instruction_count, block_count;
    uint32_t flags;
    uint32_t import; /* For a stub that leads to an import, its index in the image; else NONE. */
    uint32_t target; /* For a thunk that leads to a function, that function; else NONE. */
} Function;

typedef enum {
    /* To a function, or through an import's slot (then `to` is the slot). A call through a stub
     * that leads back into this file goes to the function itself. */
    REFERENCE_CALL,
    REFERENCE_JUMP, /* The same, as a tail call. */
    REFERENCE_READ,
    REFERENCE_WRITE,
    REFERENCE_ADDRESS, /* An instruction takes the address. */
    REFERENCE_POINTER, /* A word of data holds the address. */
} ReferenceKind;

typedef struct {
    uint64_t from, to;
    uint32_t function; /* The function that holds `from`, or NONE. */
    uint32_t kind;
} Reference;

/* A stretch of code with one owner. */
typedef struct {
    uint64_t address;
    uint32_t size, function;
} Extent;

/* See system_calls.h. */
typedef struct {
    uint64_t address; /* Of the instruction that enters the kernel, or calls a wrapper. */
    uint32_t function, service;
    uint16_t number;    /* That chooses the service. */
    bool is_direct;     /* Not through a wrapper. */
    bool is_socketcall; /* Then its own arguments are in an array. */
} SystemCall;

typedef VEC(SystemCall) SystemCallVec;

/* Names that a user has given, which come before all others. `at` gives NULL for none. */
typedef struct {
    const char *(*at)(const void *context, uint64_t address);
    const void *context;
} GivenNames;

typedef struct {
    Arena arena;
    const Image *image;
    const Semantics *semantics; /* NULL if the processor is not supported. */
    Profile profile;
    /* What was not analysed, and why: another processor, a budget... */
    GapVec limitations;
    VEC(Function) functions;   /* By address. */
    VEC(Reference) references; /* Grouped by function in order, then those from data; by `from`. */
    VEC(Extent) extents;       /* By address. They do not overlap. */
    /* Its owner may set these once it is built. */
    GivenNames given_names;
    SystemCallVec system_calls;        /* By function, and then by address. */
    const struct Recognition *library; /* See library/library.h. */

    /* For the queries below. */
    struct Knowledge *knowledge;
    struct FlowMemo *flows;
    IndexVec first_reference; /* For each function, and then for data. */
    IndexVec by_target;       /* Every reference. */
    uint32_t shortfalls;
} Program;

/* Never fails: what cannot be analysed is left out, and named in `limitations`. */
void program_analyse(Program *program, const Image *image, Profile profile, unsigned threads);
void program_free(Program *program);
/* The last step of building one from another engine's functions and references. */
void program_index_targets(Program *program);

/* A program as flat arrays, which spare a later process the analysis. The first is the header. */
enum { PROGRAM_PART_COUNT = 8 };

typedef struct {
    uint64_t identity, shortfalls;
} ProgramHeader;

void program_to_parts(const Program *program, ProgramHeader *header,
                      Bytes parts[PROGRAM_PART_COUNT]);
/* It checks them, and borrows their bytes, which must be aligned to 8 and outlive the program. */
bool program_from_parts(Program *program, const Image *image, Profile profile,
                        const Bytes parts[PROGRAM_PART_COUNT]);

/* Indices into `functions`, or NONE. The first also takes a pointer to Thumb code, which is odd. */
uint32_t program_function_at(const Program *program, uint64_t address);
uint32_t program_function_containing(const Program *program, uint64_t address);

typedef struct {
    const Reference *items;
    uint32_t count;
} ReferenceSpan;

typedef struct {
    const uint32_t *items; /* Into `references`, by target and then by source. */
    uint32_t count;
} ReferenceIndexSpan;

ReferenceSpan program_references_from(const Program *program, uint32_t function);
/* Those to any of the `size` bytes at `address`. */
ReferenceIndexSpan program_references_to(const Program *program, uint64_t address, uint64_t size);

/* The import that a call to this address reaches, be it a slot or a stub; or NONE. */
uint32_t program_import_at(const Program *program, uint64_t address);

/* For a stub whose goal the loader asks a resolver for, that resolver; else NONE. */
uint32_t program_resolver_behind(const Program *program, uint32_t function);
bool program_is_resolver(const Program *program, uint32_t function);

/* A function's name for people: demangled and without parameters, else "main", "entry", the
 * import's name for a stub, or "sub_401000". */
const char *program_function_name(const Program *program, uint32_t function, Arena *arena);
/* What its system calls a function that a program starts in, such as "main" or "DllMain"; or NULL.
 */
const char *program_main_name(const Program *program, uint32_t function);
/* The same for the function, import slot or symbol at an address; NULL if there is none. */
const char *program_name_at(const Program *program, uint64_t address, Arena *arena);

/* Control flow of one function. */

typedef enum {
    BLOCK_GOES_ON,  /* One successor, by falling through or by a jump. */
    BLOCK_BRANCHES, /* Two: taken, then not taken. */
    BLOCK_SWITCHES, /* One for each entry of `table`, repeats included. */
    BLOCK_RETURNS,
    BLOCK_TAIL_CALL, /* A jump to another function or an import, or to a target not known. */
    BLOCK_STOPS,     /* A call that never returns, or a trap. */
    BLOCK_INVALID,   /* What follows is not code. */
} BlockEnd;

/* An edge that leaves the function (a conditional tail call, or falling into the next function)
 * has `block` NONE. */
typedef struct {
    uint64_t address;
    uint32_t block;
} Edge;

typedef struct {
    uint64_t address;
    uint32_t size;
    uint32_t first_edge, edge_count;
    BlockEnd end;
    uint64_t table; /* For BLOCK_SWITCHES: the address of the first entry; 0 if it needs none. */
    uint32_t entry_size;
    bool has_mode_bit; /* The jump is to an edge's address plus 1. */
    bool is_folded;    /* For the decompiler: it only cleans up after an exception. */
} Block;

typedef struct {
    /* By address, cold parts included. Calls do not end a block. Landing pads and funclets are
     * here too, with no path from the entry. An invalid block may be empty. */
    VEC(Block) blocks;
    VEC(Edge) edges;
    uint32_t entry;
} Flow;

/* Bytecode has one empty block here, and its own blocks in the second. */
Flow program_flow(const Program *program, uint32_t function, Arena *arena);
Flow program_any_flow(const Program *program, uint32_t function, Arena *arena);

/* Blocks are made of steps, of which an instruction may have several; see arch/place.h. These work
 * in the instruction set of the function at the address, and are false if nothing valid is there.
 */
bool program_lift(const Program *program, uint64_t step, IrInstruction *instruction);
bool program_scan(const Program *program, uint64_t step, Scan *scan);
/* How far on the next step is, also in bytecode and where nothing valid is. */
unsigned program_step_length(const Program *program, uint64_t step);
/* The address of the instruction that a step belongs to. */
uint64_t program_origin(const Program *program, uint64_t step);
/* Where control goes on after a lifted step that gave `next`, which may be a pointer to code. */
uint64_t program_next_step(const Program *program, const IrInstruction *step, uint64_t next);
/* What the instructions around an address are aligned to. */
unsigned program_alignment(const Program *program, uint64_t address);

/* Appends the text of the instruction at an address, such as "lea rdi, [0x2004]", and gives its
 * length, or 0 if there is no valid instruction. */
unsigned program_print_instruction(const Program *program, uint64_t address, Text *out);
