import ghidra.app.script.GhidraScript;
import ghidra.program.model.data.CharDataType;
import ghidra.program.model.data.PointerDataType;
import ghidra.program.model.data.UnsignedIntegerDataType;
import ghidra.program.model.listing.Function;
import ghidra.program.model.listing.ParameterImpl;
import ghidra.program.model.symbol.SourceType;

/** Does what a user does in the GUI. The arguments are an action and a function's address. */
public class AtTheKeyboard extends GhidraScript {
    @Override
    protected void run() throws Exception {
        Function function = getFunctionAt(toAddr(getScriptArgs()[1]));
        println("sees " + function.getPrototypeString(false, false) + " // " +
                getPlateComment(function.getEntryPoint()));
        if (getScriptArgs()[0].equals("edit")) edit(function);
        if (getScriptArgs()[0].equals("rebase")) {
            edit(function);
            currentProgram.setImageBase(toAddr(0x7000000), true);
        }
        if (getScriptArgs()[0].equals("move")) {
            var block = getMemoryBlock(function.getEntryPoint());
            currentProgram.getMemory().moveBlock(block, toAddr(0x7004000), monitor);
        }
        if (getScriptArgs()[0].equals("stay")) System.in.read();
    }

    private void edit(Function function) throws Exception {
        SourceType user = SourceType.USER_DEFINED;
        function.setName("named_by_hand", user);
        setEOLComment(function.getEntryPoint(), "typed by hand");
        function.setCallingConvention(Function.DEFAULT_CALLING_CONVENTION_STRING);
        function.replaceParameters(
            Function.FunctionUpdateType.DYNAMIC_STORAGE_ALL_PARAMS, true, user,
            new ParameterImpl("text", new PointerDataType(CharDataType.dataType), currentProgram));
        function.setReturnType(UnsignedIntegerDataType.dataType, user);
    }
}
