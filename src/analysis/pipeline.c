#include "analysis/pipeline.h"

#include "analysis/places/places.h"
#include "analysis/value_events.h"
#include "analysis/wants.h"
#include "decode/idioms.h"
#include "decode/masks.h"
#include "models/conventions.h"
#include "util/hot.h"

// What may have to be done with a piece, besides counting it.
enum feature {
    FEATURE_FUNCTIONS = 1 << 0,
    FEATURE_SYNCS = 1 << 1,
    FEATURE_PATTERNS = 1 << 2,
    FEATURE_LINE_FILTER = 1 << 3,
    FEATURE_RECORD_SINK = 1 << 4,
    FEATURE_MODELS = 1 << 5,
    FEATURE_BRANCHES = 1 << 6,
    ALL_FEATURES = (1 << 7) - 1
};

enum {
    PLAIN_ROLES =
        ROLE_ENTRY | ROLE_LEAVES | ROLE_RESULT | ROLE_SYNC_ENTRY | ROLE_SYNC_RETURN | ROLE_FUTEX
};

static unsigned features_of(const struct pipeline *pipeline)
{
    bool patterns = pipeline->planner.wants & (WANTS_ACCESSES | WANTS_INSTRUCTIONS);

    if (pipeline->batch.values)
        return ALL_FEATURES;
    return (pipeline->selection->functions.count ? FEATURE_FUNCTIONS : 0) |
           (pipeline->role_finder.syncs ? FEATURE_SYNCS : 0) |
           (pipeline->planner.models ? FEATURE_MODELS : 0) |
           (pipeline->batch.line_filter                    ? FEATURE_LINE_FILTER
            : wants_only_branches(pipeline->planner.wants) ? FEATURE_BRANCHES
            : patterns                                     ? FEATURE_PATTERNS
                                                           : 0) |
           (pipeline->record_joiner.record_sink ? FEATURE_RECORD_SINK : 0);
}

// Counts a piece that has passed every filter. `features` is a constant, and may hold too many.
HOT void take(struct pipeline *pipeline, struct thread_position *position, struct piece *piece,
              const uint64_t *record, unsigned features)
{
    struct batch *batch = &pipeline->batch;

    piece_counts_count(&pipeline->piece_counts, piece);
    if (features & FEATURE_SYNCS && piece->roles & ROLE_SYNC_ENTRY)
        sync_calls_enter(&position->calls, &pipeline->role_finder, batch, piece, record);
    if (features & FEATURE_LINE_FILTER && batch->line_filter)
        batch_add_new_lines(batch, piece, record);
    else if (features == FEATURE_BRANCHES || (features & FEATURE_BRANCHES && piece->branches))
        batch_add_branches(batch, piece, record);
    else if (features == ALL_FEATURES && batch->values)
        value_events_piece(batch, piece, record);
    else if (features & FEATURE_PATTERNS)
        batch_add_piece(batch, piece, record);
    if (features & FEATURE_SYNCS && piece->roles & ROLE_SYNC_RETURN && position->calls.count)
        sync_calls_return(&position->calls, batch, piece, record);
    if (features & FEATURE_SYNCS && RARELY(piece->roles & ROLE_FUTEX) && position->calls.count)
        sync_calls_note_wait(&position->calls, piece, record);
    if (features & FEATURE_RECORD_SINK && pipeline->record_joiner.record_sink)
        record_joiner_add_piece(&pipeline->record_joiner, piece, record);
}

// The same for a piece with ROLE_WORK. Under --rep=each, only the rounds from `first` up to `end`.
static void take_work(struct pipeline *pipeline, struct piece *piece, const uint64_t *record,
                      uint64_t first, uint64_t end)
{
    uint64_t work = record[piece->first->mask ? piece->first->mask : piece->first->work];

    if (!pipeline->rep_each || !work || !piece->first->insn->op->repeats)
        end = work;
    piece_counts_count(&pipeline->piece_counts, piece);
    if (piece->first->insn->op->repeats) {
        piece->recent.work += end - first;
        piece->recent.idle += !work && !piece_is_unfinished(piece);
        batch_add_rounds(&pipeline->batch, piece, record, first, end, pipeline->rep_each);
    } else {
        mask_count(work, &piece->recent.work, &piece->recent.idle);
        batch_add_lanes(&pipeline->batch, piece, record);
    }
    if (pipeline->record_joiner.record_sink && end - first == work)
        record_joiner_add_piece(&pipeline->record_joiner, piece, record);
    else if (pipeline->record_joiner.record_sink)
        record_joiner_add_rounds(&pipeline->record_joiner, piece, record, first, end);
}

