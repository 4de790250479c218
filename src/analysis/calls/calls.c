#include "analysis/calls/calls.h"

#include "analysis/calls/sprint.h"
#include "analysis/calls/stack_view.h"
#include "util/message.h"

// A batch is small enough for its nodes to stay in the CPU's caches.
enum { BATCH_STACKS = 1 << 18 };

struct call_thread {
    struct walk walk;
    uint64_t clock; // as of its last path record
};

struct calls {
    struct walk_shared shared;
    struct step_maker maker;
    struct totals totals;
    struct map threads, processes; // by number
    uint32_t crowd;                // how many live nodes make a batch

    struct sprinter sprinter;
    struct stack_view view;
};

struct calls *calls_create(const struct calls_options *options)
{
    struct calls *calls = xcalloc(1, sizeof *calls);

    stack_tree_init(&calls->shared.live, options->tree->present ? options->tree->stacks.width : 1);
    calls->maker = (struct step_maker){&calls->shared.labels, options->inlined,
                                       .sites = options->take_site_call};
    calls->totals = (struct totals){options->tree, &calls->shared.labels, options->take_site_call,
                                    .user = options->user};
    calls->sprinter = (struct sprinter){options->paths, .maker = &calls->maker};
    calls->crowd = BATCH_STACKS;
    return calls;
}

static void empty_process(struct walk_process *process)
{
    idle_stacks_finish(&process->idle);
    map_finish(&process->callees);
}

void calls_destroy(struct calls *calls)
{
    if (!calls)
        return;
    MAP_FOR_EACH(entry, &calls->threads)
        frames_destroy(((struct call_thread *)entry->value)->walk.stacks.current);
    MAP_FOR_EACH(entry, &calls->processes)
        empty_process(entry->value);
    map_finish_and_free(&calls->threads);
    map_finish_and_free(&calls->processes);
    sprinter_finish(&calls->sprinter);
    stack_view_finish(&calls->view);
    totals_finish(&calls->totals);
    step_maker_finish(&calls->maker);
    stack_tree_finish(&calls->shared.live);
    frame_labels_finish(&calls->shared.labels);
    free(calls);
}

struct step_maker *calls_step_maker(struct calls *calls)
{
    return &calls->maker;
}

static void begin_stack(struct walk *walk, uint64_t high)
{
    frames_destroy(walk->stacks.current);
    walk->stacks.current = frames_create(walk->stacks.all, FRAMES_OWN, high, EMPTY_STACK);
    walk->stacks.goroutine = 0;
    walk->here = EMPTY_STACK;
    walk->needs_frame = true;
}

static struct call_thread *thread_of(struct calls *calls, const struct xtrace_thread *record)
{
    struct call_thread *thread = map_get(&calls->threads, record->number);

    if (thread)
        return thread;

    struct walk_process *process = map_get(&calls->processes, record->process->number);
    if (!process) {
        process = xcalloc(1, sizeof *process);
        map_put(&calls->processes, record->process->number, process);
    }
    thread = xcalloc(1, sizeof *thread);
    thread->walk =
        (struct walk){&calls->shared, process,
                      .stacks = {record, NULL, &process->idle, .all = &calls->shared.all}};
    begin_stack(&thread->walk, 0);
    map_put(&calls->threads, record->number, thread);
    process->threads++;
    return thread;
}

struct stack_tree *calls_live_tree(struct calls *calls)
{
    return &calls->shared.live;
}

struct stack_view *calls_view(struct calls *calls, const uint32_t *node)
{
    calls->view = (struct stack_view){&calls->shared, .node = node};
    return &calls->view;
}

struct walk *calls_walk(struct calls *calls, const struct xtrace_thread *thread)
{
    return &thread_of(calls, thread)->walk;
}

static void start_thread(struct calls *calls, struct walk *walk, const struct notice *notice)
{
    const struct walk *parent = notice->parent ? calls_walk(calls, notice->parent) : NULL;

    begin_stack(walk, notice->stack);
    if (!parent || parent == walk || notice->stack)
        return;
    frames_destroy(walk->stacks.current);
    walk->stacks.current = frames_copy(walk->stacks.all, parent->stacks.current);
    walk->here = parent->here;
    walk->needs_frame = parent->needs_frame;
    if (parent->process != walk->process)
        idle_stacks_copy(&walk->process->idle, &parent->process->idle, walk->stacks.all);
}

