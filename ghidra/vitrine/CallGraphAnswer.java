package vitrine;

import ghidra.program.model.listing.Function;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Callers and callees as a tree, and paths between two functions. Both search breadth first, so
 * that a function is expanded once, at its least distance.
 */
final class CallGraphAnswer {
    private static final class Node {
        final Calls.Link link;
        final Node parent;
        final int depth;
        final List<Node> children = new ArrayList<>();
        boolean isRepeat;

        Node(Calls.Link link, Node parent) {
            this.link = link;
            this.parent = parent;
            depth = parent == null ? 0 : parent.depth + 1;
        }
    }

    private final Request request;
    private final Calls calls;
    private final Calls.Link root;
    private long total;

    private CallGraphAnswer(Request request) {
        this.request = request;
        calls = request.sample().calls;
        root = new Calls.Link(resolve("target"), false);
    }

    static void answer(Request request) {
        Fields arguments = request.arguments();
        if (!arguments.has("to") && arguments.number("depth") == 0)
            throw Refusal.usage("depth must be at least 1");
        CallGraphAnswer answer = new CallGraphAnswer(request);
        answer.calls.put(request.result(), answer.root);
        if (arguments.has("to")) {
            answer.addPaths(answer.resolve("to"));
        } else {
            if (!arguments.is("direction", "callees")) answer.addTree(true);
            if (!arguments.is("direction", "callers")) answer.addTree(false);
        }
        request.window().put(request.result(), arguments.has("to") ? "paths" : "calls",
                             answer.total);
    }

    private Function resolve(String key) {
        return new Targets(request.sample()).callee(request.arguments().text(key));
    }

    /** The root is first. The search does not go on through `goal`. */
    private List<Node> explore(boolean isUpward, long depth, Function goal) {
        List<Node> nodes = new ArrayList<>(List.of(new Node(root, null)));
        Map<Function, Node> seen = new HashMap<>();
        for (int next = 0; next < nodes.size(); next++) {
            Node node = nodes.get(next);
            Function function = node.link.other();
            if (node.depth == depth || (next > 0 && function.equals(goal))) continue;
            Node earlier = seen.putIfAbsent(function, node);
            if (earlier != null) {
                node.isRepeat = !earlier.children.isEmpty();
                continue;
            }
            for (Calls.Link link : isUpward ? calls.callers(function) : calls.callees(function))
                node.children.add(new Node(link, node));
            nodes.addAll(node.children);
        }
        return nodes;
    }

    private void addTree(boolean isUpward) {
        Node top = explore(isUpward, request.arguments().number("depth"), null).getFirst();
        for (Deque<Node> pending = new ArrayDeque<>(top.children); !pending.isEmpty();) {
            Node node = pending.pop();
            node.children.reversed().forEach(pending::push);
            if (!request.window().holds(total++)) continue;
            calls.put(request.result().append("calls"), node.link)
                .putNumber("depth", node.depth)
                .putFlag("caller", isUpward)
                .putFlag("repeated", node.isRepeat);
        }
    }

    /** One shortest path through each function that calls the goal. */
    private void addPaths(Function goal) {
        for (Node last : explore(false, Long.MAX_VALUE, goal)) {
            if (last.depth == 0 || !last.link.other().equals(goal)) continue;
            if (!request.window().holds(total++)) continue;
            Deque<Node> steps = new ArrayDeque<>();
            for (Node step = last; step.parent != null; step = step.parent) steps.push(step);
            Fields path = request.result().append("paths");
            for (Node step : steps) calls.put(path.append("calls"), step.link);
        }
    }
}
