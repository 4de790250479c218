// The program as Valgrind's tools see it, which calls it the guest. Each process is a run of the
// tool with a log and files of its own; a forked one begins as a copy of its parent, costs and all.
#pragma once

#include "models/simulator.h"
#include "path/sink.h"
#include "valgrind/call_graph.h"
#include "valgrind/log.h"

struct guest {
    const struct settings *settings;
    struct logs logs;
    struct graph_nodes nodes;
    struct stretch_table stretches;
    struct simulator simulator;
    struct miss_log misses;
    uint64_t graph_serials;
    struct map processes, threads; // by number
    struct guest_process *first;
    bool failed; // a file could not be written
    enum sink_wish wish;
};

// Valgrind gives a new thread the lowest number that is free, and so the costs of an earlier one.
struct thread_slot {
    struct guest_thread *thread; // or NULL
    struct call_graph *graph;    // NULL past the first, unless under --separate-threads
};

struct guest_process {
    struct guest *guest;
    pid_t pid, parent;
    string_list command;
    struct log log;
    ARRAY(struct thread_slot) slots;
    bool is_instrumented;
    bool is_abandoned;              // it has gone on to a program that is not followed
    bool is_cut_short;              // it was let go before its end
    char *out_path;                 // NULL until it is first needed
    unsigned parts;                 // how many dumps it has made
    bool has_combined;              // under --combine-dumps, the file has its header
    uint64_t blocks, dumped_blocks; // basic blocks so far; and at the last dump
    struct costs dumped;
};

// Where a thread is in the call graph.
struct graph_place {
    const struct graph_node *node; // NULL for Cachegrind, and before the first instruction
    struct path_stretch *skipping; // the call that skipped code counts for, or NULL
};

// A call that has not returned, or a signal handler.
struct activation {
    uint64_t rsp; // it ends once rsp is above this
    struct graph_place caller;
    struct path_stretch *site;
    struct graph_function *function; // NULL for a handler
    const struct graph_node *callee; // NULL for a handler and for a skipped function
    struct costs entered;            // the thread's total at the call, or at the last dump
    // What a handler has interrupted.
    uint8_t transfer;
    bool was_collecting;
};

enum { MOST_OPEN_STRETCHES = 80 };

struct guest_thread {
    struct guest_process *process;
    size_t slot;
    struct call_graph *graph;
    struct graph_place place;
    bool is_collecting;
    uint8_t transfer; // enum transfer: that of `last`, which takes effect at the next stretch
    struct path_stretch *last;
    struct costs total;
    struct core_model *core; // NULL without models
    ARRAY(struct activation) activations;
    ARRAY(uint32_t) depths; // how often each function is active
    unsigned request_left;  // how many instructions of a client request are yet to come
    bool has_ended_block;   // with its last instruction
    size_t open_count;
    struct path_stretch
        *open[MOST_OPEN_STRETCHES]; // those that have a part in that instruction's block
};

// On failure, these two have said why and set `failed`; the process is made all the same.
// The process is at the start of an image. It takes `command` over.
struct guest_process *guest_process_create(struct guest *guest, pid_t pid, pid_t parent,
                                           string_list *command);
// Returns the child's one thread.
struct guest_thread *guest_fork(const struct guest_thread *parent, pid_t pid);
// Its threads go too.
void guest_process_destroy(struct guest_process *process);

struct guest_thread *guest_thread_create(struct guest_process *process);
void guest_thread_destroy(struct guest_thread *thread);
