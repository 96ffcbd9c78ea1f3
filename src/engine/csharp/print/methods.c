/* Methods, properties and events, with the user's comments. */
#include <inttypes.h>

#include "engine/csharp/print/printer.h"

Reading *cs_read_method(const Printer *printer, const CilMember *method, uint32_t function,
                        Arena *arena) {
    const CSharp *csharp = printer->csharp;
    Reading *reading = arena_new(arena, Reading, 1);
    CilBody body = cil_body(csharp->catalog->assembly, method->token);
    if (function == NONE && !printer->is_to_compile && body.size)
        function = program_function_at(csharp->program, body.code);
    reading->job =
        (Job){csharp, {arena}, printer->is_to_compile, .function = function, .method = method};
    if (!body.size) return reading;
    reading->job.failure = "the signatures of this assembly are too large to read";
    if (!csharp->catalog->is_cut) reading->routine = cs_decompile(&reading->job);
    return reading;
}

void cs_print_access(Printer *printer, unsigned access) {
    static const char *const words[] = {"private",  "private",   "private protected",
                                        "internal", "protected", "protected internal",
                                        "public",   "public"};
    cs_keyword(printer, access == 2 && printer->is_to_compile ? "internal" : words[access], " ");
}

void cs_print_generics(Printer *printer, const CilGenericVec *generics, uint32_t first) {
    for (uint32_t i = first; i < generics->count; i++) {
        const CilGeneric *generic = &generics->items[i];
        cs_text(printer, i > first ? ", " : "<");
        if (generic->flags & (GENERIC_OUT | GENERIC_IN))
            cs_keyword(printer, generic->flags & GENERIC_OUT ? "out" : "in", " ");
        write_token(&printer->writer, TOKEN_TYPE,
                    cs_identifier(cs_arena(printer), generic->name, "T"), 0);
    }
    if (first < generics->count) cs_text(printer, ">");
}

void cs_print_constraints(Printer *printer, const CilGenericVec *generics, uint32_t first) {
    for (uint32_t i = first; i < generics->count; i++) {
        const CilGeneric *generic = &generics->items[i];
        if (generic->flags < GENERIC_CLASS && !generic->constraints.count) continue;
        cs_text(printer, " ");
        cs_keyword(printer, "where", " ");
        write_token(&printer->writer, TOKEN_TYPE,
                    cs_identifier(cs_arena(printer), generic->name, "T"), 0);
        const char *separator = " : ";
        if (generic->flags & (GENERIC_CLASS | GENERIC_STRUCT)) {
            cs_text(printer, separator);
            cs_keyword(printer, generic->flags & GENERIC_CLASS ? "class" : "struct", "");
            separator = ", ";
        }
        vec_each (type, &generic->constraints) {
            if (cil_type_is(*type, "System", "ValueType")) continue;
            cs_text(printer, separator);
            cs_print_type(printer, *type);
            separator = ", ";
        }
        if ((generic->flags & (GENERIC_NEW | GENERIC_STRUCT)) != GENERIC_NEW) continue;
        cs_text(printer, separator);
        cs_keyword(printer, "new", "()");
    }
}

