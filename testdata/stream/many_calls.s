# Calls a function of three instructions ten million times.
# build: gcc -nostdlib -static
    .intel_syntax noprefix
    .globl _start
_start:
    mov ebx, 10000000
1:  call leaf
    dec ebx
    jnz 1b
    mov eax, 60
    xor edi, edi
    syscall

    .type leaf, @function
leaf:
    inc rdx
    nop
    ret
    .size leaf, . - leaf
