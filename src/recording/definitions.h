// The arrays in which a reader keeps what a recording has defined, by number.
#pragma once

#include "recording/bytes.h"
#include "recording/xtr_format.h"
#include "util/array.h"

// Whether the record is sound so far, and the array may take another definition.
#define MAY_DEFINE(record, array) cursor_require(record, (array).count < MOST_DEFINITIONS)

// The pointer with this number; or NULL, and then the record is faulty.
#define DEFINED(record, array, number) \
    (cursor_require(record, (number) < (array).count) ? (array).items[number] : NULL)
