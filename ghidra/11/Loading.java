package vitrine;

import generic.stl.Pair;
import ghidra.app.util.bin.ByteProvider;
import ghidra.app.util.importer.AutoImporter;
import ghidra.app.util.importer.LcsHintLoadSpecChooser;
import ghidra.app.util.importer.LoadSpecChooser;
import ghidra.app.util.importer.LoaderArgsOptionChooser;
import ghidra.app.util.importer.MessageLog;
import ghidra.app.util.importer.SingleLoaderFilter;
import ghidra.app.util.opinion.LoadResults;
import ghidra.app.util.opinion.Loader;
import ghidra.program.model.lang.Language;
import ghidra.program.model.listing.Program;
import ghidra.util.task.TaskMonitor;
import java.util.List;
import java.util.function.Predicate;

/** Running a loader, with the API of Ghidra 11. The language is null unless the file is raw. */
final class Loading {
    private Loading() {}

    static Program load(ByteProvider bytes, String name, Predicate<Loader> fits, Language language,
                        List<Pair<String, String>> options, Object consumer) throws Exception {
        LoadSpecChooser chooser =
            language == null
                ? LoadSpecChooser.CHOOSE_THE_FIRST_PREFERRED
                : new LcsHintLoadSpecChooser(language, language.getDefaultCompilerSpec());
        LoadResults<Program> results = AutoImporter.importFresh(
            bytes, null, "/", consumer, new MessageLog(), TaskMonitor.DUMMY, fits, chooser, name,
            new LoaderArgsOptionChooser(new SingleLoaderFilter(Loader.class, options)));
        results.releaseNonPrimary(consumer);
        return results.getPrimaryDomainObject();
    }
}
