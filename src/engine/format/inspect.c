/* Looks over a loaded image for what an analyst should hear first: oddities of its layout, and
 * traits that a section's name or a marker in its data gives away. */
#include <inttypes.h>

#include "base/find.h"
#include "base/words.h"
#include "engine/format/loader.h"
#include "engine/format/texture.h"

static const double PACKED_ENTROPY = 7.0, ENCRYPTED_ENTROPY = 7.5;

/* Thumb, NEON and compressed RISC-V code have that entropy without packing. */
static bool has_dense_code(const Image *image) {
    return image->arch && words_contain("arm|aarch64|riscv", image->arch);
}

const char *image_entropy_warning(const Image *image, double entropy, uint8_t access) {
    if (entropy > ENCRYPTED_ENTROPY) return "encrypted or compressed";
    bool is_natural = access & ACCESS_EXECUTE && has_dense_code(image);
    return entropy > PACKED_ENTROPY && !is_natural ? "likely packed" : NULL;
}

static void note_entropy(Image *image, const char *what, const char *name, double entropy,
                         uint8_t access) {
    const char *warning = image_entropy_warning(image, entropy, access);
    if (!warning) return;
    bool was_malformed = image->is_malformed; /* Tables and pictures are dense too. */
    loader_note_anomaly(image, "%s %.64s has entropy %.2f: %s", what, name, entropy, warning);
    image->is_malformed = was_malformed;
}

static bool is_writable_code(uint8_t access) {
    return (access & ACCESS_WRITE) && (access & ACCESS_EXECUTE);
}

static void inspect_sections(Image *image) {
    /* Thousands of sections may each cover the whole file. */
    uint64_t budget = 2 * (uint64_t)image->file.size;
    vec_each (section, &image->sections) {
        Bytes bytes = bytes_slice(image->file, section->offset, MIN(section->file_size, budget));
        budget -= bytes.size;
        if (bytes.size) section->entropy = bytes_entropy(bytes);
        note_entropy(image, "section", section->name, section->entropy, section->access);
        if (!is_writable_code(section->access)) continue;
        loader_note_anomaly(image, "section %.64s is writable and executable", section->name);
        if (!section->file_size && section->size >= 0x4000 && image->format == FORMAT_PE) {
            loader_note_anomaly(image, "section %.64s is executable, and empty until it is run",
                                section->name);
            loader_add_trait(image, "packed");
        }
    }
    vec_each (segment, &image->segments) {
        const Section *section = image_section_at(image, segment->address);
        if (is_writable_code(segment->access) && !(section && is_writable_code(section->access))) {
            loader_note_anomaly(image, "the segment at 0x%" PRIx64 " is writable and executable",
                                segment->address);
        }
    }
}

/* The code is packed if most of it is too dense to be instructions. A managed file keeps its
 * resources, pictures included, in its code section. */
static void inspect_code(Image *image) {
    uint64_t total = 0, dense = 0;
    vec_each (range, &image->code) {
        const Section *section = image_section_at(image, range->address);
        Bytes bytes = bytes_slice(image_bytes_at(image, range->address), 0, range->size);
        double entropy;
        if (section && section->address == range->address) {
            entropy = section->entropy;
        } else {
            entropy = bytes_entropy(bytes);
            const char *name = arena_format(&image->arena, "0x%" PRIx64, range->address);
            note_entropy(image, "the code at", name, entropy, ACCESS_EXECUTE);
        }
        Density density = texture_density(bytes);
        total += density.filled;
        dense +=
            entropy > PACKED_ENTROPY && !has_dense_code(image) ? density.filled : density.dense;
    }
    if (dense > total / 2 && !image_has_trait(image, "dotnet")) loader_add_trait(image, "packed");
}

