// Turns path records into events, a bounded number at a time: one path record may stand for any
// number of a string instruction's rounds.
#pragma once

#include <xtrace/counter.h>

#include "path/path.h"
#include "recording/xtr_format.h"
#include "util/array.h"

enum {
    SOURCE_BATCH = 512, // a call stops once it has made this many events
    // An instruction has far fewer events than this, for one round.
    SOURCE_ROOM = 8 * SOURCE_BATCH,
};

// An event that is prepared in advance. Only its address depends on the path record.
struct mould {
    struct xtrace_event event;
    struct formula address;
    // Copies of the instruction's, whose own record is seldom in the CPU's cache.
    uint64_t ip;
    uint32_t number;
    uint16_t value; // of a value: its index in the path
    uint8_t lane;
};

// An event, in the form from which either kind of batch is quick to make.
struct cast {
    const struct mould *mould;
    union {
        uint64_t address;     // or a value that fits
        const uint8_t *bytes; // of a longer one; they last as long as its path record
    };
};

static inline bool mould_is_value(const struct mould *mould)
{
    return mould->event.kind == XTRACE_EVENT_DATA || mould->event.kind == XTRACE_EVENT_REGISTER;
}

static inline const uint8_t *cast_bytes(const struct cast *cast)
{
    return cast->mould->event.size > sizeof cast->address ? cast->bytes
                                                          : (const uint8_t *)&cast->address;
}

struct first_passage {
    const struct passage *passage; // NULL until it is made
    uint32_t words;                // of the path's records
    uint32_t bytes;                // of the passage
};

// Zeroed but for the first two, it has no path records.
struct event_source {
    const struct path_table *paths;
    uint32_t wants;

    const uint64_t *record, *end;  // the path records that are left
    struct strings strings;        // which the caller supplies
    const struct passage *passage; // where the last call stopped within `record`, or NULL
    uint64_t round;                // and how many of its rounds are done

    ARRAY(struct first_passage) passages; // by path
    ARRAY(struct mould) draft;
    struct pool pool;
};

// Supplies whole path records, once none is left. They must last until they have been taken.
void event_source_feed(struct event_source *source, const uint64_t *words, size_t count);

// Returns how many events it has made, which is 0 only if no path record is left.
size_t event_source_take(struct event_source *source, struct cast events[SOURCE_ROOM]);

void event_source_finish(struct event_source *source);
