// What it takes to load one plugin several times in a run.
#pragma once

#include <xtrace/counter.h>

// As dlopen, but a file that is loaded already is loaded anew, with statics of its own. On failure,
// returns NULL and sets *fault, which the caller frees.
void *second_copy_open(const char *path, char **fault);

// Gives a valid counter the name NAME-`number`, with headlines, events and ratios to match.
// What that allocates comes from `pool`.
struct pool;
void second_copy_rename(struct xtrace_counter *counter, unsigned number, struct pool *pool);
