// Taking values out of a saved report's JSON, and saying where one is wrong.
#pragma once

#include <jansson.h>

#include "tables/report.h"

// The keys that lead to a value, from the innermost out.
struct trail {
    const char *key;
    const struct trail *outer;
};

// The trail to an array's item, valid until the end of the calling block.
#define AT_INDEX(array, index) (&(struct trail){spell_index((char[24]){0}, index), array})

const char *spell_index(char text[24], size_t index);

// Reading goes on after a fault, with empty values, but only the first is kept.
struct reader {
    char *fault; // NULL, or a sentence that the reader's owner frees
    bool lacks_active_lanes;
};

// `wanted` says what the value should be.
void reader_fail(struct reader *reader, const struct trail *at, const char *wanted);

// NULL if it is absent, or of another type, which is a fault.
json_t *reader_get(struct reader *reader, json_t *object, const struct trail *at, json_type type);

// Keys are added over time, so one that is absent is no fault. Texts come from intern().
uint64_t reader_count(struct reader *reader, json_t *object, const struct trail *outer,
                      const char *key);
const char *reader_text(struct reader *reader, json_t *object, const struct trail *outer,
                        const char *key);
void reader_texts(struct reader *reader, json_t *object, const char *key, string_list *texts);

void reader_require(struct reader *reader, json_t *object, const struct trail *outer,
                    const char *key);
