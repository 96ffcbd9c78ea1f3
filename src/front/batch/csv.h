/* Tables as spreadsheets save them. */
#pragma once

#include "base/error.h"
#include "base/reader.h"
#include "base/vec.h"

typedef struct {
    TextVec cells; /* In UTF-8, without the spaces around them. */
    uint32_t line;
} CsvRow;

typedef VEC(CsvRow) CsvRowVec;

/* Takes UTF-8, UTF-16 and Windows-1252; commas, semicolons and tabs; a first line such as "sep=;";
 * and any line ends. Empty rows are left out. */
bool csv_read(Bytes file, Arena *arena, CsvRowVec *rows, Error *error);
