// The compressed parts of an ELF file that elfutils leaves to us. What is unpacked lives until
// xtrace exits, and `lack` is set if a part is damaged.
#pragma once

#include <gelf.h>

#include "symbols/lack.h"

// The ELF file of symbols in .gnu_debugdata, or NULL.
Elf *unpack_mini_debug_info(Elf *elf, struct lack *lack);

// Makes the sections that we read look as if they had never been compressed with zstd, which
// elfutils reads only from 0.189 on, and only if built to.
void unpack_zstd_sections(Elf *elf, struct lack *lack);
