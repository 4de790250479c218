#include "decode/idioms.h"

#include <string.h>

#include "decode/op.h"
#include "decode/registers.h"
#include "decode/shape.h"

enum { POP_RSP = 0x5c, MOV_EBX = 0xbb, RET_IMMEDIATE = 0xc2 };

static bool has_bytes(const struct xtrace_op *op, const char *bytes)
{
    return op->length == strlen(bytes) && memcmp(op->bytes, bytes, op->length) == 0;
}

bool idiom_is_syscall(const struct xtrace_op *op)
{
    return has_bytes(op, SYSCALL_ENCODING);
}

bool idiom_loads_tag(const struct xtrace_op *op)
{
    return op->bytes[0] == MOV_EBX;
}

uint32_t idiom_tag(const struct xtrace_op *op)
{
    uint32_t tag;

    memcpy(&tag, op->bytes + 1, sizeof tag);
    return tag;
}

bool idiom_is_mark(const struct xtrace_op *op)
{
    return has_bytes(op, "\x64\x67\x90");
}

bool idiom_loads_rsp(const struct xtrace_op *op)
{
    if (!op_writes(op, REGISTER_RSP))
        return false;
    if (op->bytes[0] == POP_RSP || strcmp(op->mnemonic, "xchg") == 0)
        return true;
    if (strcmp(op->mnemonic, "mov") == 0 && op->memory_count)
        return true;
    return !op_reads(op, REGISTER_RSP) && !op_reads(op, REGISTER_RBP);
}

uint32_t idiom_bytes_popped(const struct xtrace_op *op)
{
    if (op->branch != XTRACE_RETURN)
        return 0;

    const uint8_t *opcode = op_opcode(op);
    return sizeof(uint64_t) + (*opcode == RET_IMMEDIATE ? opcode[1] | opcode[2] << 8 : 0);
}

bool idiom_moves_by_constant(const struct xtrace_op *op, unsigned number, int64_t *amount)
{
    const uint8_t *bytes = op->bytes, last = bytes[op->length - 1];

    if (op->length <= 2 && (op->length == 1 || bytes[0] == 0x41) && (last & 0xf0) == 0x50) {
        *amount = last & 8 ? 8 : -8;
        return number == RSP && bytes[0] != POP_RSP;
    }
    if ((op->length == 5 && bytes[0] == 0xe8) || (op->length == 1 && last == 0xc3)) {
        *amount = op->length == 1 ? 8 : -8;
        return true;
    }
    if (op->length < 4 || (bytes[0] & 0xfe) != 0x48 || (bytes[1] | 2) != 0x83 ||
        ((bytes[2] & 0xf8) != 0xc0 && (bytes[2] & 0xf8) != 0xe8))
        return false;

    int32_t value = last < 0x80 ? last : last - 0x100;
    if (bytes[1] == 0x81)
        memcpy(&value, bytes + 3, sizeof value);
    *amount = bytes[2] & 8 ? -(int64_t)value : value;
    return true;
}
