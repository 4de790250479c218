// A virtual machine cuts its stack back, builds another frame there, and enters it by a jump.
// build: gcc -nostdlib -static
// stack: _start 1 5
// stack: _start;run 1 6
// stack: _start;run;optimised 1 2
// stack: _start;run;optimised;bail_out 1 3
// stack: _start;run;optimised;interpreted 1 3
// stack: _start;run;optimised;interpreted;leaf 1 1
// stack: _start;run;leaf 1 1
// stack: _start;leaf 1 1
#include "program.inc"

function _start
        call run
        call leaf
        exit
end _start

function run
        push rbx
        lea rbx, [rsp - 8]
        call optimised
        call leaf
        pop rbx
        ret
end run

function optimised
        sub rsp, 64
        call bail_out
end optimised

function bail_out
        mov rsp, rbx
        push rax
        jmp interpreted
end bail_out

function interpreted
        call leaf
        pop rax
        ret
end interpreted

function leaf
        ret
end leaf
