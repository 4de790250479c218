// Code that makes no frame: a cold part, retpolines, and a call that only fetches an address.
// build: gcc -nostdlib -static
// stack: _start 1 13
// stack: _start;host 1 6
// stack: _start;host;leaf 1 4
// stack: _start;leaf 1 4
// stack: _start;jumper 1 4
// stack: _start;jumper;leaf 1 4
// stack: _start;inline_thunk 1 3
// stack: _start;inline_thunk;leaf 1 4
#include "program.inc"

function _start
        call 1f
1:      pop rax
        call host
        lea rax, leaf
        call __x86_indirect_thunk_rax   // and its 3
        call jumper
        call inline_thunk
        exit
end _start

function host
        push rbx
        jmp host.cold
.Lback: pop rbx
        ret
end host

function host.cold
        call leaf
        jmp .Lback
end host.cold

function jumper
        jmp __x86_indirect_thunk_rax
end jumper

function inline_thunk
        call 1f
        ud2
1:      mov [rsp], rax
        ret
end inline_thunk

function leaf
        jmp __x86_return_thunk
end leaf

function __x86_indirect_thunk_rax
        call 1f
        ud2
1:      mov [rsp], rax
        ret
end __x86_indirect_thunk_rax

function __x86_return_thunk
        call 1f
        ud2
1:      lea rsp, [rsp + 8]
        ret
end __x86_return_thunk
