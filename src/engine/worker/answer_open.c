/* Loading the sample, and saying in short what it is. */
#include "base/os_thread.h"
#include "engine/arch/arch.h"
#include "engine/query/describe.h"
#include "engine/runtime/runtime.h"
#include "engine/sample/guest.h"

static const char *const profile_names[] = {"fast", "default", "deep"};

static const char *option(Request *request, const char *name) {
    const char *value = field_text(request->arguments, name);
    return *value ? arena_format(&request->sample->arena, "%s", value) : NULL;
}

bool answer_load(Request *request) {
    Sample *sample = request->sample;
    uint64_t threads = field_number(request->arguments, "threads");
    sample->threads = threads ? (unsigned)MIN(threads, OS_MAX_THREADS) : os_core_count();
    sample->profile = PROFILE_DEFAULT;
    for (Profile profile = 0; profile < COUNT_OF(profile_names); profile++) {
        if (field_is(request->arguments, "profile", profile_names[profile]))
            sample->profile = profile;
    }
    sample->lacks_built_in_signatures = field_flag(request->arguments, "no_built_in_signatures");
    if (!signatures_list(sample->signatures, &sample->arena, &sample->builds))
        return error_set(&request->error,
                         "the file given with --signatures is damaged, or is no set of signatures; "
                         "make one with `vitrine signatures`");
    LoadOptions options = {option(request, "arch"), field_address(request->arguments, "base"),
                           option(request, "slice")};
    if (!image_load(&sample->image, sample->file, &options, &request->error)) return false;
    runtime_read(&sample->image, sample->debug_file);
    answer_annotations(request);
    /* These change the analysis, so the front starts a new worker for other ones. */
    AddressVec defined = {0};
    vec_each (note, &sample->annotations.notes) {
        if (note->kind == NOTE_FUNCTION) vec_push(request->arena, &defined, note->address);
    }
    image_define_functions(&sample->image, &defined);
    return sample->is_loaded = true;
}

bool answer_identify(Request *request) {
    const Image *image = request->image;
    put_text(request->result, "description", image->description);
    put_text(request->result, "format", image_format_name(image->format));
    put_text(request->result, "arch", image->arch);
    put_flag(request->result, "foreign_processor",
             image->arch && !arch_find(image->arch, image->bits, image->big_endian) &&
                 !image->methods.count);
    put_count(request->result, "bits", image->bits);
    if (image->has_entry) put_address(request->result, "entry", image->entry);
    if (request->sample->debug_file.size)
        put_text(request->result, "debug_file", image->has_foreign_debug_file ? "foreign" : "used");
    const char *pdb = image_fact(image, "pdb");
    put_name(request->result, "debug_name", pdb ? pdb : image_fact(image, "debug_link"));
    return true;
}

/* What another engine needs, to put everything at the same addresses. */
bool answer_layout(Request *request) {
    const Image *image = request->image;
    json_t *result = request->result;
    answer_identify(request);
    put_text(result, "image", annotations_image_name(image, request->arena));
    put_address(result, "base", image->base);
    put_address(result, "slice_offset", image->slice_offset);
    put_flag(result, "is_fixed", guest_shares_addresses(image));
    return true;
}

/* The `native` summary says how much of the code the evidence covers. */
static void identify_guest(Request *request) {
    const Guest *guest = request->sample->guest;
    Request native = {guest->native, &guest->native->image, request->arguments,
                      put_object(request->result, "native"), request->arena};
    answer_analyse(&native);
    static const char *const copied[] = {"description", "format", "arch", "bits"};
    for (size_t i = 0; i < COUNT_OF(copied); i++)
        put_copy(request->result, copied[i], native.result);
    if (request->image->has_entry) put_address(request->result, "entry", request->image->entry);
    put_text(request->result, "ghidra", guest->version);
    put_text(request->result, "language", guest->language);
}

bool answer_analyse(Request *request) {
    const Program *program = sample_program(request->sample);
    if (request->sample->guest) {
        identify_guest(request);
    } else {
        answer_identify(request);
        json_object_del(request->result, "debug_name");
        put_flag(request->result, "unknown_processor", request->image->arch && !program->semantics);
    }
    put_text(request->result, "profile", profile_names[program->profile]);
    put_count(request->result, "function_count", program->functions.count);
    put_count(request->result, "reference_count", program->references.count);
    uint32_t incomplete = 0;
    vec_each (function, &program->functions)
        incomplete += (function->flags & FUNCTION_INCOMPLETE) != 0;
    put_count(request->result, "incomplete_count", incomplete);
    put_limitations(request->result, &program->limitations);
    return true;
}
