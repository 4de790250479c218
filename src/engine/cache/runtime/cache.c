#include "engine/cache/runtime/cache.h"

#include <sys/syscall.h>

#include "engine/cache/runtime/arena_memory.h"
#include "engine/cache/runtime/budget_transfer.h"
#include "engine/cache/runtime/cache_state.h"
#include "engine/cache/runtime/count_reader.h"
#include "engine/cache/runtime/inline_filters.h"
#include "engine/cache/runtime/listing.h"
#include "engine/cache/runtime/model_state.h"
#include "engine/cache/runtime/pages.h"
#include "engine/cache/runtime/profile.h"
#include "engine/cache/runtime/serve.h"
#include "engine/cache/runtime/settle.h"
#include "engine/cache/runtime/thread_context.h"
#include "engine/cache/translate/link.h"
#include "engine/cache/translate/returns.h"
#include "engine/cache/translate/routines.h"
#include "engine/task/cpu_share.h"
#include "engine/task/own_calls.h"
#include "engine/task/path_log.h"
#include "engine/task/signals.h"
#include "util/message.h"

static void on_begin(void *cache)
{
    pages_begin(&((struct cache *)cache)->pages);
}

static struct fragment_instr on_fetch(void *cache, struct fragment *fragment, uint64_t address)
{
    return pages_fetch(&((struct cache *)cache)->pages, fragment, address);
}

static void on_depend(void *cache, struct fragment *fragment, const struct code *code)
{
    pages_depend(&((struct cache *)cache)->pages, fragment, code);
}

static void on_weigh(void *cache, const struct fragment *fragment)
{
    profile_catch_up(cache, fragment);
}

static void on_translated(void *user, const struct fragment *fragment, uint32_t end)
{
    const struct cache *cache = user;
    struct run_stats *stats = &cache->run->stats;
    struct translation_counts *counts = fragment->origin ? &stats->promoted : &stats->translated;

    counts->fragments++;
    counts->instructions += fragment->instr_count;
    counts->bytes += end - fragment->entry;
    if (stats->topics & DEBUG_CODE)
        listing_write(stderr, &cache->translator.arena, fragment, end);
}

static void create(struct thread *thread, struct cache_owner owner)
{
    struct cache *cache = xcalloc(1, sizeof *cache);

    cache->run = thread->process->run;
    cache->owner = owner;
    cache->space = cache->pages.space = thread->process->space;
    cache->translator.client =
        (struct translator_client){cache, on_begin, on_fetch, on_depend, on_weigh, on_translated};
    cache->translator.sink = cache->run->sink;
    cache->translator.has_fast_loop = __builtin_cpu_is("amd");
    cache->translator.is_repeatable = cache->run->codes->is_repeatable;
    cache->translator.has_budget = budget_must_be_paid(cache, thread);
    if (!arena_memory_init(cache, thread)) {
        cache_destroy(cache);
        return;
    }
    cache->contexts.lowest = cache->translator.arena.address;
    cache->space->cache = cache; // so that it is withdrawn, should the rest fail
    cache->run->stats.caches++;
    translator_init(&cache->translator);
    cache_follow_filters(thread->process);
}

// Spares take address space and shared memory, which a new cache may need.
static void provide_cache(struct thread *thread)
{
    struct space *space = thread->process->space;
    spare_caches *spares = &space->run->server->spares;
    struct cache_owner owner = spares_owner_of(thread);

    space->cache = spares_take(spares, owner, thread);
    space->run->stats.reused_caches += space->cache != NULL;
    if (!space->cache)
        create(thread, owner);
    if (!space->cache && spares->count) {
        spares_finish(spares);
        create(thread, owner);
    }
}

