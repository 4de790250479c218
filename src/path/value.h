// Values: the bytes of each access, and the registers that each instruction has written.
//
// They are words of the path record like any other, and the path says where each is. A word serves
// for as many values and addresses as it can: what a load reads is the register that it writes.
#pragma once

#include <stdint.h>
#include <xtrace/insn.h>

#include "decode/registers.h"
#include "util/array.h"

// Recordings hold these numbers.
enum path_value_kind { VALUE_READ, VALUE_WRITTEN, VALUE_REGISTER };

// The value of rflags is these alone: CF, PF, AF, ZF, SF and OF. Its word has the fixed bit too.
enum { STATUS_FLAGS = 0x8d5, FIXED_FLAG = 0x2 };

// If `skipped` + `size` is 8 at most, the bytes are part of the sum of a word and `offset`, where
// word 0 stands for none. Otherwise they are part of that word and those after it.
struct path_value {
    uint64_t offset;
    uint16_t word;
    uint16_t size;
    uint8_t skipped;
    uint8_t kind;  // enum path_value_kind
    uint8_t which; // the xtrace_reg; or the memory operand, or the lane of a gather or scatter
    // If not 0, its bytes differ from round to round, and are in no path record. They are those of
    // the same round in the string of this operand, counted from 1.
    uint8_t string;
};

// The result may point to `room`.
static inline const uint8_t *path_value_bytes(const struct path_value *value,
                                              const uint64_t *record, uint64_t *room)
{
    if (value->skipped + value->size > (int)sizeof *room)
        return (const uint8_t *)&record[value->word] + value->skipped;
    *room = (value->word ? record[value->word] : 0) + value->offset;
    return (const uint8_t *)room + value->skipped;
}

// Where `fxsave` puts an x87 or MMX register or mxcsr; -1 for any other.
static inline int fxsave_offset(xtrace_reg reg)
{
    if (reg >= REGISTER_ST0 && reg < REGISTER_MM0 + 8)
        return 32 + 16 * ((reg - REGISTER_ST0) % 8);
    return reg == REGISTER_X87CONTROL  ? 0
           : reg == REGISTER_X87STATUS ? 2
           : reg == REGISTER_MXCSR     ? 24
                                       : -1;
}

// A *string* is the memory that one operand of a `rep` instruction has passed over, as the
// instruction left it. It comes in parts, each in a notice, just before the path record.
enum { MOST_STRINGS = 2, STRING_PART_BYTES = 1 << 16 };

struct string_part {
    uint8_t operand;
    bool is_first;
    uint64_t address;
    size_t size;
    const uint8_t *bytes; // they do not last
};

// The latest string of each operand. Zeroed, it is empty.
struct strings {
    uint64_t addresses[MOST_STRINGS];
    ARRAY(uint8_t) bytes[MOST_STRINGS];
};

void strings_add(struct strings *strings, const struct string_part *part);

// NULL if the operand's string does not hold that range.
const uint8_t *strings_find(const struct strings *strings, unsigned operand, uint64_t address,
                            size_t size);

void strings_finish(struct strings *strings);
