// Prints through Valgrind, with more arguments than fit in registers, and ends by a signal.
#include <signal.h>

#include <valgrind/valgrind.h>

int main(void)
{
    VALGRIND_PRINTF("%d %x %5s|%-4s|%03u %ld %c 100%%", -1, 255, "ab", "cd", 7, 9000000000, 'x');
    VALGRIND_PRINTF(" and on\n");
    return raise(SIGTERM);
}
