// Reads the records that give generated code its names.
#pragma once

#include "recording/read_code.h"
#include "recording/read_threads.h"

// Zeroed, it is ready for use. A fault shows in the cursor, and then nothing is defined.
struct generated_reader {
    ARRAY(const char *) names;
    uint64_t instruction;
};

void read_generated_name(struct generated_reader *reader, struct cursor *record, struct pool *pool);
void read_named(struct generated_reader *reader, struct cursor *record,
                const struct code_reader *code, const struct thread_reader *threads);

void generated_reader_finish(struct generated_reader *reader);
