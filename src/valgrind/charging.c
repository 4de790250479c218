#include "valgrind/charging.h"

#include "tables/intern.h"
#include "util/hot.h"
#include "valgrind/activations.h"
#include "valgrind/dump.h"

_Static_assert(COST_EVENTS - I1MR == MISS_KINDS && BCM - I1MR == MISS_DIRECTION,
               "misses are in the same order");

// Where an instruction's costs go that are not the same each time.
static struct costs *extra_of(const struct guest_thread *thread, struct path_stretch *stretch,
                              size_t index)
{
    struct path_stretch *skipping = thread->place.skipping;

    return stretch_costs_extra(
        call_graph_costs(thread->graph, thread->place.node, skipping ? skipping : stretch),
        skipping ? skipping->length - 1U : index);
}

static void charge_extra(struct guest_thread *thread, struct path_stretch *stretch, size_t index,
                         const struct costs *costs)
{
    costs_add(extra_of(thread, stretch, index), costs);
    costs_add(&thread->total, costs);
}

// They are all of the thread's last stretch.
static void charge_misses(void *user)
{
    struct guest_thread *thread = user;
    struct miss_log *log = &thread->process->guest->misses;

    for (size_t i = 0; i < log->count; i++) {
        size_t kind = log->entries[i] % MISS_KINDS, index = thread->last->length - 1;

        while (miss_entry(thread->last->first[index].insn, kind) != log->entries[i])
            index--;
        extra_of(thread, thread->last, index)->of[I1MR + kind]++;
        thread->total.of[I1MR + kind]++;
    }
    log->count = 0;
}

void charging_init(struct guest *guest)
{
    guest->simulator = (struct simulator){&guest->settings->models, .log = &guest->misses,
                                          .make_room = charge_misses};
}

static void run_work(struct guest *guest, struct guest_thread *thread, struct path_stretch *stretch,
                     const uint64_t *record)
{
    struct costs costs = stretch_work_costs(guest->settings, stretch, record);
    struct work_span span = {stretch->first, 0, record[stretch->first->work],
                             stretch->is_unfinished};

    if (costs.of[IR] > 1) // each round is a block
        thread->process->blocks += costs.of[IR] - 1;
    if (thread->is_collecting)
        charge_extra(thread, stretch, 0, &costs);
    if (stretch->steps)
        simulator_run_work(&guest->simulator, stretch->steps, record, &span, thread->is_collecting);
}

static inline void add_fixed(struct costs *restrict sum, const uint64_t *restrict fixed)
{
    for (size_t i = 0; i < FIXED_EVENTS; i++)
        sum->of[i] += fixed[i];
}

static inline void charge_run(struct guest_thread *thread, struct path_stretch *stretch)
{
    add_fixed(&thread->total, stretch->fixed);
    if (!thread->place.skipping) {
        call_graph_costs(thread->graph, thread->place.node, stretch)->runs++;
        return;
    }

    add_fixed(extra_of(thread, stretch, 0), stretch->fixed);
}

static uint64_t rsp_at(const struct path_instr *instr, const uint64_t *record)
{
    return record[instr->rsp.word[0]] + instr->rsp.offset;
}

// No block follows that of sigreturn within the handler, so Callgrind never counts it.
static void pass_syscall(struct guest_thread *thread, uint64_t rsp)
{
    struct open_block block;

    thread->transfer = TRANSFER_NONE;
    if (activations_is_sigreturn(thread, rsp)) {
        charging_take_block(thread, &block, false);
        activations_end_handler(thread, rsp);
    }
}

static inline void run_stretch(struct guest *guest, struct guest_thread *thread,
                               struct path_stretch *stretch, const uint64_t *record)
{
    // Most indirect jumps are a switch's, and change nothing.
    if (thread->transfer && !activations_stay(thread, stretch, rsp_at(stretch->first, record)))
        activations_arrive(thread, stretch, rsp_at(stretch->first, record));
    thread->last = stretch;
    thread->transfer = stretch->transfer;
    if (stretch->last_block || thread->has_ended_block || thread->open_count == MOST_OPEN_STRETCHES)
        thread->open_count = 0;
    thread->has_ended_block = stretch->ends_block;
    thread->open[thread->open_count++] = stretch;
    thread->process->blocks += stretch->block_count;
    if (RARELY(stretch->has_work)) {
        run_work(guest, thread, stretch, record);
    } else {
        if (thread->is_collecting)
            charge_run(thread, stretch);
        if (stretch->steps)
            simulator_run(&guest->simulator, stretch->steps, record, thread->is_collecting);
    }
    if (guest->misses.count)
        charge_misses(thread);
    if (RARELY(stretch->transfer == TRANSFER_SYSCALL))
        pass_syscall(thread, rsp_at(&stretch->first[stretch->length - 1], record));
}

