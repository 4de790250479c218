#include "report/html/page.h"

void html_report_write(FILE *out, const struct report *report)
{
    (void)out;
    (void)report;
}

void html_diff_write(FILE *out, const struct diff *diff)
{
    (void)out;
    (void)diff;
}
