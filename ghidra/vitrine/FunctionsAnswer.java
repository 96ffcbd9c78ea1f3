package vitrine;

import ghidra.program.model.data.Composite;
import ghidra.program.model.data.DataType;
import ghidra.program.model.data.DataTypeComponent;
import ghidra.program.model.data.Enum;
import ghidra.program.model.data.Union;
import ghidra.program.model.listing.Function;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Listing functions, and the types that the program has. */
final class FunctionsAnswer {
    private static final int USES_GIVEN = 3, MOST_MEMBERS = 64;

    private final Request request;
    private final Sample sample;
    private final Fields arguments;
    /** What made each function pass the tests of the call. */
    private final Map<Function, List<String>> uses = new HashMap<>();

    private FunctionsAnswer(Request request) {
        this.request = request;
        sample = request.sample();
        arguments = request.arguments();
    }

    static void answer(Request request) {
        FunctionsAnswer answer = new FunctionsAnswer(request);
        if (request.arguments().is("kind", "types")) {
            answer.listTypes();
        } else {
            answer.listFunctions();
        }
        SummaryAnswer.putLimitations(request);
    }

    private void listFunctions() {
        List<Function> rows = sample.functions();
        String filter = arguments.text("filter"), part = arguments.text("string");
        rows.removeIf(
            each -> !isOfKind(each) || !Names.containsIgnoringCase(Names.of(each), filter));
        if (arguments.has("calls")) {
            Set<Function> wanted = calleesMeant(arguments.text("calls"));
            rows.removeIf(
                each -> !note(each, callees(each).filter(wanted::contains).map(Names::of)));
        }
        if (arguments.has("string")) rows.removeIf(each -> !note(each, strings(each, part)));
        switch (arguments.text("sort")) {
        case "name":
            rows.sort(Comparator.comparing(Names::of, String.CASE_INSENSITIVE_ORDER));
            break;
        case "size": heaviestFirst(rows, each -> each.getBody().getNumAddresses()); break;
        case "callers": heaviestFirst(rows, each -> sample.calls.callers(each).size()); break;
        case "interest": heaviestFirst(rows, each -> importsAndStrings(each).count()); break;
        default: break;
        }
        for (Function function : request.window().select(request.result(), "functions", rows))
            add(function);
    }

    private static void heaviestFirst(List<Function> rows, ToLongFunction<Function> weigh) {
        Map<Function, Long> weights = new HashMap<>();
        for (Function row : rows) weights.put(row, -weigh.applyAsLong(row));
        rows.sort(Comparator.comparing(weights::get));
    }

    private boolean isEntry(Function function) {
        // The lowest bit may choose an instruction set.
        return (function.getEntryPoint().getOffset() | 1) ==
            (sample.reading.identity().address("entry") | 1);
    }

    private boolean isExported(Function function) {
        return !isEntry(function) && function.getSymbol().isExternalEntryPoint();
    }

    private boolean isOfKind(Function function) {
        switch (arguments.text("kind")) {
        case "imports": return Calls.meant(function).isExternal();
        case "local": return !Calls.meant(function).isExternal();
        case "exports": return isExported(function);
        case "entries": return isEntry(function) || function.getName().equals("main");
        default: return true;
        }
    }

    /** An API also goes by its narrow, wide and fortified names. */
    private Set<Function> calleesMeant(String wildcards) {
        String plain = "\\Q" + wildcards.replace("\\", "").replace("*", "\\E.*\\Q") + "\\E";
        Pattern pattern = Pattern.compile("_?(?i:%1$s)[AW]?|__(?i:%1$s)_chk".formatted(plain));
        var manager = sample.program.getFunctionManager();
        Set<Function> found = new HashSet<>();
        for (var all : List.of(manager.getFunctions(true), manager.getExternalFunctions())) {
            for (Function each : all) {
                if (pattern.matcher(Names.of(each)).matches()) found.add(Calls.meant(each));
            }
        }
        if (found.isEmpty() && !wildcards.contains("*"))
            found.add(new Targets(sample).callee(wildcards));
        return found;
    }

    private Stream<Function> callees(Function function) {
        return sample.calls.callees(function).stream().map(Calls.Link::other);
    }

    private Stream<String> strings(Function function, String part) {
        return sample.calls.strings(function)
            .values()
            .stream()
            .filter(text -> Names.containsIgnoringCase(text, part))
            .map(Names::quote);
    }

    private Stream<String> importsAndStrings(Function function) {
        return Stream.concat(strings(function, ""),
                             callees(function).filter(Function::isExternal).map(Names::of));
    }

    /** Whether there was anything to note. */
    private boolean note(Function function, Stream<String> found) {
        return uses.computeIfAbsent(function, key -> new ArrayList<>())
            .addAll(found.limit(USES_GIVEN).toList());
    }

    private void add(Function function) {
        if (arguments.is("sort", "interest") && !uses.containsKey(function))
            note(function, importsAndStrings(function));
        request.result()
            .append("functions")
            .put("addr", function.getEntryPoint())
            .put("name", Names.of(function))
            .putCount("size", function.getBody().getNumAddresses())
            .putCount("callers", sample.calls.callers(function).size())
            .putFlag("entry", isEntry(function))
            .putFlag("exported", isExported(function))
            .putFlag("import", Calls.meant(function).isExternal())
            .putFlag("thunk", function.isThunk())
            .putFlag("no_return", function.hasNoReturn())
            .appendAll("uses", uses.getOrDefault(function, List.of()));
    }

    /** Members are many, so they are given only where a filter has narrowed the list. */
    private void listTypes() {
        List<DataType> types = new ArrayList<>();
        sample.program.getDataTypeManager().getAllDataTypes(types);
        types.removeIf(type -> !(type instanceof Composite || type instanceof Enum));
        types.removeIf(
            type -> !Names.containsIgnoringCase(type.getName(), arguments.text("filter")));
        types.sort(Comparator.comparing(DataType::getName).thenComparing(DataType::getPathName));
        for (DataType type : request.window().select(request.result(), "functions", types)) {
            List<String> members =
                type instanceof Composite composite
                    ? Arrays.stream(composite.getDefinedComponents()).map(this::member).toList()
                    : List.of(((Enum)type).getNames());
            Fields item = request.result().append("functions").put("name", type.getName());
            item.put("kind", type instanceof Enum    ? "enum"
                             : type instanceof Union ? "union"
                                                     : "struct");
            item.put("language", "c").putCount("field_count", members.size());
            if (arguments.has("filter"))
                item.appendAll("fields",
                               members.subList(0, Math.min(members.size(), MOST_MEMBERS)));
        }
    }

    private String member(DataTypeComponent field) {
        String name = field.getFieldName();
        return field.getDataType().getDisplayName() + " " +
            (name != null ? name : field.getDefaultFieldName());
    }
}