// Notes in the statistics how large the cache has grown, and then empties it.
static void forget_fragments(struct cache *cache)
{
    struct run_stats *stats = &cache->run->stats;

    stats->dropped_instructions += cache->translator.dead_instrs;
    if (cache->translator.arena.used > stats->largest_cache)
        stats->largest_cache = cache->translator.arena.used;
    dormant_finish(cache);
    pages_finish(&cache->pages);
    profile_finish(&cache->profile);
    ARRAY_FINISH(cache->slot_costs.by_slot);
}

void cache_destroy(struct cache *cache)
{
    if (!cache)
        return;
    ARRAY_FOR_EACH(context, cache->contexts.all)
        count_reader_tally_left(*context);
    forget_fragments(cache);
    translator_finish(&cache->translator);
    context_pool_finish(&cache->contexts);
    arena_memory_finish(cache);
    free(cache);
}

void cache_approve(struct cache *cache, const struct thread *thread)
{
    if (cache)
        spares_approve(cache, thread);
}

void cache_release(struct cache *cache)
{
    if (cache)
        spares_add(&cache->run->server->spares, cache);
}

static void reset_returns(struct thread_context *context)
{
    returns_reset(&context->cache->translator, context->memory, context->address);
}

static bool decline(struct thread *thread, enum decline reason)
{
    thread->declined_for = reason;
    return false;
}

static bool provide_context(struct thread *thread)
{
    struct space *space = thread->process->space;

    if (!thread->context && !thread->cache_refused) {
        if (!space->cache)
            provide_cache(thread);
        thread->context = space->cache ? context_pool_take(&space->cache->contexts, thread) : NULL;
        thread->cache_refused = !thread->context;
        if (thread->context) {
            thread->context->cache = space->cache;
            space->cache->translator.lookup_table = space->cache->contexts.table.ours;
            reset_returns(thread->context);
            model_state_move_in(thread->context);
            inline_filters_begin(thread->context);
        }
    }
    return thread->context || decline(thread, DECLINE_NO_MEMORY);
}

void cache_grow_early(struct thread *thread)
{
    if (!provide_context(thread))
        return;

    struct cache *cache = thread->context->cache;
    while (cache->translator.arena.size < ARENA_MOST_BYTES / 4 && arena_memory_grow(cache, thread))
        continue;
}

bool cache_flush(struct cache *cache)
{
    if (!cache->translator.flushing && cache->translator.lookup_table)
        link_cut_all(&cache->translator);
    cache->translator.flushing = true;
    ARRAY_FOR_EACH(context, cache->contexts.all) {
        if (context_is_in_translated_code(*context))
            return false;
    }
    ARRAY_FOR_EACH(context, cache->contexts.all) {
        count_reader_tally_left(*context);
        if ((*context)->thread) {
            count_reader_tally_all(*context);
            reset_returns(*context);
        }
    }
    forget_fragments(cache);
    translator_flush(&cache->translator);
    cache->run->stats.flushes++;
    return true;
}

// All other threads of a repeatable run are stopped, so this flush does not have to wait.
static void start_paying_if_due(struct cache *cache, const struct thread *thread)
{
    if (!cache->translator.has_budget && budget_must_be_paid(cache, thread))
        cache->translator.has_budget = cache_flush(cache);
}

void cache_update_time(struct thread *thread)
{
    budget_charge_counts(thread);
}

static bool make_room(struct cache *cache, struct thread *thread)
{
    start_paying_if_due(cache, thread);
    if (!cache->translator.flushing && !arena_has_room(&cache->translator.arena))
        arena_memory_grow(cache, thread);
    return link_has_room(&cache->translator) || cache_flush(cache) ||
           decline(thread, DECLINE_FLUSH);
}

static struct fragment *translate_entry(struct cache *cache, uint64_t address)
{
    enum phase before = stats_switch(&cache->run->stats, PHASE_TRANSLATING);
    struct fragment *fragment = link_fragment(&cache->translator, address);

    stats_switch(&cache->run->stats, before);
    return fragment;
}

