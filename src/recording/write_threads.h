// Records processes, threads and what happens to them.
#pragma once

#include "recording/write_names.h"

// Zeroed, it is ready for use.
struct thread_writer {
    struct map threads; // those that are defined, by number
    struct map paths;   // the last that was written, by its process's number
};

// Defines the thread if it is new.
void write_thread(struct thread_writer *writer, struct chunk_writer *chunk_writer,
                  const struct xtrace_thread *thread);

void write_notice(struct thread_writer *writer, struct chunk_writer *chunk_writer,
                  struct name_writer *names, const struct notice *notice);

// Brings each process's path up to date: one may exec and end before it has any notice.
void write_last_paths(struct thread_writer *writer, struct chunk_writer *chunk_writer);

void thread_writer_finish(struct thread_writer *writer);