// Takes the models, if any, through a piece; or through its rounds from `first` up to `end`, as
// take_work does. They see what is not counted too, and so stay warm.
static void simulate(struct pipeline *pipeline, const struct piece *piece, const uint64_t *record,
                     uint64_t first, uint64_t end, bool counted)
{
    if (!piece->model_steps)
        return;
    if (!piece->first->work) {
        simulator_run(&pipeline->simulator, piece->model_steps, record, counted);
        return;
    }

    uint64_t work = record[piece->first->work];
    struct work_span span = {piece->first, first, pipeline->rep_each && work ? end : work,
                             piece_is_unfinished(piece)};
    simulator_run_work(&pipeline->simulator, piece->model_steps, record, &span, counted);
}

// How many instructions the piece counts as in this path record.
static uint64_t length_of(const struct pipeline *pipeline, const struct piece *piece,
                          const uint64_t *record)
{
    if (!(piece->roles & ROLE_WORK))
        return piece->weight;
    if (pipeline->rep_each && piece->first->insn->op->repeats && record[piece->first->work])
        return record[piece->first->work];
    return !piece_is_unfinished(piece);
}

static bool is_counting(const struct pipeline *pipeline, const struct thread_position *position)
{
    return (position->stacks.inside || position->in_inlined) && position_is_marked(position) &&
           pipeline->window.phase == WINDOW_OPEN;
}

void pipeline_flush_events(struct pipeline *pipeline)
{
    const struct piece_counts *piece_counts = &pipeline->piece_counts;

    batch_flush(&pipeline->batch);
    if (piece_counts->by_stack)
        dispatcher_take_growth(pipeline->batch.dispatcher,
                               stack_tree_node(piece_counts->by_stack, piece_counts->node)->costs +
                                   1);
}

// Charges instructions that are about to be taken to a call stack.
static void charge(struct pipeline *pipeline, struct walk *walk, uint32_t node,
                   uint64_t instructions)
{
    stack_tree_node(&walk->shared->live, node)->costs[0] += instructions;
    if (pipeline->piece_counts.by_stack && pipeline->piece_counts.node != node) {
        if (pipeline->planner.wants)
            pipeline_flush_events(pipeline);
        piece_counts_move_to(&pipeline->piece_counts, node);
    }
}

// What a convention of Valgrind's adds to the length of a string instruction.
static uint64_t last_tests_of(const struct pipeline *pipeline, const struct piece *piece,
                              const uint64_t *record)
{
    if (!(piece->roles & ROLE_WORK) || !piece->first->insn->op->repeats ||
        piece_is_unfinished(piece))
        return 0;
    return convention_last_tests(pipeline->simulator.settings->convention,
                                 &(struct xtrace_tally){piece->first->insn, .executions = 1,
                                                        .idle = !record[piece->first->work]});
}

// Takes as much of a piece as passes the regions, the code filter and the window.
static void offer(struct pipeline *pipeline, struct thread_position *position, struct piece *piece,
                  const uint64_t *record)
{
    struct window *window = &pipeline->window;
    uint64_t length = length_of(pipeline, piece, record), first = 0;

    if (!(position->stacks.inside || position->in_inlined) || !position_is_marked(position) ||
        !piece->weight) {
        simulate(pipeline, piece, record, 0, length, false);
        return;
    }
    do {
        uint64_t end = length - first < window->left ? length : first + window->left;

        bool open = window->phase == WINDOW_OPEN;
        struct piece *part = end - first == length || piece->roles & ROLE_WORK
                                 ? piece
                                 : planner_cut(&pipeline->planner, piece, first, end);

        if (open && position->walk)
            charge(pipeline, position->walk, position->node,
                   end - first + (end == length ? last_tests_of(pipeline, piece, record) : 0));
        if (open && piece->roles & ROLE_WORK)
            take_work(pipeline, piece, record, first, end);
        else if (open)
            take(pipeline, position, part, record, ALL_FEATURES);
        simulate(pipeline, part, record, first, end, open);
        if (window_advance(window, end - first, pipeline->selection) && pipeline->at_edge)
            pipeline->at_edge(pipeline->user, position);
        first = end;
    } while (first < length);
}

