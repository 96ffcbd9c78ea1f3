/* The features of bytecode. Those that only .NET has are characteristics, such as "class X". */
#include "engine/evidence/capabilities/extract.h"
#include "engine/runtime/dotnet/cil.h"
#include "engine/runtime/python/module.h"

static void extract_labelled(Extractor *extractor, const char *label, const char *name,
                             size_t length, uint64_t address) {
    extract_text(extractor, FEATURE_CHARACTERISTIC,
                 arena_format(extractor->arena, "%s %.*s", label, (int)length, name), address);
}

void extract_managed_type(Extractor *extractor, const char *name, uint64_t address) {
    const char *member = strstr(name, "::");
    size_t length = member ? (size_t)(member - name) : strlen(name);
    const char *dot = memrchr(name, '.', length);
    extract_labelled(extractor, "class", name, length, address);
    if (dot) extract_labelled(extractor, "namespace", name, (size_t)(dot - name), address);
}

static void extract_property(Extractor *extractor, bool is_written, const char *name,
                             uint64_t address) {
    extract_labelled(extractor, "property", name, strlen(name), address);
    extract_labelled(extractor, is_written ? "property/write" : "property/read", name, strlen(name),
                     address);
}

static void extract_member(Extractor *extractor, const CilInstruction *instruction) {
    const char *name = instruction->used.name, *member = strstr(name, "::");
    uint64_t address = instruction->address;
    if (!member && instruction->use == CIL_CALL) {
        extract_text(extractor, FEATURE_CHARACTERISTIC, "unmanaged call", address);
        return;
    }
    extract_managed_type(extractor, name, address);
    if (!member) return;
    member += 2;
    int owner = (int)(member - name);
    if (instruction->use != CIL_CALL) {
        extract_property(extractor, instruction->use == CIL_WRITE, name, address);
    } else if (text_starts_with(member, "get_") || text_starts_with(member, "set_")) {
        extract_property(extractor, *member == 's',
                         arena_format(extractor->arena, "%.*s%s", owner, name, member + 4),
                         address);
    } else if (*member == '.') {
        /* Rules spell a constructor without its dot. */
        extract_text(extractor, FEATURE_API,
                     arena_format(extractor->arena, "%.*s%s", owner, name, member + 1), address);
    }
}

static unsigned extract_python(Extractor *extractor, const PythonModule *module, uint64_t address) {
    const PythonInstruction *instruction = python_instruction_at(module, address);
    if (!instruction) return 0;
    int64_t number = instruction->argument;
    if (instruction->opcode->operand == 'c'
            ? python_integer(python_operand(module, instruction, false), &number)
            : text_equal(instruction->opcode->name, "LOAD_SMALL_INT"))
        extract_number(extractor, FEATURE_NUMBER, ANY_OPERAND, (uint64_t)number, address);
    return instruction->length;
}

unsigned extract_managed(Extractor *extractor, Place *place) {
    const PythonModule *module = extractor->program->image->python;
    if (module) return extract_python(extractor, module, place->address);
    CilInstruction instruction;
    if (!cil_decode(extractor->program->image, place->address, &instruction)) return 0;
    if (instruction.is_number) {
        extract_number(extractor, FEATURE_NUMBER, ANY_OPERAND, instruction.operand, place->address);
        if (instruction.operand_kind != '8' && instruction.operand >> 32)
            extract_number(extractor, FEATURE_NUMBER, ANY_OPERAND, (uint32_t)instruction.operand,
                           place->address);
    }
    if (instruction.used.name) extract_member(extractor, &instruction);
    return instruction.length;
}
