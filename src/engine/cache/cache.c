#include "engine/cache/cache.h"

#include <sys/syscall.h>

#include "engine/cache/harvest.h"
#include "engine/cache/link.h"
#include "engine/cache/pages.h"
#include "engine/cache/polling.h"
#include "engine/cache/profile.h"
#include "engine/cache/returns.h"
#include "engine/cache/routines.h"
#include "engine/cache/serve.h"
#include "engine/cache/settle.h"
#include "engine/journal.h"
#include "engine/own_calls.h"
#include "engine/signals.h"
#include "engine/step/cpu_share.h"
#include "util/message.h"

static void drop_translations(struct cache *cache)
{
    pages_forget(cache, 0, UINT64_MAX, NULL);
    map_finish(&cache->pages);
    map_finish(&cache->fragments);
    pool_finish(&cache->pool);
    profile_finish(&cache->profile);
    ARRAY_FINISH(cache->requests);
    counters_finish(&cache->counters);
}

static void start_empty(struct cache *cache)
{
    arena_reset(&cache->arena);
    ARRAY_PUSH(cache->requests, NULL); // REQUEST_LOOKUP
    counters_init(&cache->counters);
    cache->flushing = false;
    cache->live_legs = cache->dead_legs = 0;
}

static void create(struct thread *thread)
{
    struct cache *cache = xcalloc(1, sizeof *cache);

    cache->run = thread->process->run;
    cache->space = thread->process->space;
    if (!arena_init(&cache->arena, thread)) {
        cache_destroy(cache);
        return;
    }
    cache->lanes.lowest = cache->arena.address;
    cache->space->cache = cache; // so that it is withdrawn, should the rest fail
    routines_write(cache);
    start_empty(cache);
    cache_follow_filters(thread->process);
}

void cache_destroy(struct cache *cache)
{
    if (!cache)
        return;
    drop_translations(cache);
    lanes_finish(&cache->lanes);
    arena_finish(&cache->arena);
    free(cache);
}

static bool decline(struct thread *thread, enum decline reason)
{
    thread->declined_for = reason;
    return false;
}

static bool provide_lane(struct thread *thread)
{
    struct space *space = thread->process->space;

    if (!thread->lane && !thread->cache_refused) {
        if (!space->cache)
            create(thread);
        thread->lane = space->cache ? lanes_take(&space->cache->lanes, thread) : NULL;
        thread->cache_refused = !thread->lane;
        if (thread->lane) {
            thread->lane->cache = space->cache;
            returns_reset(thread->lane);
        }
    }
    return thread->lane || decline(thread, DECLINE_NO_MEMORY);
}

void cache_provide_roomy(struct thread *thread)
{
    if (!provide_lane(thread))
        return;

    struct arena *arena = &thread->lane->cache->arena;
    while (arena->size < ARENA_MOST_BYTES / 4 && arena_grow(arena, thread))
        continue;
}

bool cache_flush(struct cache *cache)
{
    if (!cache->flushing)
        link_cut_all(cache);
    cache->flushing = true;
    ARRAY_FOR_EACH(lane, cache->lanes.all) {
        if (lane_is_in_translated_code(*lane))
            return false;
    }
    ARRAY_FOR_EACH(lane, cache->lanes.all) {
        if ((*lane)->thread) {
            harvest_lane(*lane);
            returns_reset(*lane);
        }
    }
    drop_translations(cache);
    start_empty(cache);
    return true;
}

static bool make_room(struct cache *cache, struct thread *thread)
{
    if (!cache->flushing && !arena_has_room(&cache->arena))
        arena_grow(&cache->arena, thread);
    return link_has_room(cache) || cache_flush(cache) || decline(thread, DECLINE_FLUSH);
}

bool cache_prepare(struct thread *thread)
{
    if (thread->regs.eflags & TRAP_FLAG)
        return decline(thread, DECLINE_TRAP_FLAG);
    if (thread->regs.gs)
        return decline(thread, DECLINE_GS);
    if (!registers_have_settable_bases(&thread->regs))
        return decline(thread, DECLINE_BASE);
    // A copied call leaves another return address on the stack than on the shadow stack.
    if (thread->has_shadow_stack)
        return decline(thread, DECLINE_SHADOW_STACK);
    if (!provide_lane(thread) || !make_room(thread->lane->cache, thread))
        return false;

    struct lane *lane = thread->lane;
    const struct fragment *fragment = link_fragment(lane->cache, thread->regs.rip);
    if (fragment->declined)
        return decline(thread, fragment->declined_for);

    // Where each miss costs a stop, a guess that is right half of the time pays.
    if (!serve_is_polling())
        link_ahead(lane->cache, fragment);

    lane->gs_base = thread->regs.gs_base;
    journal_flush(thread);
    lane->memory->fs_base = thread->regs.fs_base;
    lane->memory->saved[R11] = thread->regs.r11; // the fragment may have it borrowed
    lane->memory->in_syscall = 0;
    cpu_share_end();
    signals_set_mask(thread, MASK_FOR_CODE);
    serve_add(lane);

    // Nothing can fail from here on, so a settled thread never has these registers.
    thread->regs.gs_base = lane->address;
    thread->regs.rip = lane->cache->arena.address + fragment->entry;
    thread->regs.orig_rax = -1;
    thread->regs.eflags &= ~RESUME_FLAG;
    thread->regs_changed = true;
    return true;
}

