package vitrine;

import ghidra.app.cmd.disassemble.DisassembleCommand;
import ghidra.app.cmd.function.ApplyFunctionSignatureCmd;
import ghidra.app.cmd.function.CreateFunctionCmd;
import ghidra.app.cmd.function.FunctionRenameOption;
import ghidra.program.flatapi.FlatProgramAPI;
import ghidra.program.model.address.Address;
import ghidra.program.model.data.DataType;
import ghidra.program.model.data.DataTypeConflictHandler;
import ghidra.program.model.data.DataUtilities;
import ghidra.program.model.data.Undefined;
import ghidra.program.model.listing.Function;
import ghidra.program.model.listing.Parameter;
import ghidra.program.model.listing.Program;
import ghidra.program.model.listing.Variable;
import ghidra.program.model.pcode.HighFunctionDBUtil;
import ghidra.program.model.pcode.HighSymbol;
import ghidra.program.model.symbol.Namespace;
import ghidra.program.model.symbol.SourceType;
import ghidra.program.model.symbol.Symbol;
import ghidra.program.model.symbol.SymbolTable;
import ghidra.util.exception.UsrException;
import ghidra.util.task.TaskMonitor;
import java.io.IOException;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** Writes annotations into a program, within the caller's transaction. A null value removes one. */
final class Editor {
    private static final SourceType USER = SourceType.USER_DEFINED;

    private final Sample sample;
    private final Program program;
    private final Ledger ledger;
    private final CReader reader;

    Editor(Sample sample, Ledger ledger) {
        this.sample = sample;
        this.ledger = ledger;
        program = sample.program;
        reader = new CReader(program);
    }

    static List<Key> inOrder(Collection<Key> keys) {
        return keys.stream().sorted(Comparator.comparingInt(Key::rank)).toList();
    }

    /** One that Ghidra refuses stays in the store, and is noted in the ledger. */
    void applyAll(Collection<Key> keys, Map<Key, String> values) throws IOException {
        for (Key key : inOrder(keys)) {
            ledger.problems.remove(key);
            try {
                apply(key, values.get(key));
            } catch (Refusal refusal) {
                if (!values.containsKey(key)) continue;
                ledger.problems.put(key, "Ghidra does not show the %s \"%.100s\": %s.".formatted(
                                             key.kind(), values.get(key), refusal.getMessage()));
            }
        }
    }

    void apply(Key key, String value) throws IOException {
        try {
            if (key.is("declaration")) {
                declare(key.part(), value);
                return;
            }
            Address address = sample.mapped(key.address());
            if (key.isVariable()) {
                changeVariable(key, address, value);
                return;
            }
            switch (key.kind()) {
            case "name": rename(address, value); break;
            case "comment": comment(key, address, value); break;
            case "function": define(key, address, value); break;
            default: setType(key, address, value);
            }
        } catch (UsrException | IllegalArgumentException refused) {
            throw new Refusal("%s", refused.getMessage());
        }
    }

    private void declare(String name, String declaration) throws IOException {
        if (declaration != null) {
            reader.declare(declaration);
            return;
        }
        var types = program.getDataTypeManager();
        DataType type = types.getDataType("/" + name.replaceFirst("^\\w+ ", ""));
        if (type != null) types.getRootCategory().remove(type, TaskMonitor.DUMMY);
    }

    /** A name from the file stays as a second label, which takes over again when ours goes. */
    private void rename(Address address, String name) throws UsrException {
        SymbolTable symbols = program.getSymbolTable();
        Symbol old = symbols.getPrimarySymbol(address);
        if (old != null && old.getSource() == USER) symbols.removeSymbolSpecial(old);
        if (name == null) return;
        old = symbols.getPrimarySymbol(address);
        if (old == null || old.getSource() == SourceType.DEFAULT) {
            symbols.createLabel(address, name, USER);
            return;
        }
        if (old.getName(true).equals(name)) return;
        String oldName = old.getName();
        Namespace oldSpace = old.getParentNamespace();
        SourceType oldSource = old.getSource();
        old.setNameAndNamespace(name, program.getGlobalNamespace(), USER);
        symbols.createLabel(address, oldName, oldSpace, oldSource);
    }

    /** What to write: the value, or on its removal whatever analysis had put there before. */
    private String overwrite(Key key, String value, String present) {
        if (value == null) return ledger.replaced.remove(key);
        if (present != null && !ledger.stored.containsKey(key))
            ledger.replaced.putIfAbsent(key, present);
        return value;
    }

