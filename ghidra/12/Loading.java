package vitrine;

import generic.stl.Pair;
import ghidra.app.util.bin.ByteProvider;
import ghidra.app.util.importer.ProgramLoader;
import ghidra.app.util.opinion.LoadResults;
import ghidra.app.util.opinion.Loader;
import ghidra.program.model.lang.Language;
import ghidra.program.model.listing.Program;
import java.util.List;
import java.util.function.Predicate;

/** Running a loader, with the API of Ghidra 12. The language is null unless the file is raw. */
final class Loading {
    private Loading() {}

    static Program load(ByteProvider bytes, String name, Predicate<Loader> fits, Language language,
                        List<Pair<String, String>> options, Object consumer) throws Exception {
        ProgramLoader.Builder loader =
            ProgramLoader.builder().source(bytes).name(name).loaders(fits).loaderArgs(options);
        if (language != null) loader.language(language).compiler(language.getDefaultCompilerSpec());
        try (LoadResults<Program> results = loader.load()) {
            return results.getPrimaryDomainObject(consumer);
        }
    }
}
