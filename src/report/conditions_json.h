// The keys `isa` and `repeatable` of a JSON report. An ordinary run has neither.
#pragma once

#include <jansson.h>

#include "tables/conditions.h"

void conditions_json_add(json_t *document, const struct conditions *conditions);
// Returns the key whose value is damaged, or NULL.
const char *conditions_json_read(json_t *document, struct conditions *conditions);
