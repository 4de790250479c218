// A C++ exception unwinds through several frames, runs their destructors and can be rethrown.
// build: g++ -O1 -static-libstdc++ -static-libgcc
#include <cstdio>

static int destroyed;

struct Guard {
    ~Guard()
    {
        destroyed++;
    }
};

__attribute__((noinline)) static void descend(int depth)
{
    Guard guard;

    if (depth == 0)
        throw 42;
    descend(depth - 1);
}

int main()
{
    int caught = 0;

    try {
        try {
            descend(3);
        } catch (...) {
            throw;
        }
    } catch (int value) {
        caught = value;
    }
    if (caught != 42 || destroyed != 4) {
        std::printf("caught %d, %d of 4 destructors ran\n", caught, destroyed);
        return 1;
    }
    std::puts("ok");
    return 0;
}