// A mark's own instructions are not counted, so its `mov` is held back until we see whether the
// `nop` follows.
static void hold_tag(struct thread_position *position, struct piece *piece, const uint64_t *record)
{
    position->tag = piece;
    position->tag_record.count = 0;
    for (size_t i = 0; i < piece->path->words; i++)
        ARRAY_PUSH(position->tag_record, record[i]);
    position->unresolved = ROLE_TAG;
}

void pipeline_break(struct pipeline *pipeline, struct thread_position *position)
{
    if (position->unresolved == ROLE_TAG) {
        offer(pipeline, position, position->tag, position->tag_record.items);
        record_joiner_flush(&pipeline->record_joiner);
    }
    position->unresolved = 0;
}

static bool completes_mark(const struct thread_position *position, const struct piece *piece)
{
    const struct xtrace_insn *tag = position->tag ? position->tag->first->insn : NULL;

    return piece->roles & ROLE_MARK && tag &&
           tag->address + tag->op->length == piece->first->insn->address;
}

static void pass_mark(struct pipeline *pipeline, struct thread_position *position)
{
    bool starts = idiom_tag(position->tag->first->insn->op) == pipeline->selection->start_tag;

    position->process->unmarked = !starts;
    pipeline->missing_stops += starts - position->process->awaits_stop;
    position->process->awaits_stop = starts;
    pipeline->marked |= starts;
    position->tag = NULL;
    position->unresolved = 0;
}

static void leave_resolver(struct pipeline *pipeline, struct thread_position *position,
                           uint64_t chosen)
{
    const struct xtrace_module *module = places_module(position->counts.thread, chosen);

    if (role_finder_resolve(&pipeline->role_finder, position->resolver,
                            module ? module : position->resolver->module, chosen))
        planner_forget(&pipeline->planner, chosen);
    position->resolver = NULL;
}

static void look_at_bystanders(struct pipeline *pipeline, struct thread_position *position,
                               bool inside)
{
    bystanders_look(&pipeline->bystanders, &position->process->outside, &position->outside_seen,
                    inside && position_is_marked(position) &&
                        pipeline->window.phase == WINDOW_OPEN);
}

static void begin_call_step(struct thread_position *position, const struct piece *piece,
                            const uint64_t *record)
{
    walk_begin_step(position->walk, piece->call_step, record);
    position->node = position->walk->here;
}

// What a chosen function calls is in its region, though it was inlined and so has no entry.
static void branch_from_inlined(struct thread_position *position, const struct path_instr *branch,
                                const uint64_t *record)
{
    enum xtrace_branch kind = branch->insn->op->branch;
    uint64_t rsp = rsp_before(branch, record);

    if (kind == XTRACE_CALL || kind == XTRACE_INDIRECT_CALL)
        stacks_enter(&position->stacks, rsp - sizeof rsp);
    else if (kind == XTRACE_BRANCH ||
             role_finder_is_tail_call(branch->insn,
                                      places_code(position->counts.thread, record[branch->target])))
        stacks_enter(&position->stacks, rsp);
}

static void follow_piece(struct pipeline *pipeline, struct thread_position *position,
                         struct piece *piece, const uint64_t *record)
{
    uint64_t first_rsp = rsp_before(piece->first, record),
             last_rsp = rsp_before(piece->last, record);

