// Chooses how much the engines must record (enum detail): the least that serves all the options.
#pragma once

#include "analysis/stream.h"

// Whether call stacks are followed at all.
bool needs_calls(const struct dispatcher *dispatcher);

// Whether they have to be followed through the pipeline, piece by piece.
bool calls_need_pipeline(const struct dispatcher *dispatcher, const struct selection *selection);

// Whether named regions or client requests are followed.
bool needs_marking(const struct dispatcher *dispatcher, const struct selection *selection);

// Whether the listeners that can take bare records do (listener.h), and so want no instructions.
bool listeners_take_records(const struct stream_options *options,
                            const struct selection *selection);

// If they do: whether nothing else needs path records, so that the engines may write bare ones. The
// counters then have their tallies from the engines.
bool bare_records_suffice(const struct stream_options *options, const struct selection *selection);

// Whether spans (path/line_span.h) can stand in for the accesses: only built-in counters want any,
// they want only new lines, and nothing depends on which instruction made an access, or when.
bool spans_suffice(const struct stream_options *options, const struct selection *selection,
                   uint32_t wants);

// Likewise, whether sums can stand in for the plain calls of pthread routines (struct call_sum).
bool call_sums_suffice(const struct stream_options *options, const struct selection *selection,
                       uint32_t wants);

// `wants` joins those of all counters and listeners. The models may yet raise the result.
enum detail detail_for(const struct stream_options *options, const struct selection *selection,
                       uint32_t wants);