static void end_thread(struct calls *calls, struct call_thread *thread)
{
    if (!--thread->walk.process->threads)
        empty_process(thread->walk.process);
    frames_destroy(thread->walk.stacks.current);
    map_remove(&calls->threads, thread->walk.stacks.thread->number);
    free(thread);
}

void calls_notice(struct calls *calls, const struct notice *notice)
{
    struct call_thread *thread = thread_of(calls, notice->thread);
    struct walk *walk = &thread->walk;

    if (notice->clock > thread->clock) {
        walk_gap(walk, notice->clock - thread->clock);
        thread->clock = notice->clock;
    }
    switch (notice->kind) {
    case NOTICE_THREAD_START:
        start_thread(calls, walk, notice);
        break;
    case NOTICE_THREAD_END:
        end_thread(calls, thread);
        break;
    case NOTICE_EXEC:
        empty_process(walk->process);
        begin_stack(walk, notice->stack);
        break;
    case NOTICE_HANDLER:
        stack_switch_enter_handler(&walk->stacks, notice->stack, walk->here);
        walk->needs_frame = true;
        break;
    case NOTICE_AREA:
        if (notice->area.module)
            map_finish(&walk->process->callees);
        break;
    case NOTICE_FRAME:
        walk_assume_frame(walk, notice->stack, notice->address, calls->maker.inlined);
        break;
    case NOTICE_MARK:
    case NOTICE_HANDLER_RETURN:
    case NOTICE_STRING:
        break;
    }
}

void calls_feed(struct calls *calls, const struct xtrace_thread *thread, const uint64_t *words,
                size_t count, bool stepped)
{
    struct call_thread *own = thread_of(calls, thread);

    own->walk.is_stepped = stepped;
    sprint(&calls->sprinter, &own->walk, &own->clock, words, count);
}

bool calls_are_crowded(const struct calls *calls)
{
    return calls->shared.live.count >= calls->crowd;
}

// Passes each reference to a node through `visit`.
static void visit_references(struct calls *calls, uint32_t *places,
                             uint32_t (*visit)(uint32_t *places, uint32_t node))
{
    for (struct frames *frames = calls->shared.all; frames; frames = frames->next) {
        for (struct frame *frame = frames->bottom; frame <= frames->top; frame++)
            frame->node = visit(places, frame->node);
    }
    MAP_FOR_EACH(entry, &calls->threads) {
        struct walk *walk = &((struct call_thread *)entry->value)->walk;

        walk->here = visit(places, walk->here);
        walk->uncounted = visit(places, walk->uncounted);
    }
}

static uint32_t mark(uint32_t *places, uint32_t node)
{
    places[node] = true;
    return node;
}

// NOLINTNEXTLINE(readability-non-const-parameter): it is a `visit`
static uint32_t renumber(uint32_t *places, uint32_t node)
{
    return places[node];
}

void calls_make_room(struct calls *calls)
{
    struct stack_tree *live = &calls->shared.live;
    uint32_t *places = xcalloc(live->count, sizeof *places);

    if (calls->totals.tree->present)
        totals_add(&calls->totals, live, places, false);
    stack_view_forget(&calls->view);
    visit_references(calls, places, mark);
    for (uint32_t i = live->count; --i;)
        places[stack_tree_node(live, i)->parent] |= places[i];
    stack_tree_keep(live, places);
    visit_references(calls, places, renumber);
    free(places);
    calls->crowd = BATCH_STACKS + live->count + live->count / 2;
}

void calls_conclude(struct calls *calls)
{
    uint32_t *stays = xcalloc(calls->shared.live.count, sizeof *stays);

    if (calls->totals.tree->present) {
        totals_add(&calls->totals, &calls->shared.live, stays, true);
        totals_conclude(&calls->totals);
    }
    free(stays);
    if (calls->maker.missed_go_turn)
        message_warning("this recording does not say which goroutine ran, so the call stacks are "
                        "not exact; record the program again");
    if (calls->shared.may_be_out_of_order)
        message_warning("coroutines moved between threads by a switch of the program's own, so "
                        "their call stacks may be wrong; --engine=step follows them exactly");
}
