// A way to take the passages themselves, as far as they pass the filters: for a recording.
#pragma once

#include "route/notice.h"
#include "stream/plan.h"

// Each callback returns false once it has failed and has said why, as a listener's does.
struct tap {
    void *user;
    // Passages that are counted whole.
    bool (*passages)(void *user, const struct xtrace_thread *thread, const uint64_t *words,
                     size_t count, bool stepped);
    // The counted legs from `first_leg` up to `end_leg` of one passage. The rounds are 0 and
    // UINT64_MAX, unless the window has cut a string instruction, which is then the only leg.
    bool (*part)(void *user, const struct xtrace_thread *thread, const uint64_t *passage,
                 size_t first_leg, size_t end_leg, uint64_t first_round, uint64_t end_round,
                 bool stepped);
    // All notices.
    bool (*notice)(void *user, const struct notice *notice);
    const uint64_t *instructions; // how many it has taken, for the progress line
};

// Joins counted pieces into as few calls of a tap as it can.
struct splicer {
    const struct tap *tap;
    bool failed;
    const struct xtrace_thread *thread;
    bool stepped;

    const uint64_t *run, *run_end; // whole passages
    const uint64_t *passage;       // after them, the one of which some legs are counted; or NULL
    size_t first_leg, end_leg;
};

void splicer_add_passages(struct splicer *splicer, const uint64_t *words, size_t count);
void splicer_add_piece(struct splicer *splicer, const struct piece *piece, const uint64_t *passage);
void splicer_add_rounds(struct splicer *splicer, const struct piece *piece, const uint64_t *passage,
                        uint64_t first, uint64_t end);

// Must be called before the passages' memory is reused, and before `thread` or `stepped` changes.
void splicer_flush(struct splicer *splicer);
