// A count and a hash of each thread's events, for a plugin and a reader to print alike.
#include <inttypes.h>
#include <stdio.h>
#include <xtrace/reader.h>

#ifndef MORE_KINDS
#define MORE_KINDS 0
#endif
#define ALL_KINDS                                                               \
    (XTRACE_READ_INSTRUCTIONS | XTRACE_READ_ACCESSES | XTRACE_READ_PREFETCHES | \
     XTRACE_READ_THREADS | (MORE_KINDS))

enum { THREADS = 16 };

struct digest {
    uint64_t count[THREADS], hash[THREADS];
};

static void digest_add(struct digest *digest, const struct xtrace_thread *thread,
                       const struct xtrace_event *events, size_t count)
{
    uint64_t *hash = &digest->hash[thread->number % THREADS];

    digest->count[thread->number % THREADS] += count;
    for (const struct xtrace_event *event = events; event < events + count; event++) {
        uint64_t words[] = {event->insn ? event->insn->address : 0,
                            event->address,
                            event->size,
                            event->kind,
                            event->operand,
                            event->taken};

        if (event->kind == XTRACE_EVENT_DATA || event->kind == XTRACE_EVENT_REGISTER) {
            words[1] = 0;
            for (size_t i = 0; i < event->size; i++)
                words[1] = words[1] * 257 + event->bytes[i];
        }
        for (size_t i = 0; i < sizeof words / sizeof *words; i++)
            *hash = (*hash ^ *hash >> 31 ^ words[i]) * 0x100000001b3;
    }
}

static void digest_print(const struct digest *digest)
{
    for (int i = 0; i < THREADS && digest->count[i]; i++)
        printf("thread %d: %" PRIu64 " %" PRIx64 "\n", i, digest->count[i], digest->hash[i]);
}
