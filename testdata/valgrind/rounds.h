// Work whose amount shows in any count: each round has the program's only `inc`.
#pragma once

// Five instructions a round, and two more.
void work(long rounds);
__asm__(".type work, @function\n"
        "work: nop\n"
        "1:  incq done(%rip)\n"
        "    nop\n"
        "    nop\n"
        "    dec %rdi\n"
        "    jnz 1b\n"
        "    ret\n"
        ".size work, . - work\n"
        ".lcomm done, 8\n");
