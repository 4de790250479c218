// Masked accesses, with what each reads or writes. Nothing is mapped at rcx.
// build: gcc -nostdlib -static -Wl,-Tdata=0x600000
        .intel_syntax noprefix
        .globl _start
_start: mov ebx, 0x600100
        mov ecx, 0x700000
#ifdef AVX512
        movabs rax, 0x8000000100000006
        kmovq k1, rax
        kxorq k2, k2, k2
        vmovdqu8 zmm0{k1}, [rbx]                        // bytes 1, 2, 32 and 63
        vmovdqu16 [rbx]{k1}, zmm0                       // words 1 and 2
        vmovdqu8 [rcx]{k2}, zmm0                        // none
        vaddps zmm1{k2}, zmm1, [rcx]{1to16}             // none
        vaddps zmm1{k1}, zmm1, [rbx]{1to16}             // 4 bytes
        vaddsd xmm1{k1}, xmm1, [rcx]                    // none: bit 0 is clear
        vpcompressq [rbx+64]{k1}, zmm0                  // the first two quadwords
        vpmovqb [rbx]{k1}, zmm0                         // bytes 1 and 2
        vpermd zmm1{k2}, zmm1, [rbx]                    // 64 bytes, whatever the mask
        vpcmpeqq k1{k1}, zmm1, [rbx]                    // quadwords 1 and 2
#else
        vmovups ymm1, [rip+signs]                       // 32 bytes
        vpxor xmm2, xmm2, xmm2
        vmaskmovps [rbx], ymm1, ymm0                    // doublewords 1 and 6
        vpmaskmovq ymm0, ymm1, [rbx]                    // quadword 0
        vmaskmovpd ymm0, ymm2, [rcx]                    // none
        mov edi, ebx
        maskmovdqu xmm0, xmm1                           // bytes 0 and 7
        movdq2q mm3, xmm1
        maskmovq mm0, mm3                               // likewise
        vmaskmovps xmm1, xmm1, [rbx]                    // doubleword 1
#endif
        mov eax, 60
        xor edi, edi
        syscall

        .data
signs:  .long 0x80, 0x80000000, 0, 0, 0, 0, 0x80000000, 0
        .zero 0x200
        .section .note.GNU-stack, "", @progbits
