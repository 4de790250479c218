#include "engine/driver/areas.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#include "engine/cache/runtime/serve.h"
#include "engine/cache/runtime/span_log.h"
#include "engine/driver/backtrace.h"
#include "engine/task/path_log.h"
#include "symbols/generated/generated_names.h"
#include "symbols/symbols.h"

// How far the first thread's stack is taken to grow, if nothing is in its way.
#define STACK_REACH (UINT64_C(1) << 32)

static uint64_t page_above(uint64_t address)
{
    return (address + PAGE_BYTES - 1) & -(uint64_t)PAGE_BYTES;
}

static void announce(struct thread *thread, struct area area)
{
    span_log_forget(thread->process->space->cache, area.start, area.end);
    path_log_area(thread, area);
}

static void describe(struct thread *thread, uint64_t start, uint64_t end, enum xtrace_area kind)
{
    announce(thread, (struct area){.start = start, .end = page_above(end), .kind = kind});
}

// All segments of a program or a library, from the one that has its code.
static void describe_module(struct thread *thread, const struct mapping *code)
{
    const struct xtrace_module *module = code->module;
    struct extent extent = symbols_extent(module, code->offset);
    uint64_t bias = code->start - extent.mapped_at;

    if (extent.start < extent.end)
        announce(thread,
                 (struct area){(bias + extent.start) & -(uint64_t)PAGE_BYTES,
                               page_above(bias + extent.end),
                               module->inode ? XTRACE_GLOBALS : XTRACE_OTHER, module, bias});
}

// Thread libraries put a guard page under each stack. One without is a part of something else.
static void describe_stack(struct thread *thread, const struct maps *maps, uint64_t inside,
                           uint64_t top)
{
    const struct mapping *stack = maps_find(maps, inside);
    const struct mapping *below = stack && stack > maps->known.items ? stack - 1 : NULL;

    if (below && stack->backing == BACKING_FIRST_STACK)
        describe(thread,
                 stack->start - below->end < STACK_REACH ? below->end : stack->start - STACK_REACH,
                 stack->end, XTRACE_STACK);
    else if (below && below->end == stack->start && !below->readable)
        describe(thread, stack->start, top < stack->end ? top : stack->end, XTRACE_STACK);
}

// The sink forgets an address space with its last thread. It hears of one that we have attached to
// only when that wakes, and by then the others may have ended.
static bool is_left_alone(const struct thread *thread)
{
    ARRAY_FOR_EACH(other, thread->process->threads) {
        if (*other != thread && (*other)->path_log.started)
            return false;
    }
    return thread->was_running;
}

void areas_describe_image(struct thread *thread)
{
    struct space *space = thread->process->space;
    const struct maps *maps = &space->memory.maps;

    if (!space->described || is_left_alone(thread)) {
        ARRAY_FOR_EACH(mapping, maps->known) {
            if (mapping->backing == BACKING_OTHER)
                describe(thread, mapping->start, mapping->end, XTRACE_OTHER);
        }
        ARRAY_FOR_EACH(mapping, maps->known) {
            if (mapping->executable)
                describe_module(thread, mapping);
        }
    }
    space->described = true;
    describe_stack(thread, maps, thread->regs.rsp, UINT64_MAX);
    if (thread->path_log.owes_frames)
        backtrace_describe(thread);
}

void areas_find_jitdump(struct space *space)
{
    if (!space || !space->names)
        return;
    maps_refresh(&space->memory.maps);
    ARRAY_FOR_EACH(mapping, space->memory.maps.known) {
        if (mapping->executable)
            generated_names_see_module(space->names, mapping->module);
    }
}

void areas_describe_stack(struct thread *thread, uint64_t top)
{
    struct space *space = thread->process->space;

    // Reading the maps for each of a thousand threads takes seconds.
    if (!sink_takes_records(thread->process->run->sink) || !top || !space || space->declares_stacks)
        return;
    maps_refresh_up_to(&space->memory.maps, top - 1);
    describe_stack(thread, &space->memory.maps, top - 1, top);
}

static void follow_mmap(struct thread *thread, uint64_t start)
{
    struct space *space = thread->process->space;
    uint64_t end = start + thread->call.arguments[1], flags = thread->call.arguments[3];
    bool private = (flags & MAP_TYPE) == MAP_PRIVATE, anonymous = flags & MAP_ANONYMOUS;

    if (flags & (MAP_STACK | MAP_GROWSDOWN)) {
        space->declares_stacks = true;
        describe(thread, start, end, XTRACE_STACK);
    } else if (!(private && flags & MAP_FIXED)) { // which fills in a library, or a reservation
        describe(thread, start, end, private && anonymous ? XTRACE_HEAP : XTRACE_OTHER);
    }
    if (thread->call.arguments[2] & PROT_EXEC && !anonymous) {
        const struct mapping *code = maps_find_code(&space->memory.maps, start);

        // Other threads' records may tell of calls into what was there before.
        serve_drain(thread->process->run->server);
        if (code)
            describe_module(thread, code);
    }
}

// A runtime marks its jitdump file by mapping it as code.
static void watch_for_jitdump(struct space *space, const struct system_call *call, uint64_t start)
{
    if (!space->names || call->number != SYS_mmap || !(call->arguments[2] & PROT_EXEC) ||
        call->arguments[3] & MAP_ANONYMOUS)
        return;

    const struct mapping *code = maps_find_code(&space->memory.maps, start);
    if (code)
        generated_names_see_module(space->names, code->module);
}

void areas_follow_call(struct thread *thread, uint64_t result)
{
    struct maps *maps = &thread->process->space->memory.maps;
    const struct system_call *call = &thread->call;

    watch_for_jitdump(thread->process->space, call, result);
    if (!sink_takes_records(thread->process->run->sink))
        return;
    if (call->number == SYS_mmap)
        follow_mmap(thread, result);
    if (call->number != SYS_mremap && call->number != SYS_shmat)
        return;
    maps_refresh_up_to(maps, result);

    const struct mapping *mapping = maps_find(maps, result);
    if (mapping)
        describe(thread, result,
                 call->number == SYS_mremap ? result + call->arguments[2] : mapping->end,
                 mapping->backing == BACKING_OTHER ? XTRACE_OTHER : XTRACE_HEAP);
}
