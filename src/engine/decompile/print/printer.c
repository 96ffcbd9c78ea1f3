#include "engine/decompile/print/printer.h"

#include "base/escape.h"

enum { WRAP_COLUMN = 72, INDENT = 4 };

void print_text(Printer *printer, const char *text) {
    text_add(&printer->out, text);
}

void print_end_token(Printer *printer, TokenKind kind, size_t start, uint64_t address,
                     const char *id) {
    if (!printer->wants_tokens) return;
    Token token = {(uint32_t)start, (uint32_t)(printer->out.length - start), kind, address, id};
    vec_push(printer->out.arena, &printer->result.tokens, token);
}

void print_token(Printer *printer, TokenKind kind, const char *text, uint64_t address) {
    size_t start = printer->out.length;
    text_add_visible(&printer->out, text, strlen(text));
    print_end_token(printer, kind, start, address, NULL);
}

static void print_digits(Printer *printer, uint64_t number, unsigned base) {
    char digits[20], *next = digits + sizeof digits;
    do {
        *--next = "0123456789abcdef"[number % base];
    } while (number /= base);
    text_add_bytes(&printer->out, next, (size_t)(digits + sizeof digits - next));
}

void print_decimal(Printer *printer, uint64_t number) {
    print_digits(printer, number, 10);
}

void print_hex(Printer *printer, uint64_t number) {
    print_digits(printer, number, 16);
}

void print_newline(Printer *printer) {
    static const char spaces[] = "                                                                ";
    vec_push(printer->out.arena, &printer->result.lines, printer->address);
    text_add_char(&printer->out, '\n');
    text_add_bytes(&printer->out, spaces, MIN((size_t)printer->depth * INDENT, sizeof spaces - 1));
    printer->line_start = printer->out.length;
}

void print_gap(Printer *printer) {
    if (printer->out.length - printer->line_start < WRAP_COLUMN + MIN(printer->nesting, 6) * 10) {
        text_add_char(&printer->out, ' ');
        return;
    }
    printer->depth += 2;
    print_newline(printer);
    printer->depth -= 2;
}

static void print_comment_line(Printer *printer, const char *text, size_t length) {
    size_t start = printer->out.length;
    print_text(printer, "// ");
    text_add_visible(&printer->out, text, length);
    /* A backslash would make the next line part of the comment. */
    if (printer->out.data[printer->out.length - 1] == '\\') print_text(printer, ".");
    print_end_token(printer, TOKEN_COMMENT, start, printer->address, NULL);
}

void print_comment(Printer *printer, const char *text) {
    for (;;) {
        size_t length = strcspn(text, "\n");
        print_comment_line(printer, text, length - (length && text[length - 1] == '\r'));
        if (!text[length] || !text[length + 1]) return;
        print_newline(printer);
        text += length + 1;
    }
}
