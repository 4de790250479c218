// What --diff --all finds: the instructions whose branches or addresses differ between runs.
#pragma once

#include <xtrace/insn.h>

#include "util/array.h"
#include "util/map.h"

enum leak_kind {
    LEAK_BRANCH, // the runs went on to different instructions
    LEAK_ADDRESS,
};

// Its texts are from intern(), so it outlives the recordings.
struct leak {
    enum leak_kind kind;
    uint64_t ip;
    const char *function, *place, *module, *disassembly;
    const char *file; // or NULL
    unsigned line;
    uint64_t count;       // of the comparisons in which it differed
    uint64_t comparisons; // of its executions, in the threads that differ
};

// Zeroed but for `inlined`, it has none.
struct leaks {
    bool inlined;             // an inlined function is named in place of the one that holds it
    ARRAY(struct leak) sites; // once sorted, the most frequent first
    struct map indices[2];    // + 1, by kind and address; until they are sorted
    uint64_t compared;        // executions that two runs or more had in common
    uint64_t unpaired;        // those that one run made alone, between a branch and its join
};

void leaks_count(struct leaks *leaks, const struct xtrace_insn *insn, enum leak_kind kind);
void leaks_sort(struct leaks *leaks);
void leaks_finish(struct leaks *leaks);
