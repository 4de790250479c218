# Gathers, scatters and other AVX-512 accesses, with what each reads or writes.
# build: gcc -nostdlib -static -Wl,-Tdata=0x600000
        .intel_syntax noprefix
        .globl _start
_start: mov ebx, 0x600400
        vmovdqu32 zmm17, [rip+dwords]                   # 64 bytes
        vmovdqu64 zmm9, [rip+qwords]                    # 64 bytes
        mov eax, 0x8105
        .irp n, 1, 2, 3, 4, 5
        kmovw k\n, eax
        .endr
        vpgatherdd zmm20{k1}, [rbx+zmm17*4+8]           # lanes 0, 2, 8 and 15
        vpgatherdd zmm20{k1}, [rbx+zmm17*4+8]           # none: the mask has been cleared
        vpscatterdd [rbx+zmm17*8-256]{k2}, zmm17        # lanes 0, 2, 8 and 15
        vscatterqpd [rbx+zmm9*2]{k3}, zmm20             # lanes 0 and 2, of 8
        vgatherqps xmm1{k4}, [rbx+xmm9]                 # lane 0, of 2
        vpaddd zmm2{k5}{z}, zmm20, [rbx+12]{1to16}      # 4 bytes
        vmovdqu32 [rbx+128]{k5}, zmm2                   # 64 bytes
        mov eax, 60
        xor edi, edi
        syscall

        .data
dwords: .long 5, 1, -3, 1, 1, 1, 1, 1, 20, 1, 1, 1, 1, 1, 1, -9
qwords: .quad -16, 1, 24, 1, 1, 1, 1, 1
        .zero 0x800
        .section .note.GNU-stack, "", @progbits
