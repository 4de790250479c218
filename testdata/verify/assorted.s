# AVX2, x87, MMX and string instructions, and the rarer ways to reach memory.
# build: gcc -nostdlib -static -no-pie
        .intel_syntax noprefix
        .globl _start
_start: lea rbx, [rip+source]
        lea rbp, [rip+target]
        mov ecx, 256
fill:   imul eax, ecx, 0x01234567
        mov [rbx+rcx*4-4], eax
        loop fill

# AVX2
        vmovdqu ymm0, [rbx+1]
        vmovaps ymm1, [rbx+32]
        vpaddd ymm2, ymm0, [rbx+64]
        vfmadd231ps ymm2, ymm1, [rbx+96]
        vmovups [rbp+3], ymm2
        vmovntdq [rbp+64], ymm0
        vmovss xmm3, [rbx+8]
        vmovsd [rbp+40], xmm1
        vmovd [rbp+48], xmm0
        movhps xmm1, [rbx+16]
        movlps [rbp+56], xmm1
        vpbroadcastw ymm4, [rbx+6]
        vinserti128 ymm4, ymm4, [rbx+48], 1
        vextracti128 [rbp+96], ymm4, 1
        vpextrw [rbp+112], xmm0, 3
        vpmovzxbd ymm5, [rbx+9]
        vpgatherdd ymm6, [rbx+ymm5*2], ymm0
        vpcmpeqd ymm0, ymm0, ymm0
        vgatherdpd ymm7, [rbx+xmm5*2+8], ymm0
        vpmaskmovd [rbp+128], ymm1, ymm4
        vpmaskmovd ymm8, ymm0, [rbx]    # no lane is active
        lea rdi, [rbp+160]
        maskmovdqu xmm4, xmm1
        pcmpistri xmm1, [rbx], 0
        pcmpistrm xmm1, [rbx], 0x40
        vptest ymm0, ymm0
        mov dword ptr [rbp], 0x7f80
        ldmxcsr [rbp]
        stmxcsr [rbp+4]
        vzeroupper
        vzeroall

# x87
        fld1
        fldpi
        fld dword ptr [rbx+12]
        fild word ptr [rbx]
        fadd qword ptr [rbx+24]
        fmulp st(2), st
        fxch st(2)
        fdiv st(1), st
        fst st(5)
        fsincos
        fptan
        fpatan
        fxtract
        fscale
        fprem
        fyl2x
        fcomi st, st(1)
        fcmovnb st, st(1)
        fnstsw ax
        fstp tbyte ptr [rbp+16]
        fld tbyte ptr [rbp+16]
        fistp dword ptr [rbp+32]
        fisttp qword ptr [rbp+40]
        fbstp [rbp+48]
        fdecstp
        ffree st(1)
        fincstp
        fcompp
        mov word ptr [rbp], 0x27f
        fldcw [rbp]
        fnstcw [rbp+2]
        fnstenv [rbp+64]
        fldenv [rbp+64]
        fnsave [rbp+128]
        frstor [rbp+128]
        fxsave [rbp+512]
        fninit
        fxrstor [rbp+512]
        mov eax, 7
        xor edx, edx
        xsave [rbp+1024]
        fld1
        xrstor [rbp+1024]

# MMX, on an x87 stack that is in use
        fld1
        movq mm3, [rbx]
        paddw mm3, [rbx+8]
        movq [rbp], mm3
        movd [rbp+8], mm3
        emms

# Strings, in both directions
        mov rsi, rbx
        mov rdi, rbp
        mov ecx, 5
        rep movsq
        rep movsb                       # no round
        lodsw
        stosd
        mov rsi, rbx
        mov rdi, rbp
        mov ecx, 60
        repe cmpsb
        mov al, [rbx+9]
        mov rdi, rbx
        repne scasb
        std
        lea rsi, [rbp+30]
        lea rdi, [rbp+31]
        mov ecx, 3
        rep movsw
        mov ecx, 2
        rep stosq
        cld

# The rest
        xlatb
        .byte 0x66, 0x63, 0x33          # movsxd si, [rbx]
        mov eax, -70
        bts [rbp+64], eax
        lock xadd [rbp+8], rax
        xchg [rbp+17], ah
        mov [rbp+18], ah
        mov bh, [rbp+17]
        lock cmpxchg [rbp], rcx
        lock cmpxchg16b [rbp]
        mov [rbp], rbp
        push qword ptr [rsp]
        push rsp
        pushw 0x1234
        pop ax
        pop qword ptr [rsp]
        pop rsp
        pushfq
        popfq
        mov [rbp], ds
        enter 32, 0
        enter 16, 3
        leave
        leave
        lea rax, [rip+routine]
        mov [rsp-8], rax
        call [rsp-8]
        call rax
        prefetcht0 [0]
        cpuid
        rdtsc

        mov eax, 60
        xor edi, edi
        syscall
routine:
        ret

        .bss
        .balign 64
source: .skip 1024
target: .skip 4096
        .section .note.GNU-stack, "", @progbits
