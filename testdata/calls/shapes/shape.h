// What the programs in this folder share.
#pragma once

// A function that stays one, under its own name.
#ifdef __clang__
#define FUNCTION __attribute__((noinline))
#else
#define FUNCTION __attribute__((noipa))
#endif

// A routine that leaves one stack for another, and then runs `ending`.
#define SWITCH(name, ending)                                                               \
    void name(void ***from, void **to);                                                    \
    __asm__(".pushsection .text; .globl " #name "; .type " #name ", @function; " #name ":" \
            "push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15;"            \
            "mov %rsp, (%rdi); mov %rsi, %rsp;"                                            \
            "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx;" ending ";"       \
            ".size " #name ", . - " #name "; .popsection")

static volatile long sink;

FUNCTION void leaf(void)
{
    sink++;
}
