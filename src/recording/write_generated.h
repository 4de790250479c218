// Writes the records that give generated code its names.
#pragma once

#include "recording/chunk_writer.h"
#include "recording/write_code.h"
#include "recording/write_threads.h"

// Zeroed but for the first three, it is ready for use.
struct generated_writer {
    struct chunk_writer *chunk_writer;
    const struct code_writer *code;
    const struct thread_writer *threads;

    struct map names;             // their numbers
    struct map named;             // the set of instructions and processes that have a record
    struct module_table *modules; // NULL until there is generated code
    uint64_t instruction;         // the number in the last record
};

// For a path that has just been defined: the names that it has so far in that process.
void write_generated_names(struct generated_writer *writer, const struct path *path,
                           const struct xtrace_process *process);

// After the run: all other names of the recorded instructions.
void write_late_names(struct generated_writer *writer);

void generated_writer_finish(struct generated_writer *writer);
