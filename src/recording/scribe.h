// Writes records and passages to a recording's file, a chunk at a time.
#pragma once

#include "recording/squeeze.h"
#include "traces/outlet.h"

struct scribe {
    struct outlet *outlet;
    bool failed; // it has said why, and writes no more
    struct chunk chunk;
    uint64_t chunk_number;
    struct buffer record; // the fields of the next record
    struct buffer packed;
    struct squeezer squeezer;
    // The passages that no record stands for yet.
    struct pending {
        uint32_t thread;
        bool stepped;
        uint64_t count;
    } pending;
};

// The outlet stays the caller's, and is left alone until the first chunk is written.
void scribe_init(struct scribe *scribe, struct outlet *outlet);
void scribe_finish(struct scribe *scribe);

// Makes a record of the fields in scribe->record. A definition may come before passages that were
// given earlier; an event comes after them.
void scribe_define(struct scribe *scribe, enum record_kind kind);
void scribe_event(struct scribe *scribe, enum record_kind kind);

// Takes passages up to `end`, or up to the first whose route the squeezer lacks, and returns where
// it stopped.
const uint64_t *scribe_passages(struct scribe *scribe, uint32_t thread, bool stepped,
                                const uint64_t *words, const uint64_t *end);

// Ends the chunk and writes it.
void scribe_flush(struct scribe *scribe);

// Fails, because no reader would accept the recording if it went on.
void scribe_refuse(struct scribe *scribe, const char *excess);
