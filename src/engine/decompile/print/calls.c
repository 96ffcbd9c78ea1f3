/* Calls of functions, of imports and of helpers. */
#include "engine/analysis/system_calls.h"
#include "engine/decompile/calls/linked.h"
#include "engine/decompile/print/unit.h"

/* A callee that nothing is known of may read the whole register, whose upper half is zero. */
static bool needs_zeros_above(const Printer *printer, const Expr *expr, uint32_t argument) {
    if (!printer->unit || expr->kind != EXPR_CALL || print_is_guest(printer)) return false;
    uint32_t operand = expr->call->count - (expr->count - argument);
    const Call *call = expr->call->call;
    return !call_port_at(call, operand - 1) && !call->types[operand - 1] &&
           expr->call->in[operand]->size == 4;
}

static void print_arguments(Printer *printer, const Expr *expr, uint32_t first) {
    print_text(printer, "(");
    for (uint32_t i = first; i < expr->count; i++) {
        if (i > first) {
            print_text(printer, ",");
            print_gap(printer);
        }
        bool is_widened = needs_zeros_above(printer, expr, i);
        if (is_widened) print_text(printer, "(uint64_t)(uint32_t)");
        print_expr(printer, expr->in[i], is_widened ? BINDS_PREFIX : BINDS_CHOICE);
    }
    print_text(printer, ")");
}

/* What leaves a 32-bit sample for this machine's libraries must have this machine's width. */
static void print_host_arguments(Printer *printer, const Expr *expr, uint32_t first,
                                 const Call *call) {
    print_text(printer, "(");
    uint32_t index = call && call->results->is_in_memory;
    for (uint32_t i = first; i < expr->count; i++, index++) {
        while (call && call_port_at(call, index) && call_port_at(call, index)->continues) index++;
        const Port *port = call ? call_port_at(call, index) : NULL;
        const Type *type = port && !port->whole                  ? port->type
                           : call && !port && call->types[index] ? call->types[index]
                                                                 : expr->in[i]->type;
        bool is_pointer = type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY;
        if (i > first) print_text(printer, ", ");
        print_text(printer, is_pointer        ? "to_host((uintptr_t)"
                            : !type->is_word  ? "("
                            : type->is_signed ? "((int64_t)(int)"
                                              : "((uint64_t)(uint32_t)");
        print_expr(printer, expr->in[i], BINDS_PREFIX);
        print_text(printer, ")");
    }
    print_text(printer, ")");
}

/* A callee with no fitting prototype gets one from its arguments. */
static void print_cast_target(Printer *printer, const Expr *expr) {
    print_text(printer, "((");
    print_type_start(printer, expr->type, true);
    print_text(printer, "(*)(");
    for (uint32_t i = 1; i < expr->count; i++) {
        const Type *type = expr->in[i]->type;
        print_type(printer, type->kind == TYPE_FLOAT || type->kind == TYPE_STRUCT
                                ? type
                                : type_integer(8, true));
        print_text(printer, ", ");
    }
    print_text(printer, expr->count > 1 ? "...)" : "void)");
    print_type_end(printer, expr->type);
    print_text(printer, print_is_guest(printer) ? ")to_host((uintptr_t)" : ")((void *)");
    if (expr->in[0]->kind == EXPR_FUNCTION) {
        print_function_name(printer, (uint32_t)expr->in[0]->number);
    } else {
        print_expr(printer, expr->in[0], BINDS_PREFIX);
    }
    print_text(printer, "))");
}

