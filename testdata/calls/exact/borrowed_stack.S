// A function that moves to another stack for a call is still the caller.
// build: gcc -nostdlib -static
// stack: _start 1 7
// stack: _start;borrows 2 10
// stack: _start;borrows;leaf 2 2
// stack: _start;leaf 1 1
#include "program.inc"

function _start
        lea rsp, own_top
        call borrows
        call borrows
        call leaf
        exit
end _start

function borrows
        mov rbx, rsp
        lea rsp, other_top
        call leaf
        mov rsp, rbx
        ret
end borrows

function leaf
        ret
end leaf

        .bss
        .zero 256
own_top:
        .zero 256
other_top:
