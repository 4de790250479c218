// A plugin that crashes, or breaks the interface's rules, takes nothing else with it. Its callbacks
// are made through wrappers, which catch the failure and never call it again.
#pragma once

#include <xtrace/counter.h>

struct containment {
    struct xtrace_counter declared; // with the plugin's own callbacks
    void *state;                    // what its `create` has made
    bool has_failed;
};

// Puts the wrappers into `counter`. Their `user` is the containment, and there is no `create`.
void containment_init(struct containment *containment, struct xtrace_counter *counter);
