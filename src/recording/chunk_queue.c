#include "recording/chunk_queue.h"

#include <signal.h>

#include "util/message.h"

enum { CHUNKS_BEFORE_WORKER = 16, LEAST_CPUS = 3, WORKER_STACK_BYTES = 512 << 10 };

void chunk_queue_init(struct chunk_queue *queue, struct output_stream *output_stream,
                      uint32_t version)
{
    *queue = (struct chunk_queue){.output_stream = output_stream,
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .changed = PTHREAD_COND_INITIALIZER};
    sched_getaffinity(0, sizeof queue->cpus, &queue->cpus);
    put_bytes(&queue->chunks->packed, RECORDING_MAGIC, MAGIC_SIZE);
    put_bytes(&queue->chunks->packed, &version, sizeof version);
}

void chunk_queue_finish(struct chunk_queue *queue)
{
    chunk_queue_drain(queue);
    for (int i = 0; i < QUEUED_CHUNKS; i++) {
        for (int section = 0; section < SECTION_COUNT; section++)
            buffer_finish(&queue->chunks[i].sections[section]);
        buffer_finish(&queue->chunks[i].packed);
    }
    chunk_finish(&queue->packing);
}

static void exchange(struct buffer *ones, struct buffer *others)
{
    for (int i = 0; i < SECTION_COUNT; i++) {
        struct buffer one = ones[i];

        ones[i] = others[i];
        others[i] = one;
    }
}

// The worker has nowhere to unwind to (util/failure.h), so this raises no failure.
static bool write_out(struct chunk_queue *queue, struct queued_chunk *chunk)
{
    struct output_stream *stream = queue->output_stream;

    exchange(queue->packing.sections, chunk->sections);

    bool is_packed = chunk_pack_into_room(&queue->packing, &chunk->packed);
    size_t size = chunk->packed.size;

    exchange(queue->packing.sections, chunk->sections);
    chunk->packed.size = 0;
    if (!is_packed)
        message_error("cannot write %s: out of memory", stream->name);
    return is_packed && (stream->begun || output_stream_begin(stream)) &&
           output_stream_write(stream, chunk->packed.bytes, size);
}

static void *work(void *user)
{
    struct chunk_queue *queue = user;

    pthread_mutex_lock(&queue->lock);
    while (!queue->failed && (queue->written < queue->added || !queue->is_draining)) {
        if (queue->written == queue->added) {
            pthread_cond_wait(&queue->changed, &queue->lock);
            continue;
        }
        pthread_mutex_unlock(&queue->lock);

        bool is_written = write_out(queue, &queue->chunks[queue->written % QUEUED_CHUNKS]);

        pthread_mutex_lock(&queue->lock);
        queue->failed = !is_written;
        queue->written++;
        pthread_cond_signal(&queue->changed);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

// Signals are for the main thread. It may be pinned to one CPU just now, which is not to be
// inherited. If no thread can be had, we do without.
static void start_worker(struct chunk_queue *queue)
{
    pthread_attr_t attributes;
    sigset_t all;

    if (CPU_COUNT(&queue->cpus) < LEAST_CPUS || pthread_attr_init(&attributes))
        return;
    sigfillset(&all);
    queue->has_worker =
        !pthread_attr_setsigmask_np(&attributes, &all) &&
        !pthread_attr_setaffinity_np(&attributes, sizeof queue->cpus, &queue->cpus) &&
        !pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES) &&
        !pthread_create(&queue->worker, &attributes, work, queue);
    pthread_attr_destroy(&attributes);
}

// NULL once a write has failed.
static struct queued_chunk *await_room(struct chunk_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    while (!queue->failed && queue->added - queue->written == QUEUED_CHUNKS)
        pthread_cond_wait(&queue->changed, &queue->lock);

    bool failed = queue->failed;

    pthread_mutex_unlock(&queue->lock);
    return failed ? NULL : &queue->chunks[queue->has_worker ? queue->added % QUEUED_CHUNKS : 0];
}

bool chunk_queue_add(struct chunk_queue *queue, struct buffer sections[SECTION_COUNT])
{
    if (queue->added == CHUNKS_BEFORE_WORKER && !queue->failed)
        start_worker(queue);

    struct queued_chunk *chunk = await_room(queue);

    if (!chunk)
        return false;
    buffer_room(&chunk->packed, chunk_most_bytes(sections));
    exchange(chunk->sections, sections);
    if (!queue->has_worker) {
        queue->written = ++queue->added;
        queue->failed = !write_out(queue, chunk);
        return !queue->failed;
    }
    pthread_mutex_lock(&queue->lock);
    queue->added++;
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_signal(&queue->changed);
    return true;
}

bool chunk_queue_drain(struct chunk_queue *queue)
{
    if (queue->has_worker) {
        pthread_mutex_lock(&queue->lock);
        queue->is_draining = true;
        pthread_mutex_unlock(&queue->lock);
        pthread_cond_signal(&queue->changed);
        pthread_join(queue->worker, NULL);
        queue->has_worker = queue->is_draining = false;
    }
    return !queue->failed;
}
