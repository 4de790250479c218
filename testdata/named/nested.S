// build: gcc -nostdlib -static
// The instructions of each row are in the comments. A mark counts for the region around it.
#define MARK(letter) .byte 0x0f, 0x1f, 0x87, 'x', 't', 'r', letter
#define BEGIN(name) lea name(%rip), %rdi; MARK('B')
#define END MARK('E')

        .globl _start
        .type _start, @function
_start: mov $3, %ebx            // outside: 1
1:      BEGIN(outer)            // outside: 3 * 2
        call work               // outer: 3 * 22
        BEGIN(inner)            // outer: 3 * 2
        call work               // outer/inner: 3 * 22
        call work               // outer/inner: 3 * 22
        END                     // outer: 3
        END                     // outside: 3
        dec %ebx                // outside: 3 * 2
        jnz 1b
        lea inner(%rip), %rdi   // outside: 3
        mov $2, %edx
        MARK('N')
        END                     // in: 0; outside: 1
        mov $60, %eax           // outside: 3
        xor %edi, %edi
        syscall
        .size _start, . - _start

// 21 instructions, with one write and 9 conditional branches.
        .type work, @function
work:   mov $9, %ecx
        mov %ecx, done(%rip)
1:      dec %ecx
        jnz 1b
        ret
        .size work, . - work

        .section .rodata
outer:  .asciz "outer"
inner:  .asciz "inner"
        .lcomm done, 4
