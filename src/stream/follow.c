#include "stream/follow.h"

#include "stream/places.h"

#define RARELY(condition) __builtin_expect(!!(condition), false)
#define HOT static inline __attribute__((always_inline))

// Counts a piece that has passed every filter.
HOT void take(struct pipeline *pipeline, struct follower *follower, struct piece *piece,
              const uint64_t *passage)
{
    ledger_count(&pipeline->ledger, piece);
    if (piece->roles & ROLE_SYNC_ENTRY)
        sync_calls_enter(&follower->calls, &pipeline->landmarks, &pipeline->batch, piece, passage);
    if (piece->pattern_count)
        batch_add_piece(&pipeline->batch, piece, passage);
    if (piece->roles & ROLE_SYNC_RETURN && follower->calls.count)
        sync_calls_return(&follower->calls, &pipeline->batch, piece, passage);
    if (RARELY(piece->roles & ROLE_FUTEX) && follower->calls.count)
        sync_calls_note_wait(&follower->calls, piece, passage);
    if (RARELY(pipeline->splicer.tap))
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

// For a piece whose length varies, or reaches an edge of the window.
static void offer_by_parts(struct pipeline *pipeline, struct follower *follower,
                           struct piece *piece, const uint64_t *passage)
{
    struct window *window = &pipeline->window;
    uint64_t length = length_of(pipeline, piece, passage), first = 0;

    do {
        uint64_t end = length - first < window->left ? length : first + window->left;

        if (window->phase == WINDOW_OPEN && piece->roles & ROLE_WORK)
            take_work(pipeline, piece, passage, first, end);
        else if (window->phase == WINDOW_OPEN)
            take(pipeline, follower, planner_cut(&pipeline->planner, piece, first, end), passage);
        window_advance(window, end - first, pipeline->selection);
        first = end;
    } while (first < length);
}

HOT bool is_in_region(const struct follower *follower)
{
    return follower->stacks.inside && !follower->family->unmarked;
}

HOT void offer(struct pipeline *pipeline, struct follower *follower, struct piece *piece,
               const uint64_t *passage)
{
    struct window *window = &pipeline->window;

    if (!is_in_region(follower) || !piece->weight)
        return;
    if (RARELY(piece->weight >= window->left || piece->roles & ROLE_WORK)) {
        offer_by_parts(pipeline, follower, piece, passage);
        return;
    }
    window->left -= piece->weight;
    if (window->phase == WINDOW_OPEN)
        take(pipeline, follower, piece, passage);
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

HOT void follow_plainly(struct pipeline *pipeline, struct follower *follower, struct piece *piece,
                        const uint64_t *passage)
{
    if (piece->roles & ROLE_ENTRY)
        stacks_enter(&follower->stacks, rsp_before(piece->first, passage));
    offer(pipeline, follower, piece, passage);
    if (piece->roles & ROLE_LEAVES)
        stacks_leave(&follower->stacks, rsp_before(piece->last, passage) + piece->popped);
}

enum {
    RARE_ROLES = ROLE_RESOLVER | ROLE_SIGRETURN | ROLE_LOADS_RSP | ROLE_TAG | ROLE_MARK
};

static void follow_with_care(struct pipeline *pipeline, struct follower *follower,
                             struct piece *piece, const uint64_t *passage)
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
    if (piece->roles & ROLE_RESOLVER) {
        follower->resolver = piece->first->insn;
        follower->resolver_rsp = first_rsp;
    }
    if (piece->roles & ROLE_TAG) {
        if (piece->roles & ROLE_ENTRY)
            stacks_enter(&follower->stacks, first_rsp);
        hold_tag(follower, piece, passage);
        return;
    }
    follow_plainly(pipeline, follower, piece, passage);
    if (piece->roles & ROLE_RESULT && follower->resolver && last_rsp == follower->resolver_rsp)
        leave_resolver(pipeline, follower, *probe_values(piece->last, PROBE_RESULT, passage));
    if (piece->roles & ROLE_SIGRETURN)
        stacks_end_handler(&follower->stacks, last_rsp);
    if (piece->roles & ROLE_LOADS_RSP)
        follower->stacks.current.loaded_from = last_rsp;
    if (follower->stacks.current.loaded_from)
        follower->unresolved = ROLE_LOADS_RSP;
}

void follow_passages(struct pipeline *pipeline, struct follower *follower, const uint64_t *words,
                     size_t count)
{
    const uint64_t *passage = words, *end = words + count;
    uint64_t instructions = 0;

    while (passage < end) {
        struct plan plan = planner_plan(&pipeline->planner, passage[0]);

        if (RARELY(plan.words > (size_t)(end - passage)))
            break;
        do {
            if (RARELY(plan.pieces->roles & RARE_ROLES || follower->unresolved ||
                       follower->resolver))
                follow_with_care(pipeline, follower, plan.pieces, passage);
            else
                follow_plainly(pipeline, follower, plan.pieces, passage);
        } while (!plan.pieces++->ends_route);
        passage += plan.words;
        instructions += plan.leg_count;
    }
    pipeline->instructions += instructions;
}

void follow_into_handler(struct follower *follower, uint64_t rsp)
{
    // Where a load has led is seen only when the handler is over.
    if (follower->unresolved == ROLE_LOADS_RSP)
        follower->unresolved = 0;
    stacks_enter_handler(&follower->stacks, rsp);
}
