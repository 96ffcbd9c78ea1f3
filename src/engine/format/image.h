/* A sample as its loader would see it, whatever the format: memory, names, and where code starts.
 *
 * Addresses are at the file's preferred base. Names are the sample's own bytes, not yet escaped.
 * An Image borrows the file's bytes, owns the rest in its arena, and is read-only once loaded. */
#pragma once

#include "base/error.h"
#include "base/reader.h"
#include "protocol/gap.h"

typedef enum { FORMAT_RAW, FORMAT_ELF, FORMAT_PE, FORMAT_MACHO } Format;

/* What a file that is no program has in it, as its signature tells. */
typedef enum { HOLDS_DATA, HOLDS_CODE, HOLDS_FILES, HOLDS_FILES_FOR_7Z } Cargo;

enum { ACCESS_READ = 1, ACCESS_WRITE = 2, ACCESS_EXECUTE = 4 };

typedef struct {
    uint64_t address, size;
} Range;

/* A range that the loader maps. Bytes past `file_size` are zero. */
typedef struct {
    uint64_t address, size;
    uint64_t offset, file_size;
    uint8_t access;
} Segment;

typedef struct {
    uint64_t address, size;
    uint64_t offset, file_size;
    const char *name;
    uint8_t access; /* 0 if the section is not mapped. */
    double entropy; /* Of its bytes in the file. */
} Section;

typedef enum { SYMBOL_FUNCTION, SYMBOL_DATA, SYMBOL_LABEL } SymbolKind;

/* Who wrote a function, where its name tells. */
typedef enum { BY_UNKNOWN, BY_AUTHOR, BY_DEPENDENCY, BY_RUNTIME } Authorship;

/* A name for an address in this file. Exports are among these too. */
typedef struct {
    uint64_t address, size;
    const char *name;
    SymbolKind kind;
    bool is_exported;
    bool is_derived; /* Made from a language's metadata, so it gives way to the linker's names. */
    uint8_t authorship;
    bool is_recognised; /* No part of the file: its code is that of a library's function. */
} Symbol;

typedef VEC(Symbol) SymbolVec;

/* Whether it only says which slot of a class's table leads to the function. */
static inline bool symbol_is_placeholder(const Symbol *symbol) {
    return symbol->is_derived && strstr(symbol->name, "::virtual_");
}

typedef struct {
    uint64_t slot;       /* The word that the loader fills with the address; 0 if there is none. */
    const char *name;    /* As source code says it: no Mach-O underscore. Never NULL. */
    const char *library; /* NULL if the file does not say. */
    const char *version; /* NULL if there is none. */
    uint32_t ordinal;    /* Not 0 if imported by ordinal. */
    bool is_delayed;
    bool is_data;
    bool is_weak;    /* The program starts without it. */
    bool is_managed; /* A virtual machine finds it, and its slot only stands for it. */
    const char *kin; /* The native functions that do the same, apart by spaces; or NULL. */
    Range copy;      /* Where the loader copies this variable to, for all to use from then on. */
} Import;

typedef struct {
    uint64_t address; /* 0 for a forwarder. */
    const char *name; /* Never NULL. */
    const char *forwarder;
    uint32_t ordinal;
} Export;

/* A word that relocation fills with the address of something in this file, or of an import. */
typedef struct {
    uint64_t address;
    uint64_t target;  /* For an import, what is added to its address. */
    uint32_t import;  /* NONE for a target in this file. */
    bool is_indirect; /* The loader calls the target, and stores what it returns (an IFUNC). */
} Pointer;

typedef VEC(Pointer) PointerVec;

typedef enum {
    HINT_ENTRY,    /* The loader calls it: a TLS callback, an initialiser or a finaliser. */
    HINT_DEFINED,  /* The user says that a function starts there. */
    HINT_MAIN,     /* The headers name it as `main`. */
    HINT_FUNCTION, /* A table of functions lists it. */
    HINT_UNWIND,   /* An unwind entry that starts with no frame: usually a function. */
    HINT_PART,     /* An unwind entry that starts inside a frame, such as a cold part. */
    HINT_HANDLER,  /* A landing pad or funclet, which only an exception reaches. */
    HINT_DATA,     /* Data among the code. */
} HintKind;

/* What the file's tables say about the code at an address. */
typedef struct {
    uint64_t address;
    uint64_t parent; /* An address in the function that it belongs to; 0 if not known. */
    uint32_t size;   /* 0 if not known. */
    HintKind kind;
} CodeHint;

typedef enum { TABLE_ITANIUM, TABLE_FUNCTION_INFO, TABLE_COMPRESSED_INFO, TABLE_SCOPES } TableKind;

/* Where a function's handlers of exceptions are described; see regions.h. */
typedef struct {
    uint64_t owner; /* Its start; in 32-bit Windows code, where it names the table. */
    uint64_t address;
    TableKind kind;
    uint32_t count; /* Of scopes. */
} ExceptionTable;

typedef struct {
    const char *type, *name;
    uint32_t language;
    uint64_t address, offset, size;
} Resource;

