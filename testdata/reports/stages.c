// Three functions with no rep instruction. -DSLIP makes one line of one of them do twice the work.
// build: gcc -O1 -g -fno-inline -static
#ifdef SLIP
#define PASSES 2
#else
#define PASSES 1
#endif

enum { COUNT = 300 };

static volatile unsigned data[COUNT];

static void fill(void)
{
    for (unsigned i = 0; i < COUNT; i++)
        data[i] = i * i;
}

static unsigned sum(void)
{
    unsigned total = 0;

    for (unsigned i = 0; i < PASSES * COUNT; i++)
        total += data[i % COUNT];
    return total;
}

static unsigned divide(unsigned total)
{
    for (unsigned i = 1; i < COUNT; i++)
        total += total / data[i]; // the only division
    return total;
}

int main(void)
{
    fill();
    data[0] = divide(sum());
    return 0;
}
