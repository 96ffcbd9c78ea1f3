package vitrine;

import ghidra.app.util.PseudoDisassembler;
import ghidra.program.model.address.Address;
import ghidra.program.model.block.BasicBlockModel;
import ghidra.program.model.block.CodeBlock;
import ghidra.program.model.listing.Function;
import ghidra.program.model.listing.Instruction;
import ghidra.program.model.symbol.FlowType;
import ghidra.program.model.symbol.Reference;
import ghidra.util.exception.CancelledException;
import ghidra.util.exception.UsrException;
import ghidra.util.task.TaskMonitor;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;

/** A function's listing or its graph; or, outside any function, instructions in a row. */
final class ListingAnswer {
    private static final int MOST_IN_A_ROW = 10000, USES_GIVEN = 6, CONTEXT_BEFORE = 8;

    private final Request request;
    private final Sample sample;
    private final Fields result;

    private ListingAnswer(Request request) {
        this.request = request;
        sample = request.sample();
        result = request.result();
    }

    static void answer(Request request) throws UsrException {
        ListingAnswer answer = new ListingAnswer(request);
        Sample sample = request.sample();
        Fields arguments = request.arguments();
        Address address = request.target();
        boolean wantsSsa = arguments.is("view", "ssa") || arguments.has("slice_of");
        boolean wantsGraph = arguments.is("view", "graph");
        if (sample.functionHolding(address) == null && sample.calls.importAt(address) == null &&
            !wantsSsa && !wantsGraph) {
            answer.putRow(address);
            return;
        }
        Function function = sample.functionHolding(address);
        if (function == null || !sample.isInFile(function))
            function = new Targets(sample).function(arguments.text("target"));
        List<CodeBlock> blocks = answer.blocksOf(function);
        request.result()
            .put("addr", function.getEntryPoint())
            .put("name", Names.of(function))
            .putCount("size", function.getBody().getNumAddresses())
            .putCount("block_count", blocks.size())
            .putCount("callers", sample.calls.callers(function).size());
        if (wantsSsa) {
            PcodeAnswer.answer(request, function);
        } else if (wantsGraph) {
            for (CodeBlock block : request.window().select(request.result(), "blocks", blocks))
                answer.addBlock(function, block);
        } else {
            answer.putListing(function, address);
        }
    }

    private List<CodeBlock> blocksOf(Function function) throws CancelledException {
        List<CodeBlock> blocks = new ArrayList<>();
        new BasicBlockModel(sample.program)
            .getCodeBlocksContaining(function.getBody(), TaskMonitor.DUMMY)
            .forEach(blocks::add);
        return blocks;
    }

    private void putListing(Function function, Address wanted) throws UsrException {
        List<Instruction> all = new ArrayList<>();
        sample.program.getListing().getInstructions(function.getBody(), true).forEach(all::add);
        Window window = request.window();
        int line = all.indexOf(sample.program.getListing().getInstructionContaining(wanted));
        if (line >= window.end() && !wanted.equals(function.getEntryPoint()) &&
            !request.arguments().has("offset")) {
            long first = line - Math.min(CONTEXT_BEFORE, window.end() / 2);
            window = new Window(first, first + window.end());
            result.putNumber("offset", first);
        }
        for (Instruction instruction : window.select(result, "instructions", all)) {
            Fields item = addInstruction(instruction, Names.of(instruction));
            List<String> remarks = new ArrayList<>();
            for (Reference reference : instruction.getReferencesFrom()) {
                if (!reference.getReferenceType().isFlow() && reference.isMemoryReference())
                    remarks.add(sample.names.contents(reference.getToAddress()));
            }
            if (ending(instruction).equals("switches"))
                remarks.add("switch: " + instruction.getFlows().length + " cases");
            remarks.add(sample.commentAt(instruction.getAddress()));
            remarks.removeIf(Objects::isNull);
            item.put("comment", String.join("; ", remarks));
            for (Reference reference : instruction.getReferenceIteratorTo())
                item.putFlag("jump_target", reference.getReferenceType().isJump());
        }
    }

    private Fields addInstruction(Instruction instruction, String text) throws UsrException {
        Fields item = result.append("instructions").put("addr", instruction.getAddress());
        if (request.arguments().flag("bytes"))
            item.put("bytes", HexFormat.of().formatHex(instruction.getBytes()));
        return item.put("text", text);
    }

    /** A row has no natural end, so it runs to the next function. */
    private void putRow(Address start) throws UsrException {
        var block = sample.program.getMemory().getBlock(start);
        if (!block.isInitialized())
            throw new Refusal("no function holds %s; read shows what is there", Fields.hex(start));
        PseudoDisassembler decoder = new PseudoDisassembler(sample.program);
        int count = 0;
        for (Address at = start; at != null && block.contains(at) &&
                                 sample.functionHolding(at) == null && count < MOST_IN_A_ROW;) {
            Instruction instruction = decode(decoder, at);
            if (request.window().holds(count++)) {
                if (instruction != null) addInstruction(instruction, instruction.toString());
                if (instruction == null)
                    result.append("instructions")
                        .put("addr", at)
                        .put("text", "(not an instruction)");
            }
            int step = instruction != null ? instruction.getLength()
                                           : sample.program.getLanguage().getInstructionAlignment();
            at = sample.at(at.getOffset() + step);
        }
        request.window().put(result.put("addr", start), "instructions", count);
    }

    private static Instruction decode(PseudoDisassembler decoder, Address address) {
        try {
            return decoder.disassemble(address);
        } catch (UsrException noInstruction) {
            return null;
        }
    }

    private static String ending(Instruction last) {
        FlowType flow = last.getFlowType();
        if (flow.isCall() && flow.isTerminal())
            return last.getPrototype().getFlowType(last.getInstructionContext()).isCall()
                ? "stops"
                : "tail call";
        if (flow.isTerminal()) return "returns";
        if (flow.isJump() && flow.isComputed() && last.getFlows().length > 1) return "switches";
        return flow.isJump() && flow.isConditional() ? "branches" : "goes on";
    }

    private void addBlock(Function function, CodeBlock block) throws CancelledException {
        Instruction last =
            sample.program.getListing().getInstructionContaining(block.getMaxAddress());
        while (last != null && last.isInDelaySlot()) last = last.getPrevious();
        Fields item = result.append("blocks").put("addr", block.getFirstStartAddress());
        item.putCount("size", block.getNumAddresses());
        item.put("end", last == null ? "invalid" : ending(last));
        List<String> edges = new ArrayList<>();
        for (var all = block.getDestinations(TaskMonitor.DUMMY); all.hasNext();) {
            var edge = all.next();
            Address to = edge.getDestinationAddress();
            if (edge.getFlowType().isCall() || !function.getBody().contains(to)) continue;
            // A branch lists its taken edge first.
            boolean isTaken = edge.getFlowType().isConditional();
            edges.add(isTaken ? 0 : edges.size(), Fields.hex(to));
        }
        item.appendAll("to", edges);
        item.appendAll("uses", sample.calls.referencesFrom(block)
                                   .stream()
                                   .filter(use -> !function.getBody().contains(use.getToAddress()))
                                   .map(use -> sample.names.describe(use.getToAddress()))
                                   .filter(Objects::nonNull)
                                   .distinct()
                                   .limit(USES_GIVEN)
                                   .toList());
    }
}
