// build: g++ -O2 -g
// As helpers.c, for the kinds of name that C++ has.

#define INLINED inline __attribute__((always_inline))
#define MARK(times) __asm__ volatile(".rept " #times "; cmc; .endr" ::: "cc")

namespace shapes
{
template <typename T> struct Box {
    INLINED Box()
    {
        MARK(1);
    }
    INLINED void grow(T)
    {
        MARK(10);
    }
};

// GCC gives these two no mangled name in the DWARF.
static INLINED void both(long)
{
    MARK(100);
}

namespace
{
template <typename T> INLINED void hidden()
{
    MARK(1000);
}
} // namespace
} // namespace shapes

void (*volatile pointer)(long) = shapes::both;

int main()
{
    shapes::Box<int> box;
    auto lambda = []() __attribute__((always_inline))
    {
        MARK(5);
    };

    box.grow(1);
    shapes::both(1);
    pointer(1);
    shapes::hidden<char>();
    lambda();
}
