// The value of --trace: KIND[,KEY=VALUE...][:FILE].
#pragma once

#include "traces/trace.h"

// The request points into `text`. On failure, prints why and returns false.
bool trace_option_parse(const char *text, struct trace_request *request);
