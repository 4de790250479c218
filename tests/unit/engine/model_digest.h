// Makes a digest's sink one that has the cache and branch models run inline, and sums up their
// state.
#pragma once

#include "models/inline_models.h"
#include "models/simulator.h"
#include "path/sink.h"

struct model_digest {
    struct model_settings settings;
    struct inline_models models;
    struct simulator simulator;
    struct miss_log log;
    uint64_t misses; // a hash
};

// The sink's `user` must be a struct digest whose `models` is this one.
void model_digest_init(struct model_digest *digest, struct sink *sink);
void model_digest_finish(struct model_digest *digest);
// Puts the models into the state in which every run begins.
void model_digest_reset(struct model_digest *digest);
// A hash of all misses so far, and of all that the models hold.
uint64_t model_digest_hash(struct model_digest *digest);
