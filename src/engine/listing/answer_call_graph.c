/* Callers and callees as a tree, and paths between two functions. Both search breadth first, so
 * that a function is expanded once, at its least distance. */
#include <inttypes.h>

#include "engine/query/calls.h"
#include "engine/query/describe.h"
#include "engine/query/target.h"

typedef struct {
    Link link;
    uint32_t parent, depth;
    uint32_t first_child, child_count;
    bool is_repeat;
} Node;

typedef VEC(Node) NodeVec;

/* The root is first. The search does not go on through `goal`. */
static NodeVec explore(Request *request, Callee root, bool is_upward, uint64_t depth, Callee goal) {
    NodeVec nodes = {0};
    Map seen = {0};
    vec_push(request->arena, &nodes, {{root}, NONE});
    for (uint32_t next = 0; next < nodes.count; next++) {
        Node node = nodes.items[next];
        if (node.depth == depth || (next && node.link.other == goal)) continue;
        uint32_t earlier = map_get(&seen, node.link.other);
        if (earlier != NONE) {
            nodes.items[next].is_repeat = nodes.items[earlier].child_count > 0;
            continue;
        }
        map_put(request->arena, &seen, node.link.other, next);
        Arena scratch = {0};
        LinkVec links = calls_with_virtual(request->sample, node.link.other, is_upward, &scratch);
        nodes.items[next].first_child = nodes.count;
        nodes.items[next].child_count = links.count;
        vec_each (link, &links) vec_push(request->arena, &nodes, {*link, next, node.depth + 1});
        arena_free(&scratch);
    }
    return nodes;
}

static void add_tree(Request *request, Callee root, bool is_upward, uint64_t *total) {
    NodeVec nodes =
        explore(request, root, is_upward, field_number(request->arguments, "depth"), NONE);
    Window window = window_of(request->arguments);
    IndexVec pending = {0};
    vec_push(request->arena, &pending, 0);
    while (pending.count) {
        const Node *node = &nodes.items[vec_pop(&pending)];
        for (uint32_t i = node->child_count; i--;)
            vec_push(request->arena, &pending, node->first_child + i);
        if (!node->depth || !window_holds(window, (*total)++)) continue;
        json_t *item = append_object(request->result, "calls");
        calls_put_link(request, item, node->link);
        put_number(item, "depth", node->depth);
        put_flag(item, "caller", is_upward);
        put_flag(item, "repeated", node->is_repeat);
    }
}

/* One shortest path through each function that calls the goal. */
static void add_paths(Request *request, Callee root, Callee goal, uint64_t *total) {
    NodeVec nodes = explore(request, root, false, UINT64_MAX, goal);
    Window window = window_of(request->arguments);
    for (uint32_t last = 1; last < nodes.count; last++) {
        if (nodes.items[last].link.other != goal || !window_holds(window, (*total)++)) continue;
        json_t *path = append_object(request->result, "paths");
        IndexVec steps = {0};
        for (uint32_t at = last; at; at = nodes.items[at].parent)
            vec_push(request->arena, &steps, at);
        while (steps.count)
            calls_put_link(request, append_object(path, "calls"),
                           nodes.items[vec_pop(&steps)].link);
    }
}

static bool resolve(Request *request, const char *key, Callee *callee) {
    const Program *program = sample_program(request->sample);
    uint64_t address;
    if (!target_address(request, field_text(request->arguments, key), &address)) return false;
    bool is_import = program_import_at(program, address) != NONE;
    uint32_t function = calls_function_holding(program, address);
    *callee = calls_callee_at(request->sample, function == NONE || is_import
                                                   ? address
                                                   : program->functions.items[function].address);
    return *callee != NONE ||
           error_set(&request->error,
                     "no function holds 0x%" PRIx64 "; xrefs shows what refers to it", address);
}

bool answer_call_graph(Request *request) {
    Callee root, goal = NONE;
    bool wants_paths = field_has(request->arguments, "to");
    if (!wants_paths && !field_number(request->arguments, "depth"))
        return error_usage(&request->error, "depth must be at least 1");
    if (!target_require_code(request) || !resolve(request, "target", &root) ||
        (wants_paths && !resolve(request, "to", &goal)))
        return false;
    calls_put_link(request, request->result, (Link){root});
    uint64_t total = 0;
    if (wants_paths) {
        add_paths(request, root, goal, &total);
    } else {
        if (!field_is(request->arguments, "direction", "callees"))
            add_tree(request, root, true, &total);
        if (!field_is(request->arguments, "direction", "callers"))
            add_tree(request, root, false, &total);
    }
    put_window(request->result, wants_paths ? "paths" : "calls", window_of(request->arguments),
               total);
    return true;
}
