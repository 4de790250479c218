// The input of the target for JSON reports.
#pragma once

// It is one report, or two with this between them.
#define REPORT_SEPARATOR '\f'
