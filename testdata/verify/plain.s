# Three loads, two stores, and no other kind of access. Nine instructions before the system call.
# build: gcc -nostdlib -static -no-pie
        .intel_syntax noprefix
        .globl _start
_start: mov ebx, 7
        push rbx
        mov [rsp+4], ebx
        mov rcx, [rsp]
        movzx edx, byte ptr [rsp+4]
        pop rdi
        mov eax, 60
        nop
        mov edi, 3
        syscall
        .section .note.GNU-stack, "", @progbits
