/* A type with all its members. What a compiler added is left out, unless the code still names it.
 */
#include "engine/csharp/lift/lift.h"
#include "engine/csharp/print/printer.h"
#include "engine/csharp/simplify/simplify.h"

typedef struct {
    Printer *printer;
    const CilClass *named;
    Arena scratch;
    Reading **constructors; /* By method. */
    Reading *lenders[2];    /* Of first values: for instance fields, and for static ones. */
    Map first_values;       /* From a field, into its lender's initializers. */
    bool is_empty;
} Lister;

bool cs_is_hidden(const CSharp *csharp, const CilClass *named) {
    Origin origin = cs_class_facts(csharp, named)->origin;
    if (origin != MADE_OTHERWISE) return origin != MADE_BY_HAND;
    return text_starts_with(named->name, "<>") ||
           strstr(named->name, "PrivateImplementationDetails>") ||
           text_starts_with(named->name, "$") ||
           (text_equal(named->name, "<Module>") && !named->methods.count && !named->fields.count);
}

static void start_member(Lister *lister, bool is_tall) {
    if (!lister->is_empty && is_tall) cs_blank_line(lister->printer);
    write_newline(&lister->printer->writer);
    lister->printer->writer.address = 0;
    lister->is_empty = false;
}

static bool are_alike(const StatementVec *a, const StatementVec *b) {
    for (uint32_t i = 0; a->count == b->count && i < a->count; i++) {
        if (a->items[i]->value->in[0]->member->definition !=
            b->items[i]->value->in[0]->member->definition)
            return false;
    }
    return a->count == b->count;
}

/* First values go beside their fields if every constructor that needs them has them. */
static void read_constructors(Lister *lister) {
    const CilMemberVec *methods = &lister->named->methods;
    lister->constructors = arena_new(&lister->scratch, Reading *, methods->count);
    bool do_agree = !lister->named->is_value;
    for (uint32_t i = 0; i < methods->count; i++) {
        const CilMember *method = methods->items[i];
        if (*method->name != '.') continue;
        Reading *reading = lister->constructors[i] =
                    cs_read_method(lister->printer, method, NONE, &lister->scratch),
                **lender = &lister->lenders[!method->has_this];
        const Routine *routine = reading->routine;
        if (!routine ||
            (routine->chained && routine->chained->member->owner->named == lister->named))
            continue;
        if (*lender)
            do_agree &= are_alike(&routine->initializers, &(*lender)->routine->initializers);
        if (!*lender) *lender = reading;
    }
    if (!do_agree) lister->lenders[0] = NULL;
    for (uint32_t i = 0; i < methods->count; i++) {
        Reading *reading = lister->constructors[i];
        if (!reading || !reading->routine || !lister->lenders[!methods->items[i]->has_this])
            continue;
        reading->has_lent_initializers = true;
        for (uint32_t k = 0; k < reading->routine->initializers.count; k++)
            map_put(
                &lister->scratch, &lister->first_values,
                reading->routine->initializers.items[k]->value->in[0]->member->definition->token,
                k);
    }
}

static bool print_first_value(Lister *lister, const CilMember *field) {
    Printer *printer = lister->printer;
    const Reading *lender = lister->lenders[(field->flags & MEMBER_STATIC) != 0];
    uint32_t index = map_get(&lister->first_values, field->token);
    if (!lender || index >= lender->routine->initializers.count) return false;
    const Statement *statement = lender->routine->initializers.items[index];
    printer->job = &lender->job;
    printer->routine = lender->routine;
    printer->writer.address = statement->address;
    cs_text(printer, " = ");
    cs_print_value(printer, statement->value->in[1]);
    printer->job = NULL;
    return true;
}

