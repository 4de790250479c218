// The code that puts the times of a path record aside.
//
// Any return in the C library may end a pthread routine, through a tail call, so each has a time
// probe. Few do end one, and to read the time is slow. So the context's `open_call` says whether a
// routine is under way, and while none is, a return has 0 for its time.
#pragma once

#include "engine/cache/translate/emitter.h"

// Any other value of `open_call` is the complement of rsp at the routine's entry.
enum {
    NO_OPEN_CALL = 0,
    ANY_OPEN_CALLS = 1, // two have overlapped, or one began out of sight: all returns have a time
};

// For a word of the fragment's path that is a SOURCE_TIME or a SOURCE_RETURN_TIME.
void record_time_word(struct emitter *emitter, const struct fragment *fragment, unsigned word);
// Right after an indirect branch of the fragment's path.
void record_end_of_call(struct emitter *emitter, const struct path_instr *instr);
