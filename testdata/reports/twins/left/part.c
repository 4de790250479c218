static __attribute__((noipa)) void idle(void)
{
    __asm__ volatile(".rept 1; pause; .endr");
}

void left(void)
{
    idle();
}
