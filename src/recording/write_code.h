// Records a path, and before it whatever it is the first to need: instructions and their names.
#pragma once

#include "recording/write_names.h"

// Zeroed, it is ready for use.
struct code_writer {
    struct name_writer names;
    struct map encodings;         // their numbers
    ARRAY(uint32_t) instructions; // their numbers + 1, or 0; by their numbers in the run
    uint32_t instruction_count;
    uint64_t address, displacement; // past the last instruction; its offset less its address
    bool has_values;
};

// Once for each path, before its first path record.
void write_path(struct code_writer *writer, struct chunk_writer *chunk_writer,
                const struct path *path);

// The instruction's number in the recording + 1, or 0 if it has none.
uint32_t code_writer_number(const struct code_writer *writer, const struct xtrace_insn *insn);
void code_writer_finish(struct code_writer *writer);
