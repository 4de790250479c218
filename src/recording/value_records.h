// What a recording with values has besides the rest: their list at the end of each path, and
// strings.
#pragma once

#include "path/notice.h"
#include "recording/bytes.h"
#include "recording/path_draft.h"

void put_values(struct buffer *record, const struct path *path);

// Gives each instruction of a draft its values.
void take_values(struct cursor *record, struct path_draft *draft);

void put_string_part(struct buffer *record, const struct string_part *part);

// The result points into the record.
struct string_part take_string_part(struct cursor *record);
