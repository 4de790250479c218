# Reads 16 neighbouring lines, three times over, and then writes across the end of the last.
# The comments give each instruction's length and executions.
# build: gcc -nostdlib -static -no-pie
        .intel_syntax noprefix
        .globl _start
        .type _start, @function
_start: mov edx, 3                      # 5 bytes, once
1:      call sweep                      # 5 bytes, 3 times
        dec edx                         # 2 bytes, 3 times
        jnz 1b                          # 2 bytes, 3 times
        mov [rsi-4], rax                # 4 bytes, once
        mov eax, 60                     # 5 bytes, once
        xor edi, edi                    # 2 bytes, once
        syscall                         # 2 bytes, once
        .size _start, . - _start

        .type sweep, @function
sweep:  mov esi, offset lines           # 5 bytes, 3 times
        mov ecx, 16                     # 5 bytes, 3 times
1:      mov rax, [rsi]                  # 3 bytes, 48 times
        add rsi, 64                     # 4 bytes, 48 times
        loop 1b                         # 2 bytes, 48 times
        ret                             # 1 byte, 3 times
        .size sweep, . - sweep

        .bss
        .balign 64
lines:  .skip 17 * 64
        .section .note.GNU-stack, "", @progbits
