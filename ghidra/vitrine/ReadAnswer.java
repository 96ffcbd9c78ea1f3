package vitrine;

import ghidra.program.model.address.Address;
import ghidra.program.model.mem.MemoryAccessException;
import ghidra.program.model.mem.MemoryBlock;
import ghidra.util.DataConverter;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;

/** Bytes, text and numbers at an address, as Ghidra has loaded them; or from the file itself. */
final class ReadAnswer {
    private static final int USUAL_BYTES = 128, USUAL_VALUES = 8, USUAL_STRING = 4096;

    private final Sample sample;
    private final Fields result;
    /** Null for a part of the file that is not mapped. */
    private final Address address;
    private final long offset;

    private ReadAnswer(Request request) {
        sample = request.sample();
        result = request.result();
        Targets targets = new Targets(sample);
        Long given = targets.fileOffset(request.arguments().text("target"));
        address = given == null ? request.target() : targets.atFileOffset(given);
        offset = given == null ? sample.fileOffset(address) : given;
    }

    static void answer(Request request) throws IOException, MemoryAccessException {
        ReadAnswer answer = new ReadAnswer(request);
        answer.putPlace();
        String type = request.arguments().text("type");
        int count = (int)request.arguments().number("count");
        switch (type) {
        case "bytes": answer.putBytes(count > 0 ? count : USUAL_BYTES); break;
        case "string": answer.putString(count > 0 ? count : USUAL_STRING); break;
        default: answer.putValues(type, count > 0 ? count : USUAL_VALUES);
        }
    }

    private void putPlace() {
        if (address != null)
            result.put("addr", address)
                .put("name", sample.names.of(address))
                .put("comment", sample.commentAt(address))
                .put("section", sample.program.getMemory().getBlock(address).getName());
        if (offset >= 0) result.put("file_offset", Fields.hex(offset));
    }

    /** Up to `size` bytes. Memory that the file does not fill is zeros. */
    private byte[] bytes(int size) throws IOException, MemoryAccessException {
        if (address == null) {
            try (RandomAccessFile file =
                     new RandomAccessFile(sample.reading.file().toFile(), "r")) {
                byte[] bytes = new byte[(int)Math.min(size, file.length() - offset)];
                file.seek(offset);
                file.readFully(bytes);
                return bytes;
            }
        }
        var memory = sample.program.getMemory();
        Address end = memory.getRangeContaining(address).getMaxAddress();
        MemoryBlock block = memory.getBlock(address);
        byte[] bytes = new byte[(int)Math.min(size - 1, end.subtract(address)) + 1];
        if (block.isInitialized()) memory.getBytes(address, bytes);
        return bytes;
    }

    private void putBytes(int count) throws IOException, MemoryAccessException {
        byte[] bytes = bytes(count);
        result.put("hex", HexFormat.of().formatHex(bytes)).putFlag("at_end", bytes.length < count);
    }

    private void putString(int limit) throws IOException, MemoryAccessException {
        byte[] bytes = bytes(limit);
        boolean isWide =
            bytes.length >= 4 && bytes[0] > 0 && bytes[1] == 0 && bytes[2] > 0 && bytes[3] == 0;
        Charset encoding = isWide ? StandardCharsets.UTF_16LE : StandardCharsets.UTF_8;
        String all = new String(bytes, encoding);
        String text = all.split("[\\p{Cntrl}\\uFFFD&&[^\\t\\n\\r]]", 2)[0];
        if (text.isEmpty() && bytes[0] != 0)
            throw new Refusal("no text starts there; read it as bytes, or try decode");
        result.put("text", text).put("encoding", isWide ? "utf-16" : null);
        result.putFlag("cut", text.length() == all.length() && bytes.length == limit);
    }

    private void putValues(String type, int count) throws IOException, MemoryAccessException {
        boolean isPointer = type.equals("pointer");
        int size = isPointer ? sample.program.getDefaultPointerSize()
                             : Integer.parseInt(type.substring(1)) / Byte.SIZE;
        byte[] bytes = bytes(count * size);
        DataConverter order = DataConverter.getInstance(sample.program.getMemory().isBigEndian());
        result.putFlag("at_end", bytes.length < count * size).list("values");
        for (int at = 0; at + size <= bytes.length; at += size) {
            Fields item = result.append("values");
            if (address != null) item.put("addr", address.add(at));
            if (address == null) item.put("file_offset", Fields.hex(offset + at));
            long bits = order.getBigInteger(bytes, at, size, type.startsWith("i")).longValue();
            item.put("value", spell(type, bits));
            if (isPointer && bits != 0 && sample.at(bits) != null)
                item.put("comment", sample.names.describe(sample.at(bits)));
        }
    }

    private static String spell(String type, long bits) {
        if (type.equals("f32")) return Float.toString(Float.intBitsToFloat((int)bits));
        if (type.equals("f64")) return Double.toString(Double.longBitsToDouble(bits));
        return type.startsWith("i") ? Long.toString(bits) : Fields.hex(bits);
    }
}
