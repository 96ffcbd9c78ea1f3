/* The instructions of .NET methods (ECMA-335, partition III). All is safe on many threads, and
 * needs an image that has an assembly. */
#pragma once

#include "engine/runtime/dotnet/assembly.h"

typedef enum {
    CIL_GOES_ON,
    CIL_JUMPS,
    CIL_BRANCHES,
    CIL_SWITCHES,
    CIL_RETURNS,
    CIL_THROWS
} CilControl;

typedef enum { CIL_NO_USE, CIL_CALL, CIL_READ, CIL_WRITE, CIL_ADDRESS, CIL_STRING } CilUse;

typedef struct {
    uint64_t address;
    unsigned length;
    const char *mnemonic; /* It ends at a space. */
    char operand_kind;
    uint64_t operand; /* For a jump, the target; for a switch, the number of cases. */
    bool is_number;   /* It pushes the operand. */
    CilControl control;
    CilUse use;
    Entity used;     /* A string has no name. */
    uint16_t opcode; /* From 0x100 on for those of two bytes. */
} CilInstruction;

/* False if the bytes are no instruction. */
bool cil_decode(const Image *image, uint64_t address, CilInstruction *instruction);
uint64_t cil_case_target(const Image *image, const CilInstruction *instruction, uint32_t index);
/* The text may hold any bytes of the sample's names. */
void cil_print(const Image *image, const CilInstruction *instruction, Text *out);

typedef struct {
    uint64_t code; /* The address of the first instruction; 0 if the method has none. */
    uint32_t size, locals;
    bool has_handlers;
} CilBody;

CilBody cil_body(const Assembly *assembly, uint32_t method);

typedef enum { CIL_CATCH, CIL_FILTER, CIL_FINALLY, CIL_FAULT } CilHandlerKind;

typedef struct {
    Range guarded, handler;
    CilHandlerKind kind;
    uint32_t caught; /* Of a catch: a type's token. */
    uint64_t filter; /* Of a filter: where its code starts. It ends at the handler. */
} CilHandler;

/* False past the last. */
bool cil_handler(const Image *image, const CilBody *body, uint32_t index, CilHandler *handler);
