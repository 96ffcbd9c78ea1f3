/* Source code as text, with the tokens and the addresses of lines that views and edits go by. */
#pragma once

#include <stdbool.h>

#include "base/text.h"
#include "base/vec.h"

typedef enum {
    TOKEN_KEYWORD,
    TOKEN_TYPE,
    TOKEN_FUNCTION,
    TOKEN_IMPORT,
    TOKEN_HELPER, /* An operation that C has no sign for, such as rol32. */
    TOKEN_GLOBAL,
    TOKEN_PARAMETER,
    TOKEN_LOCAL,
    TOKEN_FIELD,
    TOKEN_LABEL,
    TOKEN_CONSTANT,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_COMMENT,
} TokenKind;

/* A piece of the code. What lies between tokens is punctuation and white space. */
typedef struct {
    uint32_t offset, length;
    TokenKind kind;
    /* What a function, import, global, string or label is at; else the statement's instruction. */
    uint64_t address;
    const char *id;    /* Of a parameter or a local. It depends on the code alone, not on names. */
    const char *owner; /* Of a field of an inferred struct: that struct. */
} Token;

/* A member in the definition of a type that other functions share. The spans are in the code. */
typedef struct {
    uint32_t owner_offset, owner_length; /* The type's name. */
    uint32_t offset, length;
    uint32_t index, count; /* Among all its members. */
} SharedMember;

typedef struct {
    const char *error; /* If it is set, nothing else is. */
    const char *code, *signature;
    VEC(Token) tokens;
    AddressVec lines;     /* The instruction that each line of the code came from, or 0. */
    TextVec warnings;     /* They are in the code too, as comments. */
    uint32_t shared_size; /* The code starts with so many bytes of shared definitions. */
    VEC(SharedMember) shared;
} Decompilation;

typedef struct {
    uint64_t address; /* Of the statement that it goes before. */
    const char *text;
    uint64_t origin; /* The instruction that it is on, if that is known. */
    bool is_written;
} CodeRemark;

typedef struct {
    Text out;
    bool wants_tokens;
    Decompilation result; /* Its tokens and lines. */
    uint64_t address;     /* Of the statement. */
    size_t line_start;
    unsigned depth;
    unsigned nesting;        /* Of operands. A line is broken sooner where it is low. */
    VEC(CodeRemark) remarks; /* By address. */
    uint64_t last_remarked;
} CodeWriter;

void write_text(CodeWriter *writer, const char *text);
void write_token(CodeWriter *writer, TokenKind kind, const char *text, uint64_t address);
/* Makes a token of what was written from `start` on. */
void write_end_token(CodeWriter *writer, TokenKind kind, size_t start, uint64_t address,
                     const char *id);
void write_decimal(CodeWriter *writer, uint64_t number);
void write_hex(CodeWriter *writer, uint64_t number);
/* Ends the line, and indents the next. */
void write_newline(CodeWriter *writer);
/* A space, or a new line if this one is long. */
void write_gap(CodeWriter *writer);
void write_comment(CodeWriter *writer, const char *text);
void write_remark(CodeWriter *writer, CodeRemark *remark);
/* Those on a statement. Code that was copied has them at each copy. */
void write_remarks(CodeWriter *writer, uint64_t address);
/* Adds what another has written, with its tokens and lines. */
void write_all(CodeWriter *writer, const CodeWriter *other);
