// An exception ends the frames that it passes; destructors and handlers run in their own frames.
// build: g++
// stack: main 1
// stack: main;catches 2
// stack: main;catches;rethrows 2
// stack: main;catches;rethrows;cleans 2
// stack: main;catches;rethrows;cleans;throws 2
// stack: main;catches;rethrows;cleans;release 2
// stack: main;catches;rethrows;leaf 1
// stack: main;catches;leaf 1
// stack: main;leaf 1
extern "C" {
#include "shape.h"

FUNCTION void release()
{
    sink--;
}

struct Guard {
    ~Guard()
    {
        release();
    }
};

FUNCTION void throws(int value)
{
    if (value)
        throw value;
}

FUNCTION void cleans(int value)
{
    Guard guard;

    throws(value);
}

FUNCTION void rethrows(int value)
{
    try {
        cleans(value);
    } catch (...) {
        leaf();
        throw;
    }
}

FUNCTION void catches(int value)
{
    try {
        rethrows(value);
    } catch (int) {
        leaf();
    }
}
}

int main()
{
    catches(1);
    catches(0);
    leaf();
}
