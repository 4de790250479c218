// What a thread's descriptors lead to. The answers are kept until a descriptor is closed.
#pragma once

#include "engine/task/task.h"

enum descriptor_kind {
    DESCRIPTOR_UNKNOWN,
    DESCRIPTOR_PLAIN, // a regular file, or a device like /dev/null
    DESCRIPTOR_OTHER, // a directory or a file of /proc, or none at all
    DESCRIPTOR_RANDOM,

    // The program can wait for itself on these.
    DESCRIPTOR_OWN_PIPE,
    DESCRIPTOR_OWN_SOCKET, // one end of a pair
    DESCRIPTOR_EVENT,      // an eventfd, a signalfd and the like

    // These lead out of the program.
    DESCRIPTOR_PIPE,
    DESCRIPTOR_SOCKET,
    DESCRIPTOR_TERMINAL, // or any other device
};

struct descriptor {
    enum descriptor_kind kind;
    // Among those on which the program can wait for itself, two of one kind lead to the same thing
    // if this is the same. It is the number of a file record, or that of an eventfd.
    uint32_t object;
};

static inline bool descriptor_may_block(enum descriptor_kind kind)
{
    return kind >= DESCRIPTOR_OWN_PIPE;
}

static inline bool descriptor_leads_outside(enum descriptor_kind kind)
{
    return kind >= DESCRIPTOR_PIPE;
}

// For the user, of a kind that may block.
const char *descriptor_kind_name(enum descriptor_kind kind);

// Also keeps the thread's `plain_descriptors`, by which the cache knows where it need not stop.
struct descriptor descriptor_describe(struct thread *thread, int number);

// At the entry of every call: forgets the descriptors that it may close.
void descriptor_kinds_entered(const struct thread *thread);