/* Something that the headers say and that only some formats have, such as "build_id", "pdb",
 * "compiled", "signer" or "imphash". Facts of one `group`, such as "version", "hardening" or
 * "rich", belong together; most have none (NULL). */
typedef struct {
    const char *group, *key, *value;
} Fact;

/* A packer, obfuscator, installer, bundler or runtime that the file was made with. */
typedef struct {
    const char *trait, *name, *kind;
    const char *logic; /* Sentences on where the real logic is. */
} Packaging;

/* Text that has a length rather than a terminator, as in Go, Rust and .NET. */
typedef struct {
    uint64_t offset;
    uint32_t size; /* In bytes. */
    bool is_wide;
} Literal;

typedef VEC(Literal) LiteralVec;

typedef struct {
    uint64_t address; /* Of the first function's slot. */
    uint64_t offset;  /* Of the part of the object that points at it. */
    uint32_t count;   /* Of its slots. */
} Vtable;

/* A class, struct, enum, protocol, interface or category that the program describes to itself. */
typedef struct {
    uint64_t address; /* Of the description. */
    const char *name, *kind, *language;
    TextVec bases; /* Also the protocols that it conforms to. */
    TextVec fields;
    AddressVec methods;
    AddressVec base_offsets; /* Of a C++ class, as are its tables. */
    VEC(Vtable) vtables;
} RuntimeType;

/* A Go module, a Rust crate or a .NET assembly that the program is built from or needs. */
typedef struct {
    const char *name, *version;
} Package;

/* A function for a virtual machine, rather than for the processor. */
typedef struct {
    uint64_t address;
    uint32_t size;
    uint32_t token; /* Of a .NET method; 0 for any other. */
    bool is_main;
} Method;

/* A word that holds an Objective-C selector, and one method in this file that answers to it. */
typedef struct {
    uint64_t slot, method;
    const char *selector;
} Message;

/* An Objective-C method, with the letters that stand for its result and its parameters. */
typedef struct {
    uint64_t address;
    const char *selector, *encoding;
} EncodedMethod;

/* One processor's program in a universal Mach-O file, where the header says that it is. */
typedef struct {
    const char *arch;
    uint64_t offset, size;
    bool is_loaded;
} UniversalSlice;

typedef struct {
    uint64_t address, size;
    const char *name;
    bool is_imported;
} ThreadVariable;

/* A word that the loader fills in, by which code finds a thread-local variable. */
typedef struct {
    uint64_t address, variable;
    enum {
        THREAD_OFFSET,     /* From the thread pointer. */
        THREAD_INDEX,      /* Its address is passed to __tls_get_addr. */
        THREAD_DESCRIPTOR, /* A routine that gives that offset, and keeps all other registers. */
        THREAD_GETTER,     /* The same, but it gives the address. */
    } kind;
} ThreadWord;

/* Each thread has its own copy of the thread-local variables. Here one copy has addresses, in no
 * segment. */
typedef struct {
    uint64_t address, size; /* 0 if there are none. */
    Range initial;          /* The bytes that they start with. */
    uint64_t pointer;       /* What the thread pointer then holds; 0 if code does not use it. */
    VEC(ThreadVariable) variables; /* By address. */
    VEC(ThreadWord) words;         /* By address. */
} Threads;

typedef struct {
    const char *arch;  /* Read the file as raw code for this processor, or NULL. */
    uint64_t base;     /* Where raw bytes are mapped. */
    const char *slice; /* The processor to choose in a universal file, or NULL for the default. */
} LoadOptions;

