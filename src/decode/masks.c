#include "decode/masks.h"

#include "decode/encoding.h"
#include "decode/full.h"
#include "decode/patterns.h"
#include "decode/registers.h"
#include <string.h>

static const ZydisDecodedOperand *memory_operand(const struct decoded *decoded)
{
    for (unsigned i = 0; i < decoded->insn.operand_count; i++) {
        if (decoded->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
            return &decoded->operands[i];
    }
    return NULL;
}

// The mask is the second operand of every form, and has a sign for each element.
static struct xtrace_mask mask_of_signs(const struct xtrace_op *op, const struct decoded *decoded)
{
    unsigned element_size = patterns_match("vmaskmovps vpmaskmovd", op->mnemonic)   ? 4
                            : patterns_match("vmaskmovpd vpmaskmovq", op->mnemonic) ? 8
                                                                                    : 1;

    return (struct xtrace_mask){
        register_named(ZydisRegisterGetString(decoded->operands[1].reg.value)),
        op->memory->size / element_size, XTRACE_ACCESS_LANES};
}

// Where any lane may need any element, as in a permutation, the CPU reads the whole operand, and
// faults on it, whatever the mask. The manuals put these instructions in classes of their own.
static bool reads_whole_operand(const struct xtrace_op *op, const ZydisDecodedInstruction *insn)
{
    // Zydis has these in the wrong class.
    if (patterns_match("vcvtne2ps2bf16 vdbpsadbw vgf2p8affine*", op->mnemonic))
        return true;
    switch (insn->meta.exception_class) {
    case ZYDIS_EXCEPTION_CLASS_E1NF:
    case ZYDIS_EXCEPTION_CLASS_E2NF:
    case ZYDIS_EXCEPTION_CLASS_E3NF:
    case ZYDIS_EXCEPTION_CLASS_E4NF:
    case ZYDIS_EXCEPTION_CLASS_E5NF:
    case ZYDIS_EXCEPTION_CLASS_E6NF:
    case ZYDIS_EXCEPTION_CLASS_E9NF:
    case ZYDIS_EXCEPTION_CLASS_E10NF:
    case ZYDIS_EXCEPTION_CLASS_E11NF:
        return true;
    default:
        return false;
    }
}

static unsigned broadcast_lanes(const struct decoded *decoded)
{
    static const uint8_t copies[ZYDIS_BROADCAST_MODE_MAX_VALUE + 1] = {
        [ZYDIS_BROADCAST_MODE_1_TO_2] = 2,   [ZYDIS_BROADCAST_MODE_1_TO_4] = 4,
        [ZYDIS_BROADCAST_MODE_1_TO_8] = 8,   [ZYDIS_BROADCAST_MODE_1_TO_16] = 16,
        [ZYDIS_BROADCAST_MODE_1_TO_32] = 32,
    };

    return decoded->insn.avx.broadcast.is_static ? decoded->operands[0].element_count
                                                 : copies[decoded->insn.avx.broadcast.mode];
}

// A complex number, or a sum of the products of pairs, is one lane of four bytes.
static bool has_paired_elements(const struct xtrace_op *op)
{
    return patterns_match("vf*mulc[ps]h vf*maddc[ps]h vdpbf16ps", op->mnemonic);
}

static unsigned lanes_of_arithmetic(const struct xtrace_op *op)
{
    unsigned bits = op->flops.precision == XTRACE_DOUBLE                              ? 64
                    : op->flops.precision == XTRACE_SINGLE || has_paired_elements(op) ? 32
                                                                                      : 16;

    return op->flops.width ? op->flops.width / bits : 1;
}

// An operand may have more elements than there are lanes, if several make up one result.
static unsigned lanes_of_access(const struct decoded *decoded, const ZydisDecodedOperand *memory)
{
    const ZydisDecodedOperand *result = &decoded->operands[0];
    bool gives_mask = result->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                      ZydisRegisterGetClass(result->reg.value) == ZYDIS_REGCLASS_MASK;

    if (decoded->insn.avx.broadcast.mode)
        return broadcast_lanes(decoded);
    return gives_mask || memory->element_count < result->element_count ? memory->element_count
                                                                       : result->element_count;
}

static enum xtrace_masked_access access_under_mask(const struct xtrace_op *op,
                                                   const ZydisDecodedInstruction *insn)
{
    if (op->memory_count != 1 || (op->memory->read && reads_whole_operand(op, insn)))
        return XTRACE_ACCESS_WHOLE;
    // The four-step instructions use their whole operand in every lane.
    if (insn->avx.broadcast.mode || patterns_match("v4f* vp4dp*", op->mnemonic))
        return XTRACE_ACCESS_SHARED;
    return patterns_match("v*compress* v*expand*", op->mnemonic) ? XTRACE_ACCESS_PACKED
                                                                 : XTRACE_ACCESS_LANES;
}

struct xtrace_mask mask_of(const struct xtrace_op *op)
{
    struct decoded decoded;

    if (op->undecoded || !(op->memory_count || op->flops.operations) ||
        (op->memory_count && op->memory->lanes))
        return (struct xtrace_mask){0};

    unsigned number = encoding_read(op->bytes, op->length).mask;
    if ((!number && !strstr(op->mnemonic, "maskmov")) ||
        !decode_fully(op->bytes, op->length, &decoded))
        return (struct xtrace_mask){0};
    if (!number)
        return mask_of_signs(op, &decoded);

    struct xtrace_mask mask = {REGISTER_K0 + number, 0, access_under_mask(op, &decoded.insn)};
    if (op->flops.operations)
        mask.lanes = lanes_of_arithmetic(op);
    else if (mask.access != XTRACE_ACCESS_WHOLE)
        mask.lanes = lanes_of_access(&decoded, memory_operand(&decoded));
    return mask.lanes ? mask : (struct xtrace_mask){0};
}
