# Two callers of one leaf, a recursion and a tail call. ROUNDS is how often `often` calls the leaf.
# build: gcc -nostdlib -static
#
#   stack                 calls  instructions
#   _start                0      7
#   _start;often          1      3 * ROUNDS + 2
#   _start;often;leaf     ROUNDS 2 * ROUNDS
#   _start;jumper         1      1
#   _start;jumper;leaf    1      2
#   _start;down           1      4
#   _start;down;down      1      4
#   _start;down;down;down 1      3

        .ifndef ROUNDS
        ROUNDS = 10
        .endif

        .macro  function name
        .type   \name, @function
\name:
        .endm

        .globl  _start
        function _start
        call    often
        call    jumper
        mov     $3, %ecx
        call    down
        mov     $60, %eax
        xor     %edi, %edi
        syscall
        .size   _start, . - _start

        function often
        mov     $ROUNDS, %ebx
1:      call    leaf
        dec     %ebx
        jnz     1b
        ret
        .size   often, . - often

        function jumper
        jmp     leaf
        .size   jumper, . - jumper

        function leaf
        mov     (%rsp), %rax
        ret
        .size   leaf, . - leaf

        function down
        dec     %ecx
        jz      1f
        call    down
1:      ret
        .size   down, . - down
