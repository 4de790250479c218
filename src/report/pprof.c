#include "report/pprof.h"

void pprof_report_write(FILE *out, const struct report *report)
{
    (void)out;
    (void)report;
}
