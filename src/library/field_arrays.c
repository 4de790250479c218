#include "library/field_arrays.h"
#include "util/hot.h"

#include <string.h>

static void fill_row(uint8_t row[XTRACE_ROW_BYTES], const struct cast *event)
{
    size_t size = event->mould->event.size;

    memset(row, 0, XTRACE_ROW_BYTES);
    if (mould_is_value(event->mould))
        memcpy(row, cast_bytes(event), size < XTRACE_ROW_BYTES ? size : XTRACE_ROW_BYTES);
}

// `has_usual` is a constant, and says that there are all arrays but that of the bytes.
HOT void fill(void *const arrays[FIELD_COUNT], size_t at, uint32_t thread,
              const struct cast *events, size_t count, bool has_usual)
{
    uint64_t *addresses = arrays[XTRACE_FIELD_ADDRESS], *ips = arrays[XTRACE_FIELD_IP];
    uint32_t *sizes = arrays[XTRACE_FIELD_SIZE], *numbers = arrays[XTRACE_FIELD_INSN],
             *threads = arrays[XTRACE_FIELD_THREAD];
    uint8_t *kinds = arrays[XTRACE_FIELD_KIND], *operands = arrays[XTRACE_FIELD_OPERAND],
            *rows = arrays[XTRACE_FIELD_BYTES];
    bool *taken = arrays[XTRACE_FIELD_TAKEN];

    for (const struct cast *event = events; event < events + count; event++, at++) {
        const struct mould *mould = event->mould;

        if (has_usual || addresses)
            addresses[at] = mould_is_value(mould) ? 0 : event->address;
        if (has_usual || sizes)
            sizes[at] = mould->event.size;
        if (has_usual || kinds)
            kinds[at] = mould->event.kind;
        if (has_usual || taken)
            taken[at] = mould->event.taken;
        if (has_usual || ips)
            ips[at] = mould->ip;
        if (has_usual || numbers)
            numbers[at] = mould->number;
        if (has_usual || threads)
            threads[at] = thread;
        if (has_usual || operands)
            operands[at] = mould->event.operand;
        if (!has_usual && rows)
            fill_row(rows + at * XTRACE_ROW_BYTES, event);
    }
}

void field_arrays_fill(void *const arrays[FIELD_COUNT], size_t at, uint32_t thread,
                       const struct cast *events, size_t count)
{
    bool has_usual = !arrays[XTRACE_FIELD_BYTES];

    for (int field = 0; field < XTRACE_FIELD_BYTES; field++)
        has_usual &= arrays[field] != NULL;
    if (has_usual)
        fill(arrays, at, thread, events, count, true);
    else
        fill(arrays, at, thread, events, count, false);
}
