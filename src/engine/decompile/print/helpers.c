/* Defines the helpers that a unit uses, from data/decompiler-helpers.txt. */
#include <ctype.h>

#include "engine/decompile/print/unit.h"

extern const char decompiler_helpers[];

static void add_filled(Text *out, const char *pattern, size_t length, unsigned bits) {
    for (size_t i = 0; i < length; i++) {
        switch (pattern[i]) {
        case '$': text_format(out, "%u", bits); break;
        case '@': text_add(out, bits == 32 ? "f" : ""); break;
        case '`': text_add(out, bits == 32 ? "float" : "double"); break;
        default: text_add_char(out, pattern[i]);
        }
    }
}

void helpers_add_name(Text *out, const char *pattern, unsigned bits, unsigned lane) {
    add_filled(out, pattern, strlen(pattern), bits);
    if (lane) text_format(out, "x%u", 8 / lane);
}

/* False if the name is defined already. */
static bool claim(Unit *unit, const char *pattern, unsigned bits, unsigned lane,
                  const char **name) {
    Text text = {unit->arena};
    helpers_add_name(&text, pattern, bits, lane);
    *name = text.data;
    if (text_map_get(&unit->helper_names, text.data) != NONE) return false;
    text_map_put(unit->arena, &unit->helper_names, text.data, 0);
    return true;
}

void helpers_define(Unit *unit, const char *pattern, unsigned bits) {
    const char *name, *heading = arena_format(unit->arena, "\n== %s", pattern),
                      *at = decompiler_helpers;
    if (!claim(unit, pattern, bits, 0, &name)) return;
    do {
        at = strstr(at, heading);
        if (!at) return;
        at += strlen(heading);
    } while (*at != ' ' && *at != '\n');
    for (size_t length; *at++ == ' '; at += length) {
        length = strcspn(at, " \n");
        helpers_define(unit, arena_text(unit->arena, at, length), bits);
    }
    const char *end = strstr(at, "\n== ");
    add_filled(&unit->helpers, at, end ? (size_t)(end - at) + 1 : strlen(at), bits);
}

static void define_in_lanes(Unit *unit, const Expr *expr, const char *name) {
    const IrOpInfo *info = &ir_ops[expr->op];
    Text *out = &unit->helpers;
    unsigned bits = (unsigned)expr->number;
    bool takes_floats = info->operand_class == IR_CLASS_FLOAT,
         gives_float = info->result_class == IR_CLASS_FLOAT;
    if (takes_floats) helpers_define(unit, "as_float$", bits);
    if (gives_float) helpers_define(unit, "float$_bits", bits);
    text_format(out, "static uint64_t %s(", name);
    for (uint32_t i = 0; i < expr->count; i++)
        text_format(out, "%suint64_t %c", i ? ", " : "", 'a' + i);
    text_format(out,
                ") {\n    uint64_t all = 0;\n    for (int i = 0; i < 64; i += %u) all |= "
                "(uint64_t)(uint%u_t)",
                bits, bits);
    if (gives_float) text_format(out, "float%u_bits", bits);
    text_add(out, info->result_class == IR_CLASS_BOOL ? "(-" : "(");
    helpers_add_name(out, expr->text, bits, 0);
    for (uint32_t i = 0; i < expr->count; i++) {
        text_add(out, i ? ", " : "(");
        if (takes_floats) text_format(out, "as_float%u", bits);
        text_format(out, i && ir_is_shift(expr->op) ? "%c" : "(%c >> i)", 'a' + i);
    }
    text_add(out, ")) << i;\n    return all;\n}\n");
}

const char *helpers_use(Unit *unit, const Expr *expr) {
    const char *name;
    helpers_define(unit, expr->text, (unsigned)expr->number);
    if (claim(unit, expr->text, (unsigned)expr->number, expr->lane, &name))
        define_in_lanes(unit, expr, name);
    return name;
}

bool helpers_may_define(const char *name) {
    size_t stem = strcspn(name, "0123456789"), length = strlen(name);
    /* Any word that the file uses is taken, whatever for. */
    for (const char *at = strstr(decompiler_helpers, "\n== "); *at; at++) {
        if (isalnum((unsigned char)at[-1]) || at[-1] == '_') continue;
        if (!strncmp(at, name, length) && !isalnum((unsigned char)at[length]) && at[length] != '_')
            return true;
        if (stem < length && !strncmp(at, name, stem) && at[stem] == '$') return true;
        if (length && name[length - 1] == 'f' && !strncmp(at, name, length - 1) &&
            at[length - 1] == '@')
            return true;
    }
    return false;
}
