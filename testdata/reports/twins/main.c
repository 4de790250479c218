// Calls two static functions of one name, which are on the same line of two files of one name.
void left(void), right(void);

int main(void)
{
    left();
    right();
    return 0;
}
