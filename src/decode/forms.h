// What the tables say about a mnemonic with operands of certain kinds, worked out once.
#pragma once

#include "decode/decoder.h"
#include "decode/families.h"
#include "decode/parsed.h"

enum sizing { SIZED_AS_NAMED, SIZED_AS_OPERAND, SIZED_AS_ADDRESS };

// A list of these ends with XTRACE_REG_NONE.
struct implicit_register {
    xtrace_reg reg;
    uint8_t sizing; // enum sizing
};

enum { MAX_IMPLICIT = 5 };

struct form {
    const char *mnemonic;
    const char *extension;
    const struct family *family;
    enum unit unit;
    uint8_t access[MAX_OPERANDS]; // enum access, for each explicit operand
    struct implicit_register reads[MAX_IMPLICIT + 1], writes[MAX_IMPLICIT + 1];
};

// NULL for an instruction of no family. A form lives as long as the decoder.
const struct form *form_find(struct decoder *decoder, const struct parsed *parsed);
