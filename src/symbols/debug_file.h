// Debug information that lies in other files, found as GDB finds it: first within the process's
// root, and then within ours.
#pragma once

#include <elfutils/libdw.h>

#include "symbols/image.h"
#include "symbols/lack.h"

// Opens the separate debug file of `image`, by build id or by debug link. False if there is none;
// `lack` is then set if there was one that is of no use.
bool debug_file_open(struct image *debug, const struct image *image,
                     const struct xtrace_module *module, struct lack *lack);

// Opens the file into which dwz has moved what `dwarf`, read from `image`, shares with others.
bool debug_file_open_shared(struct image *shared, const struct image *image, Dwarf *dwarf,
                            const struct xtrace_module *module);
