# The program of version1.xtr. It has its own stack, so that every address follows from this file.
# build: gcc -nostdlib -static -g -Wl,-Ttext=0x401000,-Tdata=0x500000,-Tbss=0x600000
        .intel_syntax noprefix

        .macro function name
        .globl \name
        .type \name, @function
\name:
        .endm

        .macro mark tag
        mov ebx, \tag
        .byte 0x64, 0x67, 0x90
        .endm

        .text
function _start
        mov esp, offset stack_top
        mov r12d, offset places
1:      mov rdi, [r12]                  # 8 rounds of 5, and 2 in `touch`
        call [touch_pointer]
        add r12, 8
        cmp r12, offset places_end
        jne 1b

        mark 0x111
        mov esi, offset places + 2
        mov edi, offset field + 2
        mov ecx, 3
        std
        rep movsb
        cld
        mark 0x222

        mov edi, offset guard
        call pthread_mutex_lock

        mov eax, 57                     # fork
        syscall
        test eax, eax
        jz 2f
        mov edi, eax
        xor esi, esi
        xor edx, edx
        xor r10d, r10d
        mov eax, 61                     # wait4
        syscall
2:      mov edi, 7
        mov eax, 60                     # exit
        syscall
        .size _start, . - _start

function touch
function touch_alias
        inc byte ptr [rdi]
        ret
        .size touch, . - touch
        .size touch_alias, . - touch_alias

function pthread_mutex_lock
        xor eax, eax
        ret
        .size pthread_mutex_lock, . - pthread_mutex_lock

        .data
# A long step, a short one, the same stride, no step, a step back, and an address seen before.
places: .quad field, field + 1, field + 2, field + 2, field + 0x1234, spot, field + 1, field + 0x1235
places_end:
touch_pointer:
        .quad touch
spot:   .quad 0
        .type guard, @object
guard:  .zero 40
        .size guard, 40

        .bss
field:  .zero 0x2000
stack_top:
