#include "engine/runtime/dotnet/cil.h"

#include <inttypes.h>

#include "base/escape.h"

/* After the space is the kind of operand: 1, 4 and 8 are signed numbers of that size, u and U
 * unsigned ones, f and d floats, b and B distances to jump, and s a table of those. The others are
 * tokens: of a method to call (m), a field to read (r) or write (w), a type (t), a string (S), or
 * anything whose address is taken (a). Those from 0x100 on follow the byte 0xfe. */
// clang-format off
static const char *const opcodes[] = {
    "nop", "break", "ldarg.0", "ldarg.1", "ldarg.2", "ldarg.3", "ldloc.0", "ldloc.1", "ldloc.2",
    "ldloc.3", "stloc.0", "stloc.1", "stloc.2", "stloc.3", "ldarg.s u", "ldarga.s u", "starg.s u",
    "ldloc.s u", "ldloca.s u", "stloc.s u", "ldnull", "ldc.i4.m1", "ldc.i4.0", "ldc.i4.1",
    "ldc.i4.2", "ldc.i4.3", "ldc.i4.4", "ldc.i4.5", "ldc.i4.6", "ldc.i4.7", "ldc.i4.8",
    "ldc.i4.s 1", "ldc.i4 4", "ldc.i8 8", "ldc.r4 f", "ldc.r8 d", NULL, "dup", "pop", "jmp m",
    "call m", "calli m", "ret", "br.s b", "brfalse.s b", "brtrue.s b", "beq.s b", "bge.s b",
    "bgt.s b", "ble.s b", "blt.s b", "bne.un.s b", "bge.un.s b", "bgt.un.s b", "ble.un.s b",
    "blt.un.s b", "br B", "brfalse B", "brtrue B", "beq B", "bge B", "bgt B", "ble B", "blt B",
    "bne.un B", "bge.un B", "bgt.un B", "ble.un B", "blt.un B", "switch s", "ldind.i1", "ldind.u1",
    "ldind.i2", "ldind.u2", "ldind.i4", "ldind.u4", "ldind.i8", "ldind.i", "ldind.r4", "ldind.r8",
    "ldind.ref", "stind.ref", "stind.i1", "stind.i2", "stind.i4", "stind.i8", "stind.r4",
    "stind.r8", "add", "sub", "mul", "div", "div.un", "rem", "rem.un", "and", "or", "xor", "shl",
    "shr", "shr.un", "neg", "not", "conv.i1", "conv.i2", "conv.i4", "conv.i8", "conv.r4",
    "conv.r8", "conv.u4", "conv.u8", "callvirt m", "cpobj t", "ldobj t", "ldstr S", "newobj m",
    "castclass t", "isinst t", "conv.r.un", NULL, NULL, "unbox t", "throw", "ldfld r", "ldflda a",
    "stfld w", "ldsfld r", "ldsflda a", "stsfld w", "stobj t", "conv.ovf.i1.un", "conv.ovf.i2.un",
    "conv.ovf.i4.un", "conv.ovf.i8.un", "conv.ovf.u1.un", "conv.ovf.u2.un", "conv.ovf.u4.un",
    "conv.ovf.u8.un", "conv.ovf.i.un", "conv.ovf.u.un", "box t", "newarr t", "ldlen", "ldelema t",
    "ldelem.i1", "ldelem.u1", "ldelem.i2", "ldelem.u2", "ldelem.i4", "ldelem.u4", "ldelem.i8",
    "ldelem.i", "ldelem.r4", "ldelem.r8", "ldelem.ref", "stelem.i", "stelem.i1", "stelem.i2",
    "stelem.i4", "stelem.i8", "stelem.r4", "stelem.r8", "stelem.ref", "ldelem t", "stelem t",
    "unbox.any t", [0xb3] = "conv.ovf.i1", "conv.ovf.u1", "conv.ovf.i2", "conv.ovf.u2",
    "conv.ovf.i4", "conv.ovf.u4", "conv.ovf.i8", "conv.ovf.u8", [0xc2] = "refanyval t", "ckfinite",
    [0xc6] = "mkrefany t", [0xd0] = "ldtoken a", "conv.u2", "conv.u1", "conv.i", "conv.ovf.i",
    "conv.ovf.u", "add.ovf", "add.ovf.un", "mul.ovf", "mul.ovf.un", "sub.ovf", "sub.ovf.un",
    "endfinally", "leave B", "leave.s b", "stind.i", "conv.u", [0x100] = "arglist", "ceq", "cgt",
    "cgt.un", "clt", "clt.un", "ldftn a", "ldvirtftn a", NULL, "ldarg U", "ldarga U", "starg U",
    "ldloc U", "ldloca U", "stloc U", "localloc", NULL, "endfilter", "unaligned. u", "volatile.",
    "tail.", "initobj t", "constrained. t", "cpblk", "initblk", "no. u", "rethrow", NULL,
    "sizeof t", "refanytype", "readonly.",
};
// clang-format on

