// Finds the threads that have stopped. To wait for any one of them makes the kernel look at each,
// so with many threads this asks about the likely ones, and gives the full search a share of the
// time.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "target/stop.h"
#include "util/map.h"

// Zeroed, it is ready.
struct waiter {
    pid_t likely[4]; // the threads that waiter_expect has named lately
    unsigned next_likely;
    uint64_t next_search; // the time at which a full search is due
    bool has_put_off;     // the last call made no search
};

// Names a thread that has just stopped, or is about to.
void waiter_expect(struct waiter *waiter, pid_t tid);

// As stop_next, for that many threads. Among many, it never blocks, and may miss a stop for a
// while.
bool waiter_next(struct waiter *waiter, struct stop *stop, size_t threads, bool block);

// Whether, with that many stops found in a row, the time has come to call waiter_ask_each once.
bool waiter_finds_crowd(size_t stopped, size_t threads);

// Takes the stops of the threads that are a map's keys, as many as there is room for. Returns how
// many.
size_t waiter_ask_each(const struct map *threads, struct stop *stops, size_t room);

// How long the caller may sleep, in nanoseconds, before it must ask again though no SIGCHLD comes.
uint64_t waiter_patience(const struct waiter *waiter);
