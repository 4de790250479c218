// Feeds a recording to a sink, as the engines fed the run. It trusts nothing in the file, and has
// no state but its own and its inventory's. Both --replay and libxtrace read through it.
#pragma once

#include "path/sink.h"
#include "tables/report.h"

struct player;

// Whether a regular file begins as a recording does.
bool is_recording(const char *path);

// Adds the recorded command, filters and CPU features to the report. All arguments must outlive
// the player. On failure, prints why and returns NULL.
struct player *player_create(const char *path, struct inventory *inventory, struct report *report);

// The two halves of player_create, which print nothing. If the second fails, player_fault says why.
struct player *player_make(struct inventory *inventory, struct report *report);
bool player_begin(struct player *player, const char *path);

// Nanoseconds of CLOCK_REALTIME, from before the program ran.
uint64_t player_start_time(const struct player *player);

// Delivers path records with their addresses, and notices, until the recording ends or turns out to
// be faulty, or the sink wishes to stop. Says in the report how the run ended.
void player_play(struct player *player, const struct sink *sink);

// One step of player_play, in which the sink is called once at most. The words that it is given
// last until the next step. Returns false, having delivered nothing, once the play is over.
bool player_advance(struct player *player, const struct sink *sink);

// NULL if no instruction has that number so far.
const struct xtrace_insn *player_instruction(const struct player *player, size_t number);

// Whether the play has stopped short of the end, where the names of some generated code may be.
bool player_may_lack_names(const struct player *player);

// Ends the play soon, as an incomplete run. A signal handler may call it.
void player_interrupt(struct player *player);

// Where and why the recording is faulty, or NULL.
const char *player_fault(const struct player *player);

// Returns false, having printed where and why, if the recording was faulty.
bool player_conclude(const struct player *player);

// Accepts NULL.
void player_destroy(struct player *player);

// Frees all that players have put into an inventory that nothing else has filled, and zeroes it.
void player_release_inventory(struct inventory *inventory);
