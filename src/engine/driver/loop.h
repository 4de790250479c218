// The driver's state, and the loop that waits for stops, requests and xtrace's own signals.
// driver.c begins and ends a run with it.
#pragma once

#include "engine/cache/runtime/serve.h"
#include "engine/driver/driver.h"
#include "engine/driver/stops.h"
#include "engine/driver/waiter.h"

struct driver {
    const struct run_options *options;
    struct child child;
    struct run run;
    struct sink deaf_sink; // takes the place of one that may be what keeps failing
    struct server server;
    struct stops stops;
    struct waiter waiter;
    ARRAY(struct stop) round; // the stops that have been taken
    size_t handled;           // of those
    pid_t scout;              // see let_scout_go_ahead
    unsigned scout_silence;   // for how many stops of others it has had none
    siginfo_t interrupt;      // si_signo is 0 until there is one
    siginfo_t relay;          // likewise; it is passed on at the next tick
    int suspended_by;
    bool holds_signals, has_begun, aslr;
    bool vigilant; // the last wait ended with a stop, so more may follow soon
    uint64_t next_tick, next_sweep;
    uint64_t progress; // in instructions, as last reported
    int start_status;  // xtrace's exit status, if the program could not be run
};

void loop_init(struct driver *driver);
// Waits until something happens, or for a tenth of a second, and deals with it.
void loop_turn(struct driver *driver);
// Handles the stops that have been taken, as far as a failure has left any.
void loop_handle_round(struct driver *driver);

// What the sink wants done with the program, as far as that can be granted.
enum sink_wish loop_sinks_wish(const struct driver *driver);

// Waits up to that many nanoseconds for a signal to xtrace, and notes it in the driver.
void loop_take_own_signal(struct driver *driver, uint64_t patience);
// Sends the program a signal that xtrace has had, unless the terminal or a signal to the process
// group has reached it already.
void loop_pass_on(const struct driver *driver, const siginfo_t *info);
