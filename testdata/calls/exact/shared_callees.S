// One callee with a cost that depends on its caller, which a graph of edges cannot tell apart.
// build: gcc -nostdlib -static
// stack: _start 1 5
// stack: _start;cheap 1 3
// stack: _start;cheap;middle 1 2
// stack: _start;cheap;middle;spin 1 5
// stack: _start;dear 1 4
// stack: _start;dear;middle 1 2
// stack: _start;dear;middle;spin 1 201
#include "program.inc"

function _start
        call cheap
        call dear
        exit
end _start

function cheap
        mov ecx, 2
        call middle
        ret
end cheap

function dear
        mov ecx, 100
        lea rax, middle
        call rax
        ret
end dear

function middle
        call spin
        ret
end middle

function spin                           // a loop back to the entry is no call
        dec ecx
        jnz spin
        ret
end spin