bool cache_prepare(struct thread *thread)
{

    if (thread->regs.eflags & TRAP_FLAG)
        return decline(thread, DECLINE_TRAP_FLAG);
    if (thread->path_log.owes_record)
        return decline(thread, DECLINE_FIRST);
    if (budget_is_low(thread))
        return decline(thread, DECLINE_BUDGET);
    if (thread->regs.gs)
        return decline(thread, DECLINE_GS);
    if (!registers_have_settable_bases(&thread->regs))
        return decline(thread, DECLINE_BASE);
    // A copied call leaves another return address on the stack than on the shadow stack.
    if (thread->has_shadow_stack)
        return decline(thread, DECLINE_SHADOW_STACK);
    if (!provide_context(thread))
        return false;
    if (!gaps_admit(thread))
        return decline(thread, DECLINE_FLUSH);
    if (!make_room(thread->context->cache, thread))
        return false;

    struct thread_context *context = thread->context;
    struct fragment *fragment = translate_entry(context->cache, thread->regs.rip);
    if (fragment->declined && decline_holds_once(fragment->declined_for))
        link_drop(&context->cache->translator, fragment);
    if (fragment->declined)
        return decline(thread, fragment->declined_for);

    context->gs_base = thread->regs.gs_base;
    path_log_flush(thread);
    context->memory->fs_base = thread->regs.fs_base;
    context->memory->spilled[R11] = thread->regs.r11; // the fragment may have it spilled
    context->memory->in_syscall = 0;
    budget_lend(thread);
    cpu_share_end(&thread->process->run->cpu_share);
    signals_set_mask(thread, MASK_FOR_CODE);
    gaps_grant(context);
    inline_filters_enter(context);
    serve_add(context);

    // Nothing can fail from here on, so a settled thread never has these registers.
    thread->regs.gs_base = context->address;
    thread->regs.rip = context->cache->translator.arena.address + fragment->entry;
    thread->regs.orig_rax = -1;
    thread->regs.eflags &= ~RESUME_FLAG;
    thread->regs_changed = true;
    return true;
}

// Whoever has asked the thread to stop takes this stop for that.
bool cache_answer_trap(struct thread *thread, const siginfo_t *signal)
{
    return signal->si_signo == SIGTRAP && signal->si_code == SI_KERNEL && !thread->is_wanted &&
           !thread->must_pause && !thread->process->leaving && serve_stopped(thread->context);
}

static bool stopped_at_our_trap(const struct thread *thread, const siginfo_t *signal)
{
    const struct arena *arena = &thread->context->cache->translator.arena;

    return signal && signal->si_signo == SIGTRAP && signal->si_code == SI_KERNEL &&
           thread->regs.rip - arena->address - 1 < arena->used &&
           x86_follows_trap(arena, thread->regs.rip - arena->address);
}

// The trap of a suspended fragment comes before all of it, even a leading jump, which has no code
// and so has completed by what the state map says.
static struct state_entry mind_suspension(struct state_entry state, uint32_t place)
{
    struct fragment *fragment = state.kind == STATE_LEAVING  ? state.exit->from
                                : state.kind < STATE_LEAVING ? state.fragment
                                                             : NULL;

    if (!fragment || !fragment->suspensions || fragment->entry != place)
        return state;
    return (struct state_entry){.offset = place,
                                .spilled = fragment->spilled,
                                .kind = STATE_ARRIVING,
                                .fragment = fragment};
}

static bool asks_for_step(const struct state_entry *trap, const struct thread_context *context)
{
    if (trap->kind == STATE_REQUESTING)
        return context->memory->request == REQUEST_SYSCALL;

    return trap->kind == STATE_SYSCALL_STOP || trap->kind == STATE_BEFORE;
}

