// What the programs in this folder share.
        .intel_syntax noprefix

        .macro function name
        .type \name, @function
\name:
        .endm

        .macro end name
        .size \name, . - \name
        .endm

        // Two instructions.
        .macro system number
        mov eax, \number
        syscall
        .endm

        // Three instructions.
        .macro exit
        xor edi, edi
        system 60
        .endm

        .globl _start
        .text
