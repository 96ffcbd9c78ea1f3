/* Numbers and strings. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>

#include "base/escape.h"
#include "engine/decompile/print/unit.h"
#include "engine/ir/evaluate_float.h"

enum { MAX_SHOWN_CHARACTERS = 4096, MIN_SPELLED = 4 };

static void print_float(Printer *printer, uint64_t bits, unsigned size) {
    double value = ir_float_value(bits, size);
    char digits[40];
    bool is_whole = value == trunc(value) && fabs(value) < 1e15;
    for (int precision = 1; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, is_whole ? "%.*f" : "%.*g", precision, value);
        if ((size == 4 ? strtof(digits, NULL) : strtod(digits, NULL)) == value) break;
    }
    print_text(printer, digits);
    if (!strpbrk(digits, ".e")) print_text(printer, ".0");
    if (size == 4) print_text(printer, "f");
}

static void print_character(Printer *printer, char letter) {
    static const char special[] = "\n\t\r'\\", escapes[] = "ntr'\\";
    const char *found = letter ? strchr(special, letter) : NULL;
    print_text(printer, found ? "'\\" : "'");
    text_add_char(&printer->writer.out, (char)(found ? escapes[found - special] : letter));
    print_text(printer, "'");
}

static bool reads_as_decimal(uint64_t magnitude) {
    if (magnitude > INT32_MAX && magnitude <= UINT32_MAX) return false;
    return magnitude <= 256 ||
           (magnitude % (magnitude < 1000000 ? 100 : 100000) == 0 && magnitude % 0x4000 &&
            magnitude <= INT64_MAX) ||
           (magnitude <= 1024 && magnitude % 8) || (magnitude < 100000 && magnitude % 100 == 99);
}

static void print_integer(Printer *printer, const Expr *expr) {
    bool is_negative = expr->may_be_negative && (int64_t)expr->number < 0;
    uint64_t magnitude = is_negative ? -expr->number : expr->number;
    if (is_negative && magnitude > INT64_MAX) {
        print_text(printer, "INT64_MIN");
        return;
    }
    if (is_negative) print_text(printer, "-");
    if (expr->is_pattern ? magnitude <= 9 : reads_as_decimal(magnitude)) {
        print_decimal(printer, magnitude);
        return;
    }
    print_text(printer, "0x");
    print_hex(printer, magnitude);
    if (is_negative && magnitude > INT32_MAX && magnitude <= UINT32_MAX) print_text(printer, "LL");
}

/* Short text is compared and stored as a number, with its first letter in the lowest byte. */
static void print_spelling(Printer *printer, uint64_t number) {
    char letters[9] = "";
    size_t count = 0, start = printer->writer.out.length + 1;
    if (printer->decompiler->image->big_endian && number)
        number = __builtin_bswap64(number) >> (__builtin_clzll(number) & ~7);
    for (; number; number >>= 8) {
        int letter = (int)(number & 0xff);
        if (!letter || letter > '~' || !(isalnum(letter) || strchr(" ./:_-", letter))) return;
        letters[count++] = (char)letter;
    }
    /* A letter that repeats is part of a mask, or of a reciprocal. */
    if (count < MIN_SPELLED || (letters[1] == letters[2] && letters[2] == letters[3])) return;
    text_format(&printer->writer.out, " /* \"%s\" */", letters);
    print_end_token(printer, TOKEN_COMMENT, start, printer->writer.address, NULL);
}

void print_number(Printer *printer, const Expr *expr) {
    size_t start = printer->writer.out.length;
    bool is_named = expr->text && !printer->unit;
    if (is_named) {
        print_text(printer, expr->text);
    } else if (expr->type->kind == TYPE_FLOAT) {
        print_float(printer, expr->number, expr->type->size);
    } else if (expr->type->kind == TYPE_POINTER) {
        if (printer->unit && expr->type->target->size) print_cast(printer, expr->type);
        print_text(printer, "NULL");
    } else if (expr->type->kind == TYPE_BOOL) {
        print_text(printer, expr->number ? "true" : "false");
    } else if (expr->type == &type_char) {
        print_character(printer, (char)expr->number);
    } else {
        print_integer(printer, expr);
    }
    print_end_token(printer, is_named ? TOKEN_CONSTANT : TOKEN_NUMBER, start,
                    printer->writer.address, NULL);
    bool is_hex = !strncmp(printer->writer.out.data + start, "0x", 2);
    if (is_hex && !printer->unit) print_spelling(printer, expr->number);
}

void print_bytes(Printer *printer, const uint8_t *bytes, size_t size) {
    print_text(printer, "\"");
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = bytes[i];
        bool is_before_digit = i + 1 < size && bytes[i + 1] >= '0' && bytes[i + 1] <= '9';
        if (byte >= ' ' && byte <= '~' && !strchr("\"\\?", byte)) {
            text_add_char(&printer->writer.out, (char)byte);
        } else {
            text_format(&printer->writer.out, is_before_digit ? "\\%03o" : "\\%o", byte);
        }
    }
    print_text(printer, "\"");
}

void print_string(Printer *printer, const Expr *expr) {
    size_t start = printer->writer.out.length, length = strlen(expr->text);
    if (!printer->unit) {
        if (expr->is_object) print_text(printer, "@");
        if (expr->is_wide) print_text(printer, "L");
        text_add_quoted(&printer->writer.out, expr->text, MAX_SHOWN_CHARACTERS);
        print_end_token(printer, TOKEN_STRING, start,
                        expr->number ? expr->number : printer->writer.address, NULL);
    } else if (expr->number) {
        unit_use_data(printer->unit, expr->number, MAX(expr->type->target->size, 2) * (length + 1));
        print_text(printer, "STRING(");
        print_type(printer, expr->is_wide ? expr->type->target : &type_char);
        print_text(printer, ", 0x");
        print_hex(printer, expr->number);
        print_text(printer, ", ");
        print_bytes(printer, (const uint8_t *)expr->text, MIN(length, MAX_SHOWN_CHARACTERS));
        print_text(printer, ")");
    } else {
        print_bytes(printer, (const uint8_t *)expr->text, length);
    }
}