static void print_compilable_call(Printer *printer, const Expr *expr) {
    const Call *call = expr->call->call;
    const Expr *target = expr->in[0];
    const Language *language = printer->tree->ssa->language;
    const char *stand_in = language->stand_in && !print_is_guest(printer)
                               ? language->stand_in(printer->tree->ssa, expr->call)
                               : NULL;
    if (stand_in) {
        stand_in = arena_format(printer->writer.out.arena, "%s_%s", language->name, stand_in);
        helpers_define(printer->unit, stand_in, 0);
        text_format(&printer->writer.out, "%s(", stand_in);
        print_type(printer, expr->type);
        for (uint32_t i = 1; i < expr->count; i++) {
            print_text(printer, ", (");
            print_expr(printer, expr->in[i], BINDS_ANY);
            print_text(printer, ")");
        }
        print_text(printer, ")");
        return;
    }
    bool is_import = target->kind == EXPR_IMPORT,
         leaves_guest = is_import && print_is_guest(printer);
    bool is_narrowed = is_import && (expr->type->kind == TYPE_POINTER || expr->type->is_word);
    if (is_narrowed) {
        print_text(printer, "((");
        print_type(printer, expr->type);
        print_text(printer, expr->type->kind == TYPE_POINTER ? ")from_host(" : ")(");
    }
    if (is_import && call->api) {
        print_import_name(printer, (uint32_t)target->number);
    } else if (target->kind == EXPR_FUNCTION &&
               unit_fits_call(printer->unit, (uint32_t)target->number, expr)) {
        print_function_name(printer, (uint32_t)target->number);
    } else {
        print_cast_target(printer, expr);
    }
    if (leaves_guest) {
        print_host_arguments(printer, expr, 1, call);
    } else {
        print_arguments(printer, expr, 1);
    }
    if (is_narrowed) print_text(printer, "))");
}

/* By its name, and without the operand that has its number. */
static void print_system_call(Printer *printer, const Expr *expr, uint32_t first, uint32_t end) {
    const SystemCall *system = expr->call->call->system_call;
    const ApiFunction *api = linked_system_api(printer->decompiler, system);
    size_t start = printer->writer.out.length;
    const char *name = system_service(system->service)->name;
    /* Within the function of that name, it would read as a recursion. */
    if (text_equal(name, context_function_name(printer->decompiler, system->function,
                                               printer->writer.out.arena)))
        print_text(printer, "sys_");
    print_text(printer, name);
    print_end_token(printer, TOKEN_HELPER, start, printer->writer.address, NULL);
    Expr own = *expr;
    own.count = api && !api->type->is_variadic ? MIN(end, first + api->type->count) : end;
    print_arguments(printer, &own, first);
}

void print_call(Printer *printer, const Expr *expr) {
    if (printer->unit) {
        print_compilable_call(printer, expr);
        return;
    }
    if (print_objc_message(printer, expr)) return;
    const Call *call = expr->call->call;
    if (call->system_call && expr->number) {
        bool leads = expr->number == 1;
        print_system_call(printer, expr, 1 + leads, expr->count - !leads);
        return;
    }
    const Expr *target = expr->in[0];
    while (target->kind == EXPR_CAST) target = target->in[0];
    if (target->kind == EXPR_IMPORT) {
        print_import_name(printer, (uint32_t)target->number);
    } else if (call->callee.resolver) {
        print_function_name(printer, call_bearer(call->callee));
    } else {
        print_expr(printer, target, BINDS_POSTFIX);
    }
    print_arguments(printer, expr, 1);
}

void print_helper(Printer *printer, const Expr *expr) {
    size_t start = printer->writer.out.length;
    if (expr->kind == EXPR_OPAQUE && expr->call && !printer->unit) {
        print_system_call(printer, expr, 1, expr->count);
        return;
    }
    if (expr->kind == EXPR_OPAQUE) {
        bool asks_processor = text_equal(expr->text, "cpuid");
        if (printer->unit && asks_processor) helpers_define(printer->unit, "NO_EXTRAS", 0);
        print_text(printer, !printer->unit   ? "__asm_"
                            : asks_processor ? "NO_EXTRAS("
                                             : "UNMODELLED(");
        print_text(printer, print_identifier(printer->writer.out.arena, expr->text));
        if (printer->unit) print_text(printer, ")");
    } else if (printer->unit) {
        print_text(printer, helpers_use(printer->unit, expr));
    } else {
        helpers_add_name(&printer->writer.out, expr->text, (unsigned)expr->number, expr->lane);
    }
    print_end_token(printer, TOKEN_HELPER, start, printer->writer.address, NULL);
    if (print_is_guest(printer) && expr->kind == EXPR_HELPER && expr->op == IR_CONST &&
        expr->count == 3) {
        print_host_arguments(printer, expr, 0, NULL);
    } else {
        print_arguments(printer, expr, 0);
    }
}
