/* Evaluates a binary classifier in LightGBM's text format. It reads only the numbers that lie on
 * the way down each tree, since EMBER's model is over 100 MB of them. */
#pragma once

#include "base/error.h"

typedef struct {
    double probability;
    unsigned trees;
} Prediction;

/* The model may use the first `count` features, or fewer. */
bool lightgbm_predict(const char *model, const double *features, size_t count,
                      Prediction *prediction, Error *error);
/* How many features it was trained on; 0 if it is no model. */
size_t lightgbm_feature_count(const char *model);
