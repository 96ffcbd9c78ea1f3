/* What instructions mean, with their short and typed forms folded into one operation each. */
#pragma once

#include "engine/runtime/dotnet/cil.h"

typedef enum {
    IL_NOTHING, /* Also the prefixes that change no result. */
    /* The operand is an index. */
    IL_LOAD_ARGUMENT,
    IL_ARGUMENT_ADDRESS,
    IL_STORE_ARGUMENT,
    IL_LOAD_LOCAL,
    IL_LOCAL_ADDRESS,
    IL_STORE_LOCAL,
    IL_NULL,
    IL_NUMBER, /* Of `element`. The operand has the bits of a float. */
    IL_STRING,
    IL_DUPLICATE,
    IL_POP,
    /* The operand is a member's token. */
    IL_CALL,
    IL_CALL_VIRTUAL,
    IL_NEW,
    IL_JUMP_TO_METHOD,
    IL_FUNCTION,
    IL_VIRTUAL_FUNCTION,
    IL_LOAD_FIELD,
    IL_FIELD_ADDRESS,
    IL_STORE_FIELD,
    IL_LOAD_STATIC,
    IL_STATIC_ADDRESS,
    IL_STORE_STATIC,
    IL_CALL_INDIRECT,
    IL_TOKEN,
    /* The operand is the target. */
    IL_JUMP,
    IL_LEAVE,
    IL_IF_FALSE,
    IL_IF_TRUE,
    IL_IF, /* Compares by `sign`. */
    IL_SWITCH,
    IL_RETURN,
    IL_THROW,
    IL_RETHROW,
    IL_END_FINALLY,
    IL_END_FILTER,
    IL_BINARY,
    IL_NEGATE,
    IL_COMPLEMENT,
    IL_CONVERT, /* To `element`. */
    /* Of `element`, or if that is unknown, of the type whose token is the operand. */
    IL_LOAD,
    IL_STORE,
    IL_LOAD_ELEMENT,
    IL_STORE_ELEMENT,
    IL_ELEMENT_ADDRESS,
    IL_COPY,
    IL_CLEAR,
    IL_CAST,
    IL_AS,
    IL_BOX,
    IL_UNBOX,
    IL_UNBOX_VALUE,
    IL_NEW_ARRAY,
    IL_SIZE,
    IL_CONSTRAINED,
    IL_MAKE_REFERENCE,
    IL_REFERENCE_VALUE,
    IL_REFERENCE_TYPE,
    IL_LENGTH,
    IL_ALLOCATE,
    IL_COPY_BLOCK,
    IL_FILL_BLOCK,
    IL_ARGUMENT_LIST,
    IL_CHECK_FINITE,
} IlKind;

typedef enum {
    IL_NO_SIGN,
    IL_ADD,
    IL_SUBTRACT,
    IL_MULTIPLY,
    IL_DIVIDE,
    IL_REMAINDER,
    IL_AND,
    IL_OR,
    IL_XOR,
    IL_SHIFT_LEFT,
    IL_SHIFT_RIGHT,
    /* Each is beside its opposite. */
    IL_EQUAL,
    IL_UNEQUAL,
    IL_LESS,
    IL_AT_LEAST,
    IL_GREATER,
    IL_AT_MOST,
} IlSign;

typedef struct {
    IlKind kind;
    IlSign sign;
    Element element;
    bool is_unsigned; /* Its operands are; or, for floats, it also holds if they are unordered. */
    bool is_checked;  /* It throws on overflow. */
    uint64_t operand;
} IlOperation;

IlOperation il_operation(const CilInstruction *instruction);
