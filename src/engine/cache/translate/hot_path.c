#include "engine/cache/translate/hot_path.h"
#include "engine/code/region_marks.h"

// A path ends before it becomes unlikely that a thread which entered it is still on it.
#define LEAST_CHANCE 0.15
#define LEAST_CHANCE_INLINED 0.7 // of staying on it from a call to its return
#define CHANCE_OF_GUESS 0.8
enum {
    VOTES_FOR_GUESS = 3,
    UNROLLED_INSTRS = 48,
    MUCH_HOT_CODE = 50000, // instructions
    MOST_SOURCES = 32
};

struct hot_path {
    struct fragment *fragment;
    struct fragment_instr *instrs;
    uint8_t calls[FRAGMENT_MOST_INSTRS]; // indices of the calls that have not returned
    unsigned depth;
    struct {
        const struct fragment *fragment;
        unsigned depth;
    } sources[MOST_SOURCES]; // since it last went round
    unsigned source_count;
    unsigned rounds;       // how often it has come back to its start
    unsigned whole_rounds; // the path's length when it last came back to its start
    double chance;
};

static uint64_t weight_of(const struct exit *exit)
{
    return exit->weight > 0 ? exit->weight : 0;
}

static bool is_taken_loop(const struct exit *exit)
{
    return exit->taken && code_shape(exit->from->instrs[exit->done - 1].code)->kind == SHAPE_LOOP;
}

// NULL if there is none that a path can follow.
static const struct exit *likeliest_exit(const struct fragment *source, double *chance)
{
    const struct exit *best = NULL;
    uint64_t total = 0;

    for (unsigned i = 0; i < source->exit_count; i++) {
        const struct exit *exit = &source->exits[i];

        total += weight_of(exit);
        if (exit->weight > (best ? best->weight : 0) && exit->kind != EXIT_STALE)
            best = exit;
    }
    if (!best || is_taken_loop(best))
        return NULL;
    *chance = (double)best->weight / (double)total;
    return best;
}

// A branch is left by its own exit, or, if the path takes that one, by all that come later.
static void note_exit_chances(struct fragment_instr *instrs, const struct exit *taken)
{
    const struct fragment *source = taken->from;
    uint64_t onward = 0;

    for (const struct exit *exit = source->exits + source->exit_count; exit-- > source->exits;) {
        uint64_t left = exit == taken ? onward : weight_of(exit);

        onward += weight_of(exit);
        if (exit <= taken && left && exit->done)
            instrs[exit->done - 1].exit_chance = CERTAIN * left / onward;
    }
}

static void append(struct translator *translator, struct hot_path *path, const struct exit *exit)
{
    const struct fragment *source = exit->from;

    exit->from->heat = (struct heat){.is_listed = source->heat.is_listed};
    path->sources[path->source_count].fragment = source;
    path->sources[path->source_count++].depth = path->depth;
    for (unsigned i = 0; i < exit->done; i++) {
        const struct fragment_instr *old = &source->instrs[i];
        struct fragment_instr instr = {.code = old->code, .changeable = old->changeable};
        enum shape_kind kind = code_shape(instr.code)->kind;

        instr.taken = i + 1 < exit->done ? old->taken : exit->taken;
        if (kind == SHAPE_CALL || kind == SHAPE_INDIRECT_CALL)
            path->calls[path->depth++] = path->fragment->instr_count;
        path->instrs[path->fragment->instr_count++] = instr;
        translator->client.depend(translator->client.user, path->fragment, instr.code);
    }

    note_exit_chances(&path->instrs[path->fragment->instr_count - exit->done], exit);
}

// A thread that leaves the path inside an inlined call throws the CPU's prediction of returns off,
// so that has to be rare. Returns the address to go on at, or 0.
// To leave the path inside an inlined call costs more than a call that was not inlined. Returns the
// address to go on at, or 0.
static uint64_t inline_call(struct hot_path *path)
{
    struct fragment_instr *call = &path->instrs[path->calls[--path->depth]];
    struct fragment_instr *last = &path->instrs[path->fragment->instr_count - 1];
    double chance = 1;

    for (const struct fragment_instr *instr = call; instr < last; instr++)
        chance *= 1 - (double)instr->exit_chance / CERTAIN;
    if (chance < LEAST_CHANCE_INLINED)
        return 0;
    call->inlined = last->inlined = true;
    return code_next(call->code);
}

