# Waits for a byte on stdin, or for its end.
# build: gcc -nostdlib -static
    .intel_syntax noprefix
    .globl _start
_start:
    xor eax, eax
    xor edi, edi
    mov rsi, rsp
    mov edx, 1
    syscall
    mov eax, 60
    xor edi, edi
    syscall
