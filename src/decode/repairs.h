// The corrections to what Capstone parses, by rule.
#pragma once

#include "decode/parsed.h"

// Makes the name and operands right, and the same for every version of Capstone. False for the
// kinds of encoding that it misreads beyond repair.
bool repairs_apply(struct parsed *parsed);
