static __attribute__((noipa)) void idle(void)
{
    __asm__ volatile(".rept 2; pause; .endr");
}

void right(void)
{
    idle();
}