// A request's instructions come one by one, count as one, and end a basic block.
static void pass_request(struct guest_thread *thread)
{
    if (--thread->request_left < REQUEST_INSTRUCTIONS - 1 && thread->process->is_instrumented &&
        thread->is_collecting)
        charge_extra(thread, thread->last, 0, &(struct costs){{[IR] = -1}});
    thread->has_ended_block = !thread->request_left;
}

void charging_run(struct guest_thread *thread, const uint64_t *words, size_t count)
{
    struct guest_process *process = thread->process;
    struct guest *guest = process->guest;
    const uint64_t every = guest->settings->dump_every_bb, *end = words + count;
    const struct path *path;

    guest->simulator.core = thread->core;
    guest->simulator.user = thread;
    for (; process->is_instrumented && (path = path_of(guest->stretches.paths, words, end));
         words += path->words) {
        struct path_stretch *stretch = stretches_of(&guest->stretches, path);

        do
            run_stretch(guest, thread, stretch, words);
        while (!stretch++->ends_path);
        if (RARELY(every) && process->blocks - process->dumped_blocks >= every)
            dump_part(process, NULL, intern_printf("--dump-every-bb=%lu", every));
    }
    if (thread->request_left)
        pass_request(thread);
}

// Of the `silent` instructions at its end, only the misses count.
static void list_block(const struct guest_thread *thread, struct open_block *block, size_t silent)
{
    static const struct costs none;
    const struct settings *settings = thread->process->guest->settings;

    block->count = 0;
    for (size_t i = 0; i < thread->open_count; i++) {
        struct path_stretch *stretch = thread->open[i];
        bool is_silent = i + silent >= thread->open_count;

        for (size_t index = stretch->last_block; index < stretch->length; index++) {
            if (!is_silent)
                block->count %= MOST_BLOCK_INSTRS;
            block->instrs[block->count++] = (struct open_instr){
                stretch, index,
                .costs =
                    is_silent ? none : instruction_costs(settings, stretch->first[index].insn->op)};
        }
    }
}

// Every run of a request's block ends here, so its misses are all this run's.
void charging_take_block(struct guest_thread *thread, struct open_block *block, bool is_request)
{
    const struct settings *settings = thread->process->guest->settings;

    list_block(thread, block, is_request ? REQUEST_INSTRUCTIONS - 1 : 0);
    if (thread->place.skipping || !thread->process->is_instrumented ||
        (!thread->is_collecting && settings->models.caches))
        block->count = 0;
    for (size_t i = 0; i < block->count && thread->is_collecting; i++) {
        struct open_instr *instr = &block->instrs[i];
        struct costs *extra = extra_of(thread, instr->stretch, instr->index);

        for (size_t event = FIXED_EVENTS; event < COST_EVENTS; event++)
            instr->costs.of[event] = extra->of[event];
        costs_subtract(extra, &instr->costs);
        costs_subtract(&thread->total, &instr->costs);
        costs_add(&thread->graph->withheld, &instr->costs);
    }
}

// Simulated costs are in the block's own counters, which are written if it has ever been counted.
void charging_end_thread(struct guest_thread *thread)
{
    const struct settings *settings = thread->process->guest->settings;
    struct open_block block;

    if (!thread->open_count ||
        thread->last->first[thread->last->length - 1].insn->op->branch != XTRACE_SYSCALL ||
        !thread->is_collecting)
        return;

    uint64_t runs = call_graph_costs(thread->graph, thread->place.node, thread->last)->runs;
    if (runs == 1 || (runs && !settings->models.caches))
        charging_take_block(thread, &block, false);
}

void charging_put_block(struct guest_thread *thread, const struct open_block *block)
{
    for (size_t i = 0; i < block->count && thread->is_collecting; i++) {
        charge_extra(thread, block->instrs[i].stretch, block->instrs[i].index,
                     &block->instrs[i].costs);
        costs_subtract(&thread->graph->withheld, &block->instrs[i].costs);
    }
}
