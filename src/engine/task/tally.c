#include "engine/task/tally.h"

#include "decode/masks.h"
#include "decode/op.h"
#include "engine/code/decline.h"
#include "engine/code/virtual_time.h"
#include "engine/task/path_log.h"
#include "engine/task/task.h"
#include "engine/task/template_sums.h"
#include "symbols/symbols.h"
#include "util/message.h"

static void warn_of_undecoded(struct run *run, const struct xtrace_insn *insn)
{
    if (run->warned_of_undecoded)
        return;
    run->warned_of_undecoded = true;

    char *place = symbols_describe(insn);
    message_warning("no decoder knows the instruction at %#lx, %s; such instructions are counted, "
                    "but not their registers or accesses",
                    insn->address, place);
    free(place);
}

static void deliver(struct thread *thread, struct code *code, struct xtrace_tally *tally,
                    bool stepped)
{
    struct run *run = thread->process->run;

    if (!run->sink->tally)
        return;
    run->instructions += tally->executions;
    if (sink_takes_tallies(run->sink) && run->sink->sum &&
        template_sums_add(&run->sums, code, tally))
        return;
    tally->insn = code_insn(code);
    tally->thread = thread->record;
    if (tally->insn->op->undecoded)
        warn_of_undecoded(run, tally->insn);
    if (sink_takes_tallies(run->sink))
        run->sink->tally(run->sink->user, tally, stepped);
}

void tally_step(struct thread *thread, struct code *code, const struct outcome *outcome)
{
    struct xtrace_tally tally = {
        .executions = outcome->completed,
        .taken = outcome->taken,
        .rounds = outcome->rounds,
        .idle = code_insn(code)->op->repeats && outcome->completed && !outcome->rounds,
    };

    if (outcome->completed)
        thread->budget.left -= virtual_cost(code);
    if (!op_is_masked(code_insn(code)->op))
        tally.lanes = __builtin_popcountll(outcome->lanes);
    else if (outcome->completed)
        mask_count(outcome->lanes, &tally.active_lanes, &tally.empty_masks);

    if (tally.executions || tally.rounds || tally.lanes)
        deliver(thread, code, &tally, true);
    template_sums_deliver(&thread->process->run->sums, thread->process->run->sink, thread->record,
                          true);
    path_log_end(thread, outcome);
}

void tally_cached(struct thread *thread, struct code *code, struct xtrace_tally *tally)
{
    if (tally->executions || tally->rounds || tally->idle || tally->lanes || tally->active_lanes ||
        tally->empty_masks)
        deliver(thread, code, tally, false);
}

void tally_flush(struct thread *thread)
{
    template_sums_deliver(&thread->process->run->sums, thread->process->run->sink, thread->record,
                          false);
}

void tally_explain_steps(const struct run *run)
{
    // About a tenth of a second of stepping, or a hundredth of a short run.
    enum { MANY_STEPS = 10000, FEW_STEPS = 1000 };
    uint64_t total = 0;
    unsigned main_reason = 0;

    for (unsigned reason = 0; reason < DECLINE_COUNT; reason++) {
        if (reason == DECLINE_BUDGET) // which is the price of --repeatable, and nothing to remedy
            continue;
        total += run->stats.steps[reason];
        if (run->stats.steps[reason] > run->stats.steps[main_reason])
            main_reason = reason;
    }
    if (total > MANY_STEPS || (total > FEW_STEPS && total > run->instructions / 100))
        message_note("%lu single steps slowed the run, mostly because %s", total,
                     main_reason == DECLINE_NO_MEMORY ? run->why_no_memory
                                                      : decline_reason(main_reason));
}
