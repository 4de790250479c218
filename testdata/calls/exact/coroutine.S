// A switch of stacks. Its instructions up to the return belong to the side that leaves.
// build: gcc -nostdlib -static
// stack: _start 1 7
// stack: _start;resume 3 6
// stack: _start;resume;switch 3 6
// stack: body 1 6
// stack: body;yield 3 5
// stack: body;yield;switch 3 6
#include "program.inc"

function _start
        lea rbx, stack_top
        call resume
        call resume
        call resume
        exit
end _start

function resume
        call switch
        ret
end resume

function switch
        xchg rsp, rbx
        ret
end switch

function body
        nop
1:      call yield
        jmp 1b
end body

function yield
        call switch
        ret
end yield

        .data
        .zero 256
stack_top:
        .quad body
