// sync: calls of pthread routines, by lock, by other object, by routine and by thread.
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "counters/built_in.h"
#include "util/alloc.h"
#include "util/hash.h"
#include "util/map.h"

enum {
    TOTALS,
    LOCKS,
    WAITS,
    ROUTINES,
    THREADS,
    SOURCES, // a row for each struct source
    CALLERS, // a row for each object and caller
};
enum {
    CALLS,
    ACQUISITIONS,
    CONTENDED,
    WAITED,
    COUNT_COLUMNS,
    TOP_CALLER = COUNT_COLUMNS,
    TOP_CALLS,
};
enum { RECENT_COUNT = 256 };

// The calls of one routine on one object, from one place in one thread. All tables are made from
// these at the end, so that an event costs one search.
struct sync_source {
    uint64_t object, caller;
    const struct xtrace_insn *entry;
    const struct xtrace_thread *thread;
    const struct xtrace_sheet *sheet;
    uint32_t space;

    uint32_t routine;
    uint64_t *cells;
    uint64_t routine_name, object_name, caller_name;
};

struct sync_counter_state {
    struct map sources; // by a hash
    struct sync_source *recent[RECENT_COUNT];
};

static const char *create(void **user, const struct xtrace_argument *arguments, size_t count)
{
    (void)arguments, (void)count;
    *user = xcalloc(1, sizeof(struct sync_counter_state));
    return NULL;
}

static void destroy(void *user)
{
    struct sync_counter_state *state = user;

    map_finish_and_free(&state->sources);
    free(state);
}

static bool acquires(uint32_t routine)
{
    return routine == XTRACE_SYNC_LOCK || routine == XTRACE_SYNC_READ_LOCK ||
           routine == XTRACE_SYNC_WRITE_LOCK;
}

static bool releases(uint32_t routine)
{
    return routine == XTRACE_SYNC_UNLOCK || routine == XTRACE_SYNC_RWLOCK_UNLOCK;
}

static uint64_t name_object(const struct xtrace_thread *thread, const struct xtrace_sync *sync)
{
    char name[32];

    if (sync->routine != XTRACE_SYNC_JOIN)
        return xtrace_data_name(thread, sync->object);
    snprintf(name, sizeof name, "thread 0x%" PRIx64, sync->object);
    return xtrace_name(name);
}

static bool is_source(const struct sync_source *source, const struct xtrace_sheet *sheet,
                      const struct xtrace_thread *thread, uint32_t space,
                      const struct xtrace_event *event)
{
    return source->object == event->sync->object && source->caller == event->sync->caller &&
           source->entry == event->insn && source->thread == thread && source->sheet == sheet &&
           source->space == space;
}

static struct sync_source *find_source(struct sync_counter_state *state, struct xtrace_sheet *sheet,
                                       const struct xtrace_thread *thread, uint32_t space,
                                       const struct xtrace_event *event)
{
    const struct xtrace_sync *sync = event->sync;
    uint64_t key = hash_mix(hash_mix(HASH_START, sync->object), sync->caller);
    struct sync_source *source;

    key = hash_mix(key, (uint64_t)thread->number << 32 | space);
    MAP_FOR_EACH_CANDIDATE(source, &state->sources, key) {
        if (is_source(source, sheet, thread, space, event))
            return source;
    }

    struct sync_source fresh = {
        .object = sync->object,
        .caller = sync->caller,
        .entry = event->insn,
        .thread = thread,
        .sheet = sheet,
        .space = space,
        .routine = sync->routine,
        .cells = xtrace_cells(sheet, SOURCES, key),
        .routine_name = xtrace_name(sync->name),
        .object_name = name_object(thread, sync),
        .caller_name = xtrace_function_name(thread, sync->caller - 1),
    };
    source = xmemdup(&fresh, sizeof fresh);
    map_put(&state->sources, key, source);
    return source;
}

static void count_events(void *user, struct xtrace_sheet *sheet, const struct xtrace_thread *thread,
                         const struct xtrace_event *events, size_t count)
{
    struct sync_counter_state *state = user;
    uint32_t space = xtrace_space(thread).number;

    for (const struct xtrace_event *event = events; event < events + count; event++) {
        if (event->kind != XTRACE_EVENT_SYNC_ENTER && event->kind != XTRACE_EVENT_SYNC_EXIT)
            continue;

        const struct xtrace_sync *sync = event->sync;
        struct sync_source **recent =
            &state->recent[(sync->object / 8 + sync->caller) % RECENT_COUNT];
        if (!*recent || !is_source(*recent, sheet, thread, space, event))
            *recent = find_source(state, sheet, thread, space, event);

        uint64_t *cells = (*recent)->cells;
        uint64_t calls = (uint64_t)event->size + 1; // see sync_calls_add_sum
        if (event->kind == XTRACE_EVENT_SYNC_ENTER) {
            cells[CALLS] += calls;
            continue;
        }
        if (acquires(sync->routine) && (sync->result == 0 || sync->result == EOWNERDEAD))
            cells[ACQUISITIONS] += calls;
        if (sync->futex_waits) {
            cells[CONTENDED]++;
            cells[WAITED] += sync->waited;
        }
    }
}

static uint64_t *add_counts(struct xtrace_sheet *sheet, uint32_t table, uint64_t row,
                            const uint64_t *counts)
{
    uint64_t *cells = xtrace_cells(sheet, table, row);

    for (size_t i = 0; i < COUNT_COLUMNS; i++)
        cells[i] += counts[i];
    return cells;
}

// The top caller of a lock is the one that asks for it most often; on a tie, the first to be named.
static void add_to_object(struct xtrace_sheet *sheet, const struct sync_source *source,
                          const uint64_t *counts)
{
    bool is_lock = acquires(source->routine) || releases(source->routine);
    uint64_t *object = add_counts(sheet, is_lock ? LOCKS : WAITS, source->object_name, counts);

    if (releases(source->routine))
        return;

    uint64_t calls =
        add_counts(sheet, CALLERS, source->object_name << 32 | source->caller_name << 1 | is_lock,
                   counts)[CALLS];
    if (calls > object[TOP_CALLS] ||
        (calls == object[TOP_CALLS] && source->caller_name < object[TOP_CALLER])) {
        object[TOP_CALLER] = source->caller_name;
        object[TOP_CALLS] = calls;
    }
}

static void finish(void *user, struct xtrace_sheet *sheet)
{
    const struct sync_counter_state *state = user;
    const uint64_t *counts;
    size_t cursor = 0;
    uint64_t key;

    while ((counts = xtrace_next_row(sheet, SOURCES, &cursor, &key))) {
        const struct sync_source *source = map_get(&state->sources, key);
        char thread[16];

        snprintf(thread, sizeof thread, "%" PRIu32, source->thread->number);
        add_counts(sheet, TOTALS, 0, counts);
        add_counts(sheet, ROUTINES, source->routine_name, counts);
        add_counts(sheet, THREADS, xtrace_name(thread), counts);
        add_to_object(sheet, source, counts);
    }
}

#define WAITED_COLUMN(column_flags)                                        \
    {                                                                      \
        .key = "waited_ns", .title = "waited, ns", .flags = (column_flags) \
    }
#define CALLER_COLUMNS                                                                \
    [TOP_CALLER] = {.key = "top_caller", .title = "top caller", .kind = XTRACE_TEXT}, \
    [TOP_CALLS] = {.key = "top_caller_calls", .kind = XTRACE_MAXIMUM, .flags = XTRACE_UNLISTED}

static const struct xtrace_column total_columns[] = {
    [CALLS] = {.key = "calls", .headline = "sync calls", .event = "Sy"},
    [ACQUISITIONS] = {.key = "acquisitions", .title = "locks acquired"},
    [CONTENDED] = {.key = "contended", .title = "calls that waited"},
    [WAITED] = WAITED_COLUMN(0),
};

static const struct xtrace_column lock_columns[] = {
    [CALLS] = {.key = "calls", .flags = XTRACE_UNLISTED},
    [ACQUISITIONS] = {.key = "acquisitions", .title = "acquired"},
    [CONTENDED] = {.key = "contended"},
    [WAITED] = WAITED_COLUMN(XTRACE_RANKS),
    CALLER_COLUMNS,
};

static const struct xtrace_column wait_columns[] = {
    [CALLS] = {.key = "calls"},
    [ACQUISITIONS] = {.key = "acquisitions", .flags = XTRACE_UNLISTED},
    [CONTENDED] = {.key = "contended", .title = "blocked"},
    [WAITED] = WAITED_COLUMN(XTRACE_RANKS),
    CALLER_COLUMNS,
};

static const struct xtrace_column count_columns[] = {
    [CALLS] = {.key = "calls", .flags = XTRACE_RANKS},
    [ACQUISITIONS] = {.key = "acquisitions", .title = "acquired"},
    [CONTENDED] = {.key = "contended", .title = "blocked"},
    [WAITED] = WAITED_COLUMN(0),
};

static const struct xtrace_table tables[] = {
    [TOTALS] = {.shape = XTRACE_TOTALS, XTRACE_COLUMNS(total_columns)},
    [LOCKS] = {"locks", "lock", XTRACE_NAMED_ROWS, XTRACE_COLUMNS(lock_columns)},
    [WAITS] = {"waits", "condition, barrier or join", XTRACE_NAMED_ROWS,
               XTRACE_COLUMNS(wait_columns)},
    [ROUTINES] = {"routines", "routine", XTRACE_NAMED_ROWS, XTRACE_COLUMNS(count_columns)},
    [THREADS] = {"threads", "thread", XTRACE_NAMED_ROWS, XTRACE_COLUMNS(count_columns)},
    [SOURCES] = {.key = "sources", .shape = XTRACE_WORKING, XTRACE_COLUMNS(count_columns)},
    [CALLERS] = {.key = "callers", .shape = XTRACE_WORKING, XTRACE_COLUMNS(count_columns)},
};

const struct xtrace_counter sync_counter = {
    XTRACE_COUNTER_VERSION,
    .name = "sync",
    .summary = "pthread calls, and who waited for what",
    XTRACE_TABLES(tables),
    .create = create,
    .destroy = destroy,
    .finish = finish,
    .wants = XTRACE_WANTS(XTRACE_EVENT_SYNC_ENTER) | XTRACE_WANTS(XTRACE_EVENT_SYNC_EXIT),
    .events = count_events,
};
