# Each comment gives the notes of that instruction in a text trace with values, less its branch.
# build: gcc -nostdlib -static -Wl,-Tdata=0x600000
        .intel_syntax noprefix
        .globl _start
_start: mov esp, 0x600100               # esp=0x600100
        mov rbx, 0x600000               # rbx=0x600000
        mov rax, [rbx]                  # read 0x600000:8=0x1122334455667788 rax=0x1122334455667788
        mov [rbx+16], ah                # write 0x600010:1=0x77
        mov ch, [rbx+1]                 # read 0x600001:1=0x77 ch=0x77
        movsx edx, byte ptr [rbx]       # read 0x600000:1=0x88 edx=0xffffff88
        mov esi, eax                    # esi=0x55667788
        mov qword ptr [rbx+16], -2      # write 0x600010:8=0xfffffffffffffffe
        add qword ptr [rbx+16], 2       # read 0x600010:8=0xfffffffffffffffe write 0x600010:8=0x0 rflags=0x55
        add si, 0x1000                  # si=0x8788 rflags=0x884
        xchg [rbx+16], edx              # read 0x600010:4=0x0 write 0x600010:4=0xffffff88 edx=0x0
        push rbx                        # write 0x6000f8:8=0x600000 rsp=0x6000f8
        pop qword ptr [rsp]             # read 0x6000f8:8=0x600000 write 0x600100:8=0x600000 rsp=0x600100
        movdqu xmm9, [rbx]              # read 0x600000:16=0x40000000000000001122334455667788 xmm9=0x40000000000000001122334455667788
        psrldq xmm9, 8                  # xmm9=0x4000000000000000
        addsd xmm9, [rbx+8]             # read 0x600008:8=0x4000000000000000 xmm9=0x4010000000000000
        movhps [rbx+16], xmm9           # write 0x600010:8=0x0
        fld1                            # st0=0x3fff8000000000000000 x87status=0x3800
        fadd qword ptr [rbx+8]          # read 0x600008:8=0x4000000000000000 st0=0x4000c000000000000000 x87status=0x3800
        mov rsi, rbx                    # rsi=0x600000
        lea rdi, [rbx+1]                # rdi=0x600001
        mov ecx, 2                      # ecx=0x2
        rep movsb                       # read 0x600000:1=0x88 write 0x600001:1=0x88 read 0x600001:1=0x88 write 0x600002:1=0x88 rsi=0x600002 rdi=0x600003 rcx=0x0
        mov cl, 2                       # cl=0x2
        std                             # rflags=0x884
        rep stosw                       # write 0x600003:2=0x7788 write 0x600001:2=0x7788 rdi=0x5fffff rcx=0x0
        mov cl, 9                       # cl=0x9
        mov edi, 0x600001               # edi=0x600001
        inc esi                         # esi=0x600003 rflags=0x4
        repe cmpsb                      # read 0x600003:1=0x88 read 0x600001:1=0x88 read 0x600002:1=0x77 read 0x600000:1=0x88 rsi=0x600001 rdi=0x5fffff rcx=0x7 rflags=0x891
        mov eax, 60                     # eax=0x3c
        mov edi, 0                      # edi=0x0
        syscall                         #

        .data
        .quad 0x1122334455667788
        .double 2
        .zero 0x200
        .section .note.GNU-stack, "", @progbits
