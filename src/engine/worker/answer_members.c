/* "members" lists the files that a sample carries. "member" puts the bytes of one, or of a range
 * of the sample, on the tray, for the front to store. */
#include <inttypes.h>

#include "base/words.h"
#include "engine/bundle/bundle.h"
#include "engine/query/describe.h"
#include "engine/query/target.h"

static void put_member(Request *request, const Bundle *bundle, const BundleMember *member) {
    json_t *item = append_object(request->result, "members");
    put_number(item, "id", (uint64_t)(member - bundle->members.items) + 1);
    put_name(item, "name", member->name);
    put_text(item, "kind", member->kind);
    put_text(item, "role", bundle_role_name(member->role));
    put_address(item, "file_offset", member->offset);
    if (member->size)
        put_number(item, "size", MIN(member->size, INT64_MAX / 2) + member->prefix.size);
    if (member->codec != CODEC_NONE) put_count(item, "packed_size", member->stored.size);
    put_text(item, "how", member->how);
    if (member->routine) put_address(item, "routine", member->routine);
    put_text(item, "error", member->obstacle);
}

/* A number is an id first: the names are the sample's to choose, and must not hide a member. */
static const BundleMember *find_member(Request *request, const Bundle *bundle, const char *wanted) {
    uint64_t id;
    if (words_parse_digits(wanted, 10, &id) && id && id <= bundle->members.count)
        return &bundle->members.items[id - 1];
    const BundleMember *found = NULL;
    vec_each (member, &bundle->members) {
        if (!text_equal(member->name, wanted)) continue;
        if (found) {
            error_set(&request->error, "several members are named \"%.200s\"; give an id", wanted);
            return NULL;
        }
        found = member;
    }
    if (!found)
        error_set(&request->error, "no member \"%.200s\"; without one, extract lists them", wanted);
    return found;
}

bool answer_members(Request *request) {
    const Bundle *bundle = sample_bundle(request->sample);
    field_each (wanted, request->arguments, "member") {
        const BundleMember *member = find_member(request, bundle, item_text(wanted));
        if (!member) return false;
        put_member(request, bundle, member);
    }
    if (field_count(request->arguments, "member")) return true;
    Window window = window_of(request->arguments);
    const char *filter = field_text(request->arguments, "filter");
    uint64_t total = 0;
    vec_each (member, &bundle->members) {
        const char *role = bundle_role_name(member->role);
        if (!strcasestr(member->name, filter) && !text_equal(role, filter)) continue;
        if (window_holds(window, total++)) put_member(request, bundle, member);
        json_t *roles = put_object(request->result, "roles");
        put_number(roles, role, field_number(roles, role) + 1);
    }
    put_window(request->result, "members", window, total);
    put_sentences(request->result, "limitations", &bundle->limitations);
    return true;
}

static bool find_range(Request *request, Bytes *bytes) {
    const char *text = field_text(request->arguments, "target");
    Target target;
    if (!target_resolve(request, text, &target)) return false;
    if (!target.is_in_file) return error_set(&request->error, "%s has no bytes in the file", text);
    uint64_t size = field_number(request->arguments, "size");
    *bytes = bytes_slice(request->image->file, target.offset, size ? size : SIZE_MAX);
    put_address(request->result, "file_offset", target.offset);
    return bytes->size >= size ||
           error_set(&request->error, "the file has only %zu bytes from %s on, not %" PRIu64,
                     bytes->size, text, size);
}

static bool expand_member(Request *request, uint64_t room, Bytes *bytes) {
    const Bundle *bundle = sample_bundle(request->sample);
    uint64_t id = field_number(request->arguments, "id");
    if (!id || id > bundle->members.count)
        return error_set(&request->error, "no member %" PRIu64, id);
    return bundle_extract(&bundle->members.items[id - 1],
                          field_text(request->arguments, "password"), room, request->arena, bytes,
                          &request->error);
}

bool answer_member(Request *request) {
    Bytes bytes = {0};
    uint64_t room = field_number(request->arguments, "room");
    bool is_range = field_has(request->arguments, "target");
    if (!(is_range ? find_range(request, &bytes) : expand_member(request, room, &bytes)))
        return false;
    put_number(request->result, "size", bytes.size);
    /* The front refuses more by its size. */
    return bytes.size > room || request_hand_over(request, bytes);
}
