// The numbers by which frames go while the program runs. Names are looked up only when stacks are
// added to the totals, since generated code may get its name late.
#pragma once

#include "analysis/places/namesakes.h"
#include "analysis/places/places.h"
#include "util/array.h"
#include "util/map.h"

// A call that leads here makes no frame of its own: the code that follows runs for the caller.
enum { NO_LABEL = 0 };

enum label_kind {
    LABEL_FUNCTION,  // the function that begins at `place`
    LABEL_NAMELESS,  // code that is called at `place`, where no symbol or unwind table has a start
    LABEL_GENERATED, // the generated function that `insn` is a part of
    // Where in its frame a thread is, for when that may make more frames or names a call's site:
    // at `insn`, or in the inlined function `scope`.
    LABEL_POSITION,
};

struct label {
    enum label_kind kind;
    bool is_generated;
    struct code_place place;
    const struct xtrace_insn *insn;
    const struct xtrace_process *process; // that first ran `insn`
    const struct inline_scope *scope;
    uint32_t function; // its index in the totals + 1, once that is known
};

static inline struct code_place label_place(const struct label *label)
{
    return label->insn ? (struct code_place){label->insn->module, label->insn->offset}
                       : label->place;
}

// Its function's name, as far as that is known by now. It lives until xtrace exits.
const char *label_name(const struct label *label, struct namesakes *namesakes);

// Zeroed, it has none.
struct frame_labels {
    ARRAY(struct label) all; // by number; the first is unused
    struct map numbers;      // by a hash
};

uint32_t frame_labels_add(struct frame_labels *labels, struct label label);

// The function that holds a place; NO_LABEL in generated code, whose instructions bring their own.
uint32_t frame_labels_function(struct frame_labels *labels, struct code_place place);

// What a call of `target` enters. `site` is the call.
uint32_t frame_labels_callee(struct frame_labels *labels, const struct xtrace_insn *site,
                             struct code_place target);

void frame_labels_finish(struct frame_labels *labels);
