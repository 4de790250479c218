# What every random program has around its random code. All of it is position-independent, so that
# it can run from a copy. It prints `state` to `state_end`, and then the area at LOW.
# Unless ROUNDS is 0, it reads a number of periods. Each runs the code ROUNDS times, from the same
# state.
    .intel_syntax noprefix
    .set PAGE, 4096
    .set FAR_ADDRESS, 0x7e0000000000
    .set PROT_RW, 3
    .set PROT_RX, 5
    .set PROT_RWX, 7
    .set MAP_HERE, 0x100022         # private, anonymous, fixed, replacing nothing
    .set CONTEXT_REGISTERS, 40      # in a ucontext_t: r8 to r15, rdi...
    .set CONTEXT_RIP, CONTEXT_REGISTERS + 16 * 8
    .set RECORD, 20 * 8             # of a fault: signal, address, 16 registers, rip, rflags
    .set RECORDS, 16

    .macro system number, first, second, third
    .ifnb \first
    mov rdi, \first
    .endif
    .ifnb \second
    mov rsi, \second
    .endif
    .ifnb \third
    mov rdx, \third
    .endif
    mov eax, \number
    syscall
    .endm

    .macro map address, size, protection
    mov r10d, MAP_HERE
    mov r8, -1
    xor r9d, r9d
    system 9, \address, \size, \protection
    .endm

    # Adds memory to the checksum, and fills it as for the first period.
    .macro renew place, size
    .set at, 0
    .rept (\size + 15) / 16
    movdqu xmm0, [\place + at]
    paddq xmm0, [rip + checksum + at % 256]
    movdqa [rip + checksum + at % 256], xmm0
    movdqa xmm0, [rip + words + at % AREA]
    movdqu [\place + at], xmm0
    .set at, at + 16
    .endr
    .endm

    .text
    .balign PAGE
    .globl _start
_start:
    .if COPIED
    # The kernel copies, through a memfd: a stepped `rep movsb` would take longer than the rest.
    lea rbx, [rip + _start]
    lea rbp, [rip + image_end]
    sub rbp, rbx
    map FAR_ADDRESS, rbp, PROT_RW
    mov r12, rax
    lea rdi, [rip + no_name]
    system 319, , 0                 # memfd_create
    system 1, rax, rbx, rbp         # write
    xor r10d, r10d
    system 17, , r12                # pread
    .else
    lea r12, [rip + _start]
    .endif
    .if COPIED || WRITABLE
    mov esi, offset CODE_SIZE
    system 10, r12, , PROT_RX|(PROT_RWX&-WRITABLE)  # mprotect
    .endif
    add r12, offset SETUP
    jmp r12

setup:
    # LOW has a page without access after it, and is where fs points.
    map LOW, 2*PAGE, PROT_RW
    system 10, LOW+PAGE, PAGE, 0
    system 158, 0x1002, LOW         # arch_prctl(ARCH_SET_FS)

    # Signal frames hold padding, so they get a stack that is not printed.
    lea rax, [rip + signal_stack]
    lea rdi, [rip + signal_stack_t]
    mov [rdi], rax
    system 131, , 0                 # sigaltstack
    lea rsi, [rip + action]
    lea rax, [rip + handler]
    mov [rsi], rax
    lea rax, [rip + restorer]
    mov [rsi + 16], rax
    mov r10d, 8
    .irp signal, 4, 5, 7, 8, 11     # SIGILL, SIGTRAP, SIGBUS, SIGFPE, SIGSEGV
    system 13, \signal, , 0
    .endr

    .if ROUNDS
    lea rsi, [rip + periods_after]
    system 0, 0, , 8                # read
