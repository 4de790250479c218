// A recursion a million deep, with 4 instructions at each level but the last.
// build: gcc -nostdlib -static
#include "exact/program.inc"

function _start
        lea rsp, stack_top
        mov ecx, 1000000
        call down
        exit
end _start

function down
        dec ecx
        jz leaf
        call down
        ret
end down

function leaf
        ret
end leaf

        .bss
        .zero 8000000
stack_top:
