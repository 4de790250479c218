// Feeds a recording to a sink, as the engines fed the run. It trusts nothing in the file.
#pragma once

#include "path/sink.h"
#include "tables/report.h"

struct player;

// Whether a regular file begins as a recording does.
bool is_recording(const char *path);

// Adds the recorded command, filters and CPU features to the report. All arguments must outlive
// the player. On failure, prints why and returns NULL.
struct player *player_create(const char *path, struct inventory *inventory, struct report *report);

// Nanoseconds of CLOCK_REALTIME, from before the program ran.
uint64_t player_start_time(const struct player *player);

// Delivers path records with their addresses, and notices, until the recording ends or turns out to
// be faulty, or the sink wishes to stop. Says in the report how the run ended.
void player_play(struct player *player, const struct sink *sink);

// Ends the play soon, as an incomplete run. A signal handler may call it.
void player_interrupt(struct player *player);

// Returns false, having printed where and why, if the recording was faulty.
bool player_conclude(const struct player *player);

// Accepts NULL.
void player_destroy(struct player *player);
