# Instructions of three levels, some that only look new, and one that never runs.
# build: gcc -nostdlib -static
    .intel_syntax noprefix
    .globl _start
    .type _start, @function
_start:
    endbr64
    tzcnt eax, esp
    prefetchw [rsp]
    mov ebx, 1000
1:  call second
    call third
    dec ebx
    jnz 1b
    jz 2f
    vpaddd zmm0, zmm0, zmm0
2:  mov eax, 60
    xor edi, edi
    syscall
    .size _start, . - _start

    .type second, @function
second:
    popcnt eax, ebx
    popcnt ecx, ebx
    ret
    .size second, . - second

    .type third, @function
third:
    vpaddd ymm0, ymm0, ymm0
    lzcnt eax, ebx
    ret
    .size third, . - third
