// Where functions begin, from the search table of .eh_frame_hdr, which stripping leaves in place.
#pragma once

#include <gelf.h>
#include <stdint.h>

#include "util/array.h"

// Zeroed, it is empty.
struct function_starts {
    ARRAY(uint64_t) addresses; // ascending
};

// `segment` is the file's PT_GNU_EH_FRAME.
void function_starts_read(struct function_starts *starts, Elf *elf, const GElf_Phdr *segment);

// The last start at or before the address, or 0.
uint64_t function_starts_before(const struct function_starts *starts, uint64_t address);