static void print_parameter(Printer *printer, const CilMember *method, const Routine *routine,
                            uint32_t index) {
    static const char *const words[] = {"ref", "out", "in"};
    const CilMember *own = method->definition;
    const CilParameter *detail =
        index < own->parameters.count ? &own->details[index + 1] : &(CilParameter){0};
    const CilType *type = method->parameters.items[index];
    bool is_lambda = own != printer->method && own->property == NULL && routine &&
                     routine->method != routine->job->method;
    if (!is_lambda) cs_print_attributes(printer, detail->token, NULL, true);
    if (type->kind != ELEMENT_REFERENCE && detail->flags & PARAMETER_OUT && !is_lambda) {
        cs_text(printer, "[");
        if (detail->flags & PARAMETER_IN)
            cs_print_known_type(printer, "System.Runtime.InteropServices", "In");
        if (detail->flags & PARAMETER_IN) cs_text(printer, ", ");
        cs_print_known_type(printer, "System.Runtime.InteropServices", "Out");
        cs_text(printer, "] ");
    }
    if (!index && cs_is_extension(printer->csharp, method)) cs_keyword(printer, "this", " ");
    if (detail->token &&
        catalog_attribute(printer->csharp->catalog, detail->token, "ParamArrayAttribute"))
        cs_keyword(printer, "params", " ");
    if (type->kind == ELEMENT_REFERENCE)
        cs_keyword(printer, words[cs_passing(printer->csharp, method, index)], " ");
    cs_print_type(printer, type->kind == ELEMENT_REFERENCE ? type->element : type);
    cs_text(printer, " ");
    if (routine) {
        cs_print_local(printer, routine->parameters.items[index]);
    } else {
        const char *name = detail->name && *detail->name
                               ? cs_identifier(cs_arena(printer), detail->name, "value")
                               : arena_format(cs_arena(printer), "value%u", index + 1);
        write_token(&printer->writer, TOKEN_PARAMETER, name, 0);
    }
    bool are_all_optional = !is_lambda;
    for (uint32_t i = index; i < MIN(own->parameters.count, index + 64); i++)
        are_all_optional &= catalog_row_about(printer->csharp->catalog, TABLE_CONSTANT,
                                              own->details[i + 1].token) ||
                            own->parameters.items[i]->kind == ELEMENT_VECTOR;
    if (are_all_optional && detail->token) cs_print_constant(printer, " = ", detail->token, type);
}

void cs_print_parameters(Printer *printer, const CilMember *method, const Routine *routine,
                         uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (i) cs_text(printer, ", ");
        print_parameter(printer, method, routine, i);
    }
    if (method->is_variadic) cs_text(printer, count ? ", __arglist" : "__arglist");
}

static bool is_unsafe(const CilType *type) {
    return type->kind == ELEMENT_POINTER || (type->element && is_unsafe(type->element));
}

bool cs_has_pointers(const CilMember *member) {
    vec_each (type, &member->parameters) {
        if (is_unsafe(*type)) return true;
    }
    return is_unsafe(member->type);
}

static void find_pointer(void *context, Expr **slot) {
    const Expr *expr = *slot;
    *(bool *)context |= is_unsafe(expr->type) ||
                        (expr->kind == CS_SIZEOF && !cil_element_size(expr->subject->kind)) ||
                        (expr->kind == CS_TYPEOF && is_unsafe(expr->subject));
    if (expr->kind == CS_LAMBDA) cs_walk_list(&expr->routine->statements, find_pointer, context);
}

static bool uses_pointers(const Reading *reading) {
    bool is_found = false;
    if (!reading || !reading->routine) return false;
    cs_walk_list(&reading->routine->statements, find_pointer, &is_found);
    cs_walk(&reading->routine->chained, find_pointer, &is_found);
    return is_found;
}

static bool is_explicit(const CilMember *method) {
    return method->overridden && (method->flags & MEMBER_ACCESS) == MEMBER_PRIVATE &&
           (method->property || !cs_access(method->overridden));
}

static void print_modifiers(Printer *printer, const CilMember *method, unsigned access,
                            bool has_code) {
    uint32_t flags = method->flags;
    bool is_in_interface = method->home->flags & CLASS_INTERFACE;
    if (!is_explicit(method) && !is_in_interface && !text_equal(method->name, ".cctor"))
        cs_print_access(printer, access);
    if (flags & MEMBER_STATIC) cs_keyword(printer, "static", " ");
    if (is_explicit(method) || is_in_interface) return;
    bool overrides = (flags & (METHOD_VIRTUAL | METHOD_NEW_SLOT)) == METHOD_VIRTUAL;
    if (flags & METHOD_ABSTRACT) cs_keyword(printer, "abstract", " ");
    if (overrides && flags & METHOD_FINAL) cs_keyword(printer, "sealed", " ");
    if (overrides) cs_keyword(printer, "override", " ");
    if (!overrides &&
        (flags & (METHOD_VIRTUAL | METHOD_FINAL | METHOD_ABSTRACT)) == METHOD_VIRTUAL &&
        !(method->home->flags & CLASS_SEALED))
        cs_keyword(printer, "virtual", " ");
    if (!has_code && !(flags & METHOD_ABSTRACT)) cs_keyword(printer, "extern", " ");
}