    private void comment(Key key, Address address, String value) {
        String text = overwrite(key, value, sample.commentAt(address));
        program.getListing().clearComments(address, address);
        if (text == null) return;
        // These are the kinds that the GUI's decompiler shows by default.
        FlatProgramAPI flat = new FlatProgramAPI(program);
        if (sample.functionAt(address) != null) {
            flat.setPlateComment(address, text);
        } else {
            flat.setPreComment(address, text);
        }
    }

    private void define(Key key, Address address, String value) throws UsrException {
        boolean isThere = sample.functionAt(address) != null;
        if (overwrite(key, value, isThere ? "found by analysis" : null) == null) {
            program.getFunctionManager().removeFunction(address);
            // It may have been cut from the function before it.
            Function before =
                address.previous() == null ? null : sample.functionHolding(address.previous());
            if (before != null)
                CreateFunctionCmd.fixupFunctionBody(program, before, TaskMonitor.DUMMY);
        } else if (!isThere) {
            new DisassembleCommand(address, null, true).applyTo(program, TaskMonitor.DUMMY);
            if (program.getListing().getInstructionAt(address) == null ||
                !new CreateFunctionCmd(address).applyTo(program, TaskMonitor.DUMMY))
                throw new Refusal("there is no instruction at %s", Fields.hex(address));
        }
    }

    private void setType(Key key, Address address, String value) throws UsrException, IOException {
        Function function = sample.functionAt(address);
        if (function != null) {
            setPrototype(key, function, value);
        } else if (value == null) {
            program.getListing().clearCodeUnits(address, address, false);
        } else {
            DataUtilities.createData(program, address, reader.type(value), -1,
                                     DataUtilities.ClearDataMode.CLEAR_ALL_CONFLICT_DATA);
        }
    }

    private void setPrototype(Key key, Function function, String value)
        throws UsrException, IOException {
        boolean hasOne = function.getSignatureSource() != SourceType.DEFAULT;
        String text = overwrite(key, value, hasOne ? CSpelling.prototype(function) : null);
        if (value == null) {
            function.replaceParameters(Function.FunctionUpdateType.DYNAMIC_STORAGE_ALL_PARAMS, true,
                                       SourceType.DEFAULT);
            function.setReturnType(DataType.DEFAULT, SourceType.DEFAULT);
            function.setVarArgs(false);
            function.setSignatureSource(SourceType.DEFAULT);
        }
        if (text == null) return;
        var command = new ApplyFunctionSignatureCmd(
            function.getEntryPoint(), reader.prototype(text),
            value == null ? SourceType.IMPORTED : USER, true, false,
            DataTypeConflictHandler.DEFAULT_HANDLER, FunctionRenameOption.NO_CHANGE);
        if (!command.applyTo(program)) throw new Refusal("%s", command.getStatusMsg());
        if (function.hasUnknownCallingConventionName())
            function.setCallingConvention(Function.DEFAULT_CALLING_CONVENTION_STRING);
    }

    private void changeVariable(Key key, Address entry, String value)
        throws UsrException, IOException {
        Function function = sample.functionAt(entry);
        HighSymbol symbol = function == null
                                ? null
                                : VariableIds.all(sample.decompilers.ssa(function)).get(key.part());
        if (symbol == null)
            throw new Refusal("it sees no variable %s at %s", key.part(), Fields.hex(entry));
        if (value == null) {
            resetVariable(key, function, symbol);
        } else if (key.is("name")) {
            HighFunctionDBUtil.updateDBVariable(symbol, value, null, USER);
        } else {
            HighFunctionDBUtil.updateDBVariable(symbol, null, reader.type(value), USER);
        }
    }

    private void resetVariable(Key key, Function function, HighSymbol symbol) throws UsrException {
        Symbol stored = symbol.getSymbol();
        if (stored == null || !(stored.getObject() instanceof Variable variable)) return;
        if (key.is("name")) {
            variable.setName(null, SourceType.DEFAULT);
        } else {
            variable.setDataType(Undefined.getUndefinedDataType(variable.getLength()),
                                 SourceType.DEFAULT);
        }
        boolean isBare = VariableIds.isAutomaticName(variable.getName()) &&
                         Undefined.isUndefined(variable.getDataType());
        if (isBare && !(variable instanceof Parameter) && !variable.isStackVariable())
            function.removeVariable(variable);
    }
}
