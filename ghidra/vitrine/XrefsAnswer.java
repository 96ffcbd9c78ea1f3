package vitrine;

import ghidra.program.model.address.Address;
import ghidra.program.model.address.AddressSet;
import ghidra.program.model.address.AddressSetView;
import ghidra.program.model.listing.Data;
import ghidra.program.model.listing.Function;
import ghidra.program.model.listing.Instruction;
import ghidra.program.model.symbol.RefType;
import ghidra.program.model.symbol.Reference;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** References to a target, and from it. */
final class XrefsAnswer {
    private XrefsAnswer() {}

    static void answer(Request request) {
        Sample sample = request.sample();
        Address address = request.target();
        boolean isOutgoing = request.arguments().is("direction", "from");
        Function holder = sample.functionHolding(address);
        // An address inside a function stands for it, unless something refers to that very place.
        if (holder != null && (isOutgoing || sample.calls.referencesTo(address).isEmpty()))
            address = holder.getEntryPoint();
        List<Reference> found = isOutgoing ? sample.calls.referencesFrom(extent(sample, address))
                                           : incoming(sample, address);
        request.result().put("addr", address).put("name", sample.names.describe(address));
        for (Reference reference : request.window().select(request.result(), "references", found))
            add(request, reference, isOutgoing);
        SummaryAnswer.putLimitations(request);
    }

    /** The function or the object that starts there. */
    private static AddressSetView extent(Sample sample, Address address) {
        if (sample.functionAt(address) != null) return sample.functionAt(address).getBody();
        Data data = sample.program.getListing().getDefinedDataAt(address);
        return new AddressSet(address, data == null ? address : data.getMaxAddress());
    }

    static List<Reference> incoming(Sample sample, Address address) {
        Function function = sample.calls.importAt(address);
        if (function == null) function = sample.functionAt(address);
        if (function != null) return sample.calls.referencesTo(function);
        List<Reference> found = new ArrayList<>();
        var references = sample.program.getReferenceManager();
        for (Address to : references.getReferenceDestinationIterator(extent(sample, address), true))
            found.addAll(sample.calls.referencesTo(to));
        found.sort(Comparator.comparing(Reference::getFromAddress));
        return found;
    }

    private static void add(Request request, Reference reference, boolean isOutgoing) {
        Sample sample = request.sample();
        Address from = reference.getFromAddress(), to = reference.getToAddress();
        Function callee = sample.functionAt(to);
        Instruction instruction = sample.program.getListing().getInstructionAt(from);
        Fields item = request.result().append("references").put("from", from);
        item.put("to", callee == null ? to : sample.calls.addressOf(callee));
        item.put("kind", instruction == null ? "pointer" : kind(reference.getReferenceType()));
        if (isOutgoing) {
            item.put("comment", sample.names.describe(to));
        } else {
            sample.names.putHolder(item, from);
            item.put("text", instruction == null ? sample.names.of(from) : Names.of(instruction));
        }
    }

    private static String kind(RefType type) {
        if (type.isCall()) return "call";
        if (type.isJump()) return "jump";
        if (type.isWrite()) return "write";
        return type.isRead() || type.isIndirect() ? "read" : "address";
    }
}
