#include "engine/task/path_log.h"

#include <x86intrin.h>

#include "engine/code/virtual_time.h"
#include "engine/task/observer.h"
#include "engine/task/value_log.h"
#include "util/clock.h"

static void update_scale(struct time_scale *scale)
{
    uint64_t count = __rdtsc(), time = clock_nanoseconds(CLOCK_REALTIME);

    if (!scale->first_count) {
        scale->first_count = count;
        scale->first_time = time;
    } else if (count > scale->first_count && time > scale->first_time) {
        scale->nanoseconds_per_count =
            (double)(time - scale->first_time) / (double)(count - scale->first_count);
    }
}

static uint64_t time_stamp(const struct thread *thread)
{
    return thread->process->run->codes->is_repeatable ? thread_virtual_time(thread) : __rdtsc();
}

static uint64_t time_of(struct thread *thread, uint64_t count)
{
    if (thread->process->run->codes->is_repeatable)
        return VIRTUAL_EPOCH + count;

    const struct time_scale *scale = &thread->process->run->time_scale;
    double elapsed = (double)(int64_t)(count - scale->first_count) * scale->nanoseconds_per_count;
    uint64_t time = scale->first_time + (uint64_t)(int64_t)elapsed;

    if (time > thread->path_log.latest_time)
        thread->path_log.latest_time = time;
    return thread->path_log.latest_time;
}

void path_log_convert_times(struct thread *thread, uint64_t *record, const uint64_t *enough,
                            const uint64_t *end)
{
    const struct path_table *paths = &thread->process->run->sink->inventory->paths;
    bool updated = false;

    for (size_t words; record < enough; record += words) {
        const struct path *path = path_of(paths, record, end);

        if (!path && *record != NAME_RECORD)
            return;
        words = path ? path->words : NAME_RECORD_WORDS;
        if (!path || !path->is_timed)
            continue;
        if (!updated)
            update_scale(&thread->process->run->time_scale);
        updated = true;
        for (unsigned word = 1; word < path->words; word++) {
            if (source_is_time(path->sources[word].kind) && record[word])
                record[word] = time_of(thread, record[word]);
        }
    }
}

static void deliver(struct thread *thread, uint64_t *words, size_t count, bool has_times,
                    bool stepped)
{
    struct run *run = thread->process->run;
    const struct sink *sink = run->sink;

    if (!sink->records)
        return;

    enum phase before = stats_switch(&run->stats, PHASE_COUNTING);
    if (has_times)
        path_log_convert_times(thread, words, words + count, words + count);
    sink->records(sink->user, thread->record, words, count, stepped);
    stats_switch(&run->stats, before);
}

static const struct path *path_of_one(const struct thread *thread, bool taken, bool unfinished)
{
    const struct run *run = thread->process->run;
    struct code *code = thread->path_log.code;
    struct path_instr instr = {
        .insn = code_insn(code), .probes = code_probes(code, run->sink), .taken = taken};

    instr.probes |= run->sink->wants_clock ? PROBE_CLOCK : 0;
    return sink_path(run->sink, &instr, 1, unfinished);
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
        return evaluate_address(thread->path_log.code->insn.op, source->which, source->lane, cpu);
    case SOURCE_CALLER:
        return memory_word(&thread->process->space->memory, cpu->general[RSP]);
    case SOURCE_TIME:
    case SOURCE_SYSCALL_TIME:
        return time_stamp(thread);
    case SOURCE_SYSCALL_NUMBER:
        return cpu->general[RAX];
    case SOURCE_CLOCK:
        return thread->path_log.clock;
    default:
        return 0;
    }
}

static bool has_done_work(const struct outcome *outcome)
{
    return outcome->rounds || outcome->lanes;
}

