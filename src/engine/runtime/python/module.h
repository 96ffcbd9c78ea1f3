/* A compiled Python module of 3.7 to 3.14: its objects, its instructions, and the expressions that
 * they build. All of it lives in the image's arena, and is read-only once loaded. */
#pragma once

#include "base/text.h"
#include "engine/format/image.h"
#include "engine/runtime/python/marshal.h"

enum { PYTHON_HEADER_SIZE = 16, PYTHON_OLDEST = 7, PYTHON_NEWEST = 14 };

typedef struct PythonObject {
    MarshalValue value;
    VEC(const struct PythonObject *) items; /* Of a sequence, or the fields of code. */
    uint32_t code;                          /* Of code: its index in the module. */
} PythonObject;

typedef struct {
    const char *name;
    char operand; /* As in data/python-opcodes.tsv; 0 for none. */
    uint8_t caches;
    uint8_t action; /* See scan.c. */
    const char *effect;
} PythonOpcode;

typedef enum {
    PYTHON_GOES_ON,
    PYTHON_JUMPS,
    PYTHON_BRANCHES,
    PYTHON_RETURNS,
    PYTHON_RAISES
} PythonControl;

typedef struct {
    uint64_t address, target;
    const PythonOpcode *opcode;
    uint32_t argument, code;
    uint8_t length, control;
} PythonInstruction;

typedef enum {
    PYTHON_UNKNOWN,
    PYTHON_NULL,      /* What fills a call's slot for `self`. */
    PYTHON_CONSTANT,  /* `object`, which is code for a function or a class. */
    PYTHON_NAME,      /* Of something that is imported or built in. */
    PYTHON_PARAMETER, /* The `number`th. */
    PYTHON_ATTRIBUTE, /* `name`, of the operand. */
    PYTHON_CALL,      /* Of the first operand, with the others. */
    PYTHON_SUM,
    PYTHON_SEQUENCE,
    PYTHON_SLICE,
    PYTHON_REVERSED,
    PYTHON_REARRANGED, /* Its operands are sliced, formatted or iterated over. */
    PYTHON_EITHER,     /* The first operand or the second, by the path taken. */
} PythonTermKind;

/* An expression. Its operands come before it in the module's list. */
typedef struct PythonTerm {
    PythonTermKind kind;
    uint32_t index, number;
    uint64_t address;
    const PythonObject *object;
    const char *name; /* A call to a name has one too: "socket.socket()". */
    VEC(const struct PythonTerm *) operands;
} PythonTerm;

typedef struct {
    uint64_t from, to;
    bool is_call;
} PythonUse;

typedef struct {
    uint64_t address; /* 0 if its instructions are not read. */
    const PythonObject *object;
    const char *name;
    uint32_t parent, line, parameter_count;
    uint32_t first, count; /* Of its instructions. */
    VEC(PythonUse) uses;
    const PythonTerm *result;
} PythonCode;

typedef struct PythonModule {
    unsigned minor; /* 11 for Python 3.11. */
    PythonOpcode opcodes[256];
    VEC(PythonCode) codes;               /* Each before those that it holds. */
    VEC(PythonInstruction) instructions; /* By address. */
    VEC(const PythonTerm *) terms;
    uint64_t computed_name; /* Where it imports or picks something by a name that it computes. */
    uint64_t computed_text; /* Where it XORs, or makes a character of a number. */
} PythonModule;

typedef enum { PYTHON_INSTRUCTIONS, PYTHON_CONSTANTS, PYTHON_NAMES, PYTHON_LOCALS } PythonField;

/* An empty object if there is no such item. */
const PythonObject *python_item(const PythonObject *sequence, uint64_t index);
/* False for any other object, and for one of more than 60 bits. */
bool python_integer(const PythonObject *object, int64_t *number);
/* As `repr` gives it, but cut where it is long. */
void python_print_object(const PythonModule *module, const PythonObject *object, Text *out);

/* NULL if none starts there. */
const PythonInstruction *python_instruction_at(const PythonModule *module, uint64_t address);
/* The constant or the name that an instruction has. Some have a second variable. */
const PythonObject *python_operand(const PythonModule *module, const PythonInstruction *instruction,
                                   bool is_second);
bool python_has_two_variables(const PythonOpcode *opcode);
/* The text may hold any bytes of the sample's names. */
void python_print(const PythonModule *module, const PythonInstruction *instruction, Text *out);
