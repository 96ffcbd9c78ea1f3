/* OLE compound files, which Windows Installer packages and old Office documents are: a small file
 * system, whose streams are chains of sectors. */
#pragma once

#include "engine/bundle/readers.h"

typedef struct {
    const char *name; /* That of an installer's table starts with "!". */
    Bytes bytes;
    uint64_t offset;
    bool is_damaged;
} OleStream;

typedef VEC(OleStream) OleStreamVec;

/* Lists the files and custom actions of an installer's streams. It takes the name from each stream
 * that it has dealt with. False if they are no installer's. */
bool msi_list(Bundle *bundle, OleStreamVec *streams);
