// What symbols.h and facts.h answer from. Only the files of this folder look inside.
#pragma once

#include "symbols/facts.h"
#include "symbols/frame_rules.h"
#include "symbols/go_table.h"
#include "symbols/inlines.h"
#include "symbols/lines.h"
#include "target/modules.h"
#include "util/map.h"
#include "util/pool.h"

// All that is known of one module.
struct catalogue {
    const struct xtrace_module *module;
    struct module_facts facts;
    Elf *elf, *debug_elf, *mini_elf; // own the symbols' names; NULL if there is no such file
    struct go_table *go;             // or NULL
    bool noted;                      // the user has been told what it lacks
    struct lines *lines;             // NULL until asked for
    struct map adopted_lines;        // by offset
    struct map adopted_scopes;       // by offset
    struct inlines inlines;
    bool has_read_frames; // the next two are known
    Elf *frames_elf;
    Dwarf_CFI *eh_frame;  // or NULL
    struct pool pool;     // holds the adopted lines
    struct map functions; // by start address
};

struct function {
    struct catalogue *catalogue;
    const struct symbol *symbol; // or NULL
    uint64_t start;
    char *name;                       // NULL until asked for
    bool is_judged, is_stub, is_cold; // the last two are known once the first is set
};

// Never NULL. These read the module's names, and its lines too, unless that has been done.
struct catalogue *catalogue_of(const struct xtrace_module *module);
struct catalogue *catalogue_with_lines(const struct xtrace_module *module);

// The segment that holds the offset, or for want of one a stretch around it.
GElf_Phdr catalogue_segment_at(const struct catalogue *catalogue, uint64_t offset);

// Tells the user that the module has no `what`, unless it lacks nothing or has had its note.
void catalogue_note_once(struct catalogue *catalogue, const char *what, const struct lack *lack);
// The same for names, but only if they are lost by a fault. This is for where names are not what
// the user asked for, or may yet be found in another module.
void catalogue_note_fault(struct catalogue *catalogue);
