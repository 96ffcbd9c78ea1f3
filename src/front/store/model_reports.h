/* Reports that a model made, kept so that a repeat costs no call. A key is any text. */
#pragma once

#include "front/store/store.h"

bool model_reports_save(Store *store, const Binary *binary, const char *key, const json_t *report,
                        Error *error);
/* `*report` is the caller's, or NULL if there is none. */
bool model_reports_load(Store *store, const Binary *binary, const char *key, json_t **report,
                        Error *error);
