/* The one table of what a worker can be asked. The front names a method by its constant, and the
 * native worker's dispatch is made from these rows, so a method that one side lacks does not build.
 */
#pragma once

#include <stdbool.h>

enum {
    /* The call's engine answers it. All others are the native worker's, or in GHIDRA_METHODS. */
    METHOD_IS_ABOUT_CODE = 1 << 0,
};

/* A row is the constant, the name in a request, and traits. answer_NAME is its handler. */
#define NATIVE_METHODS(ROW)                                                                        \
    ROW(LOAD, load, 0)                                                                             \
    ROW(ANNOTATIONS, annotations, 0)                                                               \
    ROW(IDENTIFY, identify, 0)                                                                     \
    ROW(LAYOUT, layout, 0)                                                                         \
    ROW(INFO, info, 0)                                                                             \
    ROW(PICTURE, picture, 0)                                                                       \
    ROW(ANALYSE, analyse, METHOD_IS_ABOUT_CODE)                                                    \
    ROW(FUNCTIONS, functions, METHOD_IS_ABOUT_CODE)                                                \
    ROW(DECOMPILE, decompile, METHOD_IS_ABOUT_CODE)                                                \
    ROW(DISASSEMBLE, disassemble, METHOD_IS_ABOUT_CODE)                                            \
    ROW(READ, read, METHOD_IS_ABOUT_CODE)                                                          \
    ROW(XREFS, xrefs, METHOD_IS_ABOUT_CODE)                                                        \
    ROW(CALL_GRAPH, call_graph, METHOD_IS_ABOUT_CODE)                                              \
    ROW(STRINGS, strings, METHOD_IS_ABOUT_CODE)                                                    \
    ROW(SEARCH, search, METHOD_IS_ABOUT_CODE)                                                      \
    ROW(LOCATE, locate, METHOD_IS_ABOUT_CODE)                                                      \
    ROW(ANNOTATE, annotate, METHOD_IS_ABOUT_CODE)                                                  \
    ROW(DECODE, decode, 0)                                                                         \
    ROW(CAPABILITIES, capabilities, 0)                                                             \
    ROW(EVIDENCE, evidence, 0)                                                                     \
    ROW(YARA_COMPILE, yara_compile, 0)                                                             \
    ROW(YARA_SCAN, yara_scan, 0)                                                                   \
    ROW(YARA_MATERIAL, yara_material, 0)                                                           \
    ROW(EMBER, ember, 0)                                                                           \
    ROW(UNZIP, unzip, 0)                                                                           \
    ROW(MEMBERS, members, 0)                                                                       \
    ROW(MEMBER, member, 0)                                                                         \
    ROW(FINGERPRINTS, fingerprints, 0)                                                             \
    ROW(SIGNATURES, signatures, 0)                                                                 \
    ROW(DIFF, diff, 0)                                                                             \
    ROW(BELONGINGS, belongings, 0)                                                                 \
    ROW(TRANSFER, transfer, 0)

/* Those that only Ghidra's worker has. */
#define GHIDRA_METHODS(ROW)                                                                        \
    ROW(CHECK_RAW, check_raw, 0)                                                                   \
    ROW(SUPPLY, supply, 0)                                                                         \
    ROW(SYNC, sync, 0)

/* "start" is never sent: a worker's greeting is its answer. */
#define ALL_METHODS(ROW) ROW(START, start, 0) NATIVE_METHODS(ROW) GHIDRA_METHODS(ROW)

#define METHOD_CONSTANT(constant, name, traits) METHOD_##constant,
typedef enum { ALL_METHODS(METHOD_CONSTANT) METHOD_COUNT } WorkerMethod;

const char *method_name(WorkerMethod method);
/* METHOD_COUNT if there is none. */
WorkerMethod method_named(const char *name);
bool method_has(WorkerMethod method, unsigned trait);
