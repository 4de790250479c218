// Shared callees, recursion, tail calls, calls through pointers and libc, and a cold part.
// stack: main 1
// stack: main;twice 1
// stack: main;twice;leaf 2
// stack: main;tail 1
// stack: main;tail;twice 1
// stack: main;tail;twice;leaf 2
// stack: main;tree 1
// stack: main;tree;tree 2
// stack: main;tree;tree;tree 4
// stack: main;tree;tree;tree;leaf 4
// stack: main;through 3
// stack: main;through;leaf 3
// stack: main;compare 1
// stack: main;compare;leaf 1
// stack: main;unlikely 2
// stack: main;unlikely;leaf 2
// stack: main;unlikely;rare 1
// stack: main;choose 6
// stack: main;choose;leaf 2
// stack: main;choose;twice 1
// stack: main;choose;twice;leaf 2
#include <stdlib.h>

#include "shape.h"

FUNCTION void twice(void)
{
    leaf();
    leaf();
}

FUNCTION void tail(void)
{
    twice();
}

FUNCTION void tree(int depth)
{
    if (depth) {
        tree(depth - 1);
        tree(depth - 1);
    } else {
        leaf();
    }
    sink++;
}

void (*volatile pointer)(void) = leaf;

FUNCTION void through(void)
{
    pointer();
}

FUNCTION int compare(const void *left, const void *right)
{
    leaf();
    return *(const int *)left - *(const int *)right;
}

FUNCTION __attribute__((cold)) void rare(void)
{
    sink--;
}

FUNCTION void unlikely(int value)
{
    if (value) {
        rare();
        sink += value;
    }
    leaf();
    sink += value;
}

FUNCTION void choose(int value)
{
    switch (value) {
    case 0:
        leaf();
        break;
    case 1:
        sink += 3;
        break;
    case 2:
        twice();
        break;
    case 3:
        sink *= 5;
        break;
    case 4:
        sink ^= 7;
        leaf();
        break;
    }
}

int main(void)
{
    int pair[] = {2, 1};

    twice();
    tail();
    tree(2);
    for (int i = 0; i < 3; i++)
        through();
    qsort(pair, 2, sizeof *pair, compare);
    unlikely(0);
    unlikely(1);
    for (int i = 0; i < 6; i++)
        choose(i);
    return 0;
}
