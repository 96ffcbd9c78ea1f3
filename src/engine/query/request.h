/* One request, and the handlers that answer each method. The front has checked the arguments. */
#pragma once

#include "engine/sample/findings.h"
#include "engine/sample/libraries.h"
#include "engine/sample/names.h"
#include "protocol/methods.h"
#include "protocol/progress.h"

typedef struct {
    Sample *sample;
    const Image *image;
    const json_t *arguments;
    json_t *result;
    Arena *arena; /* Lasts until the reply is sent. */
    Error error;
    int tray;    /* For the bytes of files, if the request asks for them; see protocol.h. */
    Bytes yield; /* What `decode` has made, for the tray. */
    struct Questions *questions; /* See guest_questions.h. */
} Request;

/* Fills in the result of the method of that name, or else the error. */
bool request_answer(Request *request, const char *name);

/* Adds bytes to the tray. */
bool request_hand_over(Request *request, Bytes bytes);

typedef bool Handler(Request *request);

#define DECLARE_HANDLER(constant, name, traits) Handler answer_##name;
NATIVE_METHODS(DECLARE_HANDLER)
