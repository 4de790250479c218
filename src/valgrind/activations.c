#include "valgrind/activations.h"

#include "valgrind/dump.h"

static const struct settings *settings_of(const struct guest_thread *thread)
{
    return thread->process->guest->settings;
}

static struct activation *top_of(const struct guest_thread *thread)
{
    return thread->activations.count ? &thread->activations.items[thread->activations.count - 1]
                                     : NULL;
}

static inline uint32_t *depth_of(struct guest_thread *thread, const struct graph_function *function)
{
    while (__builtin_expect(thread->depths.count <= function->number, false))
        ARRAY_PUSH(thread->depths, 0);
    return &thread->depths.items[function->number];
}

static bool adds_level(const struct guest_thread *thread, const struct activation *activation)
{
    return !settings_of(thread)->skip_direct_rec ||
           activation->caller.node->function != activation->function;
}

static void dump_for(struct guest_thread *thread, const char *option,
                     const struct graph_function *function)
{
    char *trigger =
        xasprintf("%s=%s", option,
                  symbols_function_name(symbols_function(function->module, function->offset)));

    dump_part(thread->process, thread, trigger);
    free(trigger);
}

// These two are for a function's outermost activation.
static void after_entering(struct guest_thread *thread, const struct graph_function *function)
{
    if (function->dumps_before)
        dump_for(thread, "--dump-before", function);
    else if (function->zeroes_before)
        dump_zero(thread);
    thread->is_collecting ^= function->toggles;
}

static void after_leaving(struct guest_thread *thread, const struct graph_function *function)
{
    if (function->dumps_after)
        dump_for(thread, "--dump-after", function);
    thread->is_collecting ^= function->toggles;
}

static void charge_call(struct guest_thread *thread, const struct activation *activation)
{
    if (!activation->callee || thread->total.of[IR] == activation->entered.of[IR])
        return;

    struct graph_edge *edge = stretch_costs_call(
        call_graph_costs(thread->graph, activation->caller.node, activation->site),
        activation->callee);
    edge->count++;
    costs_add_difference(&edge->inclusive, &thread->total, &activation->entered);
}

static inline struct activation *push(struct guest_thread *thread, uint64_t rsp,
                                      struct path_stretch *site, struct graph_function *function)
{
    ARRAY_RESERVE(thread->activations, thread->activations.count + 1);

    struct activation *activation = &thread->activations.items[thread->activations.count++];
    activation->rsp = rsp;
    activation->caller = thread->place;
    activation->site = site;
    activation->function = function;
    activation->callee = NULL;
    return activation;
}

static void call(struct guest_thread *thread, struct graph_function *function, uint64_t rsp)
{
    struct path_stretch *site = thread->place.skipping ? thread->place.skipping : thread->last;
    struct activation *activation = push(thread, rsp, site, function);

    if (function->is_skipped) {
        thread->place.skipping = site;
        return;
    }

    uint32_t *depth = depth_of(thread, function);
    bool is_deeper = adds_level(thread, activation);
    *depth += is_deeper;
    activation->callee = graph_nodes_level(&thread->process->guest->nodes, function, *depth);
    activation->entered = thread->total;
    thread->place = (struct graph_place){.node = activation->callee};
    if (is_deeper && *depth == 1)
        after_entering(thread, function);
}

static void pop(struct guest_thread *thread)
{
    const struct activation *activation = &thread->activations.items[--thread->activations.count];

    charge_call(thread, activation);
    thread->place = activation->caller;
    if (!activation->function)
        thread->is_collecting = activation->was_collecting;
    else if (activation->callee && adds_level(thread, activation) &&
             !--*depth_of(thread, activation->function))
        after_leaving(thread, activation->function);
}

// The function has not been seen to be called.
static void find_self_in(struct guest_thread *thread, struct graph_function *function)
{
    thread->place =
        (struct graph_place){.node = graph_nodes_level(&thread->process->guest->nodes, function,
                                                       *depth_of(thread, function))};
}

// A jump to another function's entry is a call that ends with the jumper's own.
static void jump(struct guest_thread *thread, const struct path_stretch *stretch, uint64_t rsp)
{
    const struct activation *top = top_of(thread);
    const struct graph_function *from =
        top && top->function ? top->function : thread->place.node->function;

    if (stretch->function != from && (stretch->is_entry || from->is_stub)) {
        rsp = top && top->function ? top->rsp : rsp;
        if (top && from->is_resolver) {
            thread->last = top->site;
            pop(thread);
        }
        call(thread, stretch->function, rsp);
    } else if (thread->transfer == TRANSFER_JUMP && settings_of(thread)->collect_jumps &&
               thread->is_collecting && !thread->place.skipping) {
        stretch_costs_edge(call_graph_costs(thread->graph, thread->place.node, thread->last), NULL,
                           stretch->first->insn)
            ->count++;
    }
}

void activations_arrive(struct guest_thread *thread, const struct path_stretch *stretch,
                        uint64_t rsp)
{
    bool is_call = thread->transfer == TRANSFER_CALL, has_left = false;

    for (; thread->activations.count && top_of(thread)->rsp < rsp + is_call; has_left = true)
        pop(thread);
    if (!thread->place.node)
        find_self_in(thread, stretch->function);
    else if (is_call)
        call(thread, stretch->function, rsp);
    else if (has_left && !stretch->is_entry)
        return;
    else if (thread->transfer == TRANSFER_RETURN && !stretch->is_entry &&
             (!thread->activations.count || !top_of(thread)->function))
        find_self_in(thread, stretch->function);
    else
        jump(thread, stretch, rsp);
}

// Callgrind begins a handler as it does a thread. It outlasts its return, which leads to sigreturn.
void activations_enter_handler(struct guest_thread *thread, uint64_t rsp)
{
    struct activation *activation = push(thread, rsp + sizeof rsp, thread->last, NULL);

    activation->transfer = thread->transfer;
    activation->was_collecting = thread->is_collecting;
    thread->place = (struct graph_place){0};
    thread->transfer = TRANSFER_JUMP;
    thread->is_collecting = settings_of(thread)->collect_atstart;
}

// The handler that a system call with this rsp would end, or NULL.
static const struct activation *handler_at(const struct guest_thread *thread, uint64_t rsp)
{
    for (size_t i = thread->activations.count; i-- && thread->activations.items[i].rsp == rsp;) {
        if (!thread->activations.items[i].function)
            return &thread->activations.items[i];
    }
    return NULL;
}

bool activations_is_sigreturn(const struct guest_thread *thread, uint64_t rsp)
{
    return handler_at(thread, rsp);
}

void activations_end_handler(struct guest_thread *thread, uint64_t rsp)
{
    const struct activation *handler = handler_at(thread, rsp);
    size_t outer = handler - thread->activations.items;

    thread->transfer = handler->transfer;
    thread->last = handler->site;
    thread->open_count = 0;
    while (thread->activations.count > outer)
        pop(thread);
}

void activations_unwind(struct guest_thread *thread)
{
    while (thread->activations.count)
        pop(thread);
    thread->place = (struct graph_place){0};
    thread->transfer = TRANSFER_JUMP;
    thread->is_collecting = settings_of(thread)->collect_atstart;
}

void activations_settle(struct guest_thread *thread, bool is_counted)
{
    ARRAY_FOR_EACH(activation, thread->activations) {
        if (is_counted)
            charge_call(thread, activation);
        activation->entered = thread->total;
    }
}
