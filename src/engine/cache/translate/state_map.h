// The state map. Each entry says, for a stretch of translated code, how the program's state follows
// from the CPU's. Every byte of code that we emit lies under one, so a thread can be settled
// wherever it stops.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum state_kind {
    // Inside `fragment`, of which `done` instructions have completed and are not counted yet.
    STATE_BEFORE, // at the next instruction
    // At the first of some consecutive instructions that are plain copies, past its inline count.
    STATE_COPIED,
    // The next instruction is a string instruction or a gather, and may have begun.
    STATE_WORKING,
    STATE_WORKED, // it has completed, but its rounds or lanes are not counted

    STATE_RAN, // as STATE_BEFORE, but the values that the last one wrote are not put aside yet

    STATE_ARRIVING, // at the key of `fragment`
    // `exit` is taken, but only its `committed` instrumentation has run. An indirect exit has its
    // target in r11.
    STATE_LEAVING,
    STATE_LEFT, // at the target of `exit`, which is counted

    // As STATE_LEAVING, in the midst of `model_code`: see model_code.h.
    STATE_MODELLING,
    STATE_CHECKING, // in a routine that such code has called; `done` is a set of model_progress

    // As STATE_LEAVING, with the flags in SLOT(before). With no `exit`, it is in the routine of
    // span_checks.h, and `done` is 1 once that has saved its registers.
    STATE_FILTERING,

    // With everything before counted.
    STATE_LOOKING_UP,   // at the target in r11
    STATE_REQUESTING,   // as for the exit, or the lookup, that the context's request names
    STATE_AT_SYSCALL,   // at the system call whose address is in the context
    STATE_SYSCALL_STOP, // the same, and it is to be made from that address
    STATE_PAST_SYSCALL, // after it, and it is not counted

    STATE_KINDS,
};

// Calls and returns have a moment in which the stack is not the program's: see returns.h.
enum stack_state {
    STACK_EXACT,
    STACK_CALLED,          // a return stub is at rsp, in place of the return address in r11
    STACK_CALLED_INDIRECT, // the same with rcx, since r11 has the target
    STACK_RETURNING,       // the program's rsp is in rcx
};

struct state_entry {
    uint32_t offset;           // where it begins to hold; it holds until the next
    uint16_t spilled;          // the registers whose values are in the context, a bit each
    uint8_t kind : 4;          // enum state_kind
    uint8_t stack : 2;         // enum stack_state
    bool has_flags_in_rax : 1; // from x86_flags_to_rax, until x86_flags_from_rax has completed
    bool has_paid : 1;         // inside a fragment that has taken its cost off the budget
    union {
        uint8_t done;
        uint8_t committed; // a bit for each instrumentation_id whose code at the exit has run
    };
    union {
        struct fragment *fragment;
        struct exit *exit;
        const struct model_code *model_code;
    };
};
