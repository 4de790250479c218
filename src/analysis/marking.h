// Obeys the notices of marks: named regions for --by=region, and client requests for
// --marks=valgrind.
#pragma once

#include "analysis/periods.h"
#include "path/notice.h"

struct pipeline;
struct thread_position;

struct marking {
    struct pipeline *pipeline;
    const struct map *positions; // of all threads
    bool by_region;
    bool has_met_region;
    struct region_names names;
    struct periods periods;
    struct period whole_run;    // the only period, unless requests are obeyed
    struct map process_periods; // by number
};

// `stacks` are the call stacks that the pipeline charges, or NULL.
struct marking *marking_create(struct pipeline *pipeline, const struct map *positions,
                               struct stack_tree *stacks);
// Accepts NULL.
void marking_destroy(struct marking *marking);

// As period_turn_to, before a delivery of the thread's.
struct thread_counts *marking_turn_to(struct marking *marking,
                                      const struct thread_position *position);

// For every notice, once all that the thread did before it has been delivered. `parent` is the
// position of the notice's, or NULL.
void marking_notice(struct marking *marking, const struct notice *notice,
                    struct thread_position *position, const struct thread_position *parent);

// After the last path record: gives the dispatcher all that is left.
void marking_conclude(struct marking *marking);

// Gives a request the answer that Callgrind would.
void marking_answer(struct client_request *request);
