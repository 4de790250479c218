# build: gcc -nostdlib -static
# Functions whose regions have lengths that can be counted here. Each total is in its comment.
        .intel_syntax noprefix
        .macro function name
        .type \name, @function
\name:
        .endm

        .globl _start
function _start
        mov edi, 3
        call recurse
        mov edi, 1
        call recurse
        call tail
        call leaf
        call catcher
        call pops
        call grows
        call copies
        call resumer
        nop
        lea rax, [rip + coroutine_rsp]
        call switch_stacks
        call forks
        mov eax, 231
        xor edi, edi
        syscall

function recurse                # 4 for each level and 3 for the last: 11 + 3 = 14
        dec edi
        jz 1f
        call recurse
1:      ret

function leaf                   # 2 for each of 2 calls: 4
        nop
        ret

function tail                   # 2 + leaf's 2 = 4
        lea rax, [rip + leaf]
        jmp rax

function catcher                # 4 + thrower's 4 = 8
        mov rbx, rsp
        call thrower
        ud2
caught: nop
        ret

function thrower                # as longjmp does it: 4
        push rax
        lea rax, [rip + caught]
        mov rsp, rbx
        jmp rax

function pops
        push rax
        call popper
        ret
function popper                 # 1
        ret 8

function grows                  # alloca, as Clang writes it: 8
        push rbp
        mov rbp, rsp
        lea rax, [rsp - 4096]
        mov rsp, rax
        call 1f
        leave
1:      ret

function copies                 # 7, or with a count for each round 3 + 5 + 1 + 2 = 11
        lea rdi, [rip + buffer]
        mov ecx, 5
        xor eax, eax
        rep stosb
        rep stosb
        nop
        ret

function switch_stacks          # swaps rsp with the word at rax
        xchg rsp, [rax]
        ret

function resumer                # 3 + 2 switches of 2 + coroutine's 1 + yielder's first 2 = 10
        lea rax, [rip + coroutine_rsp]
        call switch_stacks
        ret

function coroutine
        call yielder
        call switch_stacks

function yielder                # 2 + the switch away's 2, then 2 once resumed: 6
        nop
        call switch_stacks
        nop
        ret

function forks                  # the parent's 4 + 7 and the child's 2 + 3 = 16
        mov eax, 57
        syscall
        test eax, eax
        jz 1f
        mov edi, eax
        xor esi, esi
        xor edx, edx
        xor r10d, r10d
        mov eax, 61
        syscall
        ret
1:      nop
        nop
        ret

function never
        ret

        .data
coroutine_rsp:
        .quad coroutine_top
        .space 256
coroutine_top:
        .quad coroutine
buffer: .space 8
