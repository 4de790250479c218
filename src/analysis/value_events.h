// The events that carry values, for a batch that has `values`.
#pragma once

#include "analysis/batch.h"

struct batch_values {
    uint64_t rooms[BATCH_EVENTS]; // by event: for bytes that are not in a path record as they are
    struct strings strings;
};

// The place of an access within its instruction's work.
struct access_place {
    unsigned lane;   // of a gather or scatter
    uint64_t offset; // of a masked lane in its operand; or of a round from the first, in bytes
};

// Adds an access of the instruction, and the event with its bytes.
void value_events_access(struct batch *batch, const struct path *path,
                         const struct path_instr *instr, const uint64_t *record,
                         struct xtrace_event access, struct access_place place);

void value_events_registers(struct batch *batch, const struct path *path,
                            const struct path_instr *instr, const uint64_t *record);

// As batch_add_piece.
void value_events_piece(struct batch *batch, const struct piece *piece, const uint64_t *record);
