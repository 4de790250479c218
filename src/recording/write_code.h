// Records a route, and before it whatever it is the first to need: instructions and their names.
#pragma once

#include "recording/write_names.h"

// Zeroed, it is ready for use.
struct code_writer {
    struct name_writer names;
    struct map encodings, instructions; // their numbers
    uint64_t address, displacement;     // past the last instruction; its offset less its address
};

// Once for each route, before its first passage.
void write_route(struct code_writer *writer, struct scribe *scribe, const struct route *route);

void code_writer_finish(struct code_writer *writer);
