/* The model that `score` uses. */
#pragma once

#include "front/score/lightgbm.h"
#include "front/settings.h"

enum { EMBER_1_FEATURES = 2351, EMBER_2_FEATURES = 2381, LARGEST_MODEL = 1 << 30 };

/* Where `update` puts one. */
static inline const char *model_stored_path(const Settings *settings, Arena *arena) {
    return arena_format(arena, "%s/ember-model.txt", settings->home);
}

static inline bool model_predict(const char *model, const double features[EMBER_2_FEATURES],
                                 Prediction *prediction, Error *error) {
    size_t count = lightgbm_feature_count(model);
    if (count && count != EMBER_1_FEATURES && count != EMBER_2_FEATURES)
        return error_set(error, "it takes %zu features, and EMBER has %d or %d", count,
                         EMBER_1_FEATURES, EMBER_2_FEATURES);
    return lightgbm_predict(model, features, count, prediction, error);
}
