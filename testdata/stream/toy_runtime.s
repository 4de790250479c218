# build: gcc -nostdlib -static
# Switches and moves stacks as Go's runtime does, under its names, in few enough instructions to
# step. The 6 `pause` instructions that run are within `chosen`, and no `lfence` is.
        .intel_syntax noprefix
        .macro function name
        .type \name, @function
\name:
        .endm

        .macro move_first distance      # copies the frames of the first goroutine
        mov rsi, [rip + first]
        lea rdi, [rsi + \distance]
        mov [rip + first], rdi
        mov ecx, 8
        rep movsq
        .endm

        .macro leave_goroutine
        mov rdx, [rip + current]
        mov rcx, [rsp]
        mov [rdx + 8], rcx
        lea rcx, [rsp + 8]
        mov [rdx], rcx
        mov rsp, [rip + system_rsp]
        .endm

        .globl _start
function _start
        mov [rip + system_rsp], rsp
        lea rdx, [rip + first]
        jmp runtime.gogo

function run_first
        call chosen
        lfence
        mov eax, 231
        xor edi, edi
        syscall

function chosen
        call runtime.morestack
        call inside
        call runtime.systemstack
        call inside
        lea rbx, [rip + second]
        call runtime.mcall
        call inside
        ret

function inside
        pause
        ret

function run_second                     # where the first one's stack was when it parked
        call outside
        lea rbx, [rip + first]
        call runtime.mcall

function outside
        lfence
        ret

function runtime.morestack
        leave_goroutine
        call inside
        move_first 8192
        jmp runtime.gogo

function runtime.systemstack            # the collector moves the stack meanwhile
        mov [rip + first], rsp
        mov rsp, [rip + system_rsp]
        call inside
        move_first 4096
        mov rsp, [rip + first]
        ret

function runtime.mcall                  # rbx: the goroutine to run next
        leave_goroutine
        lea rax, [rip + second]
        cmp rbx, rax
        jne runtime.schedule
        call inside
        call runtime.schedule

function runtime.schedule               # the collector moves the stack while it is parked
        call outside
        move_first -2048
        mov rdx, rbx
        jmp runtime.gogo

function runtime.gogo                   # rdx: the goroutine
        mov [rip + current], rdx
        mov rsp, [rdx]
        jmp [rdx + 8]

        .data
first:  .quad stacks + 2048, run_first  # rsp and rip
second: .quad stacks + 2048 + 8192 + 4096 - 8, run_second
current: .quad 0
system_rsp: .quad 0

        .bss
stacks: .skip 16384
