#include "stream/follow.h"

#include "core/wants.h"
#include "stream/places.h"

#define RARELY(condition) __builtin_expect(!!(condition), false)
#define HOT static inline __attribute__((always_inline))

// What may have to be done with a piece, besides counting it.
enum feature {
    FEATURE_FUNCTIONS = 1 << 0,
    FEATURE_SYNCS = 1 << 1,
    FEATURE_PATTERNS = 1 << 2,
    FEATURE_SIEVE = 1 << 3,
    FEATURE_TAP = 1 << 4,
    ALL_FEATURES = (1 << 5) - 1
};

enum {
    PLAIN_ROLES =
        ROLE_ENTRY | ROLE_LEAVES | ROLE_RESULT | ROLE_SYNC_ENTRY | ROLE_SYNC_RETURN | ROLE_FUTEX
};

static unsigned features_of(const struct pipeline *pipeline)
{
    bool patterns = pipeline->planner.wants & (WANTS_ACCESSES | WANTS_INSTRUCTIONS);

    return (pipeline->selection->functions.count ? FEATURE_FUNCTIONS : 0) |
           (pipeline->landmarks.syncs ? FEATURE_SYNCS : 0) |
           (pipeline->batch.sieve ? FEATURE_SIEVE
            : patterns            ? FEATURE_PATTERNS
                                  : 0) |
           (pipeline->splicer.tap ? FEATURE_TAP : 0);
}

// Counts a piece that has passed every filter. `features` is a constant, and may hold too many.
HOT void take(struct pipeline *pipeline, struct follower *follower, struct piece *piece,
              const uint64_t *passage, unsigned features)
{
    struct batch *batch = &pipeline->batch;

    ledger_count(&pipeline->ledger, piece);
    if (features & FEATURE_SYNCS && piece->roles & ROLE_SYNC_ENTRY)
        sync_calls_enter(&follower->calls, &pipeline->landmarks, batch, piece, passage);
    if (features & FEATURE_SIEVE && batch->sieve)
        batch_sift_piece(batch, piece, passage);
    else if (features & FEATURE_PATTERNS)
        batch_add_piece(batch, piece, passage);
    if (features & FEATURE_SYNCS && piece->roles & ROLE_SYNC_RETURN && follower->calls.count)
        sync_calls_return(&follower->calls, batch, piece, passage);
    if (features & FEATURE_SYNCS && RARELY(piece->roles & ROLE_FUTEX) && follower->calls.count)
        sync_calls_note_wait(&follower->calls, piece, passage);
    if (features & FEATURE_TAP && pipeline->splicer.tap)
        splicer_add_piece(&pipeline->splicer, piece, passage);
}

// The same for a piece with ROLE_WORK. Under --rep=each, only the rounds from `first` up to `end`.
static void take_work(struct pipeline *pipeline, struct piece *piece, const uint64_t *passage,
                      uint64_t first, uint64_t end)
{
    uint64_t work = passage[piece->first->work];

    if (!pipeline->rep_each || !work || !piece->first->insn->op->repeats)
        end = work;
    ledger_count(&pipeline->ledger, piece);
    if (piece->first->insn->op->repeats) {
        piece->recent.work += end - first;
        piece->recent.idle += !work && !piece_is_unfinished(piece);
        batch_add_rounds(&pipeline->batch, piece, passage, first, end, pipeline->rep_each);
    } else {
        piece->recent.work += __builtin_popcountll(work);
        batch_add_lanes(&pipeline->batch, piece, passage);
    }
    if (pipeline->splicer.tap && end - first == work)
        splicer_add_piece(&pipeline->splicer, piece, passage);
    else if (pipeline->splicer.tap)
        splicer_add_rounds(&pipeline->splicer, piece, passage, first, end);
}

// How many instructions the piece counts as in this passage.
static uint64_t length_of(const struct pipeline *pipeline, const struct piece *piece,
                          const uint64_t *passage)
{
    if (!(piece->roles & ROLE_WORK))
        return piece->weight;
    if (pipeline->rep_each && piece->first->insn->op->repeats && passage[piece->first->work])
        return passage[piece->first->work];
    return !piece_is_unfinished(piece);
}

// Takes as much of a piece as passes the regions, the code filter and the window.
static void offer(struct pipeline *pipeline, struct follower *follower, struct piece *piece,
                  const uint64_t *passage)
{
    struct window *window = &pipeline->window;
    uint64_t length = length_of(pipeline, piece, passage), first = 0;

    if (!follower->stacks.inside || follower->family->unmarked || !piece->weight)
        return;
    do {
        uint64_t end = length - first < window->left ? length : first + window->left;

        if (window->phase == WINDOW_OPEN && piece->roles & ROLE_WORK)
            take_work(pipeline, piece, passage, first, end);
        else if (window->phase == WINDOW_OPEN)
            take(pipeline, follower,
                 end - first == length ? piece : planner_cut(&pipeline->planner, piece, first, end),
                 passage, ALL_FEATURES);
        window_advance(window, end - first, pipeline->selection);
        first = end;
    } while (first < length);
}

