// Whether options that are each right also go together.
#pragma once

#include "cli/option_table.h"

typedef ARRAY(const struct option_spec *) spec_list;

// `given` are those on the command line. Prints the first conflict, and returns false, if any.
bool options_go_together(const struct options *options, const spec_list *given);
