#include "engine/journal.h"

#include <x86intrin.h>

#include "util/clock.h"

// Translated code reads the time stamp counter, which is scaled by how it has run against the
// clock.
static struct {
    uint64_t first_count, first_time;
    double nanoseconds_per_count;
} scale;

static void update_scale(void)
{
    uint64_t count = __rdtsc(), time = clock_nanoseconds(CLOCK_REALTIME);

    if (!scale.first_count) {
        scale.first_count = count;
        scale.first_time = time;
    } else if (count > scale.first_count && time > scale.first_time) {
        scale.nanoseconds_per_count =
            (double)(time - scale.first_time) / (double)(count - scale.first_count);
    }
}

static uint64_t time_of(struct thread *thread, uint64_t count)
{
    double elapsed = (double)(int64_t)(count - scale.first_count) * scale.nanoseconds_per_count;
    uint64_t time = scale.first_time + (uint64_t)(int64_t)elapsed;

    if (time > thread->journal.latest_time)
        thread->journal.latest_time = time;
    return thread->journal.latest_time;
}

static void convert_times(struct thread *thread, uint64_t *passage, const uint64_t *end)
{
    bool updated = false;

    for (const struct route *route; (route = route_of(passage, end)); passage += route->words) {
        if (!route->is_timed)
            continue;
        if (!updated)
            update_scale();
        updated = true;
        for (unsigned word = 1; word < route->words; word++) {
            if (source_is_time(route->sources[word].kind))
                passage[word] = time_of(thread, passage[word]);
        }
    }
}

static void deliver(struct thread *thread, uint64_t *words, size_t count, bool has_times,
                    bool stepped)
{
    const struct sink *sink = thread->process->run->sink;

    if (!sink->passages)
        return;
    if (has_times)
        convert_times(thread, words, words + count);
    sink->passages(sink->user, thread->record, words, count, stepped);
}

unsigned journal_probes(const struct run *run, struct code *code)
{
    if (!code->probes_known && journal_is_kept(run) && run->sink->probes)
        code->probes = run->sink->probes(run->sink->user, code_record(code));
    code->probes_known = true;
    return code->probes;
}

const struct route *journal_route(const struct run *run, const struct route_leg *legs, size_t count,
                                  bool unfinished)
{
    bool wanted = count && run->sink->detail >= DETAIL_PATH;

    for (size_t i = 0; i < count && !wanted; i++)
        wanted = legs[i].probes;
    return wanted ? route_intern(legs, count, unfinished, run->sink->detail == DETAIL_ADDRESSES)
                  : NULL;
}

static const struct route *route_of_one(const struct thread *thread, bool taken, bool unfinished)
{
    const struct run *run = thread->process->run;
    struct code *code = thread->journal.code;
    struct route_leg leg = {
        .insn = code_record(code), .probes = journal_probes(run, code), .taken = taken};

    return journal_route(run, &leg, 1, unfinished);
}

static uint64_t value_before(const struct thread *thread, const struct source *source,
                             const struct cpu_state *cpu)
{
    switch (source->kind) {
    case SOURCE_REGISTER:
        return cpu->general[source->which];
    case SOURCE_FS_BASE:
        return cpu->fs_base;
    case SOURCE_ADDRESS:
        return evaluate_address(thread->journal.code->insn.op, source->which, source->lane, cpu);
    case SOURCE_CALLER:
        return memory_word(&thread->process->space->memory, cpu->general[RSP]);
    case SOURCE_TIME:
    case SOURCE_CALL_TIME:
        return __rdtsc();
    case SOURCE_CALL_NUMBER:
        return cpu->general[RAX];
    default:
        return 0;
    }
}

static bool has_done_work(const struct outcome *outcome)
{
    return outcome->rounds || outcome->lanes;
}

void journal_begin(struct thread *thread, struct code *code)
{
    struct journal *journal = &thread->journal;

    if (!journal_is_kept(thread->process->run) ||
        (journal->code == code && !journal->outcome.completed && has_done_work(&journal->outcome)))
        return;
    journal_flush(thread);
    journal->code = code;
    journal->stepped = true;

    const struct route *route = code ? route_of_one(thread, false, false) : NULL;
    if (!route) {
        journal->code = NULL;
        return;
    }

    struct cpu_state cpu = registers_to_cpu_state(&thread->regs);
    struct vector_state vectors;
    if (code_shape(code)->kind == SHAPE_GATHER) {
        vectors = (struct vector_state){0};
        tracee_get_vectors(thread->tid, &vectors);
        cpu.vectors = &vectors;
    }
    cpu.rip = code->insn.address;
    journal->downward = cpu.rflags & DIRECTION_FLAG;
    for (unsigned word = 1; word < route->words; word++)
        journal->words[word] = value_before(thread, &route->sources[word], &cpu);
}

