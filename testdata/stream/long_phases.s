# Four phases of 3 * ROUNDS + 3 instructions each, with the call, and then 3 more. A round reads the
# word of its phase's table that the low byte of the count of rounds left names.
# build: gcc -nostdlib -static -no-pie
        .intel_syntax noprefix
        .ifndef ROUNDS
        .set ROUNDS, 10000000
        .endif

        .macro phase number
        .type phase\number, @function
phase\number:
        mov ecx, ROUNDS
1:      movzx eax, cl
        mov rax, [tables + 2048 * \number + 8 * rax]
        loop 1b
        ret
        .size phase\number, . - phase\number
        .endm

        .globl _start
        .type _start, @function
_start: call phase0
        call phase1
        call phase2
        call phase3
        mov eax, 60
        xor edi, edi
        syscall
        .size _start, . - _start

        phase 0
        phase 1
        phase 2
        phase 3

        .bss
        .balign 4096
tables: .skip 4 * 2048
        .section .note.GNU-stack, "", @progbits
