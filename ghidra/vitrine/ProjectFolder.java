package vitrine;

import ghidra.framework.data.DefaultProjectData;
import ghidra.framework.model.DomainFile;
import ghidra.framework.model.DomainFolder;
import ghidra.framework.model.ProjectData;
import ghidra.framework.model.ProjectLocator;
import ghidra.program.model.listing.Program;
import ghidra.util.task.TaskMonitor;
import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.Callable;
import org.apache.commons.io.FileUtils;

/**
 * The Ghidra project of one binary. Ghidra lets one process at a time have a project, so this takes
 * it only for as long as a save lasts. Answers come from a read-only view, which needs no lock: the
 * GUI and other workers can have the project meanwhile.
 */
final class ProjectFolder {
    private static final String NAME = "vitrine";

    interface Change {
        void make(Program program) throws Exception;
    }

    private final Path folder;
    private final ProjectLocator locator;
    private ProjectData viewed;
    private Program view;

    ProjectFolder(Path folder) {
        this.folder = folder;
        locator = new ProjectLocator(folder.toString(), NAME);
    }

    /** Waits until no other worker is using the folder, so that any lock left is the GUI's. */
    <T> T alone(Callable<T> work) throws Exception {
        try (FileChannel turn = FileChannel.open(folder.resolve("turn"), StandardOpenOption.CREATE,
                                                 StandardOpenOption.WRITE)) {
            turn.lock();
            return work.call();
        }
    }

    boolean hasLockFile() { return locator.getProjectLockFile().exists(); }

    /** Text that differs after any save, by whomever. */
    String stamp() {
        File data = new File(locator.getProjectDir(), DefaultProjectData.INDEXED_DATA_FOLDER_NAME);
        if (!data.isDirectory()) return "";
        return FileUtils.listFiles(data, new String[] {"gbf"}, true)
            .stream()
            .filter(file -> file.getName().startsWith("db."))
            .map(file -> file + " " + file.lastModified())
            .sorted()
            .toList()
            .toString();
    }

    /**
     * The program as it was last saved, or null if the project has none of that id. Changes to it
     * stay in memory. It is valid until the next call.
     */
    Program view(String fileId) throws Exception {
        closeView();
        if (fileId.isEmpty() || !locator.exists()) return null;
        viewed = new DefaultProjectData(locator, false, false);
        DomainFile file = find(viewed.getRootFolder(), fileId);
        if (file == null) return null;
        view = (Program)file.getReadOnlyDomainObject(this, DomainFile.DEFAULT_VERSION,
                                                     TaskMonitor.DUMMY);
        return view;
    }

    /** Makes and saves a change in one transaction. Throws LockException if the GUI is there. */
    void change(String fileId, String description, Change change) throws Exception {
        ProjectData project = openForWriting();
        try {
            DomainFile file = find(project.getRootFolder(), fileId);
            Program program = (Program)file.getDomainObject(this, true, false, TaskMonitor.DUMMY);
            try {
                transact(program, description, change);
                file.save(TaskMonitor.DUMMY);
            } finally {
                program.release(this);
            }
        } finally {
            project.close();
        }
    }

    /** Adds the program that `make` gives, with `consumer` as its user, and gives its id. */
    String add(String name, Object consumer, Callable<Program> make) throws Exception {
        ProjectData project = openForWriting();
        try {
            Program program = make.call();
            try {
                DomainFolder root = project.getRootFolder();
                String wanted = project.makeValidName(name), unused = wanted;
                for (int i = 2; root.getFile(unused) != null; i++) unused = wanted + " " + i;
                return root.createFile(unused, program, TaskMonitor.DUMMY).getFileID();
            } finally {
                program.release(consumer);
            }
        } finally {
            project.close();
        }
    }

    static void transact(Program program, String description, Change change) throws Exception {
        int transaction = program.startTransaction(description);
        boolean isDone = false;
        try {
            change.make(program);
            isDone = true;
        } finally {
            program.endTransaction(transaction, isDone);
        }
    }

    private ProjectData openForWriting() throws Exception {
        if (locator.exists() && stamp().isEmpty()) removeUnlessInUse();
        ProjectData project = locator.exists() ? new DefaultProjectData(locator, true, false)
                                               : new DefaultProjectData(locator, null, true);
        // Opening starts a sweep for the drafts of old saves, which would take a prompt new one's.
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            if (thread.getName().equals("Database-Item-Cleanup")) thread.join();
        }
        return project;
    }

    /** A project without any program may be one whose making was cut off. */
    private void removeUnlessInUse() throws Exception {
        closeView();
        try {
            new DefaultProjectData(locator, true, false).close();
        } catch (IOException halfMade) {
            FileUtils.deleteDirectory(locator.getProjectDir());
            Files.deleteIfExists(locator.getMarkerFile().toPath());
        }
    }

    /** By its id, since the user may rename or move it. */
    private static DomainFile find(DomainFolder folder, String fileId) {
        for (DomainFile file : folder.getFiles()) {
            if (fileId.equals(file.getFileID())) return file;
        }
        for (DomainFolder inner : folder.getFolders()) {
            DomainFile file = find(inner, fileId);
            if (file != null) return file;
        }
        return null;
    }

    private void closeView() {
        if (view != null) view.release(this);
        if (viewed != null) viewed.close();
        view = null;
        viewed = null;
    }
}
