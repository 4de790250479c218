// Writes a recording of all that passes a stream's filters. player.h reads it.
#pragma once

#include "analysis/stream.h"
#include "output/output_stream.h"
#include "tables/report.h"

struct recorder;

// Begins a recording of the run that the report describes. The output stream must outlive the
// recorder.
struct recorder *recorder_create(struct output_stream *output_stream, struct path_table *paths,
                                 const struct report *report, uint64_t start_time);

const struct record_sink *recorder_record_sink(struct recorder *recorder);

// Ends the recording, once the report says how the run ended. Unless the results are `sound`,
// it is marked incomplete. Returns false, having said why, if this or an earlier write has failed.
bool recorder_conclude(struct recorder *recorder, const struct report *report, bool sound);

// Accepts NULL.
void recorder_destroy(struct recorder *recorder);
