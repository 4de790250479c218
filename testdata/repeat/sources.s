# Reads everything that --repeatable fixes, mixes it into a hash, prints that, and then runs a loop
# as often as the hash says. So a single bit that differs between two machines changes the count.
# build: gcc -nostdlib -static -Wl,-Ttext=0x500000,-Tdata=0x600000
    .intel_syntax noprefix

.macro mix value
    xor r15, \value
    imul r15, [rip + multiplier]
    rol r15, 29
.endm

# Mixes in the result, and what the call has put in the buffer.
.macro call_kernel number, first=0, second=0, third=0
    mov eax, \number
    mov rdi, \first
    mov rsi, \second
    mov rdx, \third
    syscall
    call mix_result
.endm

.macro read_file path
    call_kernel 2, "offset \path"
    mov r12, rax
    call_kernel 0, r12, rbp, 512
.endm

    .text
    .globl _start
_start:
    lea rbp, [rip + buffer]
    xor r15d, r15d
    mix rsp

    # The auxiliary vector, but for the user's ids and for what the linker chose.
    mov rax, [rsp]
    lea rbx, [rsp + rax * 8 + 16]
1:  add rbx, 8
    cmp qword ptr [rbx - 8], 0
    jne 1b
2:  mov rax, [rbx]
    mov rcx, [rbx + 8]
    add rbx, 16
    mov edx, 0x7838
    bt rdx, rax
    jc 2b
    mix rcx
    cmp eax, 25                     # AT_RANDOM
    jne 3f
    mix [rcx]
    mix [rcx + 8]
3:  test eax, eax
    jnz 2b

    .irp leaf, 0, 1, 2, 4, 7, 0xb, 0xd, 0x80000001, 0x80000002, 0x80000006, 0x8000001d
    mov eax, \leaf
    xor ecx, ecx
    cpuid
    mix rax
    mix rbx
    mix rcx
    mix rdx
    .endr
    xor ecx, ecx
    xgetbv
    mix rax
    rdtsc
    mix rax
    mix rdx
    rdtscp
    mix rax
    mix rcx
    rdpid rax
    mix rax
    rdrand rax
    mix rax
    rdseed eax
    mix rax

    .irp clock, 0, 1, 2, 3, 7
    call_kernel 228, \clock, rbp    # clock_gettime
    .endr
    call_kernel 37, 5               # alarm
    call_kernel 35, "offset one_second" # nanosleep
    call_kernel 36, 0, rbp          # getitimer
    call_kernel 96, rbp             # gettimeofday
    call_kernel 201                 # time
    call_kernel 100, rbp            # times
    call_kernel 98, 0, rbp          # getrusage
    call_kernel 318, rbp, 40        # getrandom
    call_kernel 39                  # getpid
    call_kernel 186                 # gettid
    call_kernel 110                 # getppid
    call_kernel 111                 # getpgrp
    call_kernel 204, 0, 128, rbp    # sched_getaffinity
    call_kernel 309, rbp            # getcpu
    call_kernel 99, rbp             # sysinfo
    call_kernel 63, rbp             # uname
    call_kernel 12                  # brk
    read_file urandom
    read_file cpuinfo
    read_file meminfo
    read_file online

    # Two processes race for a shared word.
    mov r10d, 0x21                  # MAP_SHARED | MAP_ANONYMOUS
    mov r8, -1
    xor r9d, r9d
    call_kernel 9, 0, 4096, 3       # mmap
    mov rbx, rax
    call_kernel 57                  # fork
    mov r12, rax
    mov ecx, 300
4:  mov rax, [rbx]
    pause
    pause
    pause
    lea rax, [rax + rax * 2 + 1]
    add rax, r12
    mov [rbx], rax
    test cl, 31
    jnz 5f
    mov r13, rcx
    mov eax, 24                     # sched_yield
    syscall
    mov rcx, r13
5:  loop 4b
    test r12, r12
    jz exit
    mov r10, rbp
    call_kernel 61, -1              # wait4
    mix [rbx]

    mov [rbp], r15
    mov eax, 1                      # write
    mov edi, 1
    mov rsi, rbp
    mov edx, 8
    syscall
    and r15d, 0xfff
6:  sub r15d, 1
    jnc 6b
exit:
    mov eax, 60
    xor edi, edi
    syscall

mix_result:
    mix rax
    mov ecx, 64
1:  mix [rbp + rcx * 8 - 8]
    loop 1b
    ret

    .data
multiplier: .quad 0x9e3779b97f4a7c15
one_second: .quad 1, 0
urandom: .asciz "/dev/urandom"
cpuinfo: .asciz "/proc/cpuinfo"
meminfo: .asciz "/proc/meminfo"
online: .asciz "/sys/devices/system/cpu/online"
    .balign 8
buffer: .fill 512