void journal_end(struct thread *thread, const struct outcome *outcome)
{
    struct journal *journal = &thread->journal;
    struct outcome earlier = journal->outcome;

    if (!journal->code)
        return;
    journal->outcome = *outcome;
    journal->outcome.rounds += earlier.rounds;
    journal->outcome.lanes |= earlier.lanes;
    // A system call counts at its entry, but the time of its return is still to come.
    if (outcome->completed && !(journal->code->probes & PROBE_CALL))
        journal_flush(thread);
}

void journal_call(struct thread *thread, struct code *code, uint64_t number, uint64_t began)
{
    struct journal *journal = &thread->journal;

    journal_begin(thread, code);
    if (!journal->code)
        return;

    const struct route *route = route_of_one(thread, false, false);
    for (unsigned word = 1; word < route->words; word++) {
        if (route->sources[word].kind == SOURCE_CALL_NUMBER)
            journal->words[word] = number;
        else if (route->sources[word].kind == SOURCE_CALL_TIME)
            journal->words[word] = began;
    }
    journal->stepped = false;
    journal->outcome.completed = true;
    journal_flush(thread);
}

static void fill_after(struct journal *journal, const struct route *route)
{
    const struct outcome *outcome = &journal->outcome;

    journal->words[0] = route->number;
    for (unsigned word = 1; word < route->words; word++) {
        enum source_kind kind = route->sources[word].kind;

        if (kind == SOURCE_LANES)
            journal->words[word] = outcome->lanes;
        else if (kind == SOURCE_RETURN_TIME)
            journal->words[word] = __rdtsc();
        else if (kind == SOURCE_ROUNDS)
            journal->words[word] = outcome->rounds;
        else if (kind == SOURCE_DOWNWARD)
            journal->words[word] = journal->downward && outcome->rounds;
        else if (kind == SOURCE_TARGET)
            journal->words[word] = outcome->next;
    }
}

void journal_flush(struct thread *thread)
{
    struct journal *journal = &thread->journal;
    const struct outcome *outcome = &journal->outcome;

    if (journal->code && (outcome->completed || has_done_work(outcome))) {
        const struct route *route = route_of_one(thread, outcome->taken, !outcome->completed);

        fill_after(journal, route);
        deliver(thread, journal->words, route->words, route->is_timed, journal->stepped);
    }
    journal->code = NULL;
    journal->outcome = (struct outcome){0};
}

void journal_passages(struct thread *thread, uint64_t *words, size_t count, bool has_times)
{
    if (count)
        deliver(thread, words, count, has_times, false);
}

void journal_notice(struct thread *thread, enum notice_kind kind, struct thread *parent,
                    uint64_t stack)
{
    const struct run *run = thread->process->run;
    struct notice notice = {kind, thread->record, parent ? parent->record : NULL, stack,
                            .shares_memory =
                                parent && parent->process->space == thread->process->space};

    thread->journal.started |= kind == NOTICE_THREAD_START;
    if (!run->sink->notice || !journal_is_kept(run) || !thread->journal.started)
        return;
    if (!scale.first_count)
        update_scale();
    journal_flush(parent ? parent : thread);
    run->sink->notice(run->sink->user, &notice);
}

void journal_area(struct thread *thread, struct area area)
{
    const struct sink *sink = thread->process->run->sink;

    if (!thread->journal.started || !sink->notice)
        return;
    journal_flush(thread);
    sink->notice(sink->user, &(struct notice){NOTICE_AREA, thread->record, .area = area});
}

bool journal_new_image(struct thread *thread)
{
    struct journal *journal = &thread->journal;
    struct maps *maps = &thread->process->space->memory.maps;

    if (!journal_is_kept(thread->process->run) || (journal->started && !journal->has_new_image))
        return false;
    journal->has_new_image = false;
    maps_refresh(maps);

    const struct mapping *stack = maps_find(maps, thread->regs.rsp);
    journal_notice(thread, journal->started ? NOTICE_EXEC : NOTICE_THREAD_START, NULL,
                   stack ? stack->end : thread->regs.rsp);
    return true;
}