period:
    dec qword ptr [rip + periods_after]
    setnz [rip + goes_on]
    mov qword ptr [rip + round], ROUNDS
    renew "rip + area", AREA
    renew LOW, AREA
    renew "rip + final_vectors", 16*32+16*8
    renew "rip + slots", 8*SLOTS+8
    renew "rip + stack_top - 256", 256
    .endif

    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    .if AVX2
    vmovdqu ymm\n, [rip + area + 24 * \n]
    .else
    movdqu xmm\n, [rip + area + 24 * \n]
    .endif
    .endr
    .if AVX512
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    vmovdqu32 zmm\n, [rip + area + 24 * \n]
    .endr
    .irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    vmovdqu32 zmm\n, [rip + area + 13 * \n]
    .endr
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    kmovw k\n, [rip + area + 2 * \n]
    .endr
    .endif
    .set n, 0
    .irp register, rax, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    mov \register, [rip + area + 8 * n]
    .set n, n + 1
    .endr
    lea rsp, [rip + stack_top]
    cmp rax, rcx
    jmp body

# Adds the context to one of the records, in turn, and resumes at _start + [resume].
handler:
    mov eax, [rip + fault_count]
    inc dword ptr [rip + fault_count]
    and eax, RECORDS - 1
    imul eax, eax, RECORD
    lea rbx, [rip + records]
    add rbx, rax
    add [rbx], rdi
    mov rax, [rsi + 16]             # si_addr
    add [rbx + 8], rax
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8
    movdqu xmm0, [rdx + CONTEXT_REGISTERS + 16 * \n]
    paddq xmm0, [rbx + 16 + 16 * \n]
    movdqa [rbx + 16 + 16 * \n], xmm0
    .endr
    lea rax, [rip + _start]
    add rax, [rip + resume]
    mov [rdx + CONTEXT_RIP], rax
    ret
restorer:
    system 15                       # rt_sigreturn

@CODE@

finish:
    .if ROUNDS
    dec qword ptr [rip + round]
    jz 1f
    .irp register, rax, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    xor \register, [rip + words + 8 * n]
    .set n, n + 1
    .endr
    jmp body
1:
    .endif
    mov [rip + final_rsp], rsp
    lea rsp, [rip + final_rsp]
    pushfq
    .irp register, rax, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    push \register
    .endr
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    .if AVX2
    vmovdqu [rip + final_vectors + 32 * \n], ymm\n
    .else
    movdqu [rip + final_vectors + 32 * \n], xmm\n
    .endif
    .endr
    .if AVX512
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    vmovdqu32 [rip + final_zmm + 64 * \n], zmm\n
    .endr
    .irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    vmovdqu32 [rip + final_zmm + 64 * \n], zmm\n
    .endr
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    kmovw [rip + final_masks + 8 * \n], k\n
    .endr
    .endif
    .if ROUNDS
    cmp qword ptr [rip + periods_after], 0
    jne period
    .endif
    lea rsi, [rip + state]
    mov edx, offset STATE_SIZE
    system 1, 1
    system 1, 1, LOW, AREA
    system 60, 0
    .balign PAGE
code_end:

    .data
    .balign PAGE
state:
area:           .quad @WORDS@
final_vectors:  .zero 16 * 32
final_registers: .zero 16 * 8       # r15 down to rax, then rflags
final_rsp:      .quad 0
fault_count:    .quad 0
records:        .zero RECORDS * RECORD
slots:          .zero 8 * SLOTS + 8
                .balign 16
checksum:       .zero 256
stack:          .fill 1024, 1, 0x5a
stack_top:      .fill 128, 1, 0xa5
    .if AVX512
final_zmm:      .zero 32 * 64
final_masks:    .zero 8 * 8
    .endif
state_end:
words:          .quad @WORDS@
ascending:      .long 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
periods_after:  .quad 0
goes_on:        .quad 0             # 1 in every period but the last
round:          .quad 0             # from ROUNDS down to 1
resume:         .quad 0
no_name:        .quad 0
signal_stack_t: .quad 0, 0, 4 * PAGE
action:         .quad 0, 0x0c000004, 0, 0   # SA_ONSTACK | SA_RESTORER | SA_SIGINFO
signal_stack:   .zero 4 * PAGE
image_end:

    .set SETUP, setup - _start
    .set CODE_SIZE, code_end - _start
    .set STATE_SIZE, state_end - state
    .section .note.GNU-stack, "", @progbits
