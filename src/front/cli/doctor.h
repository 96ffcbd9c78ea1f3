/* `vitrine doctor`: what is wrong with this installation, how to fix it, and how to connect. */
#pragma once

#include "front/settings.h"

/* Fails if analysis would. */
bool doctor_run(const Settings *settings, bool wants_json, Error *error);
