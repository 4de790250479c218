// A sink that sums up what it is given, the same however the engines cut that into pieces.
#pragma once

#include "path/route.h"
#include "path/sink.h"

struct progress {
    uint64_t instructions, work; // rounds and lanes are work
};

struct digest {
    enum detail detail;
    bool has_virtual_times; // which are the same in every run, and so are digested too
    struct progress progress;
    uint64_t tallies, records;   // hashes; the second depends on their order too
    uint64_t position;           // in that order
    struct model_digest *models; // or NULL
    uint64_t recorded;           // the instructions that were in path records

    // For filter_digest.h.
    bool has_line[256]; // by the low bits of its number
    struct digested_call {
        uint64_t rsp, hash, caller;
    } open[4];
    unsigned open_count;
    struct block_end block_end;
};

uint64_t digest_mix(uint64_t first, uint64_t second);

// Starts the digest from nothing, and returns a sink that adds to it. At DETAIL_PROBES, it wants
// the clock too.
struct sink digest_begin(struct digest *digest, enum detail detail);