    if (completes_mark(position, piece)) {
        simulate(pipeline, position->tag, position->tag_record.items, 0, 1, false);
        simulate(pipeline, piece, record, 0, 1, false);
        pass_mark(pipeline, position);
        return;
    }
    if (position->unresolved == ROLE_LOADS_RSP)
        stacks_land(&position->stacks, first_rsp);
    pipeline_break(pipeline, position);
    if (position->walk)
        begin_call_step(position, piece, record);
    if (piece->roles & ROLE_GO_TURN)
        goroutines_turn(&position->go, &position->stacks, piece->go_turn, first_rsp,
                        probe_values(piece->first, PROBE_ENTRY, record));
    if (piece->roles & ROLE_RESOLVER) {
        position->resolver = piece->first->insn;
        position->resolver_rsp = first_rsp;
    }
    if (piece->roles & ROLE_ENTRY)
        stacks_enter(&position->stacks, first_rsp);
    position->in_inlined = piece->roles & ROLE_INLINED;
    if (position->walk)
        walk_count_late(position->walk, is_counting(pipeline, position));
    if (piece->roles & ROLE_TAG) {
        hold_tag(position, piece, record);
        return;
    }
    offer(pipeline, position, piece, record);
    if (position->walk)
        walk_end_step(position->walk, piece->call_step, record);
    if (piece->go_turn == GO_RESUME)
        goroutines_resume(&position->go, &position->stacks,
                          (struct resume_point){record[piece->last->target], last_rsp});
    if (piece->roles & ROLE_LEAVES)
        stacks_leave(&position->stacks, piece_left_rsp(piece, record));
    if (piece->roles & ROLE_INLINED_BRANCH)
        branch_from_inlined(position, piece->last, record);
    if (piece->roles & ROLE_RESULT && position->resolver && last_rsp == position->resolver_rsp)
        leave_resolver(pipeline, position, *probe_values(piece->last, PROBE_RESULT, record));
    if (piece->roles & ROLE_SYSCALL) {
        look_at_bystanders(pipeline, position, position->stacks.inside);
        stacks_end_handler(&position->stacks, last_rsp);
    }
    if (piece->roles & ROLE_LOADS_RSP)
        position->stacks.current.loaded_from = last_rsp;
    if (position->stacks.current.loaded_from)
        position->unresolved = ROLE_LOADS_RSP;
}

// How many path records in a row, `most` at most, are the same as the one before `record`.
HOT uint64_t count_repeats(const uint64_t *record, const uint64_t *end, size_t words, uint64_t most)
{
    const uint64_t *word = record;

    if (most < (size_t)(end - record) / words)
        end = record + most * words;
    while (word < end && *word == *(word - words))
        word++;
    return (word - record) / words;
}

// Follows path records for as long as they are plain: they cannot reach an edge of the window, and
// have only PLAIN_ROLES. This is where the time goes, so it keeps what it can in registers. Returns
// where it has stopped.
HOT const uint64_t *skim(struct pipeline *pipeline, struct thread_position *position,
                         const uint64_t *record, const uint64_t *end, unsigned features)
{
    const struct path_plan *plans = pipeline->planner.plans.items;
    const size_t plan_count = pipeline->planner.plans.count;
    const bool marked = position_is_marked(position), open = pipeline->window.phase == WINDOW_OPEN;
    struct stacks *stacks = &position->stacks;
    struct region region = stacks_region(stacks);
    uint64_t left = pipeline->window.left, instructions = 0;
    uint64_t steady = UINT64_MAX; // the last path record's path, if it left the region as it was

    while (record < end && *record < plan_count) {
        struct path_plan plan = plans[*record];

        __builtin_prefetch((const char *)record + RECORD_PREFETCH_BYTES);

        if (RARELY(!plan.pieces || plan.roles & ~PLAIN_ROLES || plan.weight >= left ||
                   plan.words > (size_t)(end - record)))
            break;

        // A loop that calls a chosen function gives the same path record again and again. With no
        // events to make, they can be followed as one.
        struct region before = region;
        uint64_t times = 1;
        if (features == FEATURE_FUNCTIONS && *record == steady) {
            times = count_repeats(record, end, plan.words, (left - 1) / PATH_MOST_INSTRS);
            times += !times;
        }
        for (struct piece *piece = plan.pieces;; piece++) {
            if (features & FEATURE_FUNCTIONS && piece->roles & ROLE_ENTRY)
                region_enter(&region, stacks, piece_first_rsp(piece, record));
            if (region.inside && marked && piece->weight) {
                left -= times * piece->weight;
                if (open) {
                    take(pipeline, position, piece, record, features);
                    piece->recent.records += times - 1;
                }
            }
            if (features & FEATURE_MODELS && piece->model_steps)
                simulator_run(&pipeline->simulator, piece->model_steps, record,
                              region.inside && marked && piece->weight && open);
            if (features & FEATURE_FUNCTIONS && piece->roles & ROLE_LEAVES)
                region_leave(&region, stacks, piece_left_rsp(piece, record));
            if (piece->ends_path)
                break;
        }
        steady = region_equals(&region, &before) ? *record : UINT64_MAX;
        record += times * plan.words;
        instructions += times * plan.instr_count;
    }
    stacks_set_region(stacks, region);
    pipeline->window.left = left;
    position->in_inlined &= !instructions;
    pipeline->instructions += instructions;
    return record;
}

