// Names for the code that a program generates, from what its runtime tells perf (runtime_files.h).
//
// An instruction gets the name that its address had when the engine first met it in that address
// space. The name may come much later: Java writes its map as it exits.
#pragma once

#include <stdbool.h>

#include <xtrace/counter.h>

#include "target/modules.h"

// What is known of one address space. It lives until xtrace exits.
struct space_names;

// Call this before the run if names will be asked for. Otherwise, none are kept.
void generated_names_enable(struct module_table *modules);

// For the engines:

// The process has a new address space. The result is NULL if no names are kept, which the next four
// functions accept.
struct space_names *generated_names_begin(struct module_table *modules,
                                          const struct xtrace_process *process);

// It has just been made as a copy of `parent`.
void generated_names_inherit(struct space_names *space, struct space_names *parent);

// Another process has come to share the address space.
void generated_names_share(struct space_names *space, const struct xtrace_process *process);

// A file has been mapped as code.
void generated_names_see_module(struct space_names *space, const struct xtrace_module *module);

void generated_names_end(struct space_names *space);

// An instruction of any module is about to run, or to be translated. Only its place is read.
// `is_replacement` says that other bytes were at its address before.
void generated_names_see(struct space_names *space, const struct xtrace_insn *insn,
                         bool is_replacement);

// For the analysis:

// Whether the instruction is one that may have such a name.
bool generated_names_concern(const struct xtrace_insn *insn);

// The name in that process; NULL if there is none, or none yet. A name never changes.
const char *generated_names_find(const struct xtrace_insn *insn,
                                 const struct xtrace_process *process);

// The engine will use the instruction's record for another.
void generated_names_forget(const struct xtrace_insn *insn);

// For recordings:

typedef void generated_name_taker(void *user, const struct xtrace_insn *insn,
                                  const struct xtrace_process *process, const char *name);

// Passes each instruction that has a name, in no particular order.
void generated_names_list(struct module_table *modules, generated_name_taker *take, void *user);

// Frees the names, which were all adopted.
void generated_names_release(struct module_table *modules);

// Supplies what generated_names_find is to answer. The name must last.
void generated_names_adopt(const struct xtrace_insn *insn, const struct xtrace_process *process,
                           const char *name);

// For a process that has been told another id than its own, before it runs.
void generated_names_set_virtual_pid(struct space_names *space, pid_t pid);
