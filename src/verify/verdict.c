#include "verify/verdict.h"

#include <stdarg.h>
#include <stdio.h>

bool verdict_passes(struct verdict *verdict, enum check check, bool holds)
{
    verdict->passed[check] += holds;
    return holds;
}

struct mismatch *verdict_fail(struct verdict *verdict, enum check check, const struct touch *touch,
                              const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    ARRAY_PUSH(verdict->mismatches, (struct mismatch){check, {touch}, text});
    return &verdict->mismatches.items[verdict->mismatches.count - 1];
}

void verdict_clear(struct verdict *verdict)
{
    ARRAY_FOR_EACH(mismatch, verdict->mismatches)
        free(mismatch->text);
    ARRAY_FINISH(verdict->mismatches);
}

const char *value_text(char text[VALUE_TEXT_SIZE], const void *bytes, size_t size)
{
    const uint8_t *byte = (const uint8_t *)bytes + size - 1;

    while (byte != bytes && !*byte)
        byte--;
    for (char *end = text + sprintf(text, "%#x", *byte); byte != bytes;)
        end += sprintf(end, "%02x", *--byte);
    return text;
}
