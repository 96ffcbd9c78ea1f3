/* Fields, properties and calls, with as little before their names as finds the right one. */
#include "engine/csharp/print/printer.h"

static bool is_this(const Expr *expr) {
    const Local *local = cs_local(expr->kind == CS_TARGET ? expr->in[0] : expr);
    return local && local->kind == LOCAL_THIS;
}

static bool is_indexer(const Expr *expr) {
    return expr->kind == CS_PROPERTY && expr->count > expr->member->has_this;
}

static bool is_hidden_by_variable(Printer *printer, const CilMember *member) {
    return printer->job &&
           text_map_get(&printer->job->names, cs_member_name(printer, member)) != NONE;
}

static bool goes_to_base(Printer *printer, const Expr *expr) {
    const CilMember *member = expr->member, *own = member->definition;
    if (expr->is_virtual || member->owner->named == printer->home || printer->home->is_value)
        return false;
    if (cs_needs_cast(printer->csharp, printer->home->self, member)) return true;
    return expr->kind != CS_FIELD && (!own || own->flags & METHOD_VIRTUAL);
}

static void break_chain(Printer *printer, const Expr *receiver) {
    enum { LONG_LINE = 80 };
    if (receiver->kind != CS_CALL ||
        printer->writer.out.length - printer->writer.line_start < LONG_LINE)
        return;
    printer->writer.depth++;
    write_newline(&printer->writer);
    printer->writer.depth--;
}

/* What stands before the name, with its dot. */
static void print_owner(Printer *printer, const Expr *expr, bool has_object) {
    const CilMember *member = expr->member;
    const char *dot = is_indexer(expr) ? "" : ".";
    if (!has_object) {
        if (printer->home && cil_type_equal(member->owner, printer->home->self) &&
            !is_hidden_by_variable(printer, member))
            return;
        cs_print_type(printer, member->owner);
    } else if (is_this(expr->in[0])) {
        bool is_base = goes_to_base(printer, expr);
        if (!is_base && *dot && !is_hidden_by_variable(printer, member)) return;
        cs_keyword(printer, is_base ? "base" : "this", "");
    } else if (expr->in[0]->kind == CS_TARGET &&
               expr->in[0]->in[0]->type->kind == ELEMENT_POINTER && *dot &&
               expr->in[0]->in[0]->kind != CS_BINARY) {
        cs_print_expr(printer, expr->in[0]->in[0], BINDS_POSTFIX);
        dot = "->";
    } else {
        cs_print_expr(printer, expr->in[0], BINDS_POSTFIX);
        if (expr->kind == CS_CALL) break_chain(printer, expr->in[0]);
    }
    cs_text(printer, dot);
}

static bool takes_list(const Printer *printer, const Expr *call) {
    const CilMember *own = call->member->definition;
    const Expr *last = call->count ? call->in[call->count - 1] : NULL;
    if (printer->is_to_compile || !last || last->kind != CS_ARRAY ||
        !call->member->parameters.count || call->kind == CS_PROPERTY)
        return false;
    return own &&
           catalog_attribute(printer->csharp->catalog, own->details[own->parameters.count].token,
                             "ParamArrayAttribute");
}

void cs_print_arguments(Printer *printer, const Expr *call, uint32_t first, const char *open,
                        const char *close) {
    static const char *const words[] = {"ref", "out", "in"};
    const CilMember *method = call->member;
    uint32_t receivers = call->kind != CS_NEW && method->has_this,
             fixed = method->is_variadic && method->definition
                         ? method->definition->parameters.count + receivers
                         : NONE;
    cs_text(printer, open);
    for (uint32_t i = first; i < call->count; i++) {
        const Expr *argument = call->in[i];
        if (i > first) cs_text(printer, ",");
        if (i > first) write_gap(&printer->writer);
        if (i == fixed) cs_keyword(printer, "__arglist", "(");
        if (i + 1 == call->count && takes_list(printer, call)) {
            cs_print_list(printer, "", argument->in, argument->count, "");
            break;
        }
        if (method->parameters.items[i - receivers]->kind == ELEMENT_REFERENCE) {
            Passing passing = cs_passing(printer->csharp, method, i - receivers);
            bool is_value = argument->kind == CS_ADDRESS && !cs_is_place(argument->in[0]);
            if (passing != PASS_IN && !is_value) cs_keyword(printer, words[passing], " ");
            const Local *local = cs_receiver(argument);
            if (passing == PASS_OUT && local && local->is_in_head) cs_keyword(printer, "var", " ");
        }
        cs_print_expr(printer, argument, BINDS_ANY);
    }
    if (fixed < call->count) cs_text(printer, ")");
    cs_text(printer, close);
}

