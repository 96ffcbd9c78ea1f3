/* A triage report as a document, for a terminal or in Markdown. Its JSON form is described by
 * docs/report.schema.json. People get indicators defanged, so that none can be followed by a click.
 */
#pragma once

#include "front/tools/tool.h"

#define REPORT_FORMAT_PARAMETER(traits)                                                            \
    {                                                                                              \
        "format", TYPE_TEXT, "The form of the report", traits, .choices = "text|markdown",         \
                                                               .fallback = "text"                  \
    }

/* With the URLs in it made harmless. */
const char *report_defang(Arena *arena, const char *text);

void report_render(Page *page, const json_t *report, const json_t *arguments);
