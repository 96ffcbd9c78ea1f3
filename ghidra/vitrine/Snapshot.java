package vitrine;

import ghidra.program.model.address.Address;
import ghidra.program.model.listing.Function;
import ghidra.program.model.listing.Program;
import ghidra.program.model.listing.Variable;
import ghidra.program.model.symbol.SourceType;
import ghidra.program.model.symbol.Symbol;
import java.util.LinkedHashMap;
import java.util.Map;

/** The names, comments and prototypes that a user can have put into a program, as annotations. */
final class Snapshot {
    private Snapshot() {}

    static Map<Key, String> of(Sample sample) {
        Program program = sample.program;
        Map<Key, String> found = new LinkedHashMap<>();
        for (Symbol symbol : program.getSymbolTable().getPrimarySymbolIterator(true)) {
            if (symbol.getSource() == SourceType.USER_DEFINED && sample.holds(symbol.getAddress()))
                found.put(key("name", symbol.getAddress(), ""), symbol.getName(true));
        }
        for (Function function : program.getFunctionManager().getFunctions(true)) {
            if (!function.isThunk()) addFunction(found, function);
        }
        var commented = program.getListing().getCommentAddressIterator(program.getMemory(), true);
        for (Address address : commented) {
            if (sample.holds(address))
                Ledger.set(found, key("comment", address, ""), sample.commentAt(address));
        }
        return found;
    }

    private static void addFunction(Map<Key, String> found, Function function) {
        Address entry = function.getEntryPoint();
        if (function.getSignatureSource() == SourceType.USER_DEFINED)
            found.put(key("type", entry, ""), CSpelling.prototype(function));
        for (Variable variable : function.getAllVariables()) {
            boolean isNamed = variable.getSource() == SourceType.USER_DEFINED &&
                              !VariableIds.isAutomaticName(variable.getName());
            if (isNamed)
                found.put(key("name", entry, VariableIds.of(variable)), variable.getName());
        }
    }

    private static Key key(String kind, Address address, String part) {
        return new Key(kind, address.getOffset(), part);
    }
}
