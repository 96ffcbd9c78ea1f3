/* Writing PNG files. Nothing here reads one. */
#pragma once

#include "base/arena.h"
#include "base/reader.h"

typedef struct {
    uint32_t width, height;
    uint8_t channels; /* 1 for grey, or 3 for red, green and blue. */
    uint8_t *samples;
} Raster;

/* Black. */
Raster raster_new(Arena *arena, uint32_t width, uint32_t height, uint8_t channels);
Bytes png_encode(Arena *arena, Raster raster);
