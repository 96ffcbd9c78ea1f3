package vitrine;

import ghidra.framework.Application;
import ghidra.program.model.address.Address;
import ghidra.program.model.symbol.ReferenceManager;
import java.util.ArrayList;
import java.util.List;

/** Saying in short what the program is, and where a target lies in it. */
final class SummaryAnswer {
    private SummaryAnswer() {}

    static void analyse(Request request) {
        Sample sample = request.sample();
        Fields result = request.result(), identity = sample.reading.identity();
        for (String key : List.of("description", "format", "arch"))
            result.put(key, identity.text(key));
        if (sample.reading.sharesAddresses()) result.put("entry", identity.text("entry"));
        ReferenceManager references = sample.program.getReferenceManager();
        long count = 0;
        for (Address from : references.getReferenceSourceIterator(sample.program.getMemory(), true))
            count += references.getReferenceCountFrom(from);
        result.putCount("bits", identity.number("bits"))
            .put("ghidra", Application.getApplicationVersion())
            .put("language", sample.program.getLanguageID().toString())
            .put("profile", request.session().profile())
            .putCount("function_count", sample.functions().size())
            .putCount("reference_count", count);
        putLimitations(request);
    }

    static void locate(Request request) {
        Address address = request.target();
        request.sample().names.putHolder(request.result().put("addr", address), address);
    }

    static void putLimitations(Request request) {
        List<String> sentences = new ArrayList<>();
        if (!request.sample().reading.sharesAddresses())
            sentences.add("Ghidra lays this file out in its own way, so its addresses and "
                          + "annotations are not those of the native engine.");
        if (request.sample().reading.identity().is("debug_file", "used"))
            sentences.add("The separate debug file is read by the native engine alone.");
        if (request.session().profile().equals("fast"))
            sentences.add("The fast profile follows no switches that need Ghidra's decompiler.");
        request.result().appendAll("limitations", sentences);
    }
}
