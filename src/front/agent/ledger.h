/* What tools have read from the sample in one investigation. A model's claims are held against it.
 */
#pragma once

#include "base/map.h"
#include "protocol/fields.h"

/* For text that may quote the sample, among names, comments and our own words. */
#define LEDGER_HEARSAY SIZE_MAX

typedef struct {
    const char *text;
    const json_t *place; /* The item with its `addr` or `file_offset`. */
    size_t supplied;     /* How many characters the model put into making it, or LEDGER_HEARSAY. */
} LedgerText;

typedef struct {
    Arena *arena;
    json_t *results; /* Keeps them alive. */
    VEC(LedgerText) texts;
    Map addresses, offsets;
    TextMap names; /* Into `named`. */
    AddressVec named;
} Ledger;

Ledger ledger_new(Arena *arena);
void ledger_free(Ledger *ledger);

/* Enters a tool's result. `supplied` is 0, unless the tool mixes the model's own bytes into what it
 * reads, as a key is. Only text that is longer than that can then come from the sample. */
void ledger_enter(Ledger *ledger, json_t *result, size_t supplied);

/* Where a tool read this value, or NULL. */
const json_t *ledger_find_value(const Ledger *ledger, const char *value);
/* Whether any result had this text in it, whoever wrote it. */
bool ledger_mentions(const Ledger *ledger, const char *value);
/* Reads an address, "file:OFFSET" or a name that a tool gave. False if none showed it. */
bool ledger_find_place(const Ledger *ledger, const char *text, uint64_t *place, bool *is_offset);