static void print_interface(Printer *printer, const CilMember *method) {
    if (!is_explicit(method)) return;
    cs_print_type(printer, method->overridden->owner);
    cs_text(printer, ".");
}

static void print_own_name(Printer *printer, const CilMember *method) {
    print_interface(printer, method);
    cs_print_member_name(printer, is_explicit(method) ? method->overridden : method);
}

static void find_addresses(const StatementVec *list, AddressVec *addresses, Arena *arena);

typedef struct {
    AddressVec *addresses;
    Arena *arena;
} Finder;

static void find_in_lambda(void *context, Expr **slot) {
    Finder *finder = context;
    if ((*slot)->kind == CS_LAMBDA)
        find_addresses(&(*slot)->routine->statements, finder->addresses, finder->arena);
}

static void find_addresses(const StatementVec *list, AddressVec *addresses, Arena *arena) {
    vec_each (item, list) {
        if ((*item)->kind < STATEMENT_CASE && (*item)->kind != STATEMENT_HANDLER)
            vec_push(arena, addresses, (*item)->address);
        cs_walk(&(*item)->value, find_in_lambda, &(Finder){addresses, arena});
        find_addresses(&(*item)->body, addresses, arena);
        find_addresses(&(*item)->other, addresses, arena);
    }
}

static int by_address(const void *a, const void *b) {
    const CodeRemark *left = a, *right = b;
    return left->address != right->address ? COMPARE(left->address, right->address)
                                           : strcmp(left->text, right->text);
}

/* A comment goes to the first statement at or after its instruction, and else to the method. */
static void find_remarks(Printer *printer, const Reading *reading) {
    const CSharpNotes *notes = &printer->csharp->notes;
    Arena *arena = reading->job.work.arena;
    AddressVec addresses = {0};
    printer->writer.remarks.count = 0;
    vec_each (range, &reading->job.code) {
        if (!notes->comment || printer->is_to_compile ||
            (notes->may_have_comment && !notes->may_have_comment(notes->context, *range)))
            continue;
        for (uint64_t at = range->address; at - range->address < range->size; at++) {
            const char *text = notes->comment(notes->context, at);
            if (!text) continue;
            if (!addresses.count && reading->routine)
                find_addresses(&reading->routine->statements, &addresses, arena);
            vec_sort(&addresses, vec_by_key);
            uint32_t next = vec_lower_bound(&addresses, at);
            bool is_for_all = at == reading->job.code.items[0].address || next == addresses.count ||
                              addresses.items[next] - range->address >= range->size;
            vec_push(cs_arena(printer), &printer->writer.remarks,
                     {is_for_all ? 0 : addresses.items[next], text, at});
        }
    }
    vec_sort(&printer->writer.remarks, by_address);
    write_remarks(&printer->writer, 0);
}

static void print_warning(Printer *printer, const char *warning) {
    const char *name =
        assembly_entity(printer->csharp->catalog->assembly, printer->method->token).name;
    vec_push(cs_arena(printer), &printer->writer.result.warnings,
             arena_format(cs_arena(printer), "%.200s: %s", name ? name : "?", warning));
    write_newline(&printer->writer);
    write_comment(&printer->writer, arena_format(cs_arena(printer), "Warning: %s.", warning));
}

static void print_instructions(Printer *printer, const Reading *reading) {
    enum { MOST_LISTED = 20000 };
    const Assembly *assembly = printer->csharp->catalog->assembly;
    CilBody body = cil_body(assembly, printer->method->token);
    print_warning(printer, arena_format(cs_arena(printer), "this method is shown as IL, since %s",
                                        reading->job.failure));
    CilInstruction instruction;
    uint64_t at = body.code;
    for (unsigned i = 0; i < MOST_LISTED && at < body.code + body.size &&
                         cil_decode(assembly->image, at, &instruction);
         at += instruction.length, i++) {
        Text line = {reading->job.work.arena};
        text_format(&line, "0x%" PRIx64 "  ", at);
        cil_print(assembly->image, &instruction, &line);
        for (char *end = line.data; (end = strchr(end, '\n'));) *end = ' ';
        write_newline(&printer->writer);
        printer->writer.address = at;
        write_comment(&printer->writer, line.data);
    }
    if (at < body.code + body.size)
        print_warning(printer,
                      arena_format(cs_arena(printer), "the listing stops at 0x%" PRIx64, at));
    if (!printer->is_to_compile) return;
    write_newline(&printer->writer);
    cs_text(printer,
            "throw new global::System.NotSupportedException(\"This method was not decompiled.\");");
}