static bool mentions_type(const CilType *type, const CilType *wanted) {
    vec_each (argument, &type->arguments) {
        if (mentions_type(*argument, wanted)) return true;
    }
    return cil_type_equal(type, wanted) || (type->element && mentions_type(type->element, wanted));
}

static bool are_arguments_plain(const Printer *printer, const Expr *expr) {
    const CilMember *method = expr->member;
    bool are_inferred = !printer->is_to_compile && expr->kind == CS_CALL;
    vec_each (argument, &method->arguments) {
        bool is_inferred = false;
        if (cs_is_anonymous(printer, *argument)) return true;
        vec_each (parameter, &method->parameters)
            is_inferred |= mentions_type(*parameter, *argument);
        are_inferred &= is_inferred;
    }
    return are_inferred;
}

/* C# has no word for the handle of a member, so a compiler gets a search for it. */
static void print_search(Printer *printer, const CilMember *member) {
    bool is_constructor = text_equal(member->name, ".ctor");
    cs_keyword(printer, "typeof", "(");
    cs_print_type(printer, member->owner);
    cs_text(printer, member->is_field ? ").GetField("
                     : is_constructor ? ").GetConstructor("
                                      : ").GetMethod(");
    const char *name =
        member->definition && !cs_access(member) ? cs_member_name(printer, member) : member->name;
    if (!is_constructor) cs_print_utf8(printer, bytes_of_text(name + (*name == '@')));
    cs_text(printer, is_constructor ? "(global::System.Reflection.BindingFlags)52"
                                    : ", (global::System.Reflection.BindingFlags)60");
    if (!member->is_field) cs_text(printer, ", null, new global::System.Type[] { ");
    vec_each (type, &member->parameters) {
        bool is_reference = (*type)->kind == ELEMENT_REFERENCE;
        cs_keyword(printer, "typeof", "(");
        cs_print_type(printer, is_reference ? (*type)->element : *type);
        cs_text(printer, is_reference ? ").MakeByRefType(), " : "), ");
    }
    cs_text(printer, member->is_field ? ").FieldHandle" : "}, null).MethodHandle");
}

void cs_print_use(Printer *printer, const Expr *expr) {
    const CilMember *member = expr->member;
    if (expr->kind == CS_TOKEN && printer->is_to_compile && !member->arguments.count) {
        print_search(printer, member);
        return;
    }
    bool is_handle = expr->kind == CS_TOKEN || expr->kind == CS_METHOD;
    if (is_handle) {
        write_token(&printer->writer, TOKEN_HELPER,
                    expr->kind == CS_METHOD ? "__ldftn"
                    : member->is_field      ? "__fieldof"
                                            : "__methodof",
                    printer->writer.address);
        cs_text(printer, "(");
    }
    bool is_extension = !printer->is_to_compile && expr->kind == CS_CALL &&
                        cs_is_extension(printer->csharp, member) && expr->in[0]->kind != CS_NULL &&
                        expr->in[0]->kind != CS_LAMBDA;
    bool has_object =
        expr->kind == CS_FIELD || is_handle
            ? expr->count
            : member->has_this || (expr->kind == CS_DELEGATE && expr->in[0]->kind != CS_NULL);
    if (is_extension) {
        cs_print_expr(printer, expr->in[0], BINDS_POSTFIX);
        break_chain(printer, expr->in[0]);
        cs_text(printer, ".");
    } else if (has_object && expr->kind == CS_CALL && text_equal(member->name, "Invoke") &&
               cs_is_delegate(member->owner) && expr->in[0]->kind != CS_HOLE) {
        cs_print_expr(printer, expr->in[0], BINDS_POSTFIX);
        cs_print_arguments(printer, expr, 1, "(", ")");
        return;
    } else {
        print_owner(printer, expr, has_object);
    }
    if (is_indexer(expr)) {
        cs_print_arguments(printer, expr, has_object, "[", "]");
        return;
    }
    cs_print_member_name(printer, member);
    if (!are_arguments_plain(printer, expr)) cs_print_types(printer, member->arguments);
    if (expr->kind == CS_CALL)
        cs_print_arguments(printer, expr, has_object || is_extension, "(", ")");
    if (is_handle) cs_text(printer, ")");
}
