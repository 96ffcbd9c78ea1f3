#include "engine/decompile/calls/products.h"

#include "engine/decompile/calls/callers.h"

enum { MAX_DEPTH = 4, MAX_VISITS = 40, FEWEST_WITNESSES = 2, MANY_WITNESSES = 4 };

void products_prefer(const Type **best, const Type *other) {
    if (!other) return;
    bool is_vague =
        *best && (*best)->kind == TYPE_POINTER && !(*best)->name && (*best)->target == &type_void;
    if (!*best || other->kind > (*best)->kind || (is_vague && other->kind == TYPE_POINTER))
        *best = other;
}

/* What a result register holds, with what the function's callees leave there. */
static Product product_of(Decompiler *decompiler, uint32_t function, unsigned slot, unsigned depth,
                          unsigned *visits) {
    const Survey *survey = survey_of(decompiler, function);
    const Convention *convention = decompiler->convention;
    Product product = survey->products[slot];
    vec_each (index, &survey->returned) {
        const Link *link = &survey->links.items[*index];
        if (link->sink.port != RESULT_PORTS + slot || link->source.function == function) continue;
        Product more = {link->size, .is_computed = true};
        if (link->is_zero && !slot) {
            more = (Product){MIN(link->size, 4), .is_computed = true, .has_zero = true};
        } else if (link->source.function == NONE) {
            /* A parameter: moved there on purpose, or never touched. */
            bool is_untouched =
                !link->is_restored && call_argument_register(convention, link->source.port) ==
                                          call_result_register(convention, slot);
            more.is_computed = more.is_dedicated = !is_untouched;
            const Link *use = &survey->links.items[vec_lower_bound(&survey->links, link->key)];
            bool is_used = use->sink.port == PORT_USED;
            /* An argument on the stack needs some register to be worked on. */
            more.is_dedicated &= !(is_used && !slot && link->source.port >= SLOT_STACK &&
                                   use->type && use->type->kind == TYPE_POINTER);
            if (is_used) more.type = use->type;
            more.is_idle = is_untouched && !is_used;
            if (is_used && is_untouched) more.size = MIN(more.size, MAX(use->size, 4));
            more.has_junk = is_untouched && !is_used &&
                            ((slot && slot != RESULT_FLOATS) || !convention->standard_integers);
        } else if (link->source.port != RESULT_PORTS + slot) {
            more.is_dedicated = true;
        } else if (depth < MAX_DEPTH && ++*visits < MAX_VISITS) {
            more = product_of(decompiler, link->source.function, slot, depth + 1, visits);
            more.size = MIN(more.size, link->size);
            more.has_junk |= !more.is_computed;
            /* What nobody else wants from it is a leftover here too. */
            unsigned witnesses = !slot && more.is_computed
                                     ? callers_ignoring_result(decompiler, link->source.function)
                                     : 0;
            if (witnesses >= FEWEST_WITNESSES && (!more.is_dedicated || more.has_leftover))
                more = (Product){.has_junk = true};
            if (witnesses >= MANY_WITNESSES) {
                more.is_dedicated = more.is_unsaved = more.has_zero = false;
                more.has_ignored = true;
            }
        } else {
            more.has_junk = slot != 0;
            more.is_unsaved = true;
        }
        if (!more.is_idle) product.size = MAX(product.size, more.size);
        product.open_size = MAX(product.open_size, MIN(more.open_size, link->size));
        product.is_narrow |= more.is_narrow;
        product.is_idle |= more.is_idle;
        product.is_computed |= more.is_computed;
        product.is_dedicated |= more.is_dedicated;
        product.is_unsaved |= more.is_unsaved;
        product.has_ignored |= more.has_ignored;
        product.has_foreign |= more.has_foreign;
        product.has_zero |= more.has_zero;
        product.has_junk |= more.has_junk;
        product.has_unknown |= more.has_unknown;
        if (more.size == product.size) products_prefer(&product.type, more.type);
    }
    if (product.partial_size) product.size = product.partial_size;
    return product;
}

static const void *find_products(Decompiler *decompiler, uint32_t function, Arena *scratch) {
    Product *products = arena_new(scratch, Product, RESULT_COUNT);
    for (unsigned slot = 0; slot < RESULT_COUNT; slot++) {
        unsigned visits = 0;
        Product *product = &products[slot];
        *product = product_of(decompiler, function, slot, 0, &visits);
        if (product->partial_size) continue;
        if (product->is_idle) product->open_size = slot < RESULT_FLOATS ? decompiler->word_size : 0;
        product->size = MAX(product->size, MIN(product->open_size, product->is_narrow ? 4 : 8));
    }
    return context_keep(decompiler, products, RESULT_COUNT * sizeof *products);
}

Product products_of(Decompiler *decompiler, uint32_t function, unsigned slot) {
    return (
        (const Product *)context_fact(decompiler, FACT_PRODUCTS, function, find_products))[slot];
}

bool products_look_left_over(Decompiler *decompiler, uint32_t function) {
    Product product = products_of(decompiler, function, 0);
    return !product.is_dedicated &&
           (product.has_ignored ||
            !(product.is_unsaved || product.has_zero || product.has_foreign));
}

uint32_t products_apparent_result(Decompiler *decompiler, uint32_t function, bool has_callers) {
    if (context_is_main(decompiler, function)) return 0;
    Product integer = products_of(decompiler, function, 0),
            real = products_of(decompiler, function, RESULT_FLOATS);
    /* A float that is only loaded or constant on one path, and absent on another, is a leftover. */
    real.has_junk |= real.is_idle && !real.is_deliberate && !real.has_constant;
    uint32_t x87 = call_x87_slot(decompiler->convention);
    if (x87 != NONE && x87 != RESULT_FLOATS &&
        products_is_sound(products_of(decompiler, function, x87)))
        return x87;
    bool is_on_x87 = call_returns_on_x87(decompiler->convention);
    if (products_is_sound(real) && real.is_deliberate && !integer.is_deliberate)
        return RESULT_FLOATS;
    if (products_is_sound(real) &&
        (is_on_x87
             ? real.is_dedicated ? real.size || !products_is_sound(integer) : !integer.is_dedicated
             : (real.is_dedicated && real.size &&
                !(products_is_sound(integer) && integer.is_dedicated)))) {
        return RESULT_FLOATS;
    }
    /* With no caller to tell, a result too many is harmless, and one too few is wrong. */
    const Product *own = survey_of(decompiler, function)->products;
    bool is_likely =
        has_callers ? products_is_sound(integer) && integer.is_dedicated && !integer.has_leftover
                    : products_is_sound(integer) ||
                          (own->is_dedicated && (own->is_deliberate || !own->has_junk));
    return is_likely ? 0 : NONE;
}
