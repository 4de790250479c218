#include "valgrind/costs.h"

#include <inttypes.h>

#include "valgrind/settings.h"

static const char *const names[COST_EVENTS] = {
    [IR] = "Ir",     [I1MR] = "I1mr", [ILMR] = "ILmr", [DR] = "Dr",     [D1MR] = "D1mr",
    [DLMR] = "DLmr", [DW] = "Dw",     [D1MW] = "D1mw", [DLMW] = "DLmw", [BC] = "Bc",
    [BCM] = "Bcm",   [BI] = "Bi",     [BIM] = "Bim",   [GE] = "Ge",
};

// Returns how many there are.
static size_t list_events(const struct settings *settings, uint8_t events[COST_EVENTS])
{
    static const uint8_t of_callgrind[] = {DR, DW, I1MR, D1MR, D1MW, ILMR, DLMR, DLMW};
    static const uint8_t of_cachegrind[] = {I1MR, ILMR, DR, D1MR, DLMR, DW, D1MW, DLMW};
    static const uint8_t of_branches[] = {BC, BCM, BI, BIM};
    size_t count = 0;

    events[count++] = IR;
    for (size_t i = 0; settings->models.caches && i < COUNT_OF(of_callgrind); i++)
        events[count++] = settings->tool == CALLGRIND ? of_callgrind[i] : of_cachegrind[i];
    for (size_t i = 0; settings->models.branches && i < COUNT_OF(of_branches); i++)
        events[count++] = of_branches[i];
    if (settings->collect_bus)
        events[count++] = GE;
    return count;
}

void costs_write_names(FILE *out, const struct settings *settings)
{
    uint8_t events[COST_EVENTS];
    size_t count = list_events(settings, events);

    for (size_t i = 0; i < count; i++)
        fprintf(out, " %s", names[events[i]]);
}

void costs_write(FILE *out, const struct settings *settings, const struct costs *costs)
{
    uint8_t events[COST_EVENTS];
    size_t count = list_events(settings, events);

    while (settings->tool == CALLGRIND && count > 1 && !costs->of[events[count - 1]])
        count--;
    for (size_t i = 0; i < count; i++)
        fprintf(out, " %" PRIu64, costs->of[events[i]]);
}
