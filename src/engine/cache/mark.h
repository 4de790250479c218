// A mark says, for a stretch of translated code, how the program's state follows from the CPU's.
// Every byte of code that we emit lies under one, so a thread can be settled wherever it stops.
#pragma once

#include <stdint.h>

enum mark_kind {
    // Inside `fragment`, of which `done` legs have completed and are not counted yet.
    MARK_BEFORE,  // at the next leg
    MARK_COPIED,  // at the first of a row of legs that are plain copies, past its meter
    MARK_WORKING, // the next leg is a string instruction or a gather, and has perhaps begun
    MARK_WORKED,  // it has completed, but its rounds or lanes are not counted

    MARK_ARRIVING, // at the key of `fragment`
    MARK_LEAVING,  // `exit` is taken, but not counted; an indirect one has its target in r11
    MARK_RECORDED, // the same, but its passage is in the ring
    MARK_LEFT,     // at the target of `exit`, which is counted

    // With everything before counted.
    MARK_LOOKING_UP,   // at the target in r11
    MARK_REQUESTING,   // as for the exit, or the lookup, that the lane's request names
    MARK_AT_SYSCALL,   // at the system call whose address is in the lane
    MARK_SYSCALL_STOP, // the same, and it is to be made from that address
    MARK_PAST_SYSCALL, // after it, and it is not counted

    MARK_KINDS,
};

// Calls and returns have a moment in which the stack is not the program's: see returns.h.
enum stack_state {
    STACK_EXACT,
    STACK_CALLED,          // a landing is at rsp, in place of the return address in r11
    STACK_CALLED_INDIRECT, // the same with rcx, since r11 has the target
    STACK_RETURNING,       // the program's rsp is in rcx
};

struct mark {
    uint32_t offset;   // where it begins to hold; it holds until the next
    uint16_t saved;    // the registers whose values are in the lane, a bit each
    uint8_t kind : 4;  // enum mark_kind
    uint8_t stack : 4; // enum stack_state
    uint8_t done;
    union {
        struct fragment *fragment;
        struct exit *exit;
    };
};
