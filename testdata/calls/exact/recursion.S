// Direct and mutual recursion, and a return that pops its argument.
// build: gcc -nostdlib -static
// stack: _start 1 9
// stack: _start;down 1 4
// stack: _start;down;down 1 4
// stack: _start;down;down;down 1 3
// stack: _start;ping 1 2
// stack: _start;ping;pong 1 4
// stack: _start;ping;pong;ping 1 2
// stack: _start;ping;pong;ping;pong 1 3
// stack: _start;pops 1 1
#include "program.inc"

function _start
        mov ecx, 3
        call down
        mov ecx, 2
        call ping
        push rax
        call pops
        exit
end _start

function down
        dec ecx
        jz 1f
        call down
1:      ret
end down

function ping
        call pong
        ret
end ping

function pong
        dec ecx
        jz 1f
        call ping
1:      ret
end pong

function pops
        ret 8
end pops
