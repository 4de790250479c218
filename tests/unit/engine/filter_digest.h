// Digests for the sinks that let translated code leave something out. Each sums up only what has to
// be the same however much is left out.
#pragma once

#include "digest.h"

// Each changes a sink that digest_begin has made at DETAIL_PROBES.

// `records` stands for the set of lines that were accessed.
void digest_take_spans(struct sink *sink);
// It stands for the entries and returns of calls, in no order. A `nop` is an entry.
void digest_take_call_sums(struct sink *sink);
// It stands for the basic blocks and their lengths, in order.
void digest_take_bare_records(struct sink *sink);