static void print_body(Printer *printer, const Reading *reading) {
    const Routine *routine = printer->routine = reading->routine;
    if (!reading->job.failure) {
        cs_text(printer, ";");
        return;
    }
    cs_open_block(printer);
    if (routine) {
        vec_each (warning, &reading->job.warnings) print_warning(printer, *warning);
        if (!reading->has_lent_initializers) cs_print_statements(printer, &routine->initializers);
        cs_print_statements(printer, &routine->statements);
    } else {
        print_instructions(printer, reading);
    }
    vec_each (remark, &printer->writer.remarks) {
        if (!remark->is_written) write_newline(&printer->writer);
        if (!remark->is_written) write_comment(&printer->writer, remark->text);
    }
    printer->writer.remarks.count = 0;
    cs_close_block(printer);
}

static void print_chained(Printer *printer, const Routine *routine) {
    const Expr *call = routine ? routine->chained : NULL;
    bool is_own = call && call->member->owner->named == printer->home;
    if (!call || (!is_own && call->count == 1)) return;
    printer->routine = routine;
    printer->writer.depth++;
    write_newline(&printer->writer);
    cs_text(printer, ": ");
    cs_keyword(printer, is_own ? "this" : "base", "");
    cs_print_arguments(printer, call, 1, "(", ")");
    printer->writer.depth--;
}

static void print_head(Printer *printer, const CilMember *method, const Reading *reading) {
    const char *sign = cs_operator(method);
    bool is_constructor = text_equal(method->name, ".ctor") || text_equal(method->name, ".cctor");
    bool is_finalizer = text_equal(method->name, "Finalize") && method->flags & METHOD_VIRTUAL &&
                        !method->parameters.count && method->home->base;
    /* A local function takes a closure whose type is private. */
    bool is_local = strstr(method->name, ">g__") && !cs_is_generated(method->home->name);
    unsigned access = is_local ? MEMBER_PRIVATE : method->flags & MEMBER_ACCESS;
    bool converts = sign && (*sign == 'i' || *sign == 'e');
    if (!is_finalizer) print_modifiers(printer, method, access, reading->job.failure);
    if (cs_has_pointers(method) || uses_pointers(reading)) cs_keyword(printer, "unsafe", " ");
    if (reading->routine && reading->routine->is_async) cs_keyword(printer, "async", " ");
    if (converts)
        cs_keyword(printer, *sign == 'i' ? "implicit operator" : "explicit operator", " ");
    if (is_constructor || is_finalizer) {
        cs_text(printer, is_finalizer ? "~" : "");
        cs_print_class_name(printer, method->home);
    } else {
        cs_print_type(printer, method->type);
        if (!converts) cs_text(printer, " ");
        if (sign && !converts) text_format(&printer->writer.out, "operator %s", sign);
        if (!sign) print_own_name(printer, method);
    }
    cs_print_generics(printer, &method->generics, 0);
    cs_text(printer, "(");
    cs_print_parameters(printer, method, reading->routine, method->parameters.count);
    cs_text(printer, ")");
    if (!is_explicit(method) &&
        (method->flags & (METHOD_VIRTUAL | METHOD_NEW_SLOT)) != METHOD_VIRTUAL)
        cs_print_constraints(printer, &method->generics, 0);
}

static void enter(Printer *printer, const CilMember *method, const Reading *reading) {
    printer->method = method;
    printer->job = &reading->job;
    printer->writer.address = 0;
    find_remarks(printer, reading);
    cs_print_attributes(printer, method->token, NULL, false);
    cs_print_attributes(printer, method->details[0].token, "return", false);
    printer->writer.address =
        assembly_entity(printer->csharp->catalog->assembly, method->token).address;
}

