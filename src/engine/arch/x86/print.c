#include "engine/arch/x86/print.h"

#include "engine/arch/x86/scan_zydis.h"

static unsigned print(Bytes code, uint64_t address, bool is_64_bit, Text *out) {
    static const struct {
        ZydisFormatterProperty property;
        ZyanUPointer value;
    } style[] = {
        {ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE},
        {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED},
    };
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!x86_decode(code, is_64_bit, &instruction, operands)) return 0;
    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    for (size_t i = 0; i < COUNT_OF(style); i++) {
        ZydisFormatterSetProperty(&formatter, style[i].property, style[i].value);
    }
    char text[256];
    if (!ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&formatter, &instruction, operands,
                                                      instruction.operand_count_visible, text,
                                                      sizeof text, address, NULL))) {
        return 0;
    }
    text_add(out, text);
    return instruction.length;
}

unsigned x86_print(const CodePlace *place, Text *out) {
    return print(place_bytes_at(place, place->address), place->address, false, out);
}

unsigned x86_64_print(const CodePlace *place, Text *out) {
    return print(place_bytes_at(place, place->address), place->address, true, out);
}
