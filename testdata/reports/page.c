// build: gcc -O0 -g -static -nostdlib -fcf-protection=none
// Instructions and calls that follow from the source, with a line for each. ROUNDS may be set.
#ifndef ROUNDS
#define ROUNDS "100"
#endif

// 2 * ROUNDS + 2 instructions.
__attribute__((naked)) static void spin(void)
{
    __asm__("mov $" ROUNDS ", %ecx");
    __asm__("1: dec %ecx; jnz 1b"); // </script><!-- the busiest line
    __asm__("ret");
}

// 4 instructions of its own.
__attribute__((naked)) static void thrice(void)
{
    __asm__("call %P0; call %P0; call %P0; ret" : : "i"(spin));
}

// 5 instructions of its own.
__attribute__((naked)) void _start(void) // NOLINT: the name is the linker's
{
    __asm__("call %P0; call %P1" : : "i"(thrice), "i"(spin));
    __asm__("mov $60, %eax; xor %edi, %edi; syscall");
}
