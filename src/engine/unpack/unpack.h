/* Peeling a program by interpreting it, with nothing run natively: the image that a packer's stub
 * leaves, code that decodes itself, and the programs and archives that a program decrypts. */
#pragma once

#include "engine/analysis/program.h"
#include "protocol/evidence.h"

typedef enum {
    LAYER_UNPACKED,  /* A program, rebuilt from memory when control passed to it. */
    LAYER_CODE,      /* Code without headers that control passed to. */
    LAYER_DECRYPTED, /* A program or an archive, byte for byte. */
} LayerKind;

typedef struct {
    LayerKind kind;
    Bytes file;
    uint64_t
        routine; /* The sample's instruction that wrote it, or else the one where the run began. */
    const char *how; /* Our words. */
} Layer;

/* A function of Windows that the code found by itself in a table of exports, and called. */
typedef struct {
    const char *name;
    uint64_t site; /* In the sample; 0 if it is in other memory. */
} WalkedCall;

typedef struct {
    VEC(Layer) layers;
    VEC(WalkedCall) calls;
    const char *stop; /* Where and why a packed program gave no layer; else NULL. */
} Unpacking;

/* The first program or archive at `from` or later; its size is 0 if it does not tell it. The
 * address is the size of the bytes if there is none. */
typedef Range FileFinder(void *context, Bytes bytes, uint64_t from);

typedef struct {
    const Image *image;
    /* Only asked for if the file has data that may be encrypted. It may give NULL. */
    const Program *(*program)(void *context);
    void *program_context;
    const PartVec *known; /* Dense data that is explained. */
    FileFinder *find;
    void *find_context;
} UnpackRequest;

Unpacking unpack(const UnpackRequest *request, Arena *arena);
