// Chooses how much the engines must record (enum detail): the least that serves all the options.
#pragma once

#include "analysis/stream.h"

// Whether call stacks are followed at all.
bool needs_calls(const struct dispatcher *dispatcher);

// Whether they have to be followed through the pipeline, piece by piece.
bool calls_need_pipeline(const struct dispatcher *dispatcher, const struct selection *selection);

// Whether named regions or client requests are followed.
bool needs_marking(const struct dispatcher *dispatcher, const struct selection *selection);

// `wants` joins those of all counters and listeners. The models may yet raise the result.
enum detail detail_for(const struct stream_options *options, const struct selection *selection,
                       uint32_t wants);
