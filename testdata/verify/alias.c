// One instruction reads a byte through one mapping of a file and changes it through another.
// With an argument, the first mapping is private: nothing then shows that the two are one.
// build: gcc -O1 -static -D_GNU_SOURCE
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int file = memfd_create(argv[0], 0);

    if (write(file, "abcd", 4) != 4)
        return 1;

    char *from = mmap(NULL, 4, PROT_READ, argc > 1 ? MAP_PRIVATE : MAP_SHARED, file, 0);
    char *to = (char *)mmap(NULL, 4, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) + 1;
    __asm__ volatile("movsw" : "+S"(from), "+D"(to) : : "memory");
    return 0;
}
