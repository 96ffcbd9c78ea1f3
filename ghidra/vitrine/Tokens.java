package vitrine;

import ghidra.app.decompiler.ClangFieldToken;
import ghidra.app.decompiler.ClangFuncNameToken;
import ghidra.app.decompiler.ClangLabelToken;
import ghidra.app.decompiler.ClangLine;
import ghidra.app.decompiler.ClangToken;
import ghidra.app.decompiler.DecompileResults;
import ghidra.program.model.address.Address;
import ghidra.program.model.listing.Function;
import ghidra.program.model.pcode.HighFunctionDBUtil;
import ghidra.program.model.pcode.PcodeOp;
import ghidra.program.model.pcode.Varnode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Ghidra's tokens, with the kinds, addresses and ids that the views expect. */
final class Tokens {
    private final Sample sample;
    private final DecompileResults results;
    private final Map<String, String> idsByName = new HashMap<>();

    Tokens(Sample sample, Function function) {
        this.sample = sample;
        results = sample.decompilers.run(function);
        if (results.getHighFunction() == null) throw new Refusal("%s", Code.failure(results));
        for (var variable : VariableIds.all(results.getHighFunction()).entrySet())
            idsByName.put(variable.getValue().getName(), variable.getKey());
    }

    /** Those of some lines. Offsets count characters from the start of the first. */
    void put(Fields function, List<Code.Line> shown, int skipped) {
        List<ClangLine> lines = Code.tokenLines(results);
        int lineStart = 0;
        for (int i = 0; i < shown.size(); i++) {
            ClangLine line = lines.get(skipped + i);
            int offset = lineStart + line.getIndentString().length();
            for (ClangToken token : line.getAllTokens()) {
                String text = Code.textOf(token);
                Fields item = new Fields().putNumber("offset", offset).put("text", text);
                item.put("addr", token.getMinAddress());
                if (!text.isBlank() && classify(token, item).has("kind"))
                    function.list("tokens").add(item.json());
                offset += characters(text);
            }
            lineStart += characters(shown.get(i).text()) + 1;
            function.append("lines").put("addr", shown.get(i).address());
        }
    }

    private static int characters(String text) { return text.codePointCount(0, text.length()); }

    private Fields classify(ClangToken token, Fields item) {
        String text = token.getText();
        if (token instanceof ClangFuncNameToken) return classifyCallee(token, item);
        if (token instanceof ClangFieldToken) return item.put("kind", "field");
        if (token instanceof ClangLabelToken) return item.put("kind", "label");
        switch (token.getSyntaxType()) {
        case ClangToken.KEYWORD_COLOR: return item.put("kind", "keyword");
        case ClangToken.COMMENT_COLOR: return item.put("kind", "comment");
        case ClangToken.TYPE_COLOR: return item.put("kind", "type");
        case ClangToken.FUNCTION_COLOR: return classifyCallee(token, item);
        case ClangToken.GLOBAL_COLOR: return item.put("kind", "global").put("addr", place(token));
        case ClangToken.CONST_COLOR:
            if (text.endsWith("\"")) return item.put("kind", "string").put("addr", place(token));
            return item.put("kind", text.matches("[A-Za-z_]\\w*") ? "constant" : "number");
        default:
            String id = idsByName.get(text);
            if (id == null) return item;
            return item.put("kind", id.startsWith("p") ? "parameter" : "local").put("id", id);
        }
    }

    private Fields classifyCallee(ClangToken token, Fields item) {
        PcodeOp operation = token.getPcodeOp();
        Function callee = null;
        if (operation == null) {
            callee = results.getFunction();
        } else if (operation.getOpcode() == PcodeOp.CALL) {
            callee = sample.functionAt(operation.getInput(0).getAddress());
        } else if (place(token) != null) {
            callee = sample.functionAt(place(token));
        }
        if (callee == null) return item.put("kind", "helper");
        callee = Calls.meant(callee);
        return item.put("kind", callee.isExternal() ? "import" : "function")
            .put("addr", sample.calls.addressOf(callee));
    }

    /** Where a global or a string is, or null. */
    private Address place(ClangToken token) {
        Varnode value = token.getVarnode();
        if (value != null && value.isAddress()) return value.getAddress();
        if (value != null && value.isConstant()) return sample.at(value.getOffset());
        Address address = HighFunctionDBUtil.getSpacebaseReferenceAddress(
            sample.program.getAddressFactory(), token.getPcodeOp());
        return address != null && sample.holds(address) ? address : null;
    }
}
