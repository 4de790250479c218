#include "recording/leaks/lockstep.h"

// Where runners that have parted wait: at `join` in the same call of the function, or failing that
// at the first visit after that call.
struct rendezvous {
    size_t depth;
    const struct flow_node *join; // or NULL
    const struct rendezvous *outer;
};

struct squad {
    struct thread_runner **runners;
    size_t count;
    const struct xtrace_insn *last; // that they ran together, or NULL
    bool has_parted;                // and a leak says so already
};

// The runner's next visit, or NULL at its end.
static const struct visit *next_of(struct thread_runner *runner)
{
    while (runner->taken == runner->maker.visits.count) {
        if (runner->has_ended)
            return NULL;
        runner->taken = runner->maker.visits.count = 0;
        runner->has_ended = !runner->feed(runner);
        if (runner->has_ended)
            visit_maker_conclude(&runner->maker);
    }
    return &runner->maker.visits.items[runner->taken];
}

static bool are_abreast(const struct visit *a, const struct visit *b)
{
    if (!a || !b)
        return a == b;
    return a->node == b->node && a->depth == b->depth && !a->from == !b->from;
}

static bool has_arrived(const struct visit *visit, const struct rendezvous *goal)
{
    for (; visit && goal; goal = goal->outer) {
        if (visit->depth < goal->depth ||
            (visit->depth == goal->depth && (!visit->from || visit->node == goal->join)))
            return true;
    }
    return !visit;
}

static void swap_runners(struct thread_runner **a, struct thread_runner **b)
{
    struct thread_runner *first = *a;

    *a = *b;
    *b = first;
}

// Puts those that are abreast of the first runner next to it, and returns how many they all are.
static size_t gather(struct thread_runner **runners, size_t count)
{
    const struct visit *first = next_of(runners[0]);
    size_t abreast = 1;

    for (size_t i = 1; i < count; i++) {
        if (are_abreast(first, next_of(runners[i])))
            swap_runners(&runners[abreast++], &runners[i]);
    }
    return abreast;
}

// Takes a visit from each of runners that are abreast.
static void take_together(struct squad *squad, struct leaks *leaks)
{
    const struct visit *first = next_of(squad->runners[0]);
    bool accesses_differ = false;

    squad->last = first->insn;
    squad->has_parted = false;
    for (size_t i = 0; i < squad->count; i++) {
        const struct visit *visit = next_of(squad->runners[i]);

        accesses_differ |= visit->accesses != first->accesses;
        squad->has_parted |= visit->next != first->next;
        squad->runners[i]->taken++;
    }
    if (accesses_differ)
        leaks_count(leaks, first->insn, LEAK_ADDRESS);
    if (squad->has_parted)
        leaks_count(leaks, first->insn, LEAK_BRANCH);
    first->node->comparisons += squad->count > 1;
    leaks->compared += squad->count > 1;
    leaks->unpaired += squad->count == 1;
}

// A signal, a thread's end, or a branch that a filter has left out can part runners too.
static void note_parting(struct squad *squad, struct leaks *leaks)
{
    const struct xtrace_insn *insn = squad->last;

    for (size_t i = 0; !insn; i++)
        insn = next_of(squad->runners[i]) ? next_of(squad->runners[i])->insn : NULL;
    if (!squad->has_parted)
        leaks_count(leaks, insn, LEAK_BRANCH);
    squad->has_parted = true;
}

// Those that have arrived leave the squad. Returns whether any has.
static bool dismiss_arrived(struct squad *squad, const struct rendezvous *goal)
{
    size_t before = squad->count;

    for (size_t i = before; i-- > 0;) {
        if (has_arrived(next_of(squad->runners[i]), goal))
            swap_runners(&squad->runners[i], &squad->runners[--squad->count]);
    }
    return squad->count < before;
}

// The runners that are deepest in calls have to catch up first. Of those, one that is within a call
// goes before one that is beginning another.
static const struct visit *hindmost(const struct squad *squad)
{
    const struct visit *last = next_of(squad->runners[0]);

    for (size_t i = 1; i < squad->count; i++) {
        const struct visit *visit = next_of(squad->runners[i]);

        if (visit->depth > last->depth ||
            (visit->depth == last->depth && visit->from && !last->from))
            last = visit;
    }
    return last;
}

static void march(struct squad squad, const struct rendezvous *goal, struct leaks *leaks);

// Each group of runners that are abreast goes on alone, until they all meet again.
static void split(const struct squad *squad, const struct rendezvous *goal, struct leaks *leaks)
{
    struct visit last = *hindmost(squad);
    struct rendezvous meeting = {last.depth, last.from ? last.from->join : NULL, goal};
    bool is_stuck = true;

    // So they are at the entries of different functions, which look like the end of a call.
    for (size_t i = 0; i < squad->count; i++)
        is_stuck &= has_arrived(next_of(squad->runners[i]), &meeting);

    for (size_t done = 0; done < squad->count;) {
        struct squad group = {.runners = squad->runners + done};
        const struct visit *next = next_of(*group.runners);

        group.count = gather(group.runners, squad->count - done);
        done += group.count;
        if (is_stuck && next->depth == last.depth && !next->from == !last.from)
            take_together(&group, leaks);
        march(group, &meeting, leaks);
    }
}

// Each level of recursion has fewer runners than the one before.
static void march(struct squad squad, const struct rendezvous *goal, struct leaks *leaks)
{
    while (squad.count) {
        if (gather(squad.runners, squad.count) < squad.count) {
            note_parting(&squad, leaks);
            if (!dismiss_arrived(&squad, goal))
                split(&squad, goal, leaks);
        } else if (has_arrived(next_of(*squad.runners), goal)) {
            return;
        } else {
            take_together(&squad, leaks);
        }
    }
}

void lockstep_compare(struct thread_runner **runners, size_t count, struct leaks *leaks)
{
    march((struct squad){runners, .count = count}, NULL, leaks);
}
