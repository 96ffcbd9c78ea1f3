/* `vitrine update`: downloads public rules, ATT&CK's names and a model into the store. Each is
 * checked and then swapped in whole, so a failure leaves the old copy. */
#pragma once

#include "front/settings.h"

bool update_run(const Settings *settings, bool wants_json, Error *error);
