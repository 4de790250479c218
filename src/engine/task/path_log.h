// A thread's path records and notices on their way to the sink, in the thread's order.
// All of this does nothing at DETAIL_TALLIES.
#pragma once

#include "engine/task/task.h"

// Call before an instruction runs at its own address. Saves the values that its path record needs
// and that it may overwrite.
void path_log_begin(struct thread *thread, struct code *code);
// Call after that instruction. The rounds of a string instruction are gathered into one path
// record.
void path_log_end(struct thread *thread, const struct outcome *outcome);
// For a system call that was made in the cache, at that time stamp.
void path_log_syscall(struct thread *thread, struct code *code, uint64_t number, uint64_t began);

// Delivers what path_log_end has held back.
void path_log_flush(struct thread *thread);

// Turns time stamp counts into nanoseconds, in the path records that begin before `enough`.
void path_log_convert_times(struct thread *thread, uint64_t *record, const uint64_t *enough,
                            const uint64_t *end);
// Delivers path records from the cache, and the notices of the marks among them. With `has_times`,
// their times are still to be converted.
void path_log_records(struct thread *thread, uint64_t *words, size_t count, bool has_times);

// `parent` is NULL except at the start of a thread that a traced one has made.
void path_log_notice(struct thread *thread, enum notice_kind kind, struct thread *parent,
                     uint64_t stack);
void path_log_mark(struct thread *thread, struct mark mark);
void path_log_area(struct thread *thread, struct area area);

// Only while the thread `owes_frames`.
void path_log_frame(struct thread *thread, uint64_t stack, uint64_t address);
// Gives the notice that is due to a settled thread with a new image, if one is. The maps are then
// current. False if none was.
bool path_log_new_image(struct thread *thread);
