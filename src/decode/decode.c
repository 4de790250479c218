#include "decode/decode.h"

#include <capstone/capstone.h>
#include <stdio.h>
#include <string.h>

#include "decode/zydis.h"

static const char unknown[] = "(bad)";

const struct xtrace_op *decode(const uint8_t *bytes, size_t size)
{
    struct draft draft = {0};

    if (size > XTRACE_MAX_LENGTH)
        size = XTRACE_MAX_LENGTH;
    if (!zydis_describe(bytes, size, &draft))
        draft.op = (struct xtrace_op){
            .mnemonic = unknown, .extension = unknown, .length = size, .undecoded = true};
    memcpy(draft.op.bytes, bytes, draft.op.length);
    return draft_publish(&draft);
}

const char *decode_text(const struct xtrace_op *op, uint64_t address, char text[DECODE_TEXT_SIZE])
{
    if (!zydis_format(op, address, text, DECODE_TEXT_SIZE))
        snprintf(text, DECODE_TEXT_SIZE, "%s", op->mnemonic);
    return text;
}

const char *decode_library_versions(void)
{
    static char text[64];
    struct library_version zydis = zydis_version();
    int major, minor;

    cs_version(&major, &minor);
    snprintf(text, sizeof(text), "Capstone %d.%d, Zydis %u.%u", major, minor, zydis.major,
             zydis.minor);
    return text;
}
