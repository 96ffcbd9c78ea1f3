package vitrine;

import java.nio.file.Path;

/**
 * What "load" says: where things are, and how the native engine reads the file, so that Ghidra can
 * put everything at the same addresses. `identity` is the native worker's answer to "layout".
 */
record Reading(Path file, Path folder, String name, String arch, String profile, int threads,
               Fields identity) {
    static Reading of(Fields options) {
        int threads = (int)options.number("threads");
        return new Reading(Path.of(options.text("file")), Path.of(options.text("folder")),
                           options.text("name"), options.text("arch"),
                           options.has("profile") ? options.text("profile") : "default",
                           threads > 0 ? threads : Runtime.getRuntime().availableProcessors(),
                           options.object("identity"));
    }

    long base() {
        return identity.address("base");
    }

    /** Where in a universal file the program starts. */
    long sliceOffset() {
        return identity.address("slice_offset");
    }

    /**
     * False for an object file, which each engine lays out in its own way, and for formats that
     * Ghidra alone loads.
     */
    boolean sharesAddresses() {
        return identity.flag("is_fixed");
    }

    /** What annotations call this reading of the file. */
    String image() {
        return (sharesAddresses() ? "" : "ghidra:") + identity.text("image");
    }

    /** What tells this reading from the others in the project, as part of a file's name. */
    String key() {
        return (image() + "-" + arch + "-" + Long.toHexString(sliceOffset()))
            .replaceAll("[^\\w@-]", "_");
    }
}
