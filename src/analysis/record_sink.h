// A way to take the path records themselves, as far as they pass the filters: for a recording.
#pragma once

#include "analysis/path_plan.h"
#include "path/notice.h"

// Each callback returns false once it has failed and has said why, as a listener's does.
struct record_sink {
    void *user;
    // Path records that are counted whole.
    bool (*records)(void *user, const struct xtrace_thread *thread, const uint64_t *words,
                    size_t count, bool stepped);
    // The counted instructions from `first_instr` up to `end_instr` of one path record. The rounds
    // are 0 and UINT64_MAX, unless the window has cut a string instruction, which is then the only
    // instruction.
    bool (*part)(void *user, const struct xtrace_thread *thread, const uint64_t *record,
                 size_t first_instr, size_t end_instr, uint64_t first_round, uint64_t end_round,
                 bool stepped);
    // Gets every notice, whatever the filters say.
    bool (*notice)(void *user, const struct notice *notice);
    const uint64_t *instructions; // how many it has taken, for the progress line
};

// Joins counted pieces into as few calls of a record sink as it can.
struct record_joiner {
    const struct record_sink *record_sink;
    bool failed;
    const struct xtrace_thread *thread;
    bool stepped;

    const uint64_t *run, *run_end; // consecutive whole path records that are yet to be delivered
    const uint64_t *record;        // the partly counted path record after those, or NULL
    size_t first_instr, end_instr; // the counted instructions of `record`
};

void record_joiner_add_records(struct record_joiner *record_joiner, const uint64_t *words,
                               size_t count);
void record_joiner_add_piece(struct record_joiner *record_joiner, const struct piece *piece,
                             const uint64_t *record);
void record_joiner_add_rounds(struct record_joiner *record_joiner, const struct piece *piece,
                              const uint64_t *record, uint64_t first, uint64_t end);

// Must be called before the path records' memory is reused, and before `thread` or `stepped`
// changes.
void record_joiner_flush(struct record_joiner *record_joiner);
