# Each comparison begins with the flags that would end it, which some CPUs keep between its rounds.
# build: gcc -nostdlib -static
        .intel_syntax noprefix
        .globl _start
_start: lea rdi, [rip+text]
        mov ecx, 20
        xor eax, eax
        repne scasb                     # 6 rounds
        lea rsi, [rip+text]
        test ecx, ecx
        repe cmpsb                      # 4 rounds
        mov eax, 60
        xor edi, edi
        syscall

        .data
text:   .asciz "abcde"
        .asciz "abc"
        .section .note.GNU-stack, "", @progbits
