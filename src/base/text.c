#include "base/text.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>

/* Room for `extra` bytes and a NUL. */
static void reserve(Text *text, size_t extra) {
    if (extra < text->capacity - text->length) return;
    size_t capacity = 2 * (text->length + extra) + 64;
    text->data = arena_grow(text->arena, text->data, text->capacity, capacity);
    text->capacity = capacity;
}

void text_add_bytes(Text *text, const void *data, size_t size) {
    reserve(text, size);
    if (size) memcpy(text->data + text->length, data, size);
    text->length += size;
    text->data[text->length] = 0;
}

void text_add(Text *text, const char *more) {
    text_add_bytes(text, more, strlen(more));
}

void text_add_char(Text *text, char more) {
    text_add_bytes(text, &more, 1);
}

static void text_vformat(Text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    reserve(text, 32);
    size_t room = text->capacity - text->length;
    int length = vsnprintf(text->data + text->length, room, format, arguments);
    if (length < 0) arena_out_of_memory();
    if ((size_t)length >= room) {
        reserve(text, (size_t)length);
        vsnprintf(text->data + text->length, (size_t)length + 1, format, again);
    }
    text->length += (size_t)length;
    va_end(again);
}

void text_format(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
}

void text_truncate(Text *text, size_t length) {
    if (length >= text->length) return;
    text->length = length;
    text->data[length] = 0;
}

void text_make_lower(char *text) {
    for (; *text; text++) *text = (char)tolower((uint8_t)*text);
}
