// The registers of a ChampSim record: an instruction's true dependencies, as far as they fit, in
// the sets from which ChampSim infers the right type of branch.
#pragma once

#include <xtrace/insn.h>

// 0 is an empty slot.
struct champsim_registers {
    uint8_t destinations[2];
    uint8_t sources[4];
};

struct champsim_registers champsim_registers_of(const struct xtrace_op *op);
