// Classifies system calls by what the tracer has to do about them.
#pragma once

#include <stdbool.h>

enum syscall_class {
    SYSCALL_ORDINARY, // needs no attention
    SYSCALL_WATCHED,  // changes something that we keep track of
    SYSCALL_EXPOSED,  // reads, replaces or passes on the signal mask
    // Exposed if that argument, a signal mask, is not NULL; ordinary otherwise.
    SYSCALL_MASK_IN_R10,
    SYSCALL_MASK_IN_R8,
    SYSCALL_MASK_IN_R9,
    // Watched if its offset is too large for a file, as an address in /proc/self/mem is.
    SYSCALL_OFFSET_IN_R10,
};

enum { FILE_OFFSET_BYTES = 5 };

// All numbers from here up are ordinary calls of other ABIs, or none at all.
enum { SYSCALL_NUMBERS = 512 };

enum syscall_class syscall_class_of(long number);

// Whether a repeatable run may leave the call to the kernel: it neither waits nor wakes, and its
// result is the same every time.
bool syscall_always_repeats(long number);

// The same for a call whose first argument is the descriptor of a plain file. The cache can tell
// that of the first LOW_DESCRIPTORS.
bool syscall_repeats_if_plain(long number);
enum { LOW_DESCRIPTORS = 256 };
// The x86-64 number of a call made with int 0x80, for those whose effects we follow; else -1.
long syscall_from_legacy(long number);