static void print_field(Lister *lister, const CilMember *field) {
    Printer *printer = lister->printer;
    const CilProperty *property = cs_member_facts(printer->csharp, field)->backed;
    start_member(lister, false);
    if (property) {
        cs_print_property(printer, property, NULL, NULL);
        if (print_first_value(lister, field) || property->is_event) cs_text(printer, ";");
        return;
    }
    cs_print_attributes(printer, field->token, NULL, false);
    cs_print_access(printer, field->flags & MEMBER_ACCESS);
    if (field->flags & (FIELD_CONSTANT | MEMBER_STATIC))
        cs_keyword(printer, field->flags & FIELD_CONSTANT ? "const" : "static", " ");
    if (field->flags & FIELD_READ_ONLY) cs_keyword(printer, "readonly", " ");
    if (cs_has_pointers(field)) cs_keyword(printer, "unsafe", " ");
    if (field->type->is_volatile) cs_keyword(printer, "volatile", " ");
    cs_print_type(printer, field->type);
    cs_text(printer, " ");
    cs_print_member_name(printer, field);
    if (!cs_print_constant(printer, " = ", field->token, field->type))
        print_first_value(lister, field);
    cs_text(printer, ";");
}

static bool is_implied(const Lister *lister, const CilMember *method, const Reading *reading) {
    const Routine *routine = reading ? reading->routine : NULL;
    if (!routine || routine->statements.count ||
        (routine->initializers.count && !reading->has_lent_initializers))
        return false;
    if (!method->has_this) return lister->named->flags & CLASS_LAZY;
    unsigned usual = lister->named->flags & CLASS_ABSTRACT ? MEMBER_PROTECTED : MEMBER_PUBLIC;
    return !method->parameters.count && routine->chained && routine->chained->count == 1 &&
           (method->flags & MEMBER_ACCESS) == usual &&
           !cs_member_facts(lister->printer->csharp, method)->is_overloaded;
}

static void print_method(Lister *lister, uint32_t index) {
    const CilMember *method = lister->named->methods.items[index];
    const CilProperty *property = method->property;
    if (is_implied(lister, method, lister->constructors[index]) ||
        cs_member_facts(lister->printer->csharp, method)->storage ||
        (property && property->getter && property->getter != method))
        return;
    start_member(lister, true);
    if (property) {
        cs_print_property(lister->printer, property, NULL, NULL);
        if (property->is_event &&
            !cil_body(lister->printer->csharp->catalog->assembly, method->token).size)
            cs_text(lister->printer, ";");
    } else {
        cs_print_method(lister->printer, method, lister->constructors[index]);
    }
}

static void print_nested(Lister *lister, const CilClass *nested) {
    start_member(lister, true);
    cs_print_class(lister->printer, nested);
}

static void print_members(Lister *lister) {
    Printer *printer = lister->printer;
    const CilClass *named = lister->named;
    read_constructors(lister);
    uint32_t seen = 0;
    vec_each (field, &named->fields) {
        if (!cs_is_cache(*field)) print_field(lister, *field);
    }
    for (uint32_t i = 0; i < named->methods.count; i++) {
        if (!cs_is_lambda(named->methods.items[i]) || cs_is_hidden(printer->csharp, named))
            print_method(lister, i);
    }
    vec_each (nested, &named->nested) {
        if (!cs_is_hidden(printer->csharp, *nested)) print_nested(lister, *nested);
    }
    for (; seen < printer->mentions.count; seen++) {
        const CilClass *nested =
            catalog_class(printer->csharp->catalog, printer->mentions.items[seen]);
        const CilMember *member =
            catalog_member(printer->csharp->catalog, printer->mentions.items[seen]);
        if (nested && nested->outer == named && cs_is_hidden(printer->csharp, nested))
            print_nested(lister, nested);
        if (member && member->home == named && cs_is_cache(member)) print_field(lister, member);
        if (member && member->home == named && cs_is_lambda(member) &&
            !cs_is_hidden(printer->csharp, named)) {
            start_member(lister, true);
            cs_print_method(printer, member, NULL);
        }
    }
}

