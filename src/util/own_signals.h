// Signals to xtrace itself. They are blocked and taken when the driver is ready, so no handler
// runs.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

enum own_signal {
    OWN_NONE,
    OWN_INTERRUPT, // end the run
    OWN_SUSPEND,   // job control: stop when the program has
    OWN_RELAY,     // meant for the program
};

// Call after the program's fork, so that it inherits none of this.
void own_signals_init(void);
void own_signals_finish(void);

// Takes one signal, waiting for at most `nanoseconds`. A child's stop ends the wait too.
enum own_signal own_signals_take(uint64_t nanoseconds, siginfo_t *info);

// Whether a signal that ends the run has been taken, or waits to be: for code that must block.
bool own_signals_interrupted(void);

// Stops xtrace as that job control signal would have, until it is continued.
void own_signals_suspend(int signal);
