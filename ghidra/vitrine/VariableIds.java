package vitrine;

import ghidra.program.model.data.AbstractFloatDataType;
import ghidra.program.model.data.DataType;
import ghidra.program.model.listing.Function;
import ghidra.program.model.listing.Parameter;
import ghidra.program.model.listing.Variable;
import ghidra.program.model.listing.VariableStorage;
import ghidra.program.model.pcode.HighFunction;
import ghidra.program.model.pcode.HighSymbol;
import ghidra.program.model.pcode.LocalSymbolMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The ids of variables, by the native engine's scheme (docs/decompiler.md), so that a name given on
 * one engine is found on the other wherever both see the same variable.
 */
final class VariableIds {
    private static final int FIRST_FLOAT_SLOT = 10, FIRST_STACK_SLOT = 18;

    private record Place(VariableStorage storage, DataType type) {
        boolean isFloat() {
            return type instanceof AbstractFloatDataType;
        }
    }

    private VariableIds() {}

    /** Of all that the decompiler shows. */
    static Map<String, HighSymbol> all(HighFunction high) {
        LocalSymbolMap symbols = high.getLocalSymbolMap();
        Map<String, HighSymbol> byId = new LinkedHashMap<>();
        List<Place> parameters = new ArrayList<>();
        for (int i = 0; i < symbols.getNumParams(); i++) {
            HighSymbol symbol = symbols.getParamSymbol(i);
            parameters.add(new Place(symbol.getStorage(), symbol.getDataType()));
            byId.put(ofLast(parameters, high.getFunction()), symbol);
        }
        List<HighSymbol> locals = new ArrayList<>();
        symbols.getSymbols().forEachRemaining(locals::add);
        locals.removeIf(HighSymbol::isParameter);
        locals.sort(Comparator.comparing(HighSymbol::getStorage));
        for (HighSymbol symbol : locals) {
            var firstSet = symbol.getPCAddress();
            if (firstSet == null) firstSet = high.getFunction().getEntryPoint();
            String stem = ofLocal(symbol.getStorage(), firstSet.getOffset()), id = stem;
            for (int i = 1; byId.containsKey(id); i++) id = stem + "_" + i;
            byId.put(id, symbol);
        }
        return byId;
    }

    /** Of one that the program's database has. */
    static String of(Variable variable) {
        Function function = variable.getFunction();
        if (!(variable instanceof Parameter parameter))
            return ofLocal(variable.getVariableStorage(),
                           function.getEntryPoint().getOffset() + variable.getFirstUseOffset());
        return ofLast(Arrays.stream(function.getParameters())
                          .limit(parameter.getOrdinal() + 1)
                          .map(each -> new Place(each.getVariableStorage(), each.getDataType()))
                          .toList(),
                      function);
    }

    /** Giving a variable a type makes it the user's, under the name that Ghidra made up. */
    static boolean isAutomaticName(String name) {
        return name.matches("(param|local|temp|[a-zA-Z]+Stack)_\\w+|[a-zA-Z]+Var\\d+");
    }

    private static String ofLast(List<Place> parameters, Function function) {
        Place last = parameters.getLast();
        if (last.storage().isStackStorage()) {
            var program = function.getProgram();
            Long first =
                program.getCompilerSpec().getDefaultCallingConvention().getStackParameterOffset();
            long offset = last.storage().getStackOffset() - (first == null ? 0 : first);
            return "p" + (FIRST_STACK_SLOT + offset / program.getDefaultPointerSize());
        }
        long alike = parameters.stream()
                         .filter(each -> !each.storage().isStackStorage())
                         .filter(each -> each.isFloat() == last.isFloat())
                         .count();
        return "p" + (alike - 1 + (last.isFloat() ? FIRST_FLOAT_SLOT : 0));
    }

    private static String ofLocal(VariableStorage storage, long firstSet) {
        if (!storage.isStackStorage()) return "v" + Long.toHexString(firstSet);
        int offset = storage.getStackOffset();
        return (offset < 0 ? "s" : "a") + Integer.toHexString(Math.abs(offset));
    }
}
