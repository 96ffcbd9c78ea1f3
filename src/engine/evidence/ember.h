/* The feature vector of EMBER (Anderson and Roth, 2018), version 2. Version 1 is its start. */
#pragma once

#include "engine/format/image.h"

enum { EMBER_FEATURE_COUNT = 2381 };

/* The image must be a PE file. */
void ember_features(const Image *image, float features[EMBER_FEATURE_COUNT]);
