# Sends itself SIGUSR1 twice, whose handler returns, and SIGUSR2 once, whose handler does not.
# build: gcc -nostdlib -static -no-pie
        .intel_syntax noprefix
        .macro function name
        .type \name, @function
\name:
        .endm

        .globl _start
function _start
        mov edi, 10
        mov esi, offset returning_action
        call install
        mov edi, 12
        mov esi, offset leaving_action
        call install
        mov esi, 10
        call send
        call send
        mov esi, 12
        call send
        ud2
        .size _start, . - _start

function install
        xor edx, edx
        mov r10d, 8
        mov eax, 13                     # rt_sigaction
        syscall
        ret
        .size install, . - install

function send
        mov eax, 39                     # getpid
        syscall
        mov edi, eax
        mov eax, 62                     # kill
        syscall
        ret
        .size send, . - send

function returning
        ret
        .size returning, . - returning

function restorer
        mov eax, 15                     # rt_sigreturn
        syscall
        .size restorer, . - restorer

function leaving
        mov eax, 60
        xor edi, edi
        syscall
        .size leaving, . - leaving

        .data
returning_action: .quad returning, 0x04000000, restorer, 0      # SA_RESTORER
leaving_action:   .quad leaving, 0x04000000, restorer, 0
        .section .note.GNU-stack, "", @progbits
