// Frames that end with no return of their own.
// build: gcc -nostdlib -static
// stack: _start 1 8
// stack: _start;outer 1 1
// stack: _start;outer;inner 1 3
// stack: _start;leaf 2 2
// stack: _start;skipped 1 1
// stack: _start;skipped;skips 1 2
#include "program.inc"

function _start
        mov rbx, rsp
        call outer
.Lcaught:
        call leaf
        call skipped
        call leaf
        exit
end _start

function outer
        call inner
end outer

function inner
        lea rax, .Lcaught
        mov rsp, rbx
        jmp rax
end inner

function skipped
        call skips
end skipped

function skips
        add rsp, 8
        ret
end skips

function leaf
        ret
end leaf
