// An interpreter whose 64 operations go on by tail calls. Its input is the code: a byte for each
// operation, and 64 to return, after which it is called again. The last byte is 64.
// build: gcc -nostdlib -static
#include "exact/program.inc"

        .macro next
        lodsb
        jmp [table + 8 * rax]
        .endm

        .macro operation number
function op\number
        next
end op\number
        .pushsection .data
        .quad op\number
        .popsection
        .endm

function _start
        xor edi, edi
        lea rsi, code
        mov edx, 1 << 22
        system 0                        // read
        lea rbx, [rsi + rax]
        xor eax, eax
1:      call run
        cmp rsi, rbx
        jb 1b
        exit
end _start

function run
        next
end run

        .pushsection .data
table:
        .popsection
        .altmacro
        .set number, 0
        .rept 64
        operation %number
        .set number, number + 1
        .endr

function done
        ret
end done

        .data
        .quad done
        .bss
code:   .zero 1 << 22
