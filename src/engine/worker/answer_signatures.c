/* Signatures of the sample's named functions, or of those of the objects in it. */
#include "engine/analysis/system_calls.h"
#include "engine/library/gathering.h"
#include "engine/query/request.h"

static void add_object(Request *request, Gathering *gathering, const BundleMember *member) {
    Arena scratch = {0};
    Bytes bytes;
    Image image;
    Error error;
    if (!bundle_extract(member, "", BUNDLE_LARGEST_MEMBER, &scratch, &bytes, &error) ||
        !image_load(&image, bytes, &(LoadOptions){0}, &error)) {
        append_format(request->result, "limitations", "%.200s was left out: %s", member->name,
                      error.message);
    } else {
        Program program;
        program_analyse(&program, &image, PROFILE_DEFAULT, 1);
        program.system_calls = system_calls_find(&program, &scratch);
        gathering_add(gathering, &program);
        program_free(&program);
        image_free(&image);
    }
    arena_free(&scratch);
}

static int by_order(const void *left, const void *right) {
    return COMPARE(((const BundleMember *)left)->order, ((const BundleMember *)right)->order);
}

static void add_objects(Request *request, Gathering *gathering) {
    const Bundle *bundle = sample_bundle(request->sample);
    VEC(BundleMember) members = {0};
    vec_append(request->arena, &members, bundle->members.items, bundle->members.count);
    vec_sort(&members, by_order);
    vec_each (member, &members) add_object(request, gathering, member);
    vec_each (sentence, &bundle->limitations)
        append_text(request->result, "limitations", *sentence);
}

bool answer_signatures(Request *request) {
    const json_t *arguments = request->arguments;
    Gathering gathering = {request->arena, field_flag(arguments, "toolchain")};
    if (request->image->arch) {
        gathering_add(&gathering, sample_program(request->sample));
    } else {
        add_objects(request, &gathering);
    }
    if (gathering.foreign_count)
        append_format(request->result, "limitations",
                      "%u objects were left out, since they are not for %s as the first is.",
                      gathering.foreign_count, gathering.platform);
    put_number(request->result, "function_count", gathering.contents.functions.count);
    if (!gathering.contents.functions.count) return true;
    put_text(request->result, "platform", gathering.platform);
    put_bytes(request->result, "build",
              gathering_finish(&gathering, (Build){field_text(arguments, "name"),
                                                   field_text(arguments, "release"),
                                                   field_text(arguments, "package"),
                                                   field_text(arguments, "licence")}));
    return true;
}
