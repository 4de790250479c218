// The call tree in the JSON report.
#pragma once

#include <stdio.h>

#include "tables/call_tree.h"

// Writes the value of "calls", a function or a stack to a line.
void calls_json_write(FILE *out, const struct call_tree *tree);
