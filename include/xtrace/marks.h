// Marks for `xtrace --marks`, which counts what a process does between XTRACE_START() and
// XTRACE_STOP(). There is nothing to link, and the program runs as usual without xtrace.
//
// These are SSC marks, as Intel SDE reads them: `mov ebx, TAG` and a `nop` with two prefixes.
#pragma once

// A mark with any 32-bit constant for its tag, for --marks=START,STOP. The compiler moves no memory
// access across it, but may move arithmetic that stays in registers.
#if defined(__x86_64__)
#define XTRACE_MARK(tag)                                                     \
    __asm__ __volatile__(".byte 0xbb\n\t.long %c0\n\t.byte 0x64, 0x67, 0x90" \
                         :                                                   \
                         : "i"((int)(tag))                                   \
                         : "rbx", "memory")
#else
#define XTRACE_MARK(tag) ((void)0)
#endif

#define XTRACE_START() XTRACE_MARK(0x111)
#define XTRACE_STOP() XTRACE_MARK(0x222)
