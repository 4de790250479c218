# A gather with lanes 0, 2 and 7 active, and string instructions in both directions.
# build: gcc -nostdlib -static -Wl,-Tdata=0x600000
    .intel_syntax noprefix
    .globl _start
_start:
    mov ebx, 0x600100
    vmovdqu ymm1, [indices]
    vmovdqu ymm2, [mask]
    vpgatherdd ymm0, [rbx + ymm1 * 4 + 8], ymm2
    vpgatherdd ymm0, [rbx + ymm1 * 4 + 8], ymm2 # the first has cleared the mask
    mov edi, ebx
    mov ecx, 3
    rep stosq
    std
    mov ecx, 3
    rep stosb
    mov esi, 0x600021
    mov edi, 0x600029
    mov ecx, 100
    repe cmpsb                  # the third pair differs
    cld
    mov eax, 60
    xor edi, edi
    syscall
    .data
indices:
    .long 5, 1, -3, 1, 1, 1, 1, 9
mask:
    .long -1, 0x1000000, -1, 0, 0, 0, 0, -1
    .zero 0x200
