// Two callers of one function, of which the second is marked.
// build: gcc -nostdlib -static
#include "exact/program.inc"

        .macro mark tag
        mov ebx, \tag
        .byte 0x64, 0x67, 0x90
        .endm

function _start
        call first
        call second
        exit
end _start

function first
        call chosen
        ret
end first

function second
        nop
        mark 0x111
        call chosen
        mark 0x222
        ret
end second

function chosen                         // 4 instructions; it reads twice and writes twice
        push rbx
        call fill
        pop rbx
        ret
end chosen

function fill                           // 4 instructions; it reads once and writes 5 times
        lea rdi, field
        mov ecx, 5
        rep stosb
        ret
end fill

        .bss
field:  .zero 8