typedef struct Image {
    Arena arena;
    Bytes file; /* The whole file: offsets count from its start, also in a universal file. */

    Format format;
    const char *description; /* What the file is, in a few words: "ZIP archive". */
    const char *kind;        /* "executable", "library", "object", "driver"...; NULL for raw. */
    const char *arch;        /* "x86", "x86_64", "aarch64", "arm", "mips"...; NULL if none. */
    unsigned bits;           /* 0 if there is no processor. */
    bool big_endian;
    Cargo holds;
    uint64_t base;
    uint64_t entry;
    bool has_entry;
    uint64_t slice_offset; /* Where in a universal file the chosen program starts. */
    uint64_t overlay_offset, overlay_size; /* What follows all that the headers describe. */
    uint64_t signature_offset, signature_size;
    Bytes mapped_files;      /* Of a core file: its note NT_FILE. */
    uint64_t kernel_library; /* And where the vDSO was. */

    VEC(Segment) segments; /* By address, not overlapping. A raw file is one segment. */
    VEC(Section) sections; /* In the file's order. */
    SymbolVec symbols;     /* By address; the best name for an address comes first. */
    VEC(Import) imports;
    VEC(Export) exports;
    PointerVec pointers; /* By address. Every import slot is here. */
    VEC(Resource) resources;
    VEC(Fact) facts;
    VEC(Packaging) packagings;
    VEC(UniversalSlice) slices;
    TextVec libraries;
    TextVec traits;    /* "signed", "dotnet", "go", "upx"... */
    TextVec anomalies; /* Sentences. */
    bool is_malformed; /* One of them is about its structure, and not about dense data. */

    /* From the metadata of languages; see runtime/runtime.h. */
    LiteralVec literals;    /* By offset, the longest first. */
    VEC(RuntimeType) types; /* By address. */
    VEC(Package) packages;
    VEC(Method) methods;   /* By address, not overlapping. */
    VEC(Message) messages; /* By slot. */
    VEC(EncodedMethod) encoded_methods;
    uint64_t managed_header; /* The address of .NET's; else 0. */
    bool is_ready_to_run;    /* It also has its IL as machine code, which is not read. */
    const struct Assembly *assembly;
    const struct GoModule *go;
    const struct PythonModule *python;
    const struct DebugSource *debug;
    struct Image *debug_file; /* Which this image owns. */
    bool has_foreign_debug_file;
    GapVec limitations; /* Metadata that could not be read. */

    /* For analysis. */
    Bytes memory;        /* `file`; for an object file, a copy of it with relocations applied. */
    VEC(Range) code;     /* Where instructions may be. By address, and all within the file. */
    VEC(CodeHint) hints; /* By address, then by kind. */
    VEC(ExceptionTable) exception_tables; /* By owner. */
    VEC(Range) sealed; /* Writable for the loader alone, as RELRO is. By address. */
    Threads threads;
    uint32_t skipped_relocations, first_skipped_type;
    AddressVec constructors, destructors; /* In the order in which the loader calls them. */
    uint64_t got;            /* What GOT-relative addresses count from; 0 if there is none. */
    uint64_t global_pointer; /* What a register holds for the whole program; 0 if there is none. */
    AddressVec thumb_starts; /* Of the entry, symbols and hints: those that are ARM's Thumb. */
    bool has_go_registers; /* Arguments are passed as Go does it, in registers of its own choice. */
    bool has_go_stack;     /* Or on the stack, and results too. */
    bool has_soft_floats;  /* Floats are passed in integer registers. */
    bool is_movable;       /* It loads at any base, so `pointers` holds every absolute address. */
    /* The mapped sections as a key (the address) and an index, for image_section_at. */
    VEC(struct SectionKey) section_order;
} Image;

/* Fails only for options that do not fit the file. A damaged file loads as far as it can, with
 * anomalies; one that cannot be read as a program at all loads as raw bytes. */
bool image_load(Image *image, Bytes file, const LoadOptions *options, Error *error);
/* Makes analysis start functions there. */
void image_define_functions(Image *image, const AddressVec *addresses);
void image_add_literals(Image *image, const LiteralVec *literals);
void image_add_symbols(Image *image, const SymbolVec *symbols);
void image_free(Image *image);

const char *image_format_name(Format format);
bool image_has_trait(const Image *image, const char *trait);
/* Whether it is a program that imports no C library, and so has one within it or needs none. */
bool image_carries_runtime(const Image *image);
/* The value of the first fact with this key and no group, or NULL. */
const char *image_fact(const Image *image, const char *key);

/* Each is NULL, or false, if nothing is there. */
const Segment *image_segment_at(const Image *image, uint64_t address);
const Section *image_section_at(const Image *image, uint64_t address);
const Section *image_section_named(const Image *image, const char *name);
const Range *image_code_at(const Image *image, uint64_t address);
const Symbol *image_symbol_at(const Image *image, uint64_t address);
const Symbol *image_symbol_containing(const Image *image, uint64_t address);
const Pointer *image_pointer_at(const Image *image, uint64_t address);
const Literal *image_literal_at(const Image *image, uint64_t offset);
const ThreadVariable *image_thread_variable(const Image *image, uint64_t address);
const ThreadWord *image_thread_word(const Image *image, uint64_t address);
bool image_is_thread_local(const Image *image, uint64_t address);
bool image_address_to_offset(const Image *image, uint64_t address, uint64_t *offset);
bool image_offset_to_address(const Image *image, uint64_t offset, uint64_t *address);

/* The file's bytes from an address to the end of its segment's part of the file. */
Bytes image_bytes_at(const Image *image, uint64_t address);

/* A reader of those bytes, in the file's byte order. */
Reader image_reader(const Image *image, uint64_t address);

/* An integer of 1 to 8 bytes as it is in memory after loading: relocated, zero past the file's
 * bytes. False if it is not mapped or only known at run time, as an import slot is. */
bool image_read(const Image *image, uint64_t address, unsigned size, uint64_t *value);

/* Whether the program cannot change this address once it runs (RELRO counts as constant). */
bool image_is_constant(const Image *image, uint64_t address);

/* For a file without relocations: each other aligned word of data that is a mapped address. */
PointerVec image_guess_pointers(const Image *image, Arena *arena);

/* Shannon entropy in bits a byte, 0 to 8. Of over 16 MiB, it is that of pieces spread evenly. */
double bytes_entropy(Bytes bytes);
/* What that entropy suggests of a part of the image with that access; NULL if nothing. */
const char *image_entropy_warning(const Image *image, double entropy, uint8_t access);
