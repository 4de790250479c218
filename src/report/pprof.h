// pprof's gzipped profile.proto.
#pragma once

#include <stdio.h>

#include "tables/report.h"

void pprof_report_write(FILE *out, const struct report *report);
