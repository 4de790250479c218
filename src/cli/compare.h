// The modes that work on saved reports. Each returns xtrace's exit status.
#pragma once

#include "cli/options.h"

int merge_files(const struct options *options);
int diff_files(const struct options *options);
