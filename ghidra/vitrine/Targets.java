package vitrine;

import ghidra.program.model.address.Address;
import ghidra.program.model.listing.Function;
import ghidra.program.model.mem.MemoryBlock;
import ghidra.program.model.symbol.Symbol;
import ghidra.program.model.symbol.SymbolTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Finds what a `target` means: a name, `entry`, an address as people type it, or `file:OFFSET`. */
final class Targets {
    private static final Pattern ADDRESS = Pattern.compile(
        "(?i)(?:(?:sub|fun|loc|lab|dat|data|off|unk|byte|dword|qword)_|fcn\\.)?(?:0x)?"
        + "0*([0-9a-f]{1,16})h?");
    private static final Pattern DISPLACED =
        Pattern.compile("(.+)\\+(0x\\p{XDigit}{1,15}|0|[1-9]\\d{0,17})");
    private static final int CANDIDATES_SHOWN = 6, SUGGESTIONS_SHOWN = 3, MOST_SLIPS = 2;

    private final Sample sample;
    private final SymbolTable symbols;

    Targets(Sample sample) {
        this.sample = sample;
        symbols = sample.program.getSymbolTable();
    }

    /** Null if it is no number. */
    private static Long parse(String text) {
        Matcher matcher = ADDRESS.matcher(text.replace("`", ""));
        return matcher.matches() ? Long.parseUnsignedLong(matcher.group(1), 16) : null;
    }

    /** Null unless the target is a file offset. */
    Long fileOffset(String text) {
        if (!text.startsWith("file:")) return null;
        Long offset = parse(text.substring("file:".length()));
        if (offset == null)
            throw Refusal.usage("a file offset is written as file:0x400, not \"%.100s\"", text);
        long size = sample.reading.file().toFile().length();
        if (Long.compareUnsigned(offset, size) >= 0)
            throw new Refusal("%.100s is past the end: the file has 0x%x bytes", text, size);
        return offset;
    }

    /** Null if that part of the file is not mapped. */
    Address atFileOffset(long offset) {
        if (offset < sample.reading.sliceOffset()) return null;
        return sample.program.getMemory()
            .locateAddressesForFileOffset(offset - sample.reading.sliceOffset())
            .stream()
            .filter(sample::holds)
            .findFirst()
            .orElse(null);
    }

    Address address(String text) {
        Long offset = fileOffset(text);
        if (offset != null) {
            Address address = atFileOffset(offset);
            if (address != null) return address;
            throw new Refusal("%.100s is not mapped, so it has no address; read shows its bytes",
                              text);
        }
        Matcher displaced = DISPLACED.matcher(text);
        if (!displaced.matches()) return plain(text);
        return sample.mapped(plain(displaced.group(1)).getOffset() +
                             Long.decode(displaced.group(2)));
    }

    /** The function or the import that a target is part of. */
    Function callee(String text) {
        Address address = address(text);
        Function function = sample.calls.importAt(address);
        if (function == null) function = sample.functionHolding(address);
        if (function != null) return function;
        throw new Refusal("Ghidra has no function that holds %s; disassemble or read shows what is "
                              + "there, and annotate can define one",
                          Fields.hex(address));
    }

    Function function(String text) {
        Function function = callee(text);
        if (!function.isExternal()) return function;
        throw new Refusal("%s is imported, so its code is in another file; xrefs shows its callers",
                          Names.of(function));
    }

    private Address plain(String text) {
        Fields identity = sample.reading.identity();
        boolean isShared = sample.reading.sharesAddresses();
        if (text.equals("entry") && isShared && identity.has("entry"))
            return instructionNear(identity.address("entry"));
        Long number = parse(text);
        // "add" and "face" are numbers too, so a name comes first.
        if (number != null && Character.isDigit(text.charAt(0))) return sample.mapped(number);
        Set<Address> found = named(text);
        if (found.size() == 1) return found.iterator().next();
        if (found.size() > 1)
            throw new Refusal("\"%.100s\" names %d things; choose one by its address: %s", text,
                              found.size(),
                              found.stream().limit(CANDIDATES_SHOWN).map(Fields::hex).toList());
        if (number != null && (text.matches(".*[_.].*") || sample.at(number) != null))
            return sample.mapped(number);
        // Ghidra does not tell which function of a stripped program is main.
        if (text.equals("main") && isShared && identity.has("main"))
            return sample.mapped(identity.address("main"));
        throw miss(text);
    }

    /** The lowest bit of an entry point may only say which instruction set it has. */
    private Address instructionNear(long offset) {
        Address address = sample.mapped(offset);
        var instruction = sample.program.getListing().getInstructionContaining(address);
        return instruction == null ? address : instruction.getAddress();
    }

    private Set<Address> named(String text) {
        String name = text.substring(text.indexOf('!') + 1);
        Set<Address> found = places(symbols.getSymbols(name), symbol -> true);
        MemoryBlock section = sample.program.getMemory().getBlock(text);
        if (found.isEmpty() && section != null && sample.holds(section.getStart()))
            return Set.of(section.getStart());
        if (found.isEmpty())
            found = places(symbols.getDefinedSymbols(), each -> each.getName(true).equals(name));
        if (found.isEmpty())
            found = places(symbols.getDefinedSymbols(),
                           each -> each.getName().replaceFirst("^_", "").equalsIgnoreCase(name));
        return found;
    }

    /** Of the program's own things if any fit, and else of imports. */
    private Set<Address> places(Iterable<Symbol> candidates, Predicate<Symbol> fits) {
        Set<Address> own = new TreeSet<>(), thunks = new TreeSet<>(), imported = new TreeSet<>();
        for (Symbol symbol : candidates) {
            if (!fits.test(symbol)) continue;
            Address address = symbol.getAddress();
            Function callee = sample.calls.importAt(address), there = sample.functionAt(address);
            if (callee != null) address = sample.calls.addressOf(callee);
            if (!sample.holds(address)) continue;
            (callee != null                     ? imported
             : there != null && there.isThunk() ? thunks
                                                : own)
                .add(address);
        }
        return !own.isEmpty() ? own : !thunks.isEmpty() ? thunks : imported;
    }

    private Refusal miss(String text) {
        LevenshteinDistance slips = new LevenshteinDistance(MOST_SLIPS);
        Set<String> misspelt = new TreeSet<>(), longer = new TreeSet<>();
        for (Symbol symbol : symbols.getDefinedSymbols()) {
            String name = symbol.getName();
            if (slips.apply(name.toLowerCase(), text.toLowerCase()) >= 0) misspelt.add(name);
            if (Names.containsIgnoringCase(name, text)) longer.add(name);
        }
        List<String> near = new ArrayList<>(misspelt.isEmpty() ? longer : misspelt);
        if (near.isEmpty())
            return new Refusal("nothing is named \"%.100s\"; give an address, or find a name with "
                                   + "functions or search",
                               text);
        return new Refusal(
            "nothing is named \"%.100s\"; did you mean %s?", text,
            String.join(" or ", near.stream().limit(SUGGESTIONS_SHOWN).map(Names::quote).toList()));
    }
}
