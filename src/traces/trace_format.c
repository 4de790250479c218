#include "traces/trace_format.h"

const struct trace_format xtr_format = {
    .name = "xtr", .default_file = "xtrace.xtr", .key = {"values", .asks_for_values = true}};

const struct trace_format *const trace_formats[] = {
    &text_format,
    &regcount_format,
    &leave_format,
    &sync_format,
    &tejas_format,
    &champsim_format,
    &pinatrace_format,
    &lackey_format,
    &bbv_format,
    &xtr_format,
    NULL,
};
