package vitrine;

import ghidra.program.model.address.Address;
import ghidra.program.model.address.AddressSpace;
import ghidra.program.model.listing.Program;
import java.util.List;

/**
 * Where a program was loaded: its image base, and the `start` of the file, if that is mapped. The
 * user may rebase it in the GUI, as for a debugger, but annotations keep vitrine's addresses.
 */
record Placement(long base, String start) {
    static Placement of(Program program) {
        return new Placement(program.getImageBase().getOffset(),
                             starts(program).stream().findFirst().orElse(""));
    }

    private static List<String> starts(Program program) {
        AddressSpace space = program.getAddressFactory().getDefaultAddressSpace();
        return program.getMemory()
            .locateAddressesForFileOffset(0)
            .stream()
            .filter(address -> address.getAddressSpace() == space)
            .map(Fields::hex)
            .toList();
    }

    /** Needs a transaction. */
    void restore(Program program) throws Exception {
        rebase(program, program.getImageBase().getNewAddress(base));
        List<String> starts = starts(program);
        if (!start.isEmpty() && !starts.isEmpty() && !starts.contains(start))
            throw new Refusal("the file's memory block was moved in Ghidra, from %s to %s, so no "
                                  + "address would agree; move it back there, and set the image "
                                  + "base instead",
                              start, starts.getFirst());
    }

    /** Makes the change at vitrine's addresses, and leaves the program at the user's. */
    ProjectFolder.Change around(ProjectFolder.Change change) {
        return program -> {
            Address chosen = program.getImageBase();
            restore(program);
            change.make(program);
            rebase(program, chosen);
        };
    }

    private static void rebase(Program program, Address base) throws Exception {
        if (!program.getImageBase().equals(base)) program.setImageBase(base, true);
    }
}
