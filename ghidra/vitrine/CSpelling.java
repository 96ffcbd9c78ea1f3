package vitrine;

import ghidra.program.model.data.AbstractFloatDataType;
import ghidra.program.model.data.AbstractIntegerDataType;
import ghidra.program.model.data.Array;
import ghidra.program.model.data.BooleanDataType;
import ghidra.program.model.data.CharDataType;
import ghidra.program.model.data.DataType;
import ghidra.program.model.data.FunctionDefinition;
import ghidra.program.model.data.IntegerDataType;
import ghidra.program.model.data.Pointer;
import ghidra.program.model.data.Structure;
import ghidra.program.model.data.TypeDef;
import ghidra.program.model.data.Union;
import ghidra.program.model.data.VoidDataType;
import ghidra.program.model.listing.Function;
import ghidra.program.model.listing.Parameter;
import java.util.StringJoiner;

/** Ghidra's types in standard C, which the native engine reads too: `uint32_t` for `undefined4`. */
final class CSpelling {
    private static final int DEEPEST = 8;

    private CSpelling() {}

    static String prototype(Function function) {
        StringJoiner parameters = new StringJoiner(", ", "(", ")").setEmptyValue("(void)");
        for (Parameter parameter : function.getParameters()) {
            if (parameter.isAutoParameter() && !parameter.getName().equals("this")) continue;
            boolean isNamed = !VariableIds.isAutomaticName(parameter.getName());
            parameters.add(declare(parameter.getFormalDataType(),
                                   isNamed ? identifier(parameter.getName()) : ""));
        }
        if (function.hasVarArgs()) parameters.add("...");
        return declare(function.getReturn().getFormalDataType(),
                       identifier(function.getName()) + parameters);
    }

    private static String identifier(String name) {
        return name.replaceAll("\\W", "_").replaceFirst("^\\d", "_$0");
    }

    private static String declare(DataType type, String declarator) {
        for (int depth = 0; depth < DEEPEST; depth++) {
            if (type instanceof TypeDef alias) {
                type = alias.getBaseDataType();
            } else if (type instanceof Pointer pointer) {
                declarator = "*" + declarator;
                type = pointer.getDataType();
            } else if (type instanceof Array array) {
                type = array.getDataType();
            } else {
                break;
            }
        }
        return (name(type) + " " + declarator).strip();
    }

    private static String name(DataType type) {
        if (type == null || type instanceof VoidDataType || type instanceof FunctionDefinition)
            return "void";
        if (type instanceof Structure) return "struct " + identifier(type.getName());
        if (type instanceof Union) return "union " + identifier(type.getName());
        if (type instanceof BooleanDataType) return "bool";
        if (type instanceof IntegerDataType) return "int";
        if (type.getClass() == CharDataType.class) return "char";
        int size = Math.clamp(type.getLength(), 1, Long.BYTES);
        if (type instanceof AbstractFloatDataType) return size == Float.BYTES ? "float" : "double";
        boolean isSigned = type instanceof AbstractIntegerDataType integer && integer.isSigned();
        return (isSigned ? "int" : "uint") + Integer.highestOneBit(2 * size - 1) * Byte.SIZE + "_t";
    }
}
