// What lies where in the program's address spaces, as far as notices have told. This is what
// answers xtrace_space(), xtrace_area() and the naming functions of <xtrace/counter.h>.
#pragma once

#include "path/inventory.h"
#include "path/notice.h"

void places_note(const struct notice *notice);

// The file or vDSO that is loaded at an address, or NULL.
const struct xtrace_module *places_module(const struct xtrace_thread *thread, uint64_t address);

// The code at an address, as an instruction's record would place it. Where no file is known, that
// is the anonymous module.
struct code_place {
    const struct xtrace_module *module;
    uint64_t offset;
};

struct code_place places_code(const struct xtrace_thread *thread, uint64_t address);

// Forgets everything.
void places_forget(struct inventory *inventory);
