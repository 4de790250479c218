// Packs a recording's chunks and writes them, in order. That takes about as long as all the rest of
// recording, so a long recording gets a thread for it, if there is a CPU besides ours and the
// program's.
#pragma once

#include <pthread.h>
#include <sched.h>

#include "output/output_stream.h"
#include "recording/chunk.h"

enum { QUEUED_CHUNKS = 8 };

struct queued_chunk {
    struct buffer sections[SECTION_COUNT];
    struct buffer packed;
};

struct chunk_queue {
    struct output_stream *output_stream; // the worker's, while there is one
    struct chunk packing;                // the same
    struct queued_chunk chunks[QUEUED_CHUNKS];
    cpu_set_t cpus; // those that we had at the start
    bool has_worker;
    pthread_t worker;

    pthread_mutex_t lock; // for the rest
    pthread_cond_t changed;
    uint64_t added, written;
    bool is_draining;
    bool failed; // it has said why, and writes no more
};

// The file's header goes out with the first chunk. Until then the output stream is left alone.
void chunk_queue_init(struct chunk_queue *queue, struct output_stream *output_stream,
                      uint32_t version);
void chunk_queue_finish(struct chunk_queue *queue);

// Takes the sections, and leaves empty ones. It waits if the queue is full. Returns false once a
// write has failed, which may have been that of an earlier chunk.
bool chunk_queue_add(struct chunk_queue *queue, struct buffer sections[SECTION_COUNT]);
// Waits until all has been written, and ends the worker. Returns as above.
bool chunk_queue_drain(struct chunk_queue *queue);
