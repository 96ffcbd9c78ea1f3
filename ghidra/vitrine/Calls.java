package vitrine;

import ghidra.program.model.address.Address;
import ghidra.program.model.address.AddressSetView;
import ghidra.program.model.listing.Function;
import ghidra.program.model.symbol.Reference;
import ghidra.program.model.symbol.ReferenceManager;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** References and calls. An import is one callee, whichever of its stubs and slots is used. */
final class Calls {
    /** A link is indirect if the function's address is only taken. */
    record Link(Function other, boolean isIndirect) {}

    private final Sample sample;
    private final ReferenceManager references;

    Calls(Sample sample) {
        this.sample = sample;
        references = sample.program.getReferenceManager();
    }

    /** The import that a stub stands for; any other function stands for itself. */
    static Function meant(Function function) {
        Function last = function.isThunk() ? function.getThunkedFunction(true) : function;
        return last != null && last.isExternal() ? last : function;
    }

    /** The import whose stub or slot is there, or null. */
    Function importAt(Address address) {
        Function function = sample.functionAt(address);
        if (function == null && sample.program.getListing().getDefinedDataAt(address) != null) {
            Reference pointer = references.getPrimaryReferenceFrom(address, 0);
            if (pointer != null) function = sample.functionAt(pointer.getToAddress());
        }
        return function != null && meant(function).isExternal() ? meant(function) : null;
    }

    /** An import goes by its stub, or else by its slot. */
    Address addressOf(Function function) {
        if (!function.isExternal()) return function.getEntryPoint();
        List<Address> entries = entriesOf(function);
        for (Address entry : entries) {
            if (sample.isInFile(sample.functionAt(entry))) return entry;
        }
        for (Address entry : entries) {
            for (Reference reference : references.getReferencesTo(entry)) {
                Address from = reference.getFromAddress();
                if (sample.holds(from) && sample.functionHolding(from) == null) return from;
            }
        }
        return entries.getLast();
    }

    private List<Address> entriesOf(Function function) {
        List<Address> entries = new ArrayList<>(List.of(function.getEntryPoint()));
        Address[] stubs = function.isExternal() ? function.getFunctionThunkAddresses(true) : null;
        if (stubs != null) entries.addAll(List.of(stubs));
        return entries;
    }

    /** By where they come from. Those to an import are the ones in code, outside its stubs. */
    List<Reference> referencesTo(Function function) {
        Map<Address, Reference> found = new TreeMap<>();
        for (Address entry : entriesOf(function)) {
            for (Reference reference : referencesTo(entry)) {
                Function holder = sample.functionHolding(reference.getFromAddress());
                if (!function.isExternal() || (holder != null && !meant(holder).isExternal()))
                    found.putIfAbsent(reference.getFromAddress(), reference);
            }
        }
        return List.copyOf(found.values());
    }

    /** Ghidra's references from headers and from tables for unwinding say nothing of the code. */
    List<Reference> referencesTo(Address address) {
        List<Reference> found = new ArrayList<>();
        for (Reference reference : references.getReferencesTo(address)) {
            Address from = reference.getFromAddress();
            if (sample.holds(from) && !sample.program.getMemory().getBlock(from).getName().matches(
                                          "\\.eh_frame.*|\\.pdata|\\.ARM\\.exidx|Headers"))
                found.add(reference);
        }
        return found;
    }

    /** Without those to the stack and to registers. */
    List<Reference> referencesFrom(AddressSetView body) {
        List<Reference> found = new ArrayList<>();
        for (Address from : references.getReferenceSourceIterator(body, true)) {
            for (Reference reference : references.getReferencesFrom(from)) {
                Address to = reference.getToAddress();
                boolean isInnerJump = reference.getReferenceType().isJump() && body.contains(to);
                if (!isInnerJump && (to.isExternalAddress() || sample.holds(to)))
                    found.add(reference);
            }
        }
        return found;
    }

    List<Link> callers(Function function) {
        Map<Function, Link> links = new LinkedHashMap<>();
        for (Reference reference : referencesTo(meant(function))) {
            Function holder = sample.functionHolding(reference.getFromAddress());
            boolean isLoop = function.equals(holder) && reference.getReferenceType().isJump();
            if (holder != null && !isLoop) link(links, holder, reference);
        }
        return List.copyOf(links.values());
    }

    List<Link> callees(Function function) {
        if (meant(function).isExternal()) return List.of();
        Map<Function, Link> links = new LinkedHashMap<>();
        for (Reference reference : referencesFrom(function.getBody())) {
            Function callee = sample.functionAt(reference.getToAddress());
            if (callee != null) link(links, meant(callee), reference);
        }
        return List.copyOf(links.values());
    }

    private static void link(Map<Function, Link> links, Function other, Reference reference) {
        boolean isIndirect = !reference.getReferenceType().isFlow();
        if (!isIndirect || !links.containsKey(other)) links.put(other, new Link(other, isIndirect));
    }

    /** The strings that a function refers to, by their addresses. */
    Map<Address, String> strings(Function function) {
        Map<Address, String> found = new LinkedHashMap<>();
        for (Reference reference : referencesFrom(function.getBody())) {
            String text = sample.names.stringAt(reference.getToAddress());
            if (text != null && text.length() > 1) found.put(reference.getToAddress(), text);
        }
        return found;
    }

    Fields put(Fields item, Link link) {
        return item.put("addr", addressOf(link.other()))
            .put("name", Names.of(link.other()))
            .putFlag("import", link.other().isExternal())
            .putFlag("indirect", link.isIndirect());
    }
}
