// A forked child goes on with its parent's stack.
// build: gcc -nostdlib -static
// stack: _start 1 4
// stack: _start;splits 1 15
// stack: _start;splits;child 1 3
#include "program.inc"

function _start
        call splits
        exit
end _start

function splits
        system 57                       // fork
        test eax, eax                   // these two run in both
        jz 1f
        mov edi, eax
        xor esi, esi
        xor edx, edx
        xor r10d, r10d
        system 61                       // wait4
        ret
1:      nop
        call child
end splits

function child
        exit
end child
