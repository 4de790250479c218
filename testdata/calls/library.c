// The functions that bound.c calls through the PLT.
// build: gcc -O2 -shared -fPIC
int inner(int value)
{
    return value + 1;
}

int outer(int value)
{
    return inner(value); // a tail call, through the PLT too
}
