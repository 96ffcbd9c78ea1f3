/* The features of a whole file. */
#include "engine/evidence/capabilities/extract.h"

#include "base/find.h"
#include "engine/bundle/recognise.h"
#include "engine/library/api_calls.h"
#include "engine/library/library.h"

static void mark_as_offsets(Extractor *extractor, uint32_t first) {
    for (Hit *hit = extractor->hits.items + first; first < extractor->hits.count; hit++, first++) {
        hit->is_file_offset =
            !image_offset_to_address(extractor->program->image, hit->address, &hit->address);
    }
}

/* Under any key of one byte. */
static void extract_embedded_programs(Extractor *extractor) {
    Bytes file = extractor->program->image->file;
    for (Positions next = {.end = 1};
         file.size && bytes_next_positions(file, file.size - 1, &next);) {
        for (size_t at = next.start; at < next.end; at++) {
            if ((file.data[at] ^ file.data[at + 1]) == ('M' ^ 'Z') &&
                recognise_pe(bytes_slice(file, at, SIZE_MAX), file.data[at] ^ 'M'))
                extract_text(extractor, FEATURE_CHARACTERISTIC, "embedded pe", at);
        }
    }
}

static void extract_tables(Extractor *extractor) {
    const Image *image = extractor->program->image;
    vec_each (import, &image->imports) {
        extract_import(extractor, FEATURE_IMPORT, import, import->slot);
        for (int by_ordinal = 0; import->library && by_ordinal <= !!import->ordinal; by_ordinal++)
            extract_name(extractor, FEATURE_IMPORT,
                         extract_qualified_name(import, by_ordinal, extractor->arena),
                         import->slot);
    }
    vec_each (import, &image->imports) {
        if (import->is_managed && strstr(import->name, "::"))
            extract_managed_type(extractor, import->name, import->slot);
    }
    ApiCallVec calls = api_calls_find(extractor->program, extractor->arena);
    vec_each (call, &calls) extract_name(extractor, FEATURE_IMPORT, call->name, call->address);
    vec_each (type, &image->types) {
        if (image->assembly) extract_managed_type(extractor, type->name, type->address);
    }
    vec_each (export, &image->exports) {
        extract_text(extractor, FEATURE_EXPORT, export->name, export->address);
        if (!export->forwarder) continue;
        const char *dot = strrchr(export->forwarder, '.');
        Import target = {.name = dot ? dot + 1 : "", .library = export->forwarder};
        extract_text(extractor, FEATURE_EXPORT,
                     extract_qualified_name(&target, false, extractor->arena), image->base);
        extract_text(extractor, FEATURE_CHARACTERISTIC, "forwarded export", image->base);
    }
    vec_each (section, &image->sections)
        extract_text(extractor, FEATURE_SECTION, section->name, section->address);
    vec_each (symbol, &image->symbols) {
        if (symbol->kind == SYMBOL_FUNCTION)
            extract_text(extractor, FEATURE_FUNCTION_NAME, symbol->name, symbol->address);
    }
}

void extract_file(Extractor *extractor, const StringVec *strings, const HiddenVec *hidden) {
    extract_tables(extractor);
    uint32_t first = extractor->hits.count;
    Text scratch = {extractor->arena}, text = {extractor->arena};
    vec_each (string, strings) {
        Bytes bytes = string_bytes(extractor->program->image, string, &scratch);
        uint32_t before = extractor->hits.count;
        if (library_has_text(extractor->program->library, bytes, NONE)) continue;
        text_truncate(&text, 0);
        text_add_bytes(&text, bytes.data, bytes.size);
        extract_string(extractor, text_string(&text), string->offset);
        if (extractor->hits.count > before) text = (Text){extractor->arena}; /* The hits keep it. */
    }
    vec_each (string, hidden) extract_string(extractor, string->text, string->place.offset);
    extract_embedded_programs(extractor);
    mark_as_offsets(extractor, first);
}
