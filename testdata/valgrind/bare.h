// For programs with no library, on a stack of their own, so that all their addresses are the same
// under Valgrind and under xtrace. Each defines `int main(void)`.
#pragma once

#define KEPT __attribute__((noipa))

__asm__(".text\n"
        ".globl _start\n"
        ".type _start, @function\n"
        "_start: mov $stack_top, %esp\n"
        "    call main\n"
        "    mov %eax, %edi\n"
        "    mov $60, %eax\n"
        "    syscall\n"
        ".size _start, . - _start\n"
        ".data\n" // without which Valgrind reads no symbols
        ".quad 1\n"
        ".bss\n"
        ".balign 4096\n"
        ".space 65536\n"
        "stack_top:\n"
        ".text\n");

static inline long system_call(long number, long first, long second, long third, long fourth)
{
    register long r10 __asm__("r10") = fourth;

    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10)
                     : "rcx", "r11", "memory");
    return number;
}
