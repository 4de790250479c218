// Functions that take their return address off the stack, and go back by a jump or put it back.
// build: gcc -nostdlib -static
// stack: _start 1 10
// stack: _start;jumps_back 1 2
// stack: _start;puts_back 1 4
// stack: _start;leaf 1 1
#include "program.h"

function _start
        call jumps_back
        nop
        nop
        push rax                        // rsp is now as it was in jumps_back
        call leaf
        call puts_back
        nop
        exit
end _start

function jumps_back
        pop rax
        jmp rax
end jumps_back

function puts_back                      // as vfork does
        pop rdi
        nop
        push rdi
        ret
end puts_back

function leaf
        ret
end leaf
