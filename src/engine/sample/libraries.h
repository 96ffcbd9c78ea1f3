/* The library code and the system calls of the sample. */
#pragma once

#include "engine/library/library.h"
#include "engine/sample/sample.h"

/* The last step of building the program. The names that it finds become the image's symbols. */
void sample_recognise(Sample *sample);
const Recognition *sample_library(Sample *sample);
