/* The order of the passes, and the three ways out of them. */
#include "engine/decompile/lift/lift.h"
#include "engine/decompile/print/listing.h"
#include "engine/decompile/print/unit.h"
#include "engine/decompile/simplify/simplify.h"

static const char too_much_work[] =
    "this function is too tangled to decompile within its budget; use disassemble";

static Ssa *build_ssa(Decompiler *decompiler, uint32_t function, Arena *arena, jmp_buf *abandon) {
    Ssa *ssa = context_new_ssa(decompiler, function, arena, abandon);
    ssa->parameters = call_parameters(decompiler, function);
    ssa->results = call_results(decompiler, function);
    if (decompiler->program->functions.items[function].flags & FUNCTION_INCOMPLETE) {
        ssa_warn(ssa, "analysis could not follow all of this function");
    }
    lift_function(ssa);
    simplify_rounds(ssa, 2);
    call_settle_results(ssa);
    simplify(ssa, 5);
    simplify_switches(ssa);
    simplify_ladders(ssa);
    simplify_returns(ssa);
    simplify_copies(ssa);
    return ssa;
}

static Tree *build_tree(Ssa *ssa) {
    Tree *tree = arena_new(ssa->arena, Tree, 1);
    tree_prepare_edges(ssa);
    *tree = (Tree){ssa, ssa->arena, types_infer(ssa)};
    tree_schedule(tree);
    tree_find_variables(tree);
    tree_fill_bodies(tree);
    tree_join_conditions(tree);
    tree_structure(tree);
    tree_tidy(tree);
    tree_declare(tree);
    return tree;
}

const Tree *tree_build(Decompiler *decompiler, uint32_t function, Arena *arena) {
    jmp_buf abandon;
    if (setjmp(abandon)) return NULL;
    return build_tree(build_ssa(decompiler, function, arena, &abandon));
}

Decompilation decompile_function(Decompiler *decompiler, uint32_t function, bool wants_tokens,
                                 Arena *arena) {
    const Tree *tree = tree_build(decompiler, function, arena);
    return tree ? print_readable(tree, wants_tokens) : (Decompilation){too_much_work};
}

Decompilation decompile_compilable(Decompiler *decompiler, uint32_t function, Arena *arena) {
    Decompilation unit = unit_print(decompiler, function, arena);
    return unit.code ? unit : (Decompilation){too_much_work};
}

SsaListing decompile_ssa(Decompiler *decompiler, uint32_t function, Slice slice, Arena *arena) {
    jmp_buf abandon;
    if (setjmp(abandon)) return (SsaListing){too_much_work};
    return listing_print(build_ssa(decompiler, function, arena, &abandon), slice);
}
