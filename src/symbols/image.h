// The ELF file behind a module, open for reading.
//
// Files are read, never mapped: one that shrinks under a mapping would raise SIGBUS.
#pragma once

#include <gelf.h>
#include <stdbool.h>

#include <xtrace/insn.h>

#include "symbols/scanner.h"

struct image {
    Elf *elf; // NULL when closed
    int fd;   // -1 for the vDSO
};

// Whether the module is memory that the program filled with code, which no file describes.
bool image_is_generated(const struct xtrace_module *module);

// Returns NULL on success; otherwise why the file is of no use, with `image` left closed.
const char *image_open(struct image *image, const struct xtrace_module *module);

// The same for any file.
const char *image_open_path(struct image *image, const char *path);

// Gives up the descriptor. What libelf has read so far stays valid, and the caller owns it.
Elf *image_keep(struct image *image);

// Accepts a closed image.
void image_close(struct image *image);

// The next section after `section` (NULL to begin) that has the type, with its header; or NULL.
Elf_Scn *image_next_section(Elf *elf, Elf_Scn *section, GElf_Word type, GElf_Shdr *header);

// The section of that name, with its header, if the file holds its bytes; or NULL.
Elf_Scn *image_section(Elf *elf, const char *name, GElf_Shdr *header);

// Empty if the section is NULL or cannot be read. The bytes are libelf's, and may be written.
struct scanner image_bytes(Elf_Scn *section);
