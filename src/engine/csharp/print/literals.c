/* Numbers, members of enums and strings, each written so that it reads back as the same value. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/escape.h"
#include "engine/csharp/print/printer.h"

static void end_literal(Printer *printer, TokenKind kind, size_t start) {
    write_end_token(&printer->writer, kind, start, printer->writer.address, NULL);
}

static void add_unit(Text *out, uint32_t code, char quote) {
    static const char escaped[] = "\\\n\r\t", letters[] = "\\nrt";
    const char *at = code && code < 0x80 ? strchr(escaped, (int)code) : NULL;
    if (at || !code || code == (uint32_t)quote) {
        text_add_char(out, '\\');
        text_add_char(out, at ? letters[at - escaped] : code ? quote : '0');
    } else if (code >= ' ' && code < 0x7f) {
        text_add_char(out, (char)code);
    } else if ((code < 0xd800 || code > 0xdfff) && unicode_is_visible(code) && code != 0x2028 &&
               code != 0x2029 && code != 0xfffd) {
        text_add_code_point(out, code);
    } else {
        text_format(out, code > 0xffff ? "\\U%08x" : "\\u%04x", code);
    }
}

void cs_print_string(Printer *printer, const uint8_t *units, size_t count) {
    Text *out = &printer->writer.out;
    size_t start = out->length;
    text_add_char(out, '"');
    for (size_t i = 0; i < count; i++)
        add_unit(out, units[2 * i] | (uint32_t)units[2 * i + 1] << 8, '"');
    text_add_char(out, '"');
    write_end_token(&printer->writer, TOKEN_STRING, start,
                    assembly_address_of(printer->csharp->catalog->assembly, (Bytes){units, count}),
                    NULL);
}

void cs_print_utf8(Printer *printer, Bytes text) {
    Text *out = &printer->writer.out;
    size_t start = out->length;
    text_add_char(out, '"');
    for (size_t at = 0; at < text.size;) {
        uint32_t code;
        size_t size = utf8_decode(text.data + at, text.size - at, &code);
        add_unit(out, size ? code : text.data[at], '"');
        at += MAX(size, 1);
    }
    text_add_char(out, '"');
    write_end_token(&printer->writer, TOKEN_STRING, start, 0, NULL);
}

static void print_limit(Printer *printer, Element kind, const char *name) {
    cs_print_type(printer, cil_type_plain(kind));
    cs_text(printer, ".");
    write_token(&printer->writer, TOKEN_CONSTANT, name, 0);
}

void cs_print_real(Printer *printer, double number, bool is_single) {
    if (!isfinite(number)) {
        print_limit(printer, is_single ? ELEMENT_R4 : ELEMENT_R8,
                    isnan(number) ? "NaN"
                    : number > 0  ? "PositiveInfinity"
                                  : "NegativeInfinity");
        return;
    }
    char text[40];
    for (int digits = is_single ? 6 : 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (is_single ? strtof(text, NULL) == (float)number : strtod(text, NULL) == number) break;
    }
    size_t start = printer->writer.out.length;
    cs_text(printer, text);
    cs_text(printer, is_single ? "f" : strpbrk(text, ".e") ? "" : ".0");
    end_literal(printer, TOKEN_NUMBER, start);
}

static void print_integer(Printer *printer, int64_t number, Element kind, bool is_pattern) {
    size_t start = printer->writer.out.length;
    bool is_negative = number < 0 && kind != ELEMENT_U8;
    uint64_t size = is_negative ? -(uint64_t)number : (uint64_t)number;
    if (kind >= ELEMENT_I4 && kind <= ELEMENT_U8 && !is_pattern) {
        uint64_t top = UINT64_MAX >> (64 - 8 * cil_element_size(kind) + cs_is_signed(kind));
        if (size == top + is_negative) {
            print_limit(printer, kind, is_negative ? "MinValue" : "MaxValue");
            return;
        }
    }
    if (is_negative) cs_text(printer, "-");
    if (is_pattern && size > 9 && !is_negative) {
        text_format(&printer->writer.out, "0x%" PRIX64, size);
    } else {
        write_decimal(&printer->writer, size);
    }
    cs_text(printer, kind == ELEMENT_U4   ? "u"
                     : kind == ELEMENT_I8 ? "L"
                     : kind == ELEMENT_U8 ? "uL"
                                          : "");
    end_literal(printer, TOKEN_NUMBER, start);
}

static void print_enumerator(Printer *printer, const CilType *type, const Enumerator *member) {
    cs_print_type(printer, type);
    cs_text(printer, ".");
    write_token(&printer->writer, TOKEN_CONSTANT, member->name, 0);
}

static bool print_flags(Printer *printer, const char *before, int64_t number, const CilType *type,
                        const Enumeration *enumeration) {
    enum { MOST_NAMED = 8 };
    const Enumerator *found[MOST_NAMED];
    unsigned count = 0;
    vec_each (member, &enumeration->members) {
        int64_t bit = member->value;
        if (count == MOST_NAMED || bit <= 0 || bit & (bit - 1) || !(number & bit)) continue;
        found[count++] = member;
        number &= ~bit;
    }
    if (number || !count) return false;
    cs_text(printer, before);
    for (unsigned i = 0; i < count; i++) {
        cs_text(printer, i ? " | " : count > 1 ? "(" : "");
        print_enumerator(printer, type, found[i]);
    }
    if (count > 1) cs_text(printer, ")");
    return true;
}

static void print_enum(Printer *printer, int64_t number, const CilType *type) {
    enum { MOST_SEARCHED = 4096 };
    const Enumeration *enumeration = cs_enumeration(printer->csharp, type);
    for (uint32_t i = 0; enumeration && i < MIN(enumeration->members.count, MOST_SEARCHED); i++) {
        if (enumeration->members.items[i].value != number) continue;
        print_enumerator(printer, type, &enumeration->members.items[i]);
        return;
    }
    if (enumeration && enumeration->is_flags && enumeration->members.count < MOST_SEARCHED &&
        (print_flags(printer, "", number, type, enumeration) ||
         print_flags(printer, "~", cs_wrap(~number, enumeration->underlying), type, enumeration)))
        return;
    cs_text(printer, "(");
    cs_print_type(printer, type);
    cs_text(printer, number < 0 ? ")(" : ")");
    print_integer(printer, number,
                  enumeration && enumeration->underlying == ELEMENT_U8 ? ELEMENT_U8
                                                                       : ELEMENT_UNKNOWN,
                  enumeration && enumeration->is_flags);
    if (number < 0) cs_text(printer, ")");
}

void cs_print_number(Printer *printer, int64_t number, const CilType *type, bool is_pattern) {
    size_t start = printer->writer.out.length;
    if (type->kind == ELEMENT_BOOL) {
        cs_keyword(printer, number ? "true" : "false", "");
    } else if (type->kind == ELEMENT_CHAR) {
        cs_text(printer, "'");
        add_unit(&printer->writer.out, (uint16_t)number, '\'');
        cs_text(printer, "'");
        end_literal(printer, TOKEN_NUMBER, start);
    } else if (type->kind < ELEMENT_I4 || type->kind > ELEMENT_U8) {
        print_enum(printer, number, type);
    } else {
        print_integer(printer, number, type->kind, is_pattern);
    }
}

void cs_print_stored(Printer *printer, Reader *bytes, const CilType *type, bool is_pattern) {
    Element kind = cs_underlying(printer->csharp, type);
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } value = {read_uint(bytes, MAX(cil_element_size(kind), 1))};
    if (cs_is_real(kind)) {
        cs_print_real(printer, kind == ELEMENT_R4 ? value.narrow : value.wide, kind == ELEMENT_R4);
    } else {
        bool is_small = type->kind >= ELEMENT_I1 && type->kind < ELEMENT_I4;
        cs_print_number(printer, cs_wrap((int64_t)value.bits, kind), is_small ? CS_TYPE(I4) : type,
                        is_pattern);
    }
}

bool cs_print_constant(Printer *printer, const char *before, uint32_t token, const CilType *type) {
    const Catalog *catalog = printer->csharp->catalog;
    uint32_t row = catalog_row_about(catalog, TABLE_CONSTANT, token);
    if (!row) return false;
    Element kind = assembly_cell(catalog->assembly, row, 0) & 0xff;
    Reader value = {assembly_blob(catalog->assembly, row, 2)};
    cs_text(printer, before);
    if (cs_is_nullable(type) && kind != ELEMENT_CLASS) type = type->arguments.items[0];
    if (kind == ELEMENT_STRING) {
        cs_print_string(printer, value.bytes.data, value.bytes.size / 2);
    } else if (cil_element_size(kind) && type->named) {
        cs_print_number(printer, cs_wrap((int64_t)read_uint(&value, cil_element_size(kind)), kind),
                        type, false);
    } else if (cil_element_size(kind)) {
        cs_print_stored(printer, &value, cil_type_plain(kind), false);
    } else if (cs_is_nullable(type) ||
               (cs_is_object(type) && type->kind != ELEMENT_TYPE_PARAMETER &&
                type->kind != ELEMENT_METHOD_PARAMETER)) {
        cs_keyword(printer, "null", "");
    } else {
        cs_keyword(printer, "default", "(");
        cs_print_type(printer, type);
        cs_text(printer, ")");
    }
    return true;
}