// Does at a stop what the thread could not get done without one.
static void serve_late(struct lane *lane)
{
    if (lane->memory->patience && !journal_is_kept(lane->cache->run))
        polling_note_timeout();
    if (lane->memory->answer == ANSWER_AWAITED)
        serve_request(lane);
}

static bool stopped_at_our_trap(const struct thread *thread, const siginfo_t *signal)
{
    const struct arena *arena = &thread->lane->cache->arena;

    return signal && signal->si_signo == SIGTRAP && signal->si_code == SI_KERNEL &&
           arena->bytes[thread->regs.rip - 1 - arena->address] == 0xcc;
}

bool cache_settle(struct thread *thread, siginfo_t *signal)
{
    struct lane *lane = thread->lane;
    const struct mark *found = arena_find_mark(&lane->cache->arena, thread->regs.rip);

    serve_remove(lane);
    thread->regs.gs_base = lane->gs_base;
    thread->regs_changed = true;
    if (!found) // it was killed before it had taken the registers that we gave it
        return false;

    struct mark mark = *found;
    bool trapped = stopped_at_our_trap(thread, signal);
    // Only the CPU's faults set the resume flag. Others look the same, but would not come again.
    bool faulted = signal && signal_is_synchronous(signal) && signal->si_signo != SIGTRAP &&
                   (thread->regs.eflags & RESUME_FLAG);
    settle_at(thread, &mark);
    if (trapped && mark.kind == MARK_REQUESTING && !thread->process->leaving)
        serve_late(lane);
    if (signal && signal->si_signo == SIGSYS && signal_is_synchronous(signal)) {
        signal->si_call_addr = (void *)thread->regs.rip;
        tracee_set_signal(thread->tid, signal);
        return false;
    }
    thread->step_next = faulted || (trapped && mark.kind == MARK_SYSCALL_STOP);
    thread->declined_for = DECLINE_INSTRUCTION;
    return trapped || faulted;
}

void cache_retire(struct thread *thread)
{
    struct lane *lane = thread->lane;

    thread->cache_refused = false;
    if (!lane)
        return;
    serve_remove(lane);
    harvest_lane(lane);
    lanes_give_back(&lane->cache->lanes, lane);
    thread->lane = NULL;
}

// Every fragment that has legs has a counter too, at the level of detail that collects.
void cache_mark_code(const struct cache *cache)
{
    const struct fragment *previous = NULL;

    ARRAY_FOR_EACH(owner, cache->counters.owners) {
        for (unsigned i = 0; *owner && *owner != previous && i < (*owner)->leg_count; i++)
            (*owner)->legs[i].code->is_in_use = true;
        previous = *owner;
    }
}

bool cache_overlaps(const struct cache *cache, uint64_t address, uint64_t size)
{
    return address < cache->arena.address + cache->arena.size &&
           (address >= cache->lanes.lowest || size > cache->lanes.lowest - address);
}

void cache_forget(struct cache *cache, uint64_t start, uint64_t end)
{
    if (cache && pages_forget(cache, start, end, link_drop))
        cache_refetch(cache);
}

// A thread that is running leaves its fragment within moments. One that has lost its CPU there
// could go on at any later time, but now stops first.
void cache_refetch(struct cache *cache)
{
    if (!cache)
        return;
    ARRAY_FOR_EACH(lane, cache->lanes.all) {
        if (lane_is_in_translated_code(*lane))
            thread_interrupt((*lane)->thread);
    }
}

void cache_check_code(struct cache *cache)
{
    uint64_t address = cache ? pages_find_changed(cache) : 0;

    if (!address)
        return;
    message_warning("the read-only code at %#lx was changed through its file or through /proc, and "
                    "may have run as it was before; --engine=step follows such changes",
                    address);
    cache->run->complete = false;
    cache_forget(cache, 0, UINT64_MAX);
}

void cache_follow_filters(const struct process *process)
{
    if (process->space->cache && filters_read_addresses(&process->filters))
        routines_stop_at_every_syscall(process->space->cache);
}

void cache_withdraw(const struct cache *cache, struct thread *thread)
{
    uint64_t start = cache->lanes.lowest, end = cache->arena.address + cache->arena.size;

    thread_inject(thread, SYS_munmap, (uint64_t[6]){start, end - start});
}
