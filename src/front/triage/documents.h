/* A report with the notebook in it, and its forms for browsers and for other tools. */
#pragma once

#include "front/call/call.h"

/* The list "findings", each with the `technique` that its id names where that is known. */
bool documents_put_findings(Call *call, json_t *object);
/* Adds "findings", "examined" and "rules" to the call's result, as they are now. */
bool documents_put_notebook(Call *call);
/* One line. */
const char *documents_finding_text(const json_t *finding, Arena *arena);

void documents_render_html(Page *page, const json_t *report);
void documents_render_stix(Page *page, const json_t *report);
void documents_render_csv(Page *page, const json_t *report);
void documents_render_layer(Page *page, const json_t *report);
