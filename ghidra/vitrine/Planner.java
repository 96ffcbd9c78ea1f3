package vitrine;

import ghidra.program.model.address.Address;
import ghidra.program.model.listing.Function;
import ghidra.program.model.pcode.HighSymbol;
import ghidra.program.model.symbol.Symbol;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Works out the changes that a call to `annotate` would make, and tries them in a transaction that
 * is rolled back. The front stores them or not, and then has them saved by "sync".
 *
 * <p>All edits are resolved before any is tried, as a rename makes Ghidra renumber other variables.
 */
final class Planner {
    private static final Set<String> KEYWORDS = Set.of(
        ("auto bool break case char const continue default do double else enum extern false float "
         + "for goto if inline int long register restrict return short signed sizeof static struct "
         + "switch true typedef union unsigned void volatile while")
            .split(" "));

    private final Request request;
    private final Sample sample;
    /** The annotations as they would be. */
    private final Map<Key, String> trial;
    /** For each change, the edit that it comes from. */
    private final Map<Key, Integer> sources = new LinkedHashMap<>();
    /** The edit under way, or the one at fault. */
    private int source;

    private Planner(Request request) {
        this.request = request;
        sample = request.sample();
        trial = new HashMap<>(request.session().annotations);
    }

    static void answer(Request request) throws IOException {
        Planner planner = new Planner(request);
        List<Fields> edits = request.arguments().objects("edits");
        List<Fields> imported = request.arguments().objects("annotations");
        try {
            for (; planner.source < edits.size(); planner.source++)
                planner.plan(edits.get(planner.source));
            for (; planner.source < imported.size(); planner.source++)
                planner.take(imported.get(planner.source));
            planner.tryOut();
        } catch (Refusal refusal) {
            if (edits.size() == 1) throw refusal;
            throw new Refusal("nothing was changed, because of %s %d: %s",
                              edits.isEmpty() ? "annotation" : "edit", planner.source + 1,
                              refusal.getMessage());
        }
    }

    /** The variables of an import may be those that the other engine sees. */
    private void take(Fields annotation) {
        Key key = Key.of(annotation);
        if (key.is("name") && key.isVariable()) checkSpelling(key, annotation.text("value"));
        if (!key.isVariable() &&
            (key.is("declaration") || annotation.is("image", sample.reading.image())))
            change(key, annotation.text("value"), "");
    }

    private void plan(Fields edit) {
        String action = edit.text("action"), value = edit.has("value") ? edit.text("value") : null;
        if (action.equals("declare")) {
            planDeclarations(edit.text("target"), value);
            return;
        }
        Address address = place(edit.text("target"));
        Function holder = sample.functionHolding(address);
        if (action.equals("define") && value != null && isFunction(address))
            throw new Refusal("%s is a function already", sample.names.of(address));
        boolean isExact = action.equals("define") || action.equals("comment");
        if (!isExact && holder != null && !isFunction(address)) address = holder.getEntryPoint();
        String shown = nameSoFar(address), subject = shown, part = "";
        if (edit.has("variable")) {
            part = variable(address, edit.text("variable"));
            shown = edit.text("variable");
            subject = shown + " in " + subject;
        }
        if (action.equals("prototype") && value != null) {
            if (!isFunction(address))
                throw new Refusal("only a function has a prototype; define one first");
            String name = CReader.functionName(value);
            if (name != null && !name.equals(shown))
                change(new Key("name", address.getOffset(), ""), name, subject)
                    .put("automatic", shown);
        }
        String kind = Map.of("rename", "name", "prototype", "type", "define", "function")
                          .getOrDefault(action, action);
        Fields made = change(new Key(kind, address.getOffset(), part), value, subject);
        if (kind.equals("name")) made.put("automatic", shown);
    }

