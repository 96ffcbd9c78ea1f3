/* C, and whatever no other language claims. */
#include "engine/decompile/print/printer.h"

const Language c_language = {"c", .print_function = print_function, .print_types = print_structs};
