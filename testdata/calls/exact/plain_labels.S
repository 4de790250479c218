// Labels with no type or size. One that is called or global is a function; others are places in one.
// build: gcc -nostdlib -static
// stack: _start 1 13
// stack: _start;print 3 24
// stack: _start;print;put 6 6
// stack: _start;finish 1 3
#include "program.inc"

_start:
        pop rax                         // argc: rsp rises above where it began
        mov ebx, 3
again:
        call print
        dec ebx
        jnz again
        nop
        jmp finish

print:
        mov ecx, 2
print_loop:
        call put
        dec ecx
        jnz print_loop
print_done:
        ret

put:
        ret

        .globl finish
finish:
        exit
