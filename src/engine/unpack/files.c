/* Files that exist only in the model. Each is an area beyond any address that a program can have.
 */
#include "engine/unpack/process.h"

enum { MOST_FILES = 64, LARGEST_FILE = 256 << 20 };

uint64_t files_open(Process *process, const char *path, bool creates) {
    if (process->files.count == MOST_FILES) return 0;
    OpenFile file = {(uint64_t)1 << 56 | (uint64_t)process->files.count << 32, .path = path};
    bool is_own = !creates && (text_ends_with(path, PROCESS_PATH) || text_ends_with(path, "/exe"));
    vec_each (other, &process->files) {
        if (creates || is_own || !text_equal(other->path, path)) continue;
        file = (OpenFile){other->address, other->size, .path = path};
    }
    if (is_own) file.size = process->image->file.size;
    if (!creates && !file.size) return 0;
    if (creates || is_own)
        space_map(&process->space, (Area){file.address, LARGEST_FILE, AREA_ALLOCATED,
                                          is_own ? process->image->file : (Bytes){0}});
    vec_push(&process->arena, &process->files, file);
    return FIRST_DESCRIPTOR + process->files.count - 1;
}

OpenFile *files_get(Process *process, uint64_t descriptor) {
    uint32_t index = (uint32_t)descriptor - FIRST_DESCRIPTOR;
    return index < process->files.count ? &process->files.items[index] : NULL;
}

uint64_t files_read(Process *process, uint64_t descriptor, uint64_t address, uint64_t size) {
    OpenFile *file = files_get(process, descriptor);
    if (!file || file->position >= file->size) return 0;
    Arena scratch = {0};
    Bytes bytes = process_bytes_at(process, file->address + file->position,
                                   MIN(size, file->size - file->position), &scratch);
    process_write(process, address, bytes);
    arena_free(&scratch);
    file->position += bytes.size;
    return bytes.size;
}

uint64_t files_write(Process *process, uint64_t descriptor, uint64_t address, uint64_t size) {
    OpenFile *file = files_get(process, descriptor);
    if (!file || size > LARGEST_FILE || file->position > LARGEST_FILE - size) return size;
    Arena scratch = {0};
    const Page *source = space_page(&process->space, address + size / 2);
    space_write(&process->space, file->address + file->position,
                process_bytes_at(process, address, size, &scratch), process->space.wave,
                source ? source->writer : 0);
    arena_free(&scratch);
    file->position += size;
    file->size = MAX(file->size, file->position);
    return size;
}

uint64_t files_seek(Process *process, uint64_t descriptor, int64_t offset, uint64_t origin) {
    OpenFile *file = files_get(process, descriptor);
    if (!file) return UINT64_MAX;
    uint32_t from = (uint32_t)origin;
    return file->position = (uint64_t)offset + (from == 2 ? file->size : from ? file->position : 0);
}
