// Calls a library three times. The first call is bound lazily, unless it is linked otherwise.
// build: gcc -O2
int outer(int value);

int main(void)
{
    return outer(outer(outer(0))) - 3;
}
