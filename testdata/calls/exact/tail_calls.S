// Tail calls: direct, conditional, indirect, by falling through, by a return, and in a cycle.
// build: gcc -nostdlib -static
// stack: _start 1 7
// stack: _start;direct 1 1
// stack: _start;direct;conditional 1 2
// stack: _start;direct;conditional;indirect 1 2
// stack: _start;direct;conditional;indirect;falls 1 1
// stack: _start;direct;conditional;indirect;falls;leaf 1 1
// stack: _start;even 5 10
// stack: _start;even;odd 5 11
// stack: _start;pushes 1 2
// stack: _start;pushes;leaf 1 1
#include "program.inc"

function _start
        call direct
        mov ecx, 5
        call even
        call pushes
        exit
end _start

function direct
        jmp conditional
end direct

function conditional
        xor eax, eax
        jz indirect
        ud2
end conditional

function indirect
        lea rax, falls
        jmp rax
end indirect

function falls
        nop
end falls

function leaf
        ret
end leaf

function even
        nop
        jmp odd
end even

function odd
        dec ecx
        jnz even
        ret
end odd

function pushes
        push offset leaf
        ret
end pushes