void path_log_begin(struct thread *thread, struct code *code)
{
    struct path_log *path_log = &thread->path_log;

    if (!sink_takes_records(thread->process->run->sink) ||
        (path_log->code == code && !path_log->outcome.completed &&
         has_done_work(&path_log->outcome)))
        return;
    path_log_flush(thread);
    path_log->code = code;
    path_log->stepped = true;

    const struct path *path = code ? path_of_one(thread, false, false) : NULL;
    if (!path) {
        path_log->code = NULL;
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
    path_log->has_stepped_entry |= path->instrs->probes & PROBE_ENTRY;
    path_log->downward = cpu.rflags & DIRECTION_FLAG;
    for (unsigned word = 1; word < path->words; word++)
        path_log->words[word] = value_before(thread, &path->sources[word], &cpu);
    if (path->value_count)
        value_log_before(thread, path, 0,
                         cpu.vectors ? evaluate_active_lanes(code->insn.op, &cpu) : 0,
                         path_log->words);
}

static void fill_after(struct thread *thread, const struct path *path)
{
    struct path_log *path_log = &thread->path_log;
    const struct outcome *outcome = &path_log->outcome;

    path_log->words[0] = path->number;
    for (unsigned word = 1; word < path->words; word++) {
        enum source_kind kind = path->sources[word].kind;

        if (kind == SOURCE_LANES)
            path_log->words[word] = outcome->lanes;
        else if (kind == SOURCE_RETURN_TIME)
            path_log->words[word] = time_stamp(thread);
        else if (kind == SOURCE_ROUNDS)
            path_log->words[word] = outcome->rounds;
        else if (kind == SOURCE_DOWNWARD)
            path_log->words[word] = path_log->downward && outcome->rounds;
        else if (kind == SOURCE_TARGET)
            path_log->words[word] = outcome->next;
    }
}

static void take_results(struct thread *thread, const struct outcome *outcome)
{
    const struct step_observer *observer = thread->process->run->sink->observer;
    const struct path *path = path_of_one(thread, outcome->taken, false);

    value_log_after(thread, outcome->regs ? *outcome->regs : thread->regs, path, 0,
                    thread->path_log.words);
    if (observer && outcome->regs && outcome->completed) {
        fill_after(thread, path);
        observer->recorded(observer->user, thread, path, thread->path_log.words);
    }
}

void path_log_end(struct thread *thread, const struct outcome *outcome)
{
    struct path_log *path_log = &thread->path_log;
    struct outcome earlier = path_log->outcome;

    if (!path_log->code)
        return;
    path_log->outcome = *outcome;
    path_log->outcome.rounds += earlier.rounds;
    path_log->outcome.lanes |= earlier.lanes;
    // Of a scatter, the register with its values counts as a result.
    if (sink_takes_values(thread->process->run->sink) && (outcome->completed || outcome->lanes))
        take_results(thread, outcome);
    // A system call counts at its entry, but the time of its return is still to come.
    if (outcome->completed && !(path_log->code->probes & PROBE_SYSCALL))
        path_log_flush(thread);
}

void path_log_syscall(struct thread *thread, struct code *code, uint64_t number, uint64_t began)
{
    struct path_log *path_log = &thread->path_log;

    path_log_begin(thread, code);
    if (!path_log->code)
        return;

    const struct path *path = path_of_one(thread, false, false);
    for (unsigned word = 1; word < path->words; word++) {
        if (path->sources[word].kind == SOURCE_SYSCALL_NUMBER)
            path_log->words[word] = number;
        else if (path->sources[word].kind == SOURCE_SYSCALL_TIME)
            path_log->words[word] = began;
    }
    path_log->stepped = false;
    path_log->outcome.completed = true;
    path_log_flush(thread);
}

void path_log_flush(struct thread *thread)
{
    struct path_log *path_log = &thread->path_log;
    const struct outcome *outcome = &path_log->outcome;

    if (path_log->code && (outcome->completed || has_done_work(outcome))) {
        const struct path *path = path_of_one(thread, outcome->taken, !outcome->completed);

        path_log->owes_record = false;
        fill_after(thread, path);
        value_log_strings(thread, path, path_log->words);
        deliver(thread, path_log->words, path->words, path->is_timed, path_log->stepped);
    }
    path_log->code = NULL;
    path_log->outcome = (struct outcome){0};
}

void path_log_mark(struct thread *thread, struct mark mark)
{
    const struct sink *sink = thread->process->run->sink;

    path_log_flush(thread);
    sink->notice(sink->user, &(struct notice){NOTICE_MARK, thread->record, .mark = mark,
                                              .clock = thread->path_log.clock});
}

// Delivers the path records from `*start` up to `end`, and moves `*start` there.
static void deliver_up_to(struct thread *thread, uint64_t **start, uint64_t *end, bool has_times)
{
    if (end > *start)
        deliver(thread, *start, end - *start, has_times, false);
    *start = end;
}

static const struct code *code_at(const struct path *path, size_t index)
{
    return CONTAINER_OF(path->instrs[index].insn, struct code, insn);
}

void path_log_records(struct thread *thread, uint64_t *words, size_t count, bool has_times)
{
    const struct run *run = thread->process->run;
    char *name = thread->path_log.region_name;
    uint64_t *start = words, *end = words + count;

    while (run->has_region_marks && words < end) {
        const struct path *path = path_of(&run->sink->inventory->paths, words, end);

        if (!path && (*words != NAME_RECORD || end - words < NAME_RECORD_WORDS))
            break;
        if (!path) {
            deliver_up_to(thread, &start, words, has_times);
            memcpy(name, words + 1, NAME_RECORD_TEXT - 1);
            start = words += NAME_RECORD_WORDS;
            continue;
        }
        if (code_region_mark(code_at(path, 0)) == ENDS_REGION) {
            deliver_up_to(thread, &start, words, has_times);
            path_log_mark(thread, (struct mark){.kind = MARK_END});
        }
        words += path->words;
        if (code_begins_region(code_at(path, path->instr_count - 1))) {
            deliver_up_to(thread, &start, words, has_times);
            path_log_mark(thread, (struct mark){MARK_BEGIN, .text = name});
        }
    }
    deliver_up_to(thread, &start, end, has_times);
}

void path_log_notice(struct thread *thread, enum notice_kind kind, struct thread *parent,
                     uint64_t stack)
{
    struct run *run = thread->process->run;
    struct notice notice = {kind,
                            thread->record,
                            parent ? parent->record : NULL,
                            stack,
                            .shares_memory =
                                parent && parent->process->space == thread->process->space,
                            .lives_on = thread->process->leaving,
                            .signal = kind == NOTICE_HANDLER ? thread->delivering : 0,
                            .clock = thread->path_log.clock};

    thread->path_log.started |= kind == NOTICE_THREAD_START;
    if (!run->sink->notice || !sink_takes_records(run->sink) || !thread->path_log.started)
        return;
    if (!run->time_scale.first_count)
        update_scale(&run->time_scale);
    path_log_flush(parent ? parent : thread);
    thread->path_log.owes_record = run->sink->wants_clock;
    run->sink->notice(run->sink->user, &notice);
}

void path_log_area(struct thread *thread, struct area area)
{
    const struct sink *sink = thread->process->run->sink;

    if (!thread->path_log.started || !sink->notice)
        return;
    path_log_flush(thread);
    sink->notice(sink->user, &(struct notice){NOTICE_AREA, thread->record, .area = area});
}

void path_log_frame(struct thread *thread, uint64_t stack, uint64_t address)
{
    const struct sink *sink = thread->process->run->sink;

    sink->notice(sink->user, &(struct notice){NOTICE_FRAME, thread->record, .stack = stack,
                                              .address = address});
}

bool path_log_new_image(struct thread *thread)
{
    struct path_log *path_log = &thread->path_log;
    struct maps *maps = &thread->process->space->memory.maps;

    if (!sink_takes_records(thread->process->run->sink) ||
        (path_log->started && !path_log->has_new_image))
        return false;
    path_log->owes_frames =
        thread->process->run->sink->wants_frames && thread->was_running && !path_log->has_new_image;
    path_log->has_new_image = false;
    maps_refresh(maps);

    const struct mapping *stack = maps_find(maps, thread->regs.rsp);
    path_log_notice(thread, path_log->started ? NOTICE_EXEC : NOTICE_THREAD_START, NULL,
                    stack ? stack->end : thread->regs.rsp);
    return true;
}