// Where an indirect exit most likely leads, or 0.
static uint64_t predict(const struct sink *sink, struct hot_path *path, const struct exit *exit)
{
    struct code *branch = exit->from->instrs[exit->done - 1].code;

    if (sink->call_sum && code_probes(branch, sink) & PROBE_RESULT) // see call_filter.h
        return 0;
    if (code_shape(branch)->kind == SHAPE_RETURN)
        return path->depth ? inline_call(path) : 0;
    if (exit->votes < VOTES_FOR_GUESS || key_is_past_syscall(exit->target))
        return 0;
    path->chance *= CHANCE_OF_GUESS;
    return exit->target;
}

// The first translation at the path's end, if the path should go on through it.
static const struct fragment *next_source(const struct translator *translator,
                                          struct hot_path *path)
{
    const struct fragment *fragment = path->fragment;
    const struct fragment *next = map_get(&translator->fragments, fragment->end);

    if (next == fragment->origin && !path->depth) {
        unsigned round = fragment->instr_count / ++path->rounds;

        path->source_count = 0;
        return fragment->instr_count + round <= UNROLLED_INSTRS ? next : NULL;
    }
    // Once there is much hot code, copying it pays only for a call that may then be inlined.
    if (next && next->origin)
        next = (path->depth || translator->hot_instrs < MUCH_HOT_CODE) && !next->origin->dead
                   ? next->origin
                   : NULL;
    for (unsigned i = 0; i < path->source_count; i++) {
        if (path->sources[i].fragment == next && path->sources[i].depth <= path->depth &&
            !shape_is_indirect(code_shape(next->instrs[next->instr_count - 1].code)->kind))
            return NULL;
    }
    return path->source_count < MOST_SOURCES ? next : NULL;
}

// A path that is cut short within a later round would leave the loop at each trip.
static void end_at_whole_round(struct hot_path *path)
{
    if (path->whole_rounds && path->fragment->end != path->fragment->key) {
        path->fragment->instr_count = path->whole_rounds;
        path->fragment->end = path->fragment->key;
    }
}

static enum exit_kind walk(struct translator *translator, struct hot_path *path)
{
    struct fragment *fragment = path->fragment;

    for (const struct fragment *source = fragment->origin; source;
         source = next_source(translator, path)) {
        if (translator->client.weigh)
            translator->client.weigh(translator->client.user, source);

        double chance;
        const struct exit *exit = likeliest_exit(source, &chance);

        if (!exit || source->suspensions ||
            fragment->instr_count + exit->done > plan_most_instrs(translator) ||
            (fragment->instr_count && path->chance * chance < LEAST_CHANCE))
            break;
        if (fragment->instr_count && source->instr_count &&
            region_edge_lies_between(path->instrs[fragment->instr_count - 1].code,
                                     source->instrs->code))
            break;
        path->chance *= chance;
        append(translator, path, exit);
        fragment->end =
            exit->kind == EXIT_INDIRECT ? predict(translator->sink, path, exit) : exit->target;
        if (exit->kind == EXIT_SYSCALL || !fragment->end)
            return exit->kind;
        if (fragment->end == fragment->key && !path->depth)
            path->whole_rounds = fragment->instr_count;
    }
    end_at_whole_round(path);
    return EXIT_FINAL;
}

bool hot_path_plan(struct translator *translator, struct fragment *fragment,
                   struct fragment_plan *plan)
{
    struct fragment_instr instrs[FRAGMENT_MOST_INSTRS];
    struct hot_path path = {.fragment = fragment, .instrs = instrs, .chance = 1};

    translator->client.begin(translator->client.user);

    enum exit_kind ending = walk(translator, &path);
    if (!fragment->instr_count)
        return false;
    *plan = plan_finish(translator, fragment, path.instrs, ending);
    return true;
}
