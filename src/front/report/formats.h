/* The forms that a report is rendered in; for the files of this folder. */
#pragma once

#include <jansson.h>

#include "front/page/page.h"

typedef void ReportFormat(Page *page, const json_t *report);

ReportFormat report_render_text, report_render_markdown, report_render_html, report_render_stix,
    report_render_csv, report_render_layer;
