#include "library/field_arrays.h"

#include <string.h>

static void fill_row(uint8_t row[XTRACE_ROW_BYTES], const struct cast *event)
{
    size_t size = event->mould->event.size;

    memset(row, 0, XTRACE_ROW_BYTES);
    if (mould_is_value(event->mould))
        memcpy(row, cast_bytes(event), size < XTRACE_ROW_BYTES ? size : XTRACE_ROW_BYTES);
}

void field_arrays_fill(void *const arrays[FIELD_COUNT], size_t at, uint32_t thread,
                       const struct cast *events, size_t count)
{
    uint64_t *addresses = arrays[XTRACE_FIELD_ADDRESS], *ips = arrays[XTRACE_FIELD_IP];
    uint32_t *sizes = arrays[XTRACE_FIELD_SIZE], *numbers = arrays[XTRACE_FIELD_INSN],
             *threads = arrays[XTRACE_FIELD_THREAD];
    uint8_t *kinds = arrays[XTRACE_FIELD_KIND], *operands = arrays[XTRACE_FIELD_OPERAND],
            *rows = arrays[XTRACE_FIELD_BYTES];
    bool *taken = arrays[XTRACE_FIELD_TAKEN];

    for (const struct cast *event = events; event < events + count; event++, at++) {
        const struct mould *mould = event->mould;

        if (addresses)
            addresses[at] = mould_is_value(mould) ? 0 : event->address;
        if (sizes)
            sizes[at] = mould->event.size;
        if (kinds)
            kinds[at] = mould->event.kind;
        if (taken)
            taken[at] = mould->event.taken;
        if (ips)
            ips[at] = mould->ip;
        if (numbers)
            numbers[at] = mould->number;
        if (threads)
            threads[at] = thread;
        if (operands)
            operands[at] = mould->event.operand;
        if (rows)
            fill_row(rows + at * XTRACE_ROW_BYTES, event);
    }
}
