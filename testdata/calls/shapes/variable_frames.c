// alloca, variable-length arrays and over-aligned frames load rsp, but stay on their stack.
// stack: main 1
// stack: main;allocates 2
// stack: main;allocates;use 2
// stack: main;allocates;leaf 2
// stack: main;loops 1
// stack: main;loops;use 4
// stack: main;loops;leaf 4
// stack: main;nests 1
// stack: main;nests;nests 1
// stack: main;nests;nests;nests 1
// stack: main;nests;nests;nests;use 1
// stack: main;nests;nests;use 1
// stack: main;nests;use 1
// stack: main;aligns 1
// stack: main;aligns;use 2
// stack: main;callless 2
// stack: main;escapes 1
// stack: main;escapes;jumps 2
// stack: main;escapes;jumps;use 2
// stack: main;escapes;use 1
// stack: main;escapes;leaf 2
// stack: main;leaf 1
#include <alloca.h>
#include <setjmp.h>

#include "shape.h"

static volatile int size = 100;
static jmp_buf caught;

FUNCTION void use(volatile char *bytes)
{
    *bytes = 1;
}

FUNCTION void allocates(int count)
{
    use(alloca(count));
    leaf();
}

FUNCTION void loops(int count)
{
    for (int i = 1; i <= count; i++) {
        {
            char bytes[(i % 2 ? 1 : 50) * size];

            use(bytes);
        }
        leaf();
    }
}

FUNCTION void nests(int depth)
{
    char bytes[size];

    if (depth)
        nests(depth - 1);
    use(bytes);
}

FUNCTION void aligns(void)
{
    _Alignas(256) char fixed[256];
    char bytes[size];

    use(fixed);
    use(bytes);
}

FUNCTION void callless(int count)
{
    for (int i = 1; i <= count; i++) {
        volatile char bytes[i * size];

        bytes[0] = 1;
        if (i % 2)
            sink += bytes[0];
        else
            sink--;
    }
}

FUNCTION void jumps(void)
{
    use(alloca(size));
    longjmp(caught, 1);
}

FUNCTION void escapes(void)
{
    use(alloca(size));
    for (volatile int i = 0; i < 2; i++) {
        if (!setjmp(caught))
            jumps();
        leaf();
    }
}

int main(void)
{
    allocates(16);
    allocates(1 << 20);
    loops(4);
    nests(2);
    aligns();
    callless(1);
    callless(4);
    escapes();
    leaf();
    return 0;
}
