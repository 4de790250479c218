// The JSON report.
#pragma once

#include <stdio.h>

#include <jansson.h>

#include "tables/report.h"

enum { JSON_REPORT_VERSION = 1 };

void json_report_write(FILE *out, const struct report *report);
