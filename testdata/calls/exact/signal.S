// A handler lies under what it has interrupted, and so does the code that it returns to.
// build: gcc -nostdlib -static
// stack: _start 1 11
// stack: _start;traps 2 6
// stack: _start;traps;handler 2 4
// stack: _start;traps;handler;leaf 2 2
// stack: _start;traps;restorer 0 4
#include "program.inc"

function _start
        mov edi, 5                      // SIGTRAP
        lea rsi, action
        xor edx, edx
        mov r10d, 8
        system 13                       // rt_sigaction
        call traps
        call traps
        exit
end _start

function traps
        int3
        nop
        ret
end traps

function handler
        call leaf
        ret
end handler

function leaf
        ret
end leaf

function restorer
        system 15                       // rt_sigreturn
end restorer

        .data
action: .quad handler, 0x04000000, restorer, 0
