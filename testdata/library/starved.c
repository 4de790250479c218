// Reads a recording again and again, and each time another of the large allocations fails. Prints
// how each reading ended, up to the first that lacked nothing.
#include <stdio.h>
#include <xtrace/reader.h>

// Capstone does not check its own allocations, which are small.
enum { LARGE = 48 << 10 };

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

static int until_failure;

static bool fails(size_t size)
{
    return size >= LARGE && --until_failure == 0;
}

void *malloc(size_t size)
{
    return fails(size) ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return fails(count * size) ? NULL : __libc_calloc(count, size);
}

void *realloc(void *old, size_t size)
{
    return fails(size) ? NULL : __libc_realloc(old, size);
}

int main(int argc, char **argv)
{
    for (int failing = 1; argc == 2 && until_failure <= 0; failing++) {
        until_failure = failing;

        struct xtrace_reader *reader = xtrace_reader_open(argv[1], XTRACE_READ_INSTRUCTIONS);
        while (xtrace_reader_next(reader))
            continue;
        puts(xtrace_reader_error(reader) ? xtrace_reader_error(reader) : "read");
        xtrace_reader_close(reader);
    }
    return 0;
}
