// A loop of more gathers than a fragment can record, and as many scatters if AVX512 is defined. Each
// has all its lanes active.
// build: gcc -nostdlib -static
        .intel_syntax noprefix
        .globl _start
_start: lea rbx, [rip+table]
        mov ecx, ROUNDS
1:      .rept 20
#ifdef AVX512
        kxnorw k1, k1, k1
        vpgatherdd zmm20{k1}, [rbx+zmm17*4]
        kxnorw k1, k1, k1
        vpscatterdd [rbx+zmm17*4+256]{k1}, zmm20
#else
        vpcmpeqd ymm2, ymm2, ymm2
        vpgatherdd ymm0, [rbx+ymm1*4], ymm2
#endif
        .endr
        dec ecx
        jnz 1b
        mov eax, 60
        xor edi, edi
        syscall

        .bss
table:  .skip 1024
        .section .note.GNU-stack, "", @progbits
