package vitrine;

import ghidra.program.model.address.Address;

/** One call: what it is about, what was asked, and the answer so far. */
record Request(Session session, Sample sample, Fields arguments, Fields result) {
    Window window() {
        return Window.of(arguments);
    }

    Address target() {
        return new Targets(sample).address(arguments.text("target"));
    }
}
