#include "verify/findings.h"

#include <stdarg.h>
#include <stdio.h>

bool findings_passes(struct findings *findings, enum check check, bool holds)
{
    findings->passed[check] += holds;
    return holds;
}

struct mismatch *findings_fail(struct findings *findings, enum check check,
                               const struct touch *touch, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    ARRAY_PUSH(findings->mismatches, (struct mismatch){check, {touch}, text});
    return &findings->mismatches.items[findings->mismatches.count - 1];
}

void findings_clear(struct findings *findings)
{
    ARRAY_FOR_EACH(mismatch, findings->mismatches)
        free(mismatch->text);
    ARRAY_FINISH(findings->mismatches);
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
