// The values of --window and --simpoints. On failure, the parsers print why and return false.
#pragma once

#include "analysis/selection.h"

// Adds the windows of "SKIP:LENGTH[,SKIP:LENGTH...]".
bool window_option_parse(const char *text, window_list *windows);

// Adds a window for each line of the file in "FILE[,interval=N][,warmup=N]".
bool simpoints_option_parse(const char *text, window_list *windows);

// One --window option that has them all, from intern().
const char *windows_describe(const window_list *windows);
