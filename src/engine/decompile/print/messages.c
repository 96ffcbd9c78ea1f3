/* Objective-C's messages, as its source has them: [receiver part:argument]. */
#include "engine/decompile/print/unit.h"

static const char SELECTOR_LETTERS[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$:";

static const Expr *without_casts(const Expr *expr) {
    while (expr->kind == EXPR_CAST) expr = expr->in[0];
    return expr;
}

/* NULL unless the call is a message whose selector is known, and which has all its arguments. */
static const char *selector_of(Printer *printer, const Expr *expr) {
    static const char stub[] = "objc_msgSend$";
    const Decompiler *decompiler = printer->decompiler;
    Callee callee = expr->call->call->callee;
    const char *selector = NULL;
    if (decompiler->image->format != FORMAT_MACHO || expr->count < 2) return NULL;
    if (callee.function != NONE) {
        const char *name =
            context_function_name(decompiler, callee.function, printer->writer.out.arena);
        if (text_starts_with(name, stub)) selector = name + strlen(stub);
    } else if (call_sends_message(decompiler->image, callee) && expr->count > 2 &&
               without_casts(expr->in[2])->kind == EXPR_STRING) {
        selector = without_casts(expr->in[2])->text;
    }
    if (!selector || !*selector || selector[strspn(selector, SELECTOR_LETTERS)]) return NULL;
    unsigned colons = 0;
    for (const char *at = selector; *at; at++) colons += *at == ':';
    return colons             ? expr->count >= 3 + colons ? selector : NULL
           : expr->count <= 3 ? selector
                              : NULL;
}

/* The name of the class that an expression is the address of; else NULL. */
static const char *class_of(const Printer *printer, const Expr *expr) {
    static const char prefix[] = "OBJC_CLASS_$_";
    const Image *image = printer->decompiler->image;
    expr = without_casts(expr);
    if (expr->kind == EXPR_ADDRESS) expr = expr->in[0];
    const Symbol *symbol = expr->kind == EXPR_GLOBAL ? image_symbol_at(image, expr->number) : NULL;
    const char *name = expr->kind == EXPR_IMPORT ? image->imports.items[expr->number].name
                       : symbol                  ? symbol->name
                                                 : "";
    bool is_class = text_starts_with(name, prefix);
    return is_class ? print_identifier(printer->writer.out.arena, name + strlen(prefix)) : NULL;
}

/* A part of the selector leads to the method, if this file has just one that answers to it. */
bool print_objc_message(Printer *printer, const Expr *expr) {
    const char *selector = selector_of(printer, expr);
    if (!selector) return false;
    const Image *image = printer->decompiler->image;
    uint64_t method = 0;
    for (uint32_t i = 0; i < image->messages.count; i++) {
        const Message *message = &image->messages.items[i];
        if (text_equal(message->selector, selector)) method = method ? UINT64_MAX : message->method;
    }
    bool is_known = method && method != UINT64_MAX;
    print_text(printer, "[");
    const char *class = class_of(printer, expr->in[1]);
    if (class) {
        print_token(printer, TOKEN_TYPE, class, printer->writer.address);
    } else {
        print_expr(printer, expr->in[1], BINDS_PREFIX);
    }
    uint32_t next = 3;
    for (size_t length; *selector; selector += length) {
        length = strcspn(selector, ":");
        length += selector[length] != 0;
        print_gap(printer);
        print_token(printer, is_known ? TOKEN_FUNCTION : TOKEN_HELPER,
                    arena_text(printer->writer.out.arena, selector, length),
                    is_known ? method : printer->writer.address);
        if (selector[length - 1] == ':') print_expr(printer, expr->in[next++], BINDS_PREFIX);
    }
    for (; next < expr->count; next++) {
        print_text(printer, ", ");
        print_expr(printer, expr->in[next], BINDS_CHOICE);
    }
    print_text(printer, "]");
    return true;
}
