/* Asking the user to confirm a change, by elicitation in the manner of either era. */
#pragma once

#include "front/mcp/exchange.h"

typedef struct {
    Consent consent;
    const char *proposal;
} Confirmation;

/* What is known as a call begins: a stateless client may bring an answer. False after failing the
 * exchange. */
bool confirmation_begin(Exchange *exchange, Confirmation *confirmation);
/* Puts an outcome's question to the user. False if the response itself asks it. */
bool confirmation_ask(Exchange *exchange, const json_t *outcome, Confirmation *confirmation);
