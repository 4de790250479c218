# Three rounds of two popf, and one read through gs, none of which can run from a copy.
# It executes 1 + 3 * 6 + 5 = 24 instructions.
# build: gcc -nostdlib -static
    .intel_syntax noprefix
    .globl _start
_start:
    mov ebx, 3
    .type rounds, @function
rounds:
    pushfq
    popfq
    pushfq
    popfq
    dec ebx
    jnz rounds
    .size rounds, . - rounds
    .type last, @function
last:
    lea rax, [rip + _start]
    mov al, gs:[rax]
    mov eax, 60
    xor edi, edi
    syscall
    .size last, . - last
