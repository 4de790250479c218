// The vDSO of a repeatable run, as a whole ELF file. It is spelt out, not linked, because its bytes
// decide what the loader executes, and so must not depend on the toolchain.
#include <sys/syscall.h>

#define AT(label) (label - .Limage)
#define NAME(label) (label - .Lstrings)
#define SYMBOL_COUNT 6
#define TEXT_SECTION 3

// A bit for each clock that is answered here, and for those among them that tell the date.
#define KNOWN_CLOCKS 0xf3
#define DATE_CLOCKS 0x21

    .intel_syntax noprefix
    .section .rodata
    .balign 64
    .globl vdso_image, vdso_image_epoch, vdso_image_end
vdso_image:
.Limage:
    .byte 0x7f, 'E', 'L', 'F', 2, 1, 1
    .fill 9
    .short 3, 62 // ET_DYN, EM_X86_64
    .long 1
    .quad 0, AT(.Lsegments), AT(.Lsections)
    .long 0
    .short 64, 56, 2, 64, 4, 2 // sizes and counts; the section of the sections' names

.macro segment type, flags, start, end, alignment
    .long \type, \flags
    .quad AT(\start), AT(\start), AT(\start), \end - \start, \end - \start, \alignment
.endm
.Lsegments:
    segment 1, 5, .Limage, vdso_image_end, 4096 // PT_LOAD
    segment 2, 4, .Ldynamic, .Lhash, 8          // PT_DYNAMIC

.Ldynamic:
    .quad 14, NAME(.Lsoname)           // DT_SONAME
    .quad 4, AT(.Lhash)                // DT_HASH
    .quad 5, AT(.Lstrings)             // DT_STRTAB
    .quad 6, AT(.Lsymbols)             // DT_SYMTAB
    .quad 10, .Lstrings_end - .Lstrings // DT_STRSZ
    .quad 11, 24                       // DT_SYMENT
    .quad 0x6ffffff0, AT(.Lversions)    // DT_VERSYM
    .quad 0x6ffffffc, AT(.Ldefinitions) // DT_VERDEF
    .quad 0x6ffffffd, 2                 // DT_VERDEFNUM
    .quad 0, 0

// One bucket, whose chain runs through all symbols.
.Lhash:
    .long 1, SYMBOL_COUNT, 1
    .long 0, 2, 3, 4, 5, 0

.macro version flags, number, hash, name, next
    .short 1, \flags, \number, 1
    .long \hash, 20, \next, NAME(\name), 0
.endm
.Ldefinitions:
    version 1, 1, 0x0deebfa1, .Lsoname, 28
    version 0, 2, 0x03ae75f6, .Lversion_name, 0
.Lversions:
    .short 0, 2, 2, 2, 2, 2
    .balign 8

.macro symbol name
    .long NAME(.L\name\()_name)
    .byte 0x12, 0 // a global function
    .short TEXT_SECTION
    .quad AT(.L\name), .L\name\()_end - .L\name
.endm
.Lsymbols:
    .fill 24
    .irp name, clock_gettime, gettimeofday, time, clock_getres, getcpu
    symbol \name
    .endr

.Lstrings:
    .byte 0
.Lsoname:
    .asciz "linux-vdso.so.1"
.Lversion_name:
    .asciz "LINUX_2.6"
    .irp name, clock_gettime, gettimeofday, time, clock_getres, getcpu
.L\name\()_name:
    .asciz "__vdso_\name"
    .endr
    .irp name, dynsym, dynstr, text
.L\name\()_name:
    .asciz ".\name"
    .endr
.Lstrings_end:

// What the date is ahead of the virtual time. While it is 0, the kernel gets all calls.
    .balign 8
vdso_image_epoch:
.Lepoch:
    .quad 0

.macro ask_kernel name
    mov eax, \name
    syscall
    ret
.endm

// Leaves that word in r8, or goes on at the label `9`.
.macro load_epoch
    mov r8, [rip + .Lepoch]
    test r8, r8
    jz 9f
.endm

// Leaves the virtual time plus r8 in rax, as seconds, and in rdx, as nanoseconds.
.macro read_time
    rdtsc
    shl rdx, 32
    add rax, rdx
    add rax, r8
    xor edx, edx
    mov ecx, 1000000000
    div rcx
.endm

.Ltext:
.Lclock_gettime:
    load_epoch
    cmp edi, 7
    ja 9f
    mov eax, KNOWN_CLOCKS
    bt eax, edi
    jnc 9f
    xor ecx, ecx
    mov eax, DATE_CLOCKS
    bt eax, edi
    cmovnc r8, rcx
    read_time
    mov [rsi], rax
    mov [rsi + 8], rdx
    xor eax, eax
    ret
9:  ask_kernel SYS_clock_gettime
.Lclock_gettime_end:

.Lgettimeofday:
    load_epoch
    test rdi, rdi
    jz 9f
    test rsi, rsi
    jnz 9f
    read_time
    mov [rdi], rax
    mov eax, edx
    xor edx, edx
    mov ecx, 1000
    div ecx
    mov [rdi + 8], rax
    xor eax, eax
    ret
9:  ask_kernel SYS_gettimeofday
.Lgettimeofday_end:

.Ltime:
    load_epoch
    read_time
    test rdi, rdi
    jz 1f
    mov [rdi], rax
1:  ret
9:  ask_kernel SYS_time
.Ltime_end:

.Lclock_getres:
    ask_kernel SYS_clock_getres
.Lclock_getres_end:

.Lgetcpu:
    load_epoch
    xor eax, eax
    test rdi, rdi
    jz 1f
    mov [rdi], eax
1:  test rsi, rsi
    jz 2f
    mov [rsi], eax
2:  ret
9:  ask_kernel SYS_getcpu
.Lgetcpu_end:

.macro section name, type, flags, start, end, link, info, entry_size
    .long NAME(.L\name\()_name), \type
    .quad \flags, AT(\start), AT(\start), \end - \start
    .long \link, \info
    .quad 1, \entry_size
.endm
    .balign 8
.Lsections:
    .fill 64
    section dynsym, 11, 2, .Lsymbols, .Lstrings, 2, 1, 24
    section dynstr, 3, 2, .Lstrings, .Lstrings_end, 0, 0, 0
    section text, 1, 6, .Ltext, .Lgetcpu_end, 0, 0, 0
vdso_image_end:

    .section .note.GNU-stack, "", @progbits
