package vitrine;

import ghidra.program.model.address.Address;
import ghidra.program.model.listing.Function;
import ghidra.program.model.symbol.Reference;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Finding, classifying and decoding strings is evidence, so the native worker has done that, and
 * its answer is in `native`. This says which of Ghidra's functions use them.
 */
final class StringsAnswer {
    private static final int USERS_GIVEN = 4;

    private static final String OTHER_ADDRESSES =
        "Strings are at the native engine's addresses, which for this file are not Ghidra's.";

    private StringsAnswer() {}

    static void answer(Request request) {
        Fields found = request.arguments().object("native");
        for (Fields string : found.objects("strings")) putUsers(request.sample(), string);
        for (var field : found.json().entrySet())
            request.result().json().add(field.getKey(), field.getValue());
        if (!request.sample().reading.sharesAddresses())
            request.result().appendAll("limitations", List.of(OTHER_ADDRESSES));
    }

    static void putUsers(Sample sample, Fields string) {
        if (!sample.reading.sharesAddresses()) return;
        // Only the native engine knows where a hidden string is decoded.
        if (string.has("how")) {
            for (Fields user : string.objects("used_by")) nameHolder(sample, user);
            nameHolder(sample, string.object("decoder"));
            return;
        }
        string.remove("used_by");
        string.remove("more_users");
        Address address = string.has("addr") ? sample.at(string.address("addr")) : null;
        if (address == null) return;
        Set<Function> users = new HashSet<>();
        for (Address use : uses(sample, address)) {
            Function user = sample.functionHolding(use);
            if (user != null && users.add(user) && users.size() <= USERS_GIVEN)
                string.append("used_by").put("addr", use).put("function", Names.of(user));
        }
        string.putCount("more_users", Math.max(users.size() - USERS_GIVEN, 0));
    }

    /** Gives an item of the native engine's the name that Ghidra has for its function. */
    static void nameHolder(Sample sample, Fields item) {
        Address address = item.has("addr") ? sample.at(item.address("addr")) : null;
        Function holder = address == null ? null : sample.functionHolding(address);
        if (holder != null) item.put("function", Names.of(holder));
    }

    /** Directly, or through a pointer to it. */
    private static List<Address> uses(Sample sample, Address string) {
        List<Address> found = new ArrayList<>();
        for (Reference direct : XrefsAnswer.incoming(sample, string)) {
            Address from = direct.getFromAddress();
            found.add(from);
            if (sample.functionHolding(from) != null) continue;
            for (Reference indirect : sample.calls.referencesTo(from))
                found.add(indirect.getFromAddress());
        }
        return found;
    }
}
