/* Objective-C's message sends, as calls of the methods in this file that could receive them. */
#pragma once

#include "engine/analysis/discovery.h"

/* Adds a reference at each instruction that loads a selector, or calls a stub that does. */
void messages_add_references(Discovery *discovery, const Image *image);
