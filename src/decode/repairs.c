#include "decode/repairs.h"

#include <string.h>

#include "decode/capstone.h"
#include "decode/registers.h"

static uint8_t modrm_of(const struct parsed *parsed)
{
    return parsed->bytes[parsed->encoding.modrm_offset];
}

// The digit of an opcode such as ff /3.
static unsigned group_member(const struct parsed *parsed)
{
    return modrm_of(parsed) >> 3 & 7;
}

// Before version 5, Capstone gets lengths, vector widths and index registers of EVEX wrong.
static bool reads_evex(void)
{
    int major, minor;

    capstone_version(&major, &minor);
    return major >= 5;
}

static bool has_misread_prefixes(const struct parsed *parsed)
{
    const struct prefixes *prefixes = &parsed->encoding.prefixes;
    unsigned opcode = whole_opcode(&parsed->encoding);

    if (!prefixes->length || opcode == AFTER_0F(0x1f)) // a long nop is the same under any prefixes
        return false;
    // Capstone drops one of 0x66 and 0xf3, and takes 0x67 before REX.W for 0x66.
    if ((prefixes->operand_size && prefixes->repeat) ||
        (prefixes->address_size == 4 && prefixes->rex & 8))
        return true;

    // It heeds these only as the last prefix before REX.
    uint8_t selector = prefixes->operand_size ? 0x66 : opcode > 0xff ? prefixes->repeat : 0;

    return selector && parsed->bytes[prefixes->length - (prefixes->rex ? 2 : 1)] != selector;
}

static bool has_misread_opcode(const struct parsed *parsed)
{
    const struct encoding *encoding = &parsed->encoding;
    bool narrow = encoding->prefixes.operand_size;

    // clang-format off
    switch (whole_opcode(encoding)) {
    case 0x8e:           // a segment register is loaded from 16 bits, not 32
    case AFTER_0F(0x0f): // 3DNow! keeps its opcode in the last byte
    case AFTER_0F(0x1c): // cldemote was a nop
        return true;
    case 0x63:           // movsxd without REX.W is a plain move
        return !encoding->wide;
    case 0x8f:           // pop shares its opcode with AMD's XOP prefix
        return narrow || group_member(parsed) != 0;
    case 0x90:           // nop, pause or xchg
        return encoding->prefixes.length > 1 || encoding->prefixes.rex;
    case 0xe3:           // jecxz is named jrcxz unless 0x67 comes last
        return encoding->prefixes.length > 1;
    case 0xff:           // /3 and /5 are far branches, which Capstone 5 names as near ones
        return group_member(parsed) == 3 || group_member(parsed) == 5 ||
               (narrow && group_member(parsed) >= 2);
    // 0x66 changes the size of a branch, a stack slot or the x87 environment.
    case 0x9c: case 0x9d: case 0xc2: case 0xc3: case 0xc9: case 0xd9: case 0xe8: case 0xe9:
    case AFTER_0F(0x80) ... AFTER_0F(0x8f):
        return narrow;
    // After a prefix, REX.W is lost on the memory operand of bsf, bsr and movbe.
    case AFTER_0F(0xbc): case AFTER_0F(0xbd): case AFTER_0F38(0xf0): case AFTER_0F38(0xf1):
        return encoding->wide && (narrow || encoding->prefixes.repeat == 0xf2);
    // A prefix selects newer instructions in these groups.
    case AFTER_0F(0x01): case AFTER_0F(0xae): case AFTER_0F(0xc7):
        return narrow || encoding->prefixes.repeat;
    // REX.W is lost on movmskps and movmskpd, and on some forms of movq.
    case AFTER_0F(0x50):
        return encoding->wide;
    case AFTER_0F(0x6e): case AFTER_0F(0x7e):
        return encoding->wide && !narrow;
    default:
        return false;
    }
    // clang-format on
}

static bool is_misread(const struct parsed *parsed)
{
    const struct encoding *encoding = &parsed->encoding;

    // Capstone 5 scales the short displacement of one vmovq by the wrong size.
    if (encoding->scheme == SCHEME_EVEX &&
        (!reads_evex() || whole_opcode(encoding) == AFTER_0F(0x7e)))
        return true;
    return has_misread_prefixes(parsed) ||
           (encoding->scheme == SCHEME_LEGACY && has_misread_opcode(parsed));
}

// Capstone writes a comparison's predicate into its name, as in cmpltps and vpcmpnequb.
static void drop_predicate(struct parsed *parsed)
{
    const struct encoding *encoding = &parsed->encoding;
    bool floats = encoding->map == MAP_0F && encoding->opcode == 0xc2;
    bool integers = encoding->scheme == SCHEME_EVEX && encoding->map == MAP_0F3A &&
                    (encoding->opcode & 0xde) == 0x1e;
    char *stem = floats || integers ? strstr(parsed->mnemonic, "cmp") : NULL;

    if (stem) {
        size_t type_length = floats || encoding->opcode % 2 == 0 ? 2 : 1;

        memmove(stem + strlen("cmp"), strchr(stem, '\0') - type_length, type_length + 1);
    }
}

static struct operand x87_register(unsigned number)
{
    return (struct operand){.kind = OPERAND_REGISTER, .reg = REGISTER_ST0 + number};
}

// Capstone's versions disagree on when st0 is an operand. Here it is one whenever an instruction
// combines or compares two registers.
static void spell_out_x87_registers(struct parsed *parsed)
{
    struct operand *operands = parsed->operands;

    if (!parsed->operand_count || operands->kind != OPERAND_REGISTER ||
        operands->reg == REGISTER_AX)
        return;

    uint8_t opcode = parsed->encoding.opcode, modrm = modrm_of(parsed);
    bool alone = opcode == 0xd9 || (opcode == 0xdd && modrm < 0xe0);
    bool comes_first = alone || opcode == 0xdc || opcode == 0xde;

    operands[comes_first ? 0 : 1] = x87_register(modrm & 7);
    operands[comes_first ? 1 : 0] = x87_register(0);
    parsed->operand_count = alone ? 1 : 2;
}

// Capstone 4 puts the accumulator first in the one-byte xchg, and Capstone 5 last.
static void put_accumulator_last(struct parsed *parsed)
{
    struct operand first = parsed->operands[0];

    if (xtrace_register(first.reg)->family == REGISTER_RAX) {
        parsed->operands[0] = parsed->operands[1];
        parsed->operands[1] = first;
    }
}

bool repairs_apply(struct parsed *parsed)
{
    const struct encoding *encoding = &parsed->encoding;

    if (is_misread(parsed))
        return false;
    drop_predicate(parsed);
    if (encoding_is_x87(encoding))
        spell_out_x87_registers(parsed);
    if (whole_opcode(encoding) > 0x90 && whole_opcode(encoding) <= 0x97)
        put_accumulator_last(parsed);
    return true;
}
