/* Starting Ghidra's worker, the Java program of ghidra/, under bubblewrap. It is compiled against
 * the user's installation on first use, into the store. */
#pragma once

#include "base/os_process.h"
#include "front/pool/watch.h"
#include "front/store/store.h"

/* Starts one that speaks on `channel`, and puts the paths by which it reaches the sample and its
 * project into the `options` for "load". With NULL for the binary, it can reach neither. */
Process *jvm_start(const Settings *settings, const Binary *binary, int channel, json_t *options,
                   Watch *watch, Error *error);
