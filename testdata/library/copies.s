# build: gcc -nostdlib -static -no-pie -g
# Copies 3,000 bytes upwards and 5 downwards, stores one word, and exits with 3: 14 instructions.
    .intel_syntax noprefix
    .globl _start
    .type _start, @function
_start:
    lea rsi, [source]
    lea rdi, [target]
    mov ecx, 3000
    rep movsb
    rep movsb # no rounds
    std
    mov ecx, 5
    rep stosb
    cld
    mov [target], rsi
    prefetcht0 [source]
    mov eax, 60
    mov edi, 3
    syscall
    .size _start, . - _start

    .bss
source:
    .zero 4096
target:
    .zero 4096