// The commonest sets of features have a copy of their own.
static const uint64_t *skim_as_needed(struct pipeline *pipeline, struct thread_position *position,
                                      const uint64_t *record, const uint64_t *end)
{
    switch (features_of(pipeline)) {
    case 0:
        return skim(pipeline, position, record, end, 0);
    case FEATURE_FUNCTIONS:
        return skim(pipeline, position, record, end, FEATURE_FUNCTIONS);
    case FEATURE_SYNCS:
        return skim(pipeline, position, record, end, FEATURE_SYNCS);
    case FEATURE_LINE_FILTER:
        return skim(pipeline, position, record, end, FEATURE_LINE_FILTER);
    case FEATURE_BRANCHES:
        return skim(pipeline, position, record, end, FEATURE_BRANCHES);
    case FEATURE_PATTERNS:
        return skim(pipeline, position, record, end, FEATURE_PATTERNS);
    case FEATURE_RECORD_SINK:
        return skim(pipeline, position, record, end, FEATURE_RECORD_SINK);
    case FEATURE_MODELS:
        return skim(pipeline, position, record, end, FEATURE_MODELS);
    default:
        return skim(pipeline, position, record, end, ALL_FEATURES);
    }
}

static void follow_each(struct pipeline *pipeline, struct thread_position *position,
                        const uint64_t *record, const uint64_t *end)
{
    while (record < end) {
        if (!position->unresolved && !position->resolver && !position->walk)
            record = skim_as_needed(pipeline, position, record, end);
        if (record == end)
            return;

        struct path_plan plan = planner_plan(&pipeline->planner, *record);
        if (plan.words > (size_t)(end - record))
            return;
        do
            follow_piece(pipeline, position, plan.pieces, record);
        while (!plan.pieces++->ends_path);
        record += plan.words;
        pipeline->instructions += plan.instr_count;
    }
}

void pipeline_feed(struct pipeline *pipeline, struct thread_position *position,
                   const uint64_t *words, size_t count)
{
    uint64_t before = pipeline->instructions, left = pipeline->window.left;
    bool was_inside = position->stacks.inside;

    follow_each(pipeline, position, words, words + count);
    look_at_bystanders(pipeline, position, position->stacks.inside);
    if (was_inside || position->stacks.inside || pipeline->window.left != left) {
        pipeline->bystanders.within += pipeline->instructions - before;
    } else {
        // A parked goroutine has no thread to look for it.
        position->process->outside.total += pipeline->instructions - before;
        look_at_bystanders(pipeline, position, position->process->parked.inside);
    }
}

void pipeline_signal(struct pipeline *pipeline, const struct thread_position *position,
                     struct xtrace_event event)
{
    if (pipeline->planner.wants & XTRACE_WANTS(event.kind) && is_counting(pipeline, position))
        batch_add(&pipeline->batch, event);
}

void pipeline_enter_handler(struct thread_position *position, uint64_t rsp)
{
    // Where a load has led is seen only when the handler is over.
    if (position->unresolved == ROLE_LOADS_RSP)
        position->unresolved = 0;
    stacks_enter_handler(&position->stacks, rsp);
    if (position->in_inlined) // the region lasts through the code that the handler returns to
        stacks_enter(&position->stacks, rsp + sizeof rsp);
}
