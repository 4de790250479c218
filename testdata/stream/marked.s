# build: gcc -nostdlib -static
# Between the marks 111 and 222: 3 rounds of 2 instructions, then 3 more. Between a and b: 1.
        .intel_syntax noprefix
        .macro mark tag
        mov ebx, \tag
        .byte 0x64, 0x67, 0x90
        .endm

        .globl _start
_start: mark 0x222              # stops nothing
        mov ebx, 0x111          # no mark without its nop
        mov ecx, 3
1:      mark 0x111
        nop
        mov ebx, 0x222          # an ordinary instruction
        mark 0x222
        dec ecx
        jnz 1b
        mark 0xa
        nop
        mark 0xb
        mark 0x111
        mark 0x111              # marks do not nest
        mov eax, 60
        xor edi, edi
        syscall
