/* The files of a zip archive. With `contents` they go on the tray, one after another. */
#include "engine/bundle/container.h"
#include "engine/query/request.h"
#include "protocol/protocol.h"

static bool put_files(Request *request, Container *container) {
    VEC(ContainerEntry) entries = {0};
    for (ContainerEntry entry; container_next(container, &entry);)
        vec_push(request->arena, &entries, entry);
    if (container_damage(container))
        return error_set(&request->error, "the zip archive is damaged");
    uint64_t room = UNZIP_MOST_BYTES;
    put_list(request->result, "files");
    vec_each (entry, &entries) {
        json_t *item = append_object(request->result, "files");
        put_text(item, "name", entry->name);
        /* Otherwise the archive is opened as it is, and `extract` has 7z read it. */
        put_flag(item, "encrypted", entry->is_encrypted && !entry->is_beyond_reach);
        if (!field_flag(request->arguments, "contents")) continue;
        Expansion file = {EXPANDED_TO_LIMIT};
        if (entry->size <= room)
            file =
                container_read(container, entry->index, field_text(request->arguments, "password"),
                               room, request->arena, &request->error);
        if (file.outcome == EXPANDED_TO_LIMIT)
            return error_set(&request->error, "the archive holds over %d MiB; unpack it yourself",
                             UNZIP_MOST_BYTES >> 20);
        if (file.outcome == EXPANDED_TO_DAMAGE)
            return error_set(&request->error, "cannot read %.200s: %s", entry->name,
                             request->error.message);
        if (!request_hand_over(request, file.bytes)) return false;
        room -= file.bytes.size;
        put_number(item, "size", file.bytes.size);
    }
    return true;
}

bool answer_unzip(Request *request) {
    Container *container = container_open(request->sample->file, true, request->arena);
    if (!container) return error_set(&request->error, "it is no zip archive, or it is cut short");
    bool succeeded = put_files(request, container);
    container_close(container);
    return succeeded;
}
