/* The dashboard: its page, and the JSON API that docs/dashboard.md describes. */
#pragma once

#include "front/http/request.h"

Route api_page, api_status, api_list_files, api_upload, api_file, api_report, api_rules, api_tool,
    api_annotate, api_delete, api_start_triage, api_cancel_triage, api_events;

/* The stored binary whose hash is in the path. False after refusing the request. */
bool api_find_binary(HttpRequest *request, Binary *binary);
/* Answers with what GET /api/files/SHA256 gives. */
void api_describe(HttpRequest *request, const Binary *binary, int status);
bool api_is_stored(HttpRequest *request, const char *sha256, Binary *binary);
