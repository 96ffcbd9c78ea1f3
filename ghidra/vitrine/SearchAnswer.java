package vitrine;

import ghidra.program.model.address.Address;
import ghidra.program.model.listing.Function;
import ghidra.program.model.listing.Instruction;
import ghidra.program.model.scalar.Scalar;
import ghidra.program.model.symbol.Symbol;
import java.math.BigInteger;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * Searching names, constants in instructions, and decompiled code. The matches in the file's data
 * come after those; the native worker has found them, and its answer is in `native`.
 */
final class SearchAnswer {
    private static final int LONGEST_LINE = 400;

    private final Request request;
    private final Sample sample;
    private final Fields result;
    private final String query;
    private long total;

    private SearchAnswer(Request request, String query) {
        this.request = request;
        this.query = query;
        sample = request.sample();
        result = request.result().append("results").put("query", query);
    }

    static void answer(Request request) throws Exception {
        String kind = request.arguments().text("kind");
        for (Fields inData : request.arguments().object("native").objects("results")) {
            SearchAnswer search = new SearchAnswer(request, inData.text("query"));
            if (kind.isEmpty() || kind.equals("constant")) search.findConstant();
            if (kind.isEmpty() || kind.equals("symbol")) search.findNames();
            if (kind.equals("code")) search.findCode();
            long own = search.total;
            for (Fields match : inData.objects("matches")) search.adopt(match);
            request.window().put(search.result, "matches", own + inData.number("total"));
        }
    }

    /** The item to fill in, which is thrown away if the window leaves it out. */
    private Fields offer(String kind, Address address) {
        Fields item = request.window().holds(total++) ? result.append("matches") : new Fields();
        return item.put("kind", kind).put("addr", address);
    }

    private void adopt(Fields match) {
        if (!request.window().holds(total++)) return;
        if (match.is("kind", "string")) {
            StringsAnswer.putUsers(sample, match);
        } else if (sample.reading.sharesAddresses()) {
            StringsAnswer.nameHolder(sample, match);
        }
        result.list("matches").add(match.json());
    }

    private void findNames() {
        Set<String> seen = new TreeSet<>();
        for (Symbol symbol : sample.program.getSymbolTable().getDefinedSymbols()) {
            if (!Names.containsIgnoringCase(symbol.getName(), query)) continue;
            Address address = symbol.getAddress();
            Function imported = sample.calls.importAt(address);
            if (imported != null) address = sample.calls.addressOf(imported);
            String name = imported != null ? Names.of(imported) : symbol.getName(true);
            if (!sample.holds(address) || !seen.add(address + name)) continue;
            boolean isFunction = sample.functionAt(address) != null;
            offer(imported != null ? "import"
                  : isFunction     ? "function"
                                   : "data",
                  address)
                .put("text", Names.cut(name, LONGEST_LINE));
        }
    }

    private void findConstant() {
        if (!query.matches("-?(0[xX]\\p{XDigit}{1,16}|\\d{1,20})")) return;
        String digits = query.replaceFirst("0[xX]", "");
        long value = new BigInteger(digits, digits.equals(query) ? 10 : 16).longValue();
        for (Instruction instruction : sample.program.getListing().getInstructions(true)) {
            if (!mentions(instruction, value)) continue;
            Fields item =
                offer("code", instruction.getAddress()).put("text", Names.of(instruction));
            sample.names.putHolder(item, instruction.getAddress());
        }
    }

    private static boolean mentions(Instruction instruction, long value) {
        for (int i = 0; i < instruction.getNumOperands(); i++) {
            for (Object part : instruction.getOpObjects(i)) {
                if (part instanceof Scalar number &&
                    (number.getSignedValue() == value || number.getUnsignedValue() == value))
                    return true;
            }
        }
        for (var reference : instruction.getReferencesFrom()) {
            if (reference.isMemoryReference() && reference.getToAddress().getOffset() == value)
                return true;
        }
        return false;
    }

    private void findCode() throws Exception {
        List<Function> functions = sample.ownFunctions();
        List<Code> codes = sample.decompilers.code(functions, request.session().channel);
        for (int i = 0; i < functions.size(); i++) {
            List<Code.Line> lines = codes.get(i).lines();
            for (int number = 0; number < lines.size(); number++) {
                Code.Line line = lines.get(number);
                if (!Names.containsIgnoringCase(line.text(), query)) continue;
                Function function = functions.get(i);
                offer("code", line.address() != null ? line.address() : function.getEntryPoint())
                    .put("text", Names.cut(line.text().strip(), LONGEST_LINE))
                    .put("function", Names.of(function))
                    .putNumber("line", number);
            }
        }
    }
}
