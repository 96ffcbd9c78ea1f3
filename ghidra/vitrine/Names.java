package vitrine;

import ghidra.program.model.address.Address;
import ghidra.program.model.listing.CodeUnitFormat;
import ghidra.program.model.listing.CodeUnitFormatOptions;
import ghidra.program.model.listing.Data;
import ghidra.program.model.listing.Function;
import ghidra.program.model.listing.Instruction;
import ghidra.program.model.mem.MemoryBlock;
import ghidra.program.model.symbol.SourceType;
import ghidra.program.model.symbol.Symbol;
import ghidra.util.StringUtilities;
import java.util.Objects;

/** Saying what is at an address, in the same way in every answer. Each gives null for nothing. */
final class Names {
    private static final int LONGEST_NAME = 400, LONGEST_QUOTE = 100;
    private static final CodeUnitFormat FORMAT = new CodeUnitFormat(
        CodeUnitFormatOptions.ShowBlockName.NEVER, CodeUnitFormatOptions.ShowNamespace.NEVER);

    private final Sample sample;

    Names(Sample sample) { this.sample = sample; }

    static String cut(String text, int length) {
        return text.length() <= length ? text : text.substring(0, length) + "...";
    }

    static String quote(String text) {
        return '"' +
            StringUtilities.convertControlCharsToEscapeSequences(cut(text, LONGEST_QUOTE)) + '"';
    }

    static boolean containsIgnoringCase(String text, String part) {
        return text.toLowerCase().contains(part.toLowerCase());
    }

    static String of(Function function) {
        return cut(function.getName(!Calls.meant(function).isExternal()), LONGEST_NAME);
    }

    /** With names in place of addresses. */
    static String of(Instruction instruction) {
        StringBuilder text = new StringBuilder(instruction.getMnemonicString()).append(' ');
        for (int i = 0; i <= instruction.getNumOperands(); i++) {
            text.append(Objects.toString(instruction.getSeparator(i), ""));
            if (i < instruction.getNumOperands())
                text.append(FORMAT.getOperandRepresentationString(instruction, i));
        }
        return text.toString().strip();
    }

    String of(Address address) {
        Function function = sample.functionAt(address);
        if (function != null) return of(function);
        Symbol symbol = sample.program.getSymbolTable().getPrimarySymbol(address);
        if (symbol == null) return null;
        // Ghidra names a string after its text, which is shown anyway.
        if (symbol.getSource() == SourceType.DEFAULT && stringAt(address) != null) return null;
        return cut(symbol.getName(!symbol.isExternal()), LONGEST_NAME);
    }

    String stringAt(Address address) {
        Data data = sample.program.getListing().getDefinedDataContaining(address);
        if (data == null || !data.hasStringValue() || !(data.getValue() instanceof String text))
            return null;
        long skipped = address.subtract(data.getAddress());
        if (data.getLength() >= 2 * text.length()) skipped /= 2;
        return text.substring((int)Math.min(skipped, text.length()));
    }

    /** The quoted string at an address, or what a pointer there leads to. */
    String contents(Address address) {
        String text = stringAt(address);
        if (text != null) return quote(text);
        Data data = sample.program.getListing().getDefinedDataAt(address);
        if (data == null || !(data.getValue() instanceof Address target)) return null;
        text = stringAt(target);
        String there = text != null ? quote(text) : of(target);
        return there == null ? null : "-> " + there;
    }

    /** The name and the contents, for a comment. */
    String describe(Address address) {
        String name = of(address), contents = contents(address);
        return name == null ? contents : contents == null ? name : name + " " + contents;
    }

    /** The `function` that holds an address, or else the `section`. */
    Fields putHolder(Fields item, Address address) {
        Function function = sample.functionHolding(address);
        if (function != null) return item.put("function", of(function));
        MemoryBlock block = sample.program.getMemory().getBlock(address);
        return block == null ? item : item.put("section", block.getName());
    }
}