    private void planDeclarations(String target, String text) {
        if (text == null) {
            for (String keyword : List.of("struct ", "union ", "enum ")) {
                if (trial.containsKey(new Key("declaration", 0, keyword + target)))
                    target = keyword + target;
            }
            change(new Key("declaration", 0, target), null, target);
            return;
        }
        for (String declaration : CReader.splitDeclarations(text)) {
            String name = CReader.declaredName(declaration);
            if (name == null)
                throw new Refusal("\"%.100s\" declares no struct, union, enum or typedef",
                                  declaration);
            change(new Key("declaration", 0, name), declaration, name);
        }
    }

    private Fields change(Key key, String value, String subject) {
        if (value == null && !trial.containsKey(key))
            throw new Refusal("%s has no %s from annotate to remove", subject, key.kind());
        if (key.is("name") && value != null) checkSpelling(key, value);
        Ledger.set(trial, key, value);
        sources.put(key, source);
        return key.put(request.result().append("changes"), sample.reading.image())
            .putNumber("source", source)
            .put("new", value)
            .put("subject", subject);
    }

    private Address place(String target) {
        for (Key key : sources.keySet()) {
            if (key.is("name") && !key.isVariable() && target.equals(trial.get(key)))
                return sample.mapped(key.address());
        }
        return new Targets(sample).address(target);
    }

    private boolean isFunction(Address address) {
        return sample.functionAt(address) != null ||
            trial.containsKey(new Key("function", address.getOffset(), ""));
    }

    private String nameSoFar(Address address) {
        String name = trial.get(new Key("name", address.getOffset(), ""));
        if (name == null) name = sample.names.of(address);
        return name != null ? name : Fields.hex(address);
    }

    private String variable(Address entry, String wanted) {
        Function function = sample.functionAt(entry);
        if (function == null)
            throw new Refusal("%s is no function yet, so it has no variables; define it in an "
                                  + "earlier call",
                              nameSoFar(entry));
        Map<String, HighSymbol> variables = VariableIds.all(sample.decompilers.ssa(function));
        for (String id : variables.keySet()) {
            if (variables.get(id).getName().equals(wanted)) return id;
        }
        for (String id : variables.keySet()) {
            if (id.equals(wanted) ||
                wanted.equals(trial.get(new Key("name", entry.getOffset(), id))))
                return id;
        }
        List<String> names = variables.values().stream().map(HighSymbol::getName).toList();
        throw new Refusal("%s has no variable \"%.100s\"; it has %.600s", nameSoFar(entry), wanted,
                          names.isEmpty() ? "none" : String.join(" ", names));
    }

    private void tryOut() throws IOException {
        Editor editor = new Editor(sample, new Ledger(sample.reading));
        int transaction = sample.program.startTransaction("Trial");
        try {
            for (Key key : Editor.inOrder(sources.keySet())) {
                source = sources.get(key);
                editor.apply(key, trial.get(key));
            }
            // Judged by where they leave things, so that one call can swap two names.
            for (Key key : sources.keySet()) {
                source = sources.get(key);
                if (key.is("name") && trial.containsKey(key)) checkName(key, trial.get(key));
            }
        } finally {
            sample.program.endTransaction(transaction, false);
            sample.forget();
        }
    }

    private static void checkSpelling(Key key, String name) {
        String signs = key.isVariable() ? "_" : "_$.:~";
        if (!name.matches("(?!\\d)[A-Za-z0-9" + signs + "]{1,200}"))
            throw new Refusal("\"%.100s\" cannot be a name: use up to 200 letters, digits and %s, "
                                  + "and no digit first",
                              name, signs);
        if (KEYWORDS.contains(name)) throw new Refusal("\"%s\" is a keyword of C", name);
    }

    private void checkName(Key key, String name) {
        if (key.isVariable()) return;
        Address address = sample.mapped(key.address());
        if (sample.calls.importAt(address) != null)
            throw new Refusal("%s is an import, which keeps its name; a comment can say more",
                              Fields.hex(address));
        for (Symbol other : sample.program.getSymbolTable().getGlobalSymbols(name)) {
            Address there = other.getAddress();
            if (other.isPrimary() && !there.equals(address) && sample.calls.importAt(there) == null)
                throw new Refusal("%s is already named %s", Fields.hex(there), name);
        }
    }
}
