package vitrine;

import generic.stl.Pair;
import ghidra.app.util.bin.ByteProvider;
import ghidra.app.util.bin.ByteProviderWrapper;
import ghidra.app.util.bin.FileByteProvider;
import ghidra.app.util.opinion.BinaryLoader;
import ghidra.app.util.opinion.ElfLoader;
import ghidra.app.util.opinion.LoadException;
import ghidra.app.util.opinion.Loader;
import ghidra.app.util.opinion.MachoLoader;
import ghidra.app.util.opinion.PeLoader;
import ghidra.program.model.address.Address;
import ghidra.program.model.lang.Language;
import ghidra.program.model.lang.LanguageID;
import ghidra.program.model.lang.LanguageNotFoundException;
import ghidra.program.model.listing.Program;
import ghidra.program.model.symbol.SourceType;
import ghidra.program.util.DefaultLanguageService;
import java.nio.file.AccessMode;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Has Ghidra load the file as the native engine does: the same format, slice and base. */
final class Importer {
    private static final Map<String, Class<? extends Loader>> LOADERS =
        Map.of("elf", ElfLoader.class, "pe", PeLoader.class, "macho", MachoLoader.class);

    private static final Map<String, String> LANGUAGES =
        Map.of("x86", "x86:LE:32:default", "x86_64", "x86:LE:64:default", "aarch64",
               "AARCH64:LE:64:v8A", "arm", "ARM:LE:32:v8", "thumb", "ARM:LE:32:v8T", "mips",
               "MIPS:BE:32:default", "mipsel", "MIPS:LE:32:default");

    private Importer() {}

    static Program load(Reading reading, Object consumer) throws Exception {
        boolean isRaw = !reading.arch().isEmpty();
        Class<? extends Loader> wanted =
            isRaw ? BinaryLoader.class : LOADERS.get(reading.identity().text("format"));
        Predicate<Loader> fits = loader -> loader.getClass() == wanted;
        if (wanted == null) fits = loader -> !(loader instanceof BinaryLoader);
        String base = Long.toHexString(reading.base());
        List<Pair<String, String>> options = List.of();
        if (isRaw) options = List.of(new Pair<>("-loader-baseAddr", base));
        if (wanted == ElfLoader.class && reading.sharesAddresses())
            options = List.of(new Pair<>("-loader-imagebase", base));

        try (ByteProvider file =
                 new FileByteProvider(reading.file().toFile(), null, AccessMode.READ)) {
            long offset = reading.sliceOffset();
            ByteProvider bytes =
                offset == 0 ? file : new ByteProviderWrapper(file, offset, file.length() - offset);
            Program program = Loading.load(bytes, reading.name(), fits,
                                           isRaw ? language(reading) : null, options, consumer);
            if (isRaw) ProjectFolder.transact(program, "Entry", Importer::markEntry);
            return program;
        } catch (LoadException unknown) {
            throw new Refusal("Ghidra cannot load this file (%s): %s; to read it as raw code, open "
                                  + "it with an arch",
                              reading.identity().text("description"), unknown.getMessage());
        }
    }

    /** Ghidra would wrap a base that is too high for the processor. */
    static void checkRaw(Reading reading) {
        Language language = language(reading);
        Address last = language.getDefaultSpace().getMaxAddress();
        if (Long.compareUnsigned(reading.base(), last.getOffset()) > 0)
            throw Refusal.usage("the addresses of %s end at %s; choose a lower base",
                                language.getLanguageID(), Fields.hex(last));
    }

    private static Language language(Reading reading) {
        String id = LANGUAGES.getOrDefault(reading.arch(), reading.identity().text("arch"));
        id = LANGUAGES.getOrDefault(id, id);
        var languages = DefaultLanguageService.getLanguageService();
        try {
            return languages.getLanguage(new LanguageID(id));
        } catch (LanguageNotFoundException unknown) {
            String processor = id.split(":")[0].toLowerCase() + ":";
            List<String> near = languages.getLanguageDescriptions(false)
                                    .stream()
                                    .map(known -> known.getLanguageID().toString())
                                    .filter(known -> known.toLowerCase().startsWith(processor))
                                    .toList();
            throw Refusal.usage("Ghidra has no language \"%s\"; %s", id,
                                near.isEmpty() ? "its import dialog lists their ids"
                                               : "it has " + String.join(", ", near));
        }
    }

    private static void markEntry(Program program) throws Exception {
        Address start = program.getMemory().locateAddressesForFileOffset(0).get(0);
        program.getSymbolTable().addExternalEntryPoint(start);
        program.getSymbolTable().createLabel(start, "entry", SourceType.IMPORTED);
    }
}