static void print_enumerators(Lister *lister) {
    vec_each (field, &lister->named->fields) {
        if (!((*field)->flags & FIELD_CONSTANT)) continue;
        start_member(lister, false);
        cs_print_attributes(lister->printer, (*field)->token, NULL, false);
        write_token(&lister->printer->writer, TOKEN_CONSTANT,
                    cs_member_facts(lister->printer->csharp, *field)->name, 0);
        cs_print_constant(lister->printer, " = ", (*field)->token, lister->named->underlying);
        cs_text(lister->printer, ",");
    }
}

static void print_delegate(Printer *printer, const CilClass *named, const CilMember *invoke,
                           uint32_t inherited) {
    cs_keyword(printer, "delegate", " ");
    cs_print_type(printer, invoke->type);
    cs_text(printer, " ");
    cs_print_class_name(printer, named);
    cs_print_generics(printer, &named->generics, inherited);
    cs_text(printer, "(");
    cs_print_parameters(printer, invoke, NULL, invoke->parameters.count);
    cs_text(printer, ")");
    cs_print_constraints(printer, &named->generics, inherited);
    cs_text(printer, ";");
}

static void print_head(Printer *printer, const CilClass *named, uint32_t inherited) {
    uint32_t limits = named->flags & (CLASS_ABSTRACT | CLASS_SEALED);
    bool is_class = !named->is_value && !(named->flags & CLASS_INTERFACE);
    if (is_class && limits)
        cs_keyword(printer,
                   limits == CLASS_ABSTRACT ? "abstract"
                   : limits == CLASS_SEALED ? "sealed"
                                            : "static",
                   " ");
    if (catalog_attribute(printer->csharp->catalog, named->token, "IsByRefLikeAttribute"))
        cs_keyword(printer, "ref", " ");
    cs_keyword(printer,
               is_class            ? "class"
               : named->underlying ? "enum"
               : named->is_value   ? "struct"
                                   : "interface",
               " ");
    cs_print_class_name(printer, named);
    cs_print_generics(printer, &named->generics, inherited);
    const CilType *base = named->underlying ? named->underlying : is_class ? named->base : NULL;
    const char *separator = " : ";
    if (base && base->kind != ELEMENT_OBJECT && base->kind != ELEMENT_I4) {
        cs_text(printer, separator);
        cs_print_type(printer, base);
        separator = ", ";
    }
    vec_each (type, &named->interfaces) {
        cs_text(printer, separator);
        cs_print_type(printer, *type);
        separator = ", ";
    }
    cs_print_constraints(printer, &named->generics, inherited);
}

void cs_print_class(Printer *printer, const CilClass *named) {
    static const unsigned as_member[] = {3, 6, 6, 1, 4, 3, 2, 5};
    const CilClass *outer = printer->home;
    Lister lister = {printer, named, .is_empty = true};
    uint32_t inherited = named->outer ? named->outer->generics.count : 0;
    printer->home = named;
    cs_print_attributes(printer, named->token, NULL, false);
    printer->writer.address =
        assembly_entity(printer->csharp->catalog->assembly, named->token).address;
    size_t start = printer->writer.out.length;
    cs_print_access(printer, as_member[named->flags & CLASS_ACCESS]);
    const CilMember *invoke = NULL;
    for (uint32_t i = 0; cs_is_delegate(named->type) && i < named->methods.count; i++) {
        if (text_equal(named->methods.items[i]->name, "Invoke")) invoke = named->methods.items[i];
    }
    if (invoke && cs_has_pointers(invoke)) cs_keyword(printer, "unsafe", " ");
    if (invoke) {
        print_delegate(printer, named, invoke, inherited);
    } else {
        print_head(printer, named, inherited);
        if (!outer)
            printer->writer.result.signature =
                arena_text(cs_arena(printer), printer->writer.out.data + start,
                           printer->writer.out.length - start);
        cs_open_block(printer);
        (named->underlying ? print_enumerators : print_members)(&lister);
        cs_close_block(printer);
    }
    printer->home = outer;
    arena_free(&lister.scratch);
}
