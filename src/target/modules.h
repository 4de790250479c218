// Which module a mapping of code belongs to.
#pragma once

#include <sys/types.h>

#include "target/holdings.h"
#include "target/mapped_file.h"
#include "util/container.h"
#include "util/map.h"
#include <xtrace/insn.h>

// Every struct xtrace_module is the `record` of one of these.
struct module {
    struct xtrace_module record;
    struct module_table *table;
    struct mapped_file file;
    struct module *next;         // an earlier one with the same inode number
    struct catalogue *catalogue; // what symbols/ knows of it; NULL until that is asked
    char *contents;              // symbols/ keeps a copy of the vDSO here
};

// Zeroed, it is empty. It is never freed.
struct module_table {
    struct map by_inode;
    struct holdings holdings;
    const struct xtrace_module *anonymous, *vdso; // NULL until they come up
    uint64_t vdso_address;                        // of the one that we supply, or 0
    struct lack_notes *notes;                     // what symbols/ has told the user
    struct generated_names *generated;            // symbols/ keeps them here, if they are wanted
};

static inline struct module *module_of(const struct xtrace_module *record)
{
    return CONTAINER_OF(record, struct module, record);
}

// A new module with no file behind it, such as one that a recording describes.
const struct xtrace_module *modules_add(struct module_table *table, struct xtrace_module record);

// All memory that no file backs.
const struct xtrace_module *modules_anonymous(struct module_table *table);
// From now on, the vDSO is the anonymous memory at that address, and has these contents.
void modules_replace_vdso(struct module_table *table, uint64_t address, const void *bytes,
                          size_t size);

// The result lives until xtrace exits. `earlier` is the module that was at the same address when
// we last looked, or NULL.
const struct xtrace_module *modules_find(struct module_table *table, const struct maps_line *line,
                                         const struct xtrace_module *earlier);

// To be told of each mmap that has succeeded. A file without a name can be reached only until the
// program closes it, unless we are root.
void modules_follow_mmap(struct module_table *table, pid_t tid, const uint64_t *arguments);

// Lets go of the files that would make an unmount fail, after a last call of `read` for each module
// that may be among them.
void modules_make_way_for_unmount(struct module_table *table,
                                  void (*read)(const struct xtrace_module *module));
