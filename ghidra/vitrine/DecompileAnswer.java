package vitrine;

import ghidra.program.model.listing.Function;
import java.util.List;

/** C for some functions, paged by line, or for all, paged by function. */
final class DecompileAnswer {
    private static final int MOST_NEIGHBOURS = 24, MOST_STRINGS = 24, LONGEST_STRING = 400;

    private DecompileAnswer() {}

    static void answer(Request request) throws Exception {
        Sample sample = request.sample();
        boolean isAll = request.arguments().flag("all");
        List<Function> functions =
            isAll ? request.window().select(request.result(), "functions", sample.ownFunctions())
                  : request.arguments()
                        .texts("target")
                        .stream()
                        .map(new Targets(sample)::function)
                        .toList();
        List<Code> codes = sample.decompilers.code(functions, request.session().channel);
        long line = 0;
        for (int i = 0; i < functions.size(); i++) {
            Code code = codes.get(i);
            if (isAll) {
                add(request, functions.get(i), code).put("code", Code.join(code.lines()));
            } else {
                line += addLines(request, functions.get(i), code, line);
            }
        }
        if (!isAll) request.window().put(request.result(), "functions", line);
    }

    private static Fields add(Request request, Function function, Code code) {
        return request.result()
            .append("functions")
            .put("addr", function.getEntryPoint())
            .put("name", Names.of(function))
            .put("error", code.error());
    }

    /** Adds the lines that are in the window, and says how many there are in all. */
    private static int addLines(Request request, Function function, Code code, long firstLine) {
        int count = Math.max(code.lines().size(), 1);
        int start = Math.clamp(request.window().first() - firstLine, 0, count);
        int end = Math.clamp(request.window().end() - firstLine, 0, count);
        if (start >= end) return count;
        Fields item = add(request, function, code);
        if (start == 0) putSurroundings(request.sample().calls, item, function);
        if (code.lines().isEmpty()) return count;
        List<Code.Line> shown = code.lines().subList(start, end);
        item.put("signature", code.signature()).put("code", Code.join(shown));
        item.putCount("first_line", start);
        if (request.arguments().flag("tokens"))
            new Tokens(request.sample(), function).put(item, shown, start);
        return count;
    }

    private static void putSurroundings(Calls calls, Fields item, Function function) {
        putLinks(calls, item, "caller", calls.callers(function));
        putLinks(calls, item, "callee", calls.callees(function));
        for (var string : calls.strings(function).entrySet().stream().limit(MOST_STRINGS).toList())
            item.append("strings")
                .put("addr", string.getKey())
                .put("text", Names.cut(string.getValue(), LONGEST_STRING));
    }

    private static void putLinks(Calls calls, Fields item, String role, List<Calls.Link> links) {
        links.stream()
            .limit(MOST_NEIGHBOURS)
            .forEach(link -> calls.put(item.append(role + "s"), link));
        item.putCount(role + "_count", links.size());
    }
}
