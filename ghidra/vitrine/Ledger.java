package vitrine;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Where vitrine and the project stood when they last agreed, which tells who has changed what
 * since. It lies beside the project, so that it can be written while the GUI has that.
 */
final class Ledger {
    /** Of the program; empty until one has been analysed and saved. */
    String fileId = "";
    String profile = "";
    /** Null until the program has first been opened. */
    Placement placement;
    /** The annotations in vitrine's store. */
    final Map<Key, String> stored = new LinkedHashMap<>();
    /** What the program showed, in Ghidra's spelling. The comments of analysis are among it. */
    final Map<Key, String> shown = new LinkedHashMap<>();
    /** What annotations have overwritten, to put back when they are removed. */
    final Map<Key, String> replaced = new LinkedHashMap<>();
    /** Why Ghidra would not take an annotation. */
    final Map<Key, String> problems = new LinkedHashMap<>();

    private final Map<String, Map<Key, String>> tables =
        Map.of("stored", stored, "shown", shown, "replaced", replaced, "problems", problems);
    private final Path path;

    Ledger(Reading reading) throws IOException {
        path = reading.folder().resolve(reading.key() + ".json");
        if (!Files.exists(path)) return;
        Fields saved = Fields.parse(Files.readString(path));
        fileId = saved.text("file_id");
        profile = saved.text("profile");
        if (saved.has("base"))
            placement = new Placement(saved.address("base"), saved.text("start"));
        for (var table : tables.entrySet()) {
            for (Fields row : saved.objects(table.getKey()))
                table.getValue().put(Key.of(row), row.text("value"));
        }
    }

    void startAnew(String newFileId) {
        fileId = newFileId;
        placement = null;
        tables.values().forEach(Map::clear);
    }

    void save() throws IOException {
        Fields saved = new Fields().put("file_id", fileId).put("profile", profile);
        saved.put("base", Fields.hex(placement.base())).put("start", placement.start());
        for (var table : tables.entrySet()) {
            for (var row : table.getValue().entrySet())
                row.getKey().put(saved.append(table.getKey()), "").put("value", row.getValue());
        }
        Path draft = path.resolveSibling("ledger.new");
        Files.write(draft, saved.toString().getBytes(StandardCharsets.UTF_8));
        Files.move(draft, path, StandardCopyOption.ATOMIC_MOVE);
    }

    /** Null stands for no value. */
    static void set(Map<Key, String> table, Key key, String value) {
        table.compute(key, (ignored, old) -> value);
    }
}
