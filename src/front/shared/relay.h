/* The clients of the shared backend. They open neither the database nor a worker. */
#pragma once

#include "front/settings.h"
#include "protocol/fields.h"

/* Carries MCP between stdio and the backend, which it starts if need be. */
bool relay_run(const Settings *settings, Error *error);
/* The backend's greeting, which the caller owns; NULL if none answers. */
json_t *relay_status(const Settings *settings);
/* Ends the backend, and waits until it has gone. */
bool relay_stop(const Settings *settings, bool *was_running, Error *error);
