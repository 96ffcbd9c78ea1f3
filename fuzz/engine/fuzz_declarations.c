/* C declarations as a user gives them. The last line is the prototype of main, which is then
 * decompiled. */
#include "engine/asking.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static Sample sample;
    if (!sample.is_loaded && !asking_load(&sample, asking_fixed_sample(), "")) abort();
    Arena arena = {0};
    char *text = arena_text(&arena, (const char *)data, size), *last = strrchr(text, '\n');
    json_t *request = json_object();
    if (last) {
        *last = 0;
        json_t *edit = append_object(request, "edits");
        put_text(edit, "action", "declare");
        put_text(edit, "value", text);
    }
    json_t *edit = append_object(request, "edits");
    put_text(edit, "action", "prototype");
    put_text(edit, "target", "main");
    put_text(edit, "value", last ? last + 1 : text);
    Request planning = {&sample, &sample.image, request, json_object(), &arena};
    if (request_answer(&planning, "annotate")) {
        json_t *annotations = json_object();
        field_each (change, planning.result, "changes") {
            json_t *annotation = json_deep_copy(change);
            put_text(annotation, "value", field_text(change, "new"));
            json_array_append_new(put_list(annotations, "annotations"), annotation);
        }
        asking_with(&sample, "annotations", annotations);
        ASK(&sample, "decompile", "{\"target\": [\"main\"]}");
        ASK(&sample, "annotations", "{}");
    }
    json_decref(planning.result);
    json_decref(request);
    arena_free(&arena);
    return 0;
}
