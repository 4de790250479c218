#include "decode/decode.h"

#include <stdio.h>
#include <string.h>

#include "decode/capstone.h"
#include "decode/corrected.h"
#include "decode/float_ops.h"
#include "decode/masks.h"
#include "decode/shape.h"
#include "decode/zydis.h"

static const char unknown[] = "(bad)";

struct xtrace_op decode_as_unknown(const uint8_t *bytes, size_t size)
{
    struct xtrace_op op = {
        .mnemonic = unknown, .extension = unknown, .length = size, .undecoded = true};

    memcpy(op.bytes, bytes, size);
    return op;
}

const struct xtrace_op *decode(struct decoder *decoder, const uint8_t *bytes, size_t size)
{
    struct draft draft = {.decoder = decoder};

    if (size > XTRACE_MAX_LENGTH)
        size = XTRACE_MAX_LENGTH;
    if (!corrected_describe(bytes, size, &draft) && !zydis_describe(bytes, size, &draft))
        draft.op = decode_as_unknown(bytes, size);
    memcpy(draft.op.bytes, bytes, draft.op.length);
    draft.op.flops = flops_of(decoder, draft.op.mnemonic, draft.writes[0]);
    draft.op.memory = draft.memory;
    draft.op.mask = mask_of(&draft.op);
    return draft_publish(&draft);
}

const struct xtrace_op *decode_with_zydis(struct decoder *decoder, const struct xtrace_op *op)
{
    struct draft draft = {.decoder = decoder};

    if (!zydis_describe(op->bytes, op->length, &draft))
        return NULL;
    memcpy(draft.op.bytes, op->bytes, draft.op.length);
    return draft_publish(&draft);
}

const char *decode_text(const struct xtrace_op *op, uint64_t address, char text[DECODE_TEXT_SIZE])
{
    if (!zydis_format(op, address, text, DECODE_TEXT_SIZE))
        snprintf(text, DECODE_TEXT_SIZE, "%s", op->mnemonic);
    return text;
}

size_t decode_bytes_text(const uint8_t *bytes, size_t size, uint64_t address,
                         char text[DECODE_TEXT_SIZE])
{
    size_t length = shape_of(bytes, size).length;
    struct xtrace_op op = decode_as_unknown(bytes, length ? length : 1);

    decode_text(&op, address, text);
    return op.length;
}

void decoder_finish(struct decoder *decoder)
{
    capstone_close(decoder->capstone);
    map_finish_and_free(&decoder->forms);
    map_finish(&decoder->arithmetic);
    map_finish_and_free(&decoder->extensions);
    pool_finish(&decoder->records);
    *decoder = (struct decoder){0};
}

void decode_write_versions(FILE *out)
{
    int capstone[2], zydis[2];

    capstone_version(&capstone[0], &capstone[1]);
    zydis_version(&zydis[0], &zydis[1]);
    fprintf(out, "Capstone %d.%d, Zydis %d.%d", capstone[0], capstone[1], zydis[0], zydis[1]);
}
