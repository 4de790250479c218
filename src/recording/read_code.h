// Reads the records of encodings, instructions and paths. What they define lives until xtrace
// exits. A fault shows in the cursor, and then nothing is defined.
#pragma once

#include "path/inventory.h"
#include "recording/model.h"
#include "recording/path_draft.h"
#include "recording/read_names.h"

// Zeroed but for `inventory`, it is ready for use.
struct code_reader {
    struct inventory *inventory;
    struct name_reader names;
    ARRAY(const struct xtrace_op *) encodings;
    ARRAY(const struct xtrace_insn *) instructions;
    struct path_draft draft;
    bool has_values;
};

void read_encoding(struct code_reader *reader, struct cursor *record);
void read_instruction(struct code_reader *reader, struct cursor *record);
void read_path(struct code_reader *reader, struct cursor *record, struct model *model);

// NULL before the first.
const struct xtrace_insn *last_instruction(const struct code_reader *reader);

void code_reader_finish(struct code_reader *reader);