// A mark's own instructions are not counted, so its first waits to see if the second follows.
static void hold_tag(struct follower *follower, struct piece *piece, const uint64_t *passage)
{
    follower->tag = piece;
    follower->tag_passage.count = 0;
    for (size_t i = 0; i < piece->route->words; i++)
        ARRAY_PUSH(follower->tag_passage, passage[i]);
    follower->unresolved = ROLE_TAG;
}

void follow_break(struct pipeline *pipeline, struct follower *follower)
{
    if (follower->unresolved == ROLE_TAG) {
        offer(pipeline, follower, follower->tag, follower->tag_passage.items);
        splicer_flush(&pipeline->splicer);
    }
    follower->unresolved = 0;
}

static bool completes_mark(const struct follower *follower, const struct piece *piece)
{
    const struct xtrace_insn *tag = follower->tag ? follower->tag->first->insn : NULL;

    return piece->roles & ROLE_MARK && tag &&
           tag->address + tag->op->length == piece->first->insn->address;
}

static void pass_mark(struct pipeline *pipeline, struct follower *follower)
{
    bool starts = landmarks_tag(follower->tag->first->insn) == pipeline->selection->start_tag;

    follower->family->unmarked = !starts;
    pipeline->missing_stops += starts - follower->family->awaits_stop;
    follower->family->awaits_stop = starts;
    pipeline->marked |= starts;
    follower->tag = NULL;
    follower->unresolved = 0;
}

static void leave_resolver(struct pipeline *pipeline, struct follower *follower, uint64_t chosen)
{
    const struct xtrace_module *module = places_module(follower->account.thread, chosen);

    if (landmarks_resolve(&pipeline->landmarks, follower->resolver,
                          module ? module : follower->resolver->module, chosen))
        planner_forget(&pipeline->planner, chosen);
    follower->resolver = NULL;
}

static void look_at_bystanders(struct pipeline *pipeline, struct follower *follower, bool inside)
{
    bystanders_look(&pipeline->bystanders, &follower->family->outside, &follower->outside_seen,
                    inside && !follower->family->unmarked && pipeline->window.phase == WINDOW_OPEN);
}

static void follow_piece(struct pipeline *pipeline, struct follower *follower, struct piece *piece,
                         const uint64_t *passage)
{
    uint64_t first_rsp = rsp_before(piece->first, passage),
             last_rsp = rsp_before(piece->last, passage);

    if (completes_mark(follower, piece)) {
        pass_mark(pipeline, follower);
        return;
    }
    if (follower->unresolved == ROLE_LOADS_RSP)
        stacks_land(&follower->stacks, first_rsp);
    follow_break(pipeline, follower);
    if (piece->roles & ROLE_GO_TURN)
        goroutines_turn(&follower->go, &follower->stacks, piece->go_turn, first_rsp,
                        probe_values(piece->first, PROBE_ENTRY, passage));
    if (piece->roles & ROLE_RESOLVER) {
        follower->resolver = piece->first->insn;
        follower->resolver_rsp = first_rsp;
    }
    if (piece->roles & ROLE_ENTRY)
        stacks_enter(&follower->stacks, first_rsp);
    if (piece->roles & ROLE_TAG) {
        hold_tag(follower, piece, passage);
        return;
    }
    offer(pipeline, follower, piece, passage);
    if (piece->go_turn == GO_RESUME)
        goroutines_resume(&follower->go, &follower->stacks,
                          (struct resume_point){passage[piece->last->target], last_rsp});
    if (piece->roles & ROLE_LEAVES)
        stacks_leave(&follower->stacks, piece_left_rsp(piece, passage));
    if (piece->roles & ROLE_RESULT && follower->resolver && last_rsp == follower->resolver_rsp)
        leave_resolver(pipeline, follower, *probe_values(piece->last, PROBE_RESULT, passage));
    if (piece->roles & ROLE_SYSCALL) {
        look_at_bystanders(pipeline, follower, follower->stacks.inside);
        stacks_end_handler(&follower->stacks, last_rsp);
    }
    if (piece->roles & ROLE_LOADS_RSP)
        follower->stacks.current.loaded_from = last_rsp;
    if (follower->stacks.current.loaded_from)
        follower->unresolved = ROLE_LOADS_RSP;
}

// How many passages in a row, `most` at most, are the same as the one before `passage`.
HOT uint64_t count_repeats(const uint64_t *passage, const uint64_t *end, size_t words,
                           uint64_t most)
{
    const uint64_t *word = passage;

    if (most < (size_t)(end - passage) / words)
        end = passage + most * words;
    while (word < end && *word == *(word - words))
        word++;
    return (word - passage) / words;
}

