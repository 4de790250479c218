# Accesses whose addresses follow from the source: the data lies at 0x600000, with the stack and fs
# in it. The program's tests name the offsets.
# build: gcc -nostdlib -static -Wl,-Ttext=0x401000,-Tdata=0x600000
    .intel_syntax noprefix
    .globl _start
    .type _start, @function
_start:
    mov esp, 0x600100
    call frame
    call frame
    inc dword ptr [0x600010]
    prefetcht0 [0x600040]
    mov esi, 0x600020
    mov edi, 0x600030
    mov ecx, 2
    std
    rep movsw
    cld
    mov eax, 158                # arch_prctl(ARCH_SET_FS, 0x600080)
    mov edi, 0x1002
    mov esi, 0x600080
    syscall
    cmp dword ptr fs:[-8], 0
    jnz _start
    mov eax, 60
    xor edi, edi
    syscall
    .size _start, . - _start

    .type frame, @function
frame:
    push rbp
    mov rbp, rsp
    leave
    ret
    .size frame, . - frame

    .data
    .zero 0x100