static void inspect_entry(Image *image) {
    if (!image->has_entry) return;
    const Segment *segment = image_segment_at(image, image->entry);
    const Section *section = image_section_at(image, image->entry);
    const char *oddity = NULL;
    if (!segment) {
        oddity = "is not mapped";
    } else if (!(segment->access & ACCESS_EXECUTE)) {
        oddity = "is not in executable memory";
    } else if (image->entry - segment->address >= segment->file_size) {
        oddity = "has no bytes in the file";
    } else if (!section && image->section_order.count) {
        oddity = "is outside every section";
    } else if (segment->access & ACCESS_WRITE) {
        oddity = "is in writable memory";
    } else if (image->format == FORMAT_PE && image->sections.count > 2 &&
               section == &vec_last(&image->sections)) {
        oddity = "is in the last section";
    }
    if (oddity)
        loader_note_anomaly(image, "the entry point 0x%" PRIx64 " %s", image->entry, oddity);
}

void loader_inspect_layout(Image *image) {
    if (image->format == FORMAT_RAW) return;
    inspect_sections(image);
    inspect_code(image);
    inspect_entry(image);
}

/* Whether `marker` occurs with bytes after it that `confirms` accepts. Programs that merely look
 * for a marker, as this one does, hold it without its context. */
static bool has_marker(Bytes bytes, const char *marker, bool (*confirms)(Bytes after)) {
    size_t length = strlen(marker);
    while (bytes.size > length) {
        const uint8_t *found = bytes_find(bytes, marker, length);
        if (!found) break;
        bytes = bytes_slice(bytes, (size_t)(found - bytes.data) + length, UINT64_MAX);
        if (confirms(bytes)) return true;
    }
    return false;
}

static bool is_rust_source_path(Bytes after) {
    Reader reader = reader_at(after, 0, 48);
    uint8_t letter = read_u8(&reader);
    while ((letter >= 'a' && letter <= 'z') || letter == '_' || letter == '/' || letter == '\\') {
        letter = read_u8(&reader);
    }
    return letter == '.' && read_u8(&reader) == 'r' && read_u8(&reader) == 's';
}

static bool is_go_word_size(Bytes after) {
    Reader reader = {after};
    uint8_t size = read_u8(&reader);
    return size == 4 || size == 8;
}

static void detect_languages(Image *image, Bytes data) {
    static const char *const rust_folders[] = {"library/core/src", "library\\core\\src",
                                               "src/libcore"};
    if (has_marker(data, "\xff Go buildinf:", is_go_word_size)) loader_add_trait(image, "go");
    for (size_t i = 0; i < COUNT_OF(rust_folders) && !image_has_trait(image, "rust"); i++) {
        if (has_marker(data, rust_folders[i], is_rust_source_path)) loader_add_trait(image, "rust");
    }
}

static void detect_by_section_name(Image *image, const char *name) {
    static const struct {
        const char *prefix, *trait;
    } signs[] = {
        {".gopclntab", "go"}, {"__gopclntab", "go"}, {".note.go.buildid", "go"},
        {"__objc_", "objc"},  {"__swift", "swift"},  {"swift5_", "swift"},
        {".sw5", "swift"},    {".rustc", "rust"},
    };
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (text_starts_with(name, signs[i].prefix)) loader_add_trait(image, signs[i].trait);
    }
}

void loader_detect_traits(Image *image) {
    if (image->format == FORMAT_RAW) return;
    uint64_t budget = image->file.size;
    vec_each (section, &image->sections) {
        detect_by_section_name(image, section->name);
        /* Resources may hold whole other programs, whose language is not this one's. */
        bool is_data = section->access && !(section->access & ACCESS_EXECUTE);
        if (!is_data || text_equal(section->name, ".rsrc")) continue;
        Bytes data = bytes_slice(image->file, section->offset, MIN(section->file_size, budget));
        budget -= data.size;
        detect_languages(image, data);
    }
    if (!image->section_order.count) detect_languages(image, image->file);
    /* A program that imports Rust's library may have no path of its sources. */
    vec_each (import, &image->imports) {
        if (text_ends_with(import->name, "_7___rustc14___rust_dealloc"))
            loader_add_trait(image, "rust");
    }
}