enum {
    OP_LOAD_MINUS_ONE = 0x15,
    OP_LOAD_EIGHT = 0x1e,
    OP_JMP = 0x27,
    OP_RET = 0x2a,
    OP_BR_SHORT = 0x2b,
    OP_BR = 0x38,
    OP_THROW = 0x7a,
    OP_END_FINALLY = 0xdc,
    OP_LEAVE = 0xdd,
    OP_LEAVE_SHORT = 0xde,
    OP_PREFIX = 0xfe,
    OP_END_FILTER = 0x111,
    OP_RETHROW = 0x11a,
};

enum { LONGEST_QUOTE = 200 };

static CilControl control_of(unsigned opcode, char operand_kind) {
    switch (opcode) {
    case OP_BR:
    case OP_BR_SHORT:
    case OP_LEAVE:
    case OP_LEAVE_SHORT: return CIL_JUMPS;
    case OP_JMP:
    case OP_RET:
    case OP_END_FINALLY:
    case OP_END_FILTER: return CIL_RETURNS;
    case OP_THROW:
    case OP_RETHROW: return CIL_THROWS;
    default: break;
    }
    if (operand_kind == 's') return CIL_SWITCHES;
    return operand_kind == 'b' || operand_kind == 'B' ? CIL_BRANCHES : CIL_GOES_ON;
}

static uint64_t read_operand(Reader *code, char kind) {
    switch (kind) {
    case 0: return 0;
    case 'u': return read_u8(code);
    case 'U': return read_u16(code);
    case '1':
    case 'b': return (uint64_t)(int64_t)(int8_t)read_u8(code);
    case '4':
    case 'B': return (uint64_t)(int64_t)(int32_t)read_u32(code);
    case '8':
    case 'd': return read_u64(code);
    default: return read_u32(code);
    }
}

static void resolve_token(const Assembly *assembly, CilInstruction *instruction) {
    uint32_t token = (uint32_t)instruction->operand;
    switch (instruction->operand_kind) {
    case 'm': instruction->use = CIL_CALL; break;
    case 'r': instruction->use = CIL_READ; break;
    case 'w': instruction->use = CIL_WRITE; break;
    case 'a':
    case 't': instruction->use = CIL_ADDRESS; break;
    case 'S':
        instruction->use = CIL_STRING;
        instruction->used.address =
            assembly_address_of(assembly, assembly_user_string(assembly, token_row(token)));
        return;
    default: return;
    }
    instruction->used = assembly_entity(assembly, signature_generic_type(assembly, token));
}

bool cil_decode(const Image *image, uint64_t address, CilInstruction *instruction) {
    Reader code = image_reader(image, address);
    unsigned opcode = read_u8(&code);
    if (opcode == OP_PREFIX) opcode = 0x100 + read_u8(&code);
    if (opcode >= COUNT_OF(opcodes) || !opcodes[opcode]) return false;
    const char *space = strchr(opcodes[opcode], ' ');
    char kind = (char)(space ? space[1] : 0);
    uint64_t operand = read_operand(&code, kind);
    if (kind == 's') reader_skip(&code, 4 * operand);
    if (kind == 'b' || kind == 'B') operand += address + code.position;
    bool is_short_number = opcode >= OP_LOAD_MINUS_ONE && opcode <= OP_LOAD_EIGHT;
    if (is_short_number) operand = (uint64_t)opcode - OP_LOAD_MINUS_ONE - 1;
    *instruction = (CilInstruction){address,
                                    (unsigned)code.position,
                                    opcodes[opcode],
                                    kind,
                                    operand,
                                    is_short_number || (kind && strchr("148", kind)),
                                    control_of(opcode, kind),
                                    .opcode = (uint16_t)opcode};
    resolve_token(image->assembly, instruction);
    return !code.failed;
}

uint64_t cil_case_target(const Image *image, const CilInstruction *instruction, uint32_t index) {
    Reader table = image_reader(image, instruction->address + 5 + 4 * (uint64_t)index);
    return instruction->address + instruction->length + read_operand(&table, 'B');
}

