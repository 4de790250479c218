// work() runs the only cmc instruction of the program, 1000 times. As a library it has no code that
// runs when it is loaded.
// build: gcc -O1 -g
#ifdef WITH_DISCARDED_CODE
#define TEN_TIMES(text) text text text text text text text text text text
volatile long sink;

// Its rows, moved to address 0, reach past all the live code.
void never_called(void)
{
    TEN_TIMES(TEN_TIMES(TEN_TIMES(sink += 1; sink += 2;)))
}
#endif

__attribute__((noinline)) void work(void)
{
    for (int i = 0; i < 1000; i++)
        __asm__ volatile("cmc" ::: "cc"); // the line
}

int main(void)
{
    work();
    return 0;
}