static void keep_signature(Printer *printer, size_t start) {
    CodeWriter *writer = &printer->writer;
    if (!writer->depth)
        writer->result.signature =
            arena_text(cs_arena(printer), writer->out.data + start, writer->out.length - start);
}

void cs_print_method(Printer *printer, const CilMember *method, Reading *reading) {
    Arena scratch = {0};
    if (!reading) reading = cs_read_method(printer, method, NONE, &scratch);
    enter(printer, method, reading);
    size_t start = printer->writer.out.length;
    print_head(printer, method, reading);
    keep_signature(printer, start);
    print_chained(printer, reading->routine);
    print_body(printer, reading);
    printer->job = NULL;
    printer->method = NULL;
    arena_free(&scratch);
}

static void print_accessor(Printer *printer, const CilMember *accessor, unsigned access,
                           Reading *reading) {
    static const char *const words[] = {"", "get", "set", "add", "remove"};
    bool is_short = !reading;
    if (is_short)
        cs_text(printer, " ");
    else
        write_newline(&printer->writer);
    if (!is_short) enter(printer, accessor, reading);
    if ((accessor->flags & MEMBER_ACCESS) != access)
        cs_print_access(printer, accessor->flags & MEMBER_ACCESS);
    cs_keyword(printer, words[cs_access(accessor)], is_short ? ";" : "");
    if (!is_short) print_body(printer, reading);
    printer->job = NULL;
}

static void print_property_head(Printer *printer, const CilMember *first, unsigned access,
                                Reading *const readings[2], bool has_code) {
    const Routine *routine = readings[0] ? readings[0]->routine : NULL;
    const CilProperty *property = first->property;
    bool takes_value = cs_access(first) != ACCESS_GET;
    uint32_t indices = property->is_event ? 0 : first->parameters.count - takes_value;
    cs_print_attributes(printer, property->token, NULL, false);
    if (indices && !is_explicit(first) && !text_equal(property->name, "Item") &&
        printer->is_to_compile)
        text_format(&printer->writer.out,
                    "[global::System.Runtime.CompilerServices.IndexerName(\"%s\")] ",
                    cs_member_name(printer, first));
    size_t start = printer->writer.out.length;
    print_modifiers(printer, first, access, has_code);
    if (cs_has_pointers(first) || uses_pointers(readings[0]) || uses_pointers(readings[1]))
        cs_keyword(printer, "unsafe", " ");
    if (property->is_event) cs_keyword(printer, "event", " ");
    cs_print_type(printer, takes_value ? vec_last(&first->parameters) : first->type);
    cs_text(printer, " ");
    if (indices) {
        print_interface(printer, first);
        cs_keyword(printer, "this", "[");
        cs_print_parameters(printer, first, routine, indices);
        cs_text(printer, "]");
    } else {
        print_own_name(printer, first);
    }
    keep_signature(printer, start);
}

void cs_print_property(Printer *printer, const CilProperty *property, const CilMember *only,
                       Reading *reading) {
    Arena scratch = {0};
    const CilMember *both[2] = {only               ? only
                                : property->getter ? property->getter
                                                   : property->setter,
                                only || !property->getter ? NULL : property->setter};
    unsigned access =
        MAX(both[0]->flags & MEMBER_ACCESS, both[1] ? both[1]->flags & MEMBER_ACCESS : 0);
    bool has_code = cil_body(printer->csharp->catalog->assembly, both[0]->token).size;
    bool is_short = !has_code || cs_member_facts(printer->csharp, both[0])->storage;
    Reading *readings[2] = {0};
    for (unsigned i = 0; i < 2 && both[i] && !is_short; i++)
        readings[i] = reading ? reading : cs_read_method(printer, both[i], NONE, &scratch);
    printer->writer.address =
        assembly_entity(printer->csharp->catalog->assembly, both[0]->token).address;
    print_property_head(printer, both[0], access, readings, has_code);
    if (is_short && property->is_event) return;
    if (is_short)
        cs_text(printer, " {");
    else
        cs_open_block(printer);
    for (unsigned i = 0; i < 2 && both[i]; i++)
        print_accessor(printer, both[i], access, readings[i]);
    if (is_short)
        cs_text(printer, " }");
    else
        cs_close_block(printer);
    printer->method = NULL;
    arena_free(&scratch);
}
