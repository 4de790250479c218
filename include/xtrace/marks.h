// Marks that steer xtrace from inside a program. There is nothing to link, and the program runs as
// usual without xtrace.
//
// `xtrace --marks` counts only what a process does between XTRACE_START() and XTRACE_STOP(). These
// are SSC marks, as Intel SDE reads them: `mov ebx, TAG` and a `nop` with two prefixes.
//
// `xtrace --by=region` gives a row to what a thread does between XTRACE_BEGIN(name) and
// XTRACE_END(). Each is one `nop`, with the name's address in rdi and its length in rdx.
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

// The name is any string, and is read at once. XTRACE_BEGIN_N takes one with no terminator.
// Regions nest. The compiler treats these as it does XTRACE_MARK.
#if defined(__x86_64__)
#define XTRACE_BEGIN(name)                                           \
    __asm__ __volatile__(".byte 0x0f, 0x1f, 0x87\n\t.ascii \"xtrB\"" \
                         :                                           \
                         : "D"((const char *)(name))                 \
                         : "memory")
#define XTRACE_BEGIN_N(name, length)                                               \
    __asm__ __volatile__(".byte 0x0f, 0x1f, 0x87\n\t.ascii \"xtrN\""               \
                         :                                                         \
                         : "D"((const char *)(name)), "d"((unsigned long)(length)) \
                         : "memory")
#define XTRACE_END() \
    __asm__ __volatile__(".byte 0x0f, 0x1f, 0x87\n\t.ascii \"xtrE\"" : : : "memory")
#else
#define XTRACE_BEGIN(name) ((void)(name))
#define XTRACE_BEGIN_N(name, length) ((void)(name), (void)(length))
#define XTRACE_END() ((void)0)
#endif
