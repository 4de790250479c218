// What decoding keeps between instructions. A decoder serves one thread. The records that it makes
// point into it.
#pragma once

#include <xtrace/insn.h>

#include "util/map.h"
#include "util/pool.h"

enum { MOST_ZYDIS_REGISTERS = 512 };

// Zeroed, it is ready for use.
struct decoder {
    struct pool records;
    struct capstone *capstone; // NULL until the first instruction

    // Answers that take a search, remembered.
    struct map forms;      // see forms.h
    struct map arithmetic; // see float_ops.h
    struct map extensions; // their names, by Zydis's number
    xtrace_reg zydis_registers[MOST_ZYDIS_REGISTERS];
};

// Frees all records that it has made, and leaves it zeroed.
void decoder_finish(struct decoder *decoder);
