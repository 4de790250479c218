// How a settled thread enters the cache, and why it may not.
#include "engine/cache/runtime/cache.h"

#include "engine/cache/runtime/arena_memory.h"
#include "engine/cache/runtime/budget_transfer.h"
#include "engine/cache/runtime/cache_state.h"
#include "engine/cache/runtime/inline_filters.h"
#include "engine/cache/runtime/serve.h"
#include "engine/cache/translate/link.h"
#include "engine/task/cpu_share.h"
#include "engine/task/path_log.h"
#include "engine/task/signals.h"

static bool decline(struct thread *thread, enum decline reason)
{
    thread->declined_for = reason;
    return false;
}

// All other threads of a repeatable run are stopped, so this flush does not have to wait.
static void start_paying_if_due(struct cache *cache, const struct thread *thread)
{
    if (!cache->translator.has_budget && budget_must_be_paid(cache, thread))
        cache->translator.has_budget = cache_flush(cache);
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
    if (!cache_provide_context(thread))
        return decline(thread, DECLINE_NO_MEMORY);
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

    context->cache->may_be_kept = false; // it may have been approved for an exec that has failed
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
