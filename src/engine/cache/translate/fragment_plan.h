// Choosing the path that a fragment covers.
#pragma once
#include "engine/cache/translate/translator.h"

struct fragment_plan {
    enum exit_kind ending; // EXIT_FINAL, EXIT_INDIRECT or EXIT_SYSCALL
    bool flags_dead_at_end;
    bool ending_is_counted_inline;
    uint32_t extra_bytes; // that its instrumentation has asked for
};

// Chooses the instructions of a new fragment, of which only the key is set, and fills in all that
// follows from them.
struct fragment_plan plan_path(struct translator *translator, struct fragment *fragment);

// For hot_path.c: the longest path allowed, and the rest of plan_path's work once the instructions
// are chosen.
unsigned plan_most_instrs(const struct translator *translator);
struct fragment_plan plan_finish(struct translator *translator, struct fragment *fragment,
                                 const struct fragment_instr *instrs, enum exit_kind ending);
