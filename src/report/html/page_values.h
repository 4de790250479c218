// The values of which the page's JSON is made. A browser rounds JSON numbers above 2^53, so no
// count is one.
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "util/array.h"

// json_pack, with no way to fail but a lack of memory.
#define PAGE_PACK(...) ((json_t *)must_have(json_pack(__VA_ARGS__)))

// Takes over `value`.
void page_append(json_t *array, json_t *value);

// A string of digits.
json_t *page_count(uint64_t count);

// A string: the bytes, deflated and in base64.
json_t *page_bytes(const void *bytes, size_t size);

// A long list of counts, in LEB128. Zeroed, it is empty.
struct packed_counts {
    ARRAY(uint8_t) bytes;
};

void packed_counts_add(struct packed_counts *counts, uint64_t count);

// The list as page_bytes gives it. Leaves the list empty.
json_t *packed_counts_take(struct packed_counts *counts);

// A figure for each row of a table. `old` is NULL except in a diff. Leaves the lists empty.
json_t *page_series(const char *title, struct packed_counts *now, struct packed_counts *old);
