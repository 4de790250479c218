// Reads its input as a recording, into a sink that only checks what every sink relies on.
#include <assert.h>

#include "invocation.h"
#include "recording/format.h"
#include "recording/player.h"
#include "target.h"

// `count` words from `first` on are values of the route's passages, or there are none.
static bool has_words(const struct route *route, unsigned first, unsigned count)
{
    return !count || (first && first + count <= route->words);
}

static void check_formula(const struct route *route, const struct formula *formula)
{
    for (size_t i = 0; i < COUNT_OF(formula->word); i++)
        assert(formula->word[i] < route->words);
}

static void check_leg(const struct route *route, const struct route_leg *leg)
{
    const struct xtrace_op *op = leg->insn->op;

    assert(leg->insn->module->path && op->mnemonic && op->extension);
    assert(op->length && op->length <= XTRACE_MAX_LENGTH);
    assert(leg->first_access + op->memory_count <= route->access_count);
    assert(has_words(route, leg->probed, probe_words(leg->probes)));
    assert(has_words(route, leg->work, op->repeats ? 2 : has_work(op)));
    assert(has_words(route, leg->target, op_is_indirect_branch(op)));
    check_formula(route, &leg->rsp);
}

static void check_route(const struct route *route)
{
    assert(route->leg_count && route->leg_count <= ROUTE_MOST_LEGS);
    assert(!route->unfinished || route->legs[route->leg_count - 1].work);
    for (unsigned i = 0; i < route->leg_count; i++)
        check_leg(route, &route->legs[i]);
    for (unsigned i = 0; i < route->access_count; i++) {
        const struct route_access *access = &route->accesses[i];

        assert(access->leg < route->leg_count);
        assert(access->operand < route->legs[access->leg].insn->op->memory_count);
        check_formula(route, &access->address);
    }
    for (unsigned word = 1; word < route->words; word++)
        assert(route->sources[word].leg < route->leg_count);
}

// `user` points at the number of the first route of this recording.
static void check_passages(void *user, const struct xtrace_thread *thread, const uint64_t *words,
                           size_t count, bool stepped)
{
    (void)stepped;
    assert(thread->process->path);
    for (const uint64_t *passage = words, *end = words + count; passage < end;) {
        const struct route *route = route_of(passage, end);

        assert(route && route->number >= *(size_t *)user);
        passage += route->words;
    }
}

static void check_notice(void *user, const struct notice *notice)
{
    (void)user;
    assert(notice->thread->process->path && notice->kind <= NOTICE_AREA);
    assert(notice->parent || !notice->shares_memory);
    assert(notice->area.start <= notice->area.end && notice->area.kind < AREA_KINDS);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct input input;
    size_t first_route = all_routes.count;
    struct sink sink = {.user = &first_route,
                        .detail = DETAIL_ADDRESSES,
                        .passages = check_passages,
                        .notice = check_notice};
    struct report report = {0};
    struct player *player = player_create(input_fill(&input, data, size), &report);

    if (player) {
        player_play(player, &sink);

        bool is_sound = player_conclude(player);
        assert(is_sound || !report.complete);
    }
    for (size_t i = first_route; i < all_routes.count; i++)
        check_route(all_routes.items[i]);
    player_destroy(player);
    report_finish(&report);
    return 0;
}