bool cache_settle(struct thread *thread, siginfo_t *signal)
{
    struct thread_context *context = thread->context;
    const struct arena *arena = &context->cache->translator.arena;
    bool trapped = stopped_at_our_trap(thread, signal);

    // The trap of a suspended fragment stands in place of its first instruction.
    thread->regs.rip -= trapped;

    const struct state_entry *found = arena_find_state(arena, thread->regs.rip);

    // If it was killed before it took our registers, it still stands where it was last settled.
    bool has_run = found && !thread->regs_refused;

    serve_remove(context);
    thread->regs.gs_base = context->gs_base;
    thread->regs_changed = true;
    if (!has_run) {
        gaps_take_account(context);
        return false;
    }

    bool is_filtering = found->kind == STATE_FILTERING; // it traps only to have its log emptied
    struct state_entry state = mind_suspension(*found, thread->regs.rip - arena->address);

    state = inline_filters_stop(thread, model_state_finish(thread, state));

    // Only the CPU's faults set the resume flag. Other signals can look like faults, but would not
    // recur if the instruction were stepped.
    bool faulted = signal && signal_is_synchronous(signal) && signal->si_signo != SIGTRAP &&
                   (thread->regs.eflags & RESUME_FLAG);
    budget_take_back(thread, &state);
    settle_at(thread, &state);
    gaps_take_account(context);

    if (trapped && state.kind == STATE_REQUESTING && !thread->process->leaving)
        serve_late(context);

    if (signal && signal->si_signo == SIGSYS && signal_is_synchronous(signal)) {
        signal->si_call_addr = (void *)thread->regs.rip;
        tracee_set_signal(thread->tid, signal);
        return false;
    }
    thread->step_next = faulted || (trapped && !is_filtering && asks_for_step(&state, context));
    thread->declined_for = thread->budget.is_low ? DECLINE_BUDGET : DECLINE_INSTRUCTION;
    return trapped || faulted;
}

void cache_tally(struct thread *thread)
{
    if (thread->context)
        count_reader_tally_all(thread->context);
}

void cache_retire(struct thread *thread)
{
    struct thread_context *context = thread->context;

    thread->cache_refused = false;
    if (!context)
        return;
    serve_remove(context);
    gaps_take_account(context);
    inline_filters_end(context);
    count_reader_leave(context);
    model_state_move_out(context);
    context_pool_give_back(&context->cache->contexts, context);
    thread->context = NULL;
}

// Every fragment that has instructions has a count slot too, at the level of detail that collects.
void cache_mark_code(const struct cache *cache)
{
    const struct fragment *previous = NULL;

    ARRAY_FOR_EACH(owner, cache->translator.count_slots.owners) {
        for (unsigned i = 0; *owner && *owner != previous && i < (*owner)->instr_count; i++)
            (*owner)->instrs[i].code->is_in_use = true;
        previous = *owner;
    }
}

bool cache_overlaps(const struct cache *cache, uint64_t address, uint64_t size)
{
    return address < cache->translator.arena.address + cache->translator.arena.size &&
           (address >= cache->contexts.lowest || size > cache->contexts.lowest - address);
}

void cache_forget(struct cache *cache, uint64_t start, uint64_t end)
{
    if (!cache)
        return;
    if (pages_forget(&cache->pages, start, end, &cache->translator))
        cache_refetch(cache);
    dormant_review(cache, start, end);
}

// A thread that is running leaves its fragment within moments. One that has lost its CPU there
// could go on at any later time, but now stops first.
void cache_refetch(struct cache *cache)
{
    if (!cache)
        return;
    ARRAY_FOR_EACH(context, cache->contexts.all) {
        if (context_is_in_translated_code(*context))
            thread_interrupt((*context)->thread);
    }
}

void cache_check_code(struct cache *cache)
{
    uint64_t address = cache ? pages_find_changed(&cache->pages) : 0;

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
        routines_stop_at_every_syscall(&process->space->cache->translator);
}

void cache_withdraw(const struct cache *cache, struct thread *thread)
{
    uint64_t start = cache->contexts.lowest,
             end = cache->translator.arena.address + cache->translator.arena.size;

    thread_inject(thread, SYS_munmap, (uint64_t[6]){start, end - start});
}
