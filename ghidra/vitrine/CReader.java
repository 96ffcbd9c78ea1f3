package vitrine;

import generic.jar.ResourceFile;
import ghidra.app.plugin.core.datamgr.util.DataTypeArchiveUtility;
import ghidra.app.util.cparser.C.CParser;
import ghidra.app.util.cparser.C.ParseException;
import ghidra.app.util.cparser.C.TokenMgrError;
import ghidra.program.model.data.DataType;
import ghidra.program.model.data.DataTypeManager;
import ghidra.program.model.data.FileDataTypeManager;
import ghidra.program.model.data.FunctionDefinition;
import ghidra.program.model.listing.Program;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the C of annotations with Ghidra's parser, over the types of the program's system. */
final class CReader {
    private static final Pattern FUNCTION_NAME = Pattern.compile(
        "^[^(]*\\w[\\s*]+(?!(?:int|char|long|short|double)\\b)([A-Za-z_]\\w*)\\s*\\(");
    private static final List<Pattern> DECLARED_NAMES =
        List.of(Pattern.compile("^typedef[^{]*?\\(\\s*\\*+\\s*(\\w+)"),
                Pattern.compile("(?s)^typedef.*\\b([A-Za-z_]\\w*)\\s*(?:\\[[^;{]*\\])?\\s*;?$"),
                Pattern.compile("^((?:struct|union|enum)\\s+\\w+)"),
                Pattern.compile("^enum\\s*\\{\\s*(\\w+)"));
    private static final String COMMENT = "(?s)/\\*.*?\\*/|//[^\\n]*";

    /** They are read-only, and slow to open. */
    private static final Map<String, DataTypeManager> ARCHIVES = new HashMap<>();

    private final Program program;

    CReader(Program program) { this.program = program; }

    /** The name that a prototype gives its function, or null. */
    static String functionName(String prototype) {
        Matcher matcher = FUNCTION_NAME.matcher(prototype);
        return matcher.find() ? matcher.group(1) : null;
    }

    /** A declaration goes by its typedef, else by its tag, else by its first constant. */
    static String declaredName(String declaration) {
        String plain = declaration.replaceAll(COMMENT, " ").strip();
        for (Pattern pattern : DECLARED_NAMES) {
            Matcher matcher = pattern.matcher(plain);
            if (matcher.find()) return matcher.group(1).replaceAll("\\s+", " ");
        }
        return null;
    }

    static List<String> splitDeclarations(String text) {
        List<String> parts = new ArrayList<>();
        Matcher marks = Pattern.compile(COMMENT + "|[{};]").matcher(text);
        int start = 0;
        for (int depth = 0; marks.find();) {
            if (marks.group().equals("{")) depth++;
            if (marks.group().equals("}")) depth--;
            if (!marks.group().equals(";") || depth > 0) continue;
            parts.add(text.substring(start, marks.end()).strip());
            start = marks.end();
        }
        parts.add(text.substring(start).strip());
        parts.removeIf(part -> part.replaceAll(COMMENT, "").isBlank());
        return parts;
    }

    /** Adds the type to the program, in place of any of its name. */
    void declare(String declaration) throws IOException { parse(declaration, declaration, true); }

    FunctionDefinition prototype(String text) throws IOException {
        String named = functionName(text) != null ? text : text.replaceFirst("\\(", " unnamed(");
        if (parse(named, text, false) instanceof FunctionDefinition definition) return definition;
        throw new Refusal("a prototype looks like \"int decode(char *text, size_t size)\"");
    }

    /** A parameter is the one place where C takes a type with or without a name. */
    DataType type(String text) throws IOException {
        String holder = "void holder(" + text.replaceFirst(";\\s*$", "") + ")";
        if (parse(holder, text, false) instanceof FunctionDefinition definition &&
            definition.getArguments().length == 1) {
            DataType type = definition.getArguments()[0].getDataType();
            if (type.getLength() > 0 && !type.isNotYetDefined()) return type;
        }
        throw new Refusal("the size of \"%.100s\" is not known; declare it first", text);
    }

    private DataType parse(String source, String asGiven, boolean stores) throws IOException {
        CParser parser = new CParser(program.getDataTypeManager(), stores, archives());
        try {
            parser.parse(fixedWidths(source).replaceFirst(";?\\s*$", ";"));
            return parser.getLastDataType();
        } catch (ParseException | TokenMgrError wrong) {
            throw new Refusal("Ghidra cannot read \"%.100s\" as C: %s", asGiven,
                              String.valueOf(wrong.getMessage()).lines().findFirst().orElse(""));
        }
    }

    /** Not every archive has the types of stdint.h. */
    private static String fixedWidths(String source) {
        return source.replaceAll("\\buint(8|16|32|64)_t\\b", "unsigned __int$1")
            .replaceAll("\\bint(8|16|32|64)_t\\b", "__int$1");
    }

    private DataTypeManager[] archives() throws IOException {
        List<DataTypeManager> found = new ArrayList<>();
        for (String name : DataTypeArchiveUtility.getArchiveList(program)) {
            ResourceFile file = DataTypeArchiveUtility.findArchiveFile(name);
            if (file == null) continue;
            if (!ARCHIVES.containsKey(name))
                ARCHIVES.put(name, FileDataTypeManager.openFileArchive(file, false));
            found.add(ARCHIVES.get(name));
        }
        return found.toArray(DataTypeManager[] ::new);
    }
}