// Follows passages for as long as they are plain: they cannot reach an edge of the window, and have
// only PLAIN_ROLES. This is where the time goes, so it keeps what it can in
// registers. Returns where it has stopped.
HOT const uint64_t *skim(struct pipeline *pipeline, struct follower *follower,
                         const uint64_t *passage, const uint64_t *end, unsigned features)
{
    const struct plan *plans = pipeline->planner.plans.items;
    const size_t plan_count = pipeline->planner.plans.count;
    const bool marked = !follower->family->unmarked, open = pipeline->window.phase == WINDOW_OPEN;
    struct stacks *stacks = &follower->stacks;
    struct region region = stacks_region(stacks);
    uint64_t left = pipeline->window.left, instructions = 0;
    uint64_t steady = UINT64_MAX; // the last passage's route, if it left the region as it was

    while (passage < end && *passage < plan_count) {
        struct plan plan = plans[*passage];

        if (RARELY(!plan.pieces || plan.roles & ~PLAIN_ROLES || plan.weight >= left ||
                   plan.words > (size_t)(end - passage)))
            break;

        // A loop that calls a chosen function gives the same passage again and again. With no
        // events to make, they can be followed as one.
        struct region before = region;
        uint64_t times = 1;
        if (features == FEATURE_FUNCTIONS && *passage == steady) {
            times = count_repeats(passage, end, plan.words, (left - 1) / ROUTE_MOST_LEGS);
            times += !times;
        }
        for (struct piece *piece = plan.pieces;; piece++) {
            if (features & FEATURE_FUNCTIONS && piece->roles & ROLE_ENTRY)
                region_enter(&region, stacks, piece_first_rsp(piece, passage));
            if (region.inside && marked && piece->weight) {
                left -= times * piece->weight;
                if (open) {
                    take(pipeline, follower, piece, passage, features);
                    piece->recent.passages += times - 1;
                }
            }
            if (features & FEATURE_FUNCTIONS && piece->roles & ROLE_LEAVES)
                region_leave(&region, stacks, piece_left_rsp(piece, passage));
            if (piece->ends_route)
                break;
        }
        steady = region_equals(&region, &before) ? *passage : UINT64_MAX;
        passage += times * plan.words;
        instructions += times * plan.leg_count;
    }
    stacks_set_region(stacks, region);
    pipeline->window.left = left;
    pipeline->instructions += instructions;
    return passage;
}

// The commonest sets of features have a copy of their own.
static const uint64_t *skim_as_needed(struct pipeline *pipeline, struct follower *follower,
                                      const uint64_t *passage, const uint64_t *end)
{
    switch (features_of(pipeline)) {
    case 0:
        return skim(pipeline, follower, passage, end, 0);
    case FEATURE_FUNCTIONS:
        return skim(pipeline, follower, passage, end, FEATURE_FUNCTIONS);
    case FEATURE_SYNCS:
        return skim(pipeline, follower, passage, end, FEATURE_SYNCS);
    case FEATURE_SIEVE:
        return skim(pipeline, follower, passage, end, FEATURE_SIEVE);
    case FEATURE_PATTERNS:
        return skim(pipeline, follower, passage, end, FEATURE_PATTERNS);
    default:
        return skim(pipeline, follower, passage, end, ALL_FEATURES);
    }
}

static void follow_each(struct pipeline *pipeline, struct follower *follower,
                        const uint64_t *passage, const uint64_t *end)
{
    while (passage < end) {
        if (!follower->unresolved && !follower->resolver)
            passage = skim_as_needed(pipeline, follower, passage, end);
        if (passage == end)
            return;

        struct plan plan = planner_plan(&pipeline->planner, *passage);
        if (plan.words > (size_t)(end - passage))
            return;
        do
            follow_piece(pipeline, follower, plan.pieces, passage);
        while (!plan.pieces++->ends_route);
        passage += plan.words;
        pipeline->instructions += plan.leg_count;
    }
}

void follow_passages(struct pipeline *pipeline, struct follower *follower, const uint64_t *words,
                     size_t count)
{
    uint64_t before = pipeline->instructions, left = pipeline->window.left;
    bool was_inside = follower->stacks.inside;

    follow_each(pipeline, follower, words, words + count);
    look_at_bystanders(pipeline, follower, follower->stacks.inside);
    if (was_inside || follower->stacks.inside || pipeline->window.left != left) {
        pipeline->bystanders.within += pipeline->instructions - before;
    } else {
        // A parked goroutine has no thread to look for it.
        follower->family->outside.total += pipeline->instructions - before;
        look_at_bystanders(pipeline, follower, follower->family->parked.inside);
    }
}

void follow_into_handler(struct follower *follower, uint64_t rsp)
{
    // Where a load has led is seen only when the handler is over.
    if (follower->unresolved == ROLE_LOADS_RSP)
        follower->unresolved = 0;
    stacks_enter_handler(&follower->stacks, rsp);
}
