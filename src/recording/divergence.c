// Two runs' threads may be interleaved in any way, so comparing them side by side would need
// memory without bound. Instead each run is boiled down to a hash for each block of a thread's
// events, and then the first block that differs is fetched from both.
#include "recording/divergence.h"

#include "analysis/wants.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/message.h"

#define COMPARED_KINDS (WANTS_INSTRUCTIONS | WANTS_ACCESSES)

enum { BLOCK_EVENTS = 1 << 18 };

struct digest {
    ARRAY(uint64_t) hashes; // of each block that is begun
    uint64_t events, instructions;
};

typedef ARRAY(struct digest) digest_list; // by thread

struct record_block {
    uint32_t thread;
    uint64_t events_before; // that are yet to be passed over
    uint64_t instructions_before;
    ARRAY(struct xtrace_event) events;
};

static bool is_compared(const struct xtrace_event *event)
{
    return COMPARED_KINDS & XTRACE_WANTS(event->kind);
}

// With the two addresses, all that is compared.
static uint64_t traits_of(const struct xtrace_event *event)
{
    return (uint64_t)event->size << 16 | event->kind << 8 | event->taken;
}

static bool are_equal(const struct xtrace_event *a, const struct xtrace_event *b)
{
    return a->insn->address == b->insn->address && a->address == b->address &&
           traits_of(a) == traits_of(b);
}

static uint64_t hash_of(const struct xtrace_event *event)
{
    return hash_mix(hash_mix(hash_mix(HASH_START, traits_of(event)), event->insn->address),
                    event->address);
}

static struct digest *digest_of(digest_list *digests, uint32_t thread)
{
    while (digests->count <= thread)
        ARRAY_PUSH(*digests, (struct digest){0});
    return &digests->items[thread];
}

static bool add_to_digest(void *user, const struct xtrace_thread *thread,
                          const struct xtrace_event *events, size_t count)
{
    struct digest *digest = digest_of(user, thread->number);

    for (const struct xtrace_event *event = events; event < events + count; event++) {
        if (!is_compared(event))
            continue;
        if (digest->events++ % BLOCK_EVENTS == 0)
            ARRAY_PUSH(digest->hashes, HASH_START);

        uint64_t *hash = &digest->hashes.items[digest->hashes.count - 1];
        *hash = hash_mix(*hash, hash_of(event));
        digest->instructions += event->kind == XTRACE_EVENT_INSTRUCTION;
    }
    return true;
}

static bool add_to_block(void *user, const struct xtrace_thread *thread,
                         const struct xtrace_event *events, size_t count)
{
    struct record_block *block = user;

    for (size_t i = 0; thread->number == block->thread && i < count; i++) {
        if (!is_compared(&events[i]))
            continue;
        if (block->events_before) {
            block->events_before--;
            block->instructions_before += events[i].kind == XTRACE_EVENT_INSTRUCTION;
        } else {
            ARRAY_PUSH(block->events, events[i]);
        }
    }
    return block->events.count < BLOCK_EVENTS;
}

// Returns the number of the first block that differs in the first thread that does.
static size_t compare_digests(struct divergence *divergence, digest_list digests[2])
{
    size_t first_block = 0;

    for (uint32_t thread = 0; thread < digests[0].count || thread < digests[1].count; thread++) {
        const struct digest *a = digest_of(&digests[0], thread),
                            *b = digest_of(&digests[1], thread);
        size_t block = 0;

        while (block < a->hashes.count && block < b->hashes.count &&
               a->hashes.items[block] == b->hashes.items[block])
            block++;
        divergence->instructions += a->instructions;
        if (block == a->hashes.count && block == b->hashes.count)
            continue;
        if (divergence->found) {
            divergence->other_threads++;
        } else {
            divergence->found = true;
            divergence->thread = thread;
            first_block = block;
        }
    }
    return first_block;
}

static bool compare_blocks(struct divergence *divergence, const struct record_block blocks[2])
{
    size_t at = 0;

    divergence->instructions = blocks[0].instructions_before;
    for (; at < blocks[0].events.count && at < blocks[1].events.count &&
           are_equal(&blocks[0].events.items[at], &blocks[1].events.items[at]);
         at++)
        divergence->instructions += blocks[0].events.items[at].kind == XTRACE_EVENT_INSTRUCTION;
    for (unsigned run = 0; run < 2; run++) {
        if (at < blocks[run].events.count)
            divergence->events[run] = blocks[run].events.items[at];
    }
    if (at < BLOCK_EVENTS && (divergence->events[0].insn || divergence->events[1].insn))
        return true;
    message_error("a recording changed while it was being compared");
    return false;
}

static bool fetch_and_compare(struct divergence *divergence, uint64_t number, run_feeder *feed,
                              void *user)
{
    struct record_block blocks[2];
    bool good = true;

    for (unsigned run = 0; run < 2; run++) {
        blocks[run] =
            (struct record_block){divergence->thread, .events_before = number * BLOCK_EVENTS};
        good =
            good && feed(user, run, true,
                         &(struct listener){&blocks[run], COMPARED_KINDS, .events = add_to_block});
    }
    good = good && compare_blocks(divergence, blocks);
    for (unsigned run = 0; run < 2; run++)
        ARRAY_FINISH(blocks[run].events);
    return good;
}

bool divergence_find(struct divergence *divergence, run_feeder *feed, void *user)
{
    digest_list digests[2] = {0};
    bool good = true;

    *divergence = (struct divergence){0};
    for (unsigned run = 0; good && run < 2; run++)
        good = feed(user, run, false,
                    &(struct listener){&digests[run], COMPARED_KINDS, .events = add_to_digest});

    size_t block = compare_digests(divergence, digests);
    for (unsigned run = 0; run < 2; run++) {
        ARRAY_FOR_EACH(digest, digests[run])
            ARRAY_FINISH(digest->hashes);
        ARRAY_FINISH(digests[run]);
    }
    return good && (!divergence->found || fetch_and_compare(divergence, block, feed, user));
}