static void add_user_string(const Assembly *assembly, uint32_t offset, Text *out) {
    Arena scratch = {0};
    Text text = {&scratch};
    Bytes units = assembly_user_string(assembly, offset);
    text_add_utf16(&text, units.data, MIN(units.size, 4 * LONGEST_QUOTE), false);
    text_add_quoted(out, text_string(&text), LONGEST_QUOTE);
    arena_free(&scratch);
}

static void add_token(const Assembly *assembly, uint32_t token, Text *out) {
    TableNumber table = token >> 24;
    if (table == TABLE_TYPE_DEF || table == TABLE_TYPE_REF || table == TABLE_TYPE_SPEC) {
        signature_add_type(assembly, token, out);
    } else if (table == TABLE_SIGNATURE || assembly_entity(assembly, token).name) {
        signature_add_member(assembly, token, out);
    } else {
        text_format(out, "token 0x%08x", token);
    }
}

void cil_print(const Image *image, const CilInstruction *instruction, Text *out) {
    enum { MOST_CASES = 64 };
    uint64_t operand = instruction->operand;
    text_add_bytes(out, instruction->mnemonic, strcspn(instruction->mnemonic, " "));
    if (instruction->operand_kind) text_add_char(out, ' ');
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } number = {operand};
    switch (instruction->operand_kind) {
    case 0: break;
    case 'u':
    case 'U':
    case '1': text_format(out, "%" PRId64, (int64_t)operand); break;
    case '4': text_format(out, "0x%x", (uint32_t)operand); break;
    case '8':
    case 'b':
    case 'B': text_format(out, "0x%" PRIx64, operand); break;
    case 'f': text_format(out, "%.9g", number.narrow); break;
    case 'd': text_format(out, "%.17g", number.wide); break;
    case 'S': add_user_string(image->assembly, token_row((uint32_t)operand), out); break;
    case 's':
        for (uint32_t i = 0; i < MIN(operand, MOST_CASES); i++)
            text_format(out, "%s0x%" PRIx64, i ? ", " : "", cil_case_target(image, instruction, i));
        if (operand > MOST_CASES) text_add(out, ", ...");
        break;
    default: add_token(image->assembly, (uint32_t)operand, out);
    }
}

CilBody cil_body(const Assembly *assembly, uint32_t method) {
    enum { FORMAT_MASK = 3, TINY = 2, FAT = 3, HAS_SECTIONS = 8, CODE_KIND_MASK = 3 };
    uint32_t place = assembly_cell(assembly, method, METHOD_BODY);
    if (!place || assembly_cell(assembly, method, METHOD_KIND) & CODE_KIND_MASK)
        return (CilBody){0};
    uint64_t address = assembly->image->base + place;
    Reader header = image_reader(assembly->image, address);
    unsigned flags = read_u8(&header);
    if ((flags & FORMAT_MASK) == TINY) return (CilBody){address + 1, flags >> 2};
    if ((flags & FORMAT_MASK) != FAT) return (CilBody){0};
    CilBody body = {address + 4 * (uint64_t)(read_u8(&header) >> 4)};
    reader_skip(&header, 2);
    body.size = read_u32(&header);
    body.locals = read_u32(&header);
    body.has_handlers = flags & HAS_SECTIONS;
    return header.failed ? (CilBody){0} : body;
}

bool cil_handler(const Image *image, const CilBody *body, uint32_t index, CilHandler *handler) {
    enum { IS_FAT = 0x40, MOST_HANDLERS = 4096 };
    if (!body->has_handlers || index >= MOST_HANDLERS) return false;
    Reader section = image_reader(image, (body->code + body->size + 3) & ~(uint64_t)3);
    uint32_t header = read_u32(&section);
    unsigned width = header & IS_FAT ? 4 : 2, size = header & IS_FAT ? 24 : 12;
    if (4 + (index + 1) * size > (header & IS_FAT ? header >> 8 : header >> 8 & 0xff)) return false;
    reader_skip(&section, (uint64_t)index * size);
    uint64_t flags = read_uint(&section, width);
    Range ranges[2];
    for (unsigned i = 0; i < 2; i++) {
        ranges[i].address = body->code + read_uint(&section, width);
        ranges[i].size = read_uint(&section, width == 4 ? 4 : 1);
    }
    CilHandlerKind kind = flags & 4   ? CIL_FAULT
                          : flags & 2 ? CIL_FINALLY
                                      : (CilHandlerKind)(flags & 1);
    uint32_t last = read_u32(&section);
    *handler = (CilHandler){ranges[0], ranges[1], kind, kind == CIL_CATCH ? last : 0,
                            kind == CIL_FILTER ? body->code + last : 0};
    return !section.failed;
}
