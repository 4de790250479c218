#include "engine/repeat/one_cpu.h"

#include "engine/cache/runtime/serve.h"
#include "engine/repeat/repeat_state.h"

enum { EVENTS_PER_DECISION = 128 };
// Stops that are farther apart cost too little to matter.
#define LONGEST_GAP (200 * MICROSECOND)
// After this the kernel may choose again, since the CPU may have become busy with other work.
#define LONGEST_PINNING (200 * MILLISECOND)

void one_cpu_note_stops(const struct thread *thread, unsigned count)
{
    repeat_of(thread)->one_cpu.stops += count;
}

static void pin_tracer(const struct thread *thread, uint64_t now)
{
    struct run *run = thread->process->run;
    struct one_cpu *one = &run->repeat->one_cpu;
    int cpu = sched_getcpu();

    cpu_share_end(&run->cpu_share);
    if (!CPU_COUNT(&one->programs)) {
        sched_getaffinity(thread->tid, sizeof one->programs, &one->programs);
        sched_getaffinity(0, sizeof one->ours, &one->ours);
    }
    if (cpu < 0 || CPU_COUNT(&one->ours) < 2 || !CPU_ISSET(cpu, &one->programs))
        return;
    CPU_ZERO(&one->shared);
    CPU_SET(cpu, &one->shared);
    if (sched_setaffinity(0, sizeof one->shared, &one->shared) < 0)
        return;
    one->pinned_at = now;
    run->server->polling.is_barred = true;
    serve_announce(run->server, false);
}

void one_cpu_end(struct run *run)
{
    struct one_cpu *one = &run->repeat->one_cpu;

    if (!one->pinned_at)
        return;
    cpu_share_end(&run->cpu_share);
    sched_setaffinity(0, sizeof one->ours, &one->ours);
    one->pinned_at = 0;
    run->server->polling.is_barred = false;
}

// On one CPU, each request for a translation takes a stop too.
static void decide_if_due(const struct thread *thread)
{
    struct run *run = thread->process->run;
    struct one_cpu *one = &run->repeat->one_cpu;
    uint64_t requests = run->stats.requests - one->requests_before;

    if (one->stops + requests < EVENTS_PER_DECISION)
        return;

    uint64_t now = clock_now();

    if (one->stops < requests || now - one->decided_at > one->stops * LONGEST_GAP ||
        (one->pinned_at && now - one->pinned_at > LONGEST_PINNING))
        one_cpu_end(run);
    else if (!one->pinned_at)
        pin_tracer(thread, now);
    one->decided_at = now;
    one->requests_before = run->stats.requests;
    one->stops = 0;
}

static void move(struct thread *thread, uint64_t pinned_at)
{
    const struct one_cpu *one = &repeat_of(thread)->one_cpu;

    if (thread->repeat->pinned_at != pinned_at)
        sched_setaffinity(thread->tid, sizeof one->shared,
                          pinned_at ? &one->shared : &one->programs);
    thread->repeat->pinned_at = pinned_at;
}

void one_cpu_place(struct thread *thread)
{
    decide_if_due(thread);
    move(thread, repeat_of(thread)->one_cpu.pinned_at);
}

void one_cpu_release(struct thread *thread)
{
    move(thread, 0);
}
