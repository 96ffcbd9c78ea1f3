/* A triage report as a document, in any of its formats. Its JSON form is described by
 * docs/report.schema.json. People get indicators defanged, so that none can be followed by a click.
 */
#pragma once

#include "front/call/call.h"

#define REPORT_FORMAT_PARAMETER(traits)                                                            \
    {                                                                                              \
        "format", TYPE_TEXT, "The form of the report", traits,                                     \
            .choices = "text|markdown|html|stix|csv|navigator", .fallback = "text"                 \
    }

/* Short, and defanged. */
const char *report_indicator_value(Arena *arena, const json_t *indicator);
const char *report_evidence_text(Arena *arena, const json_t *report, const json_t *evidence);
/* With the URLs in it made harmless. */
const char *report_defang(Arena *arena, const char *text);

/* The list "findings", each with the `technique` that its id names where that is known. */
bool report_put_findings(Call *call, json_t *object);
/* Adds "findings", "examined" and "rules" to the call's result, as they are now. */
bool report_put_notebook(Call *call);

void report_render(Page *page, const json_t *report, const json_t *arguments);
