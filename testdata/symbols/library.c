// A library with one of each kind of symbol. Each place_* variable tells where some code is.

const int line_of_probe = __LINE__ + 2;
int probe(void)
{
    return 1;
}

static int private_function(void)
{
    return 2;
}
void *place_private = (void *)private_function;

int __inner_name(void)
{
    return 3;
}
int public_name(void) __attribute__((weak, alias("__inner_name")));

int __versioned_old(void);
__asm__(".symver __versioned_old, versioned@OLD");
int __versioned_old(void)
{
    return 4;
}
void *place_old_version = (void *)__versioned_old;

int __versioned_new(void);
__asm__(".symver __versioned_new, versioned@@NEW");
int __versioned_new(void)
{
    return 5;
}

static int (*choose(void))(void)
{
    return private_function;
}
int chosen(void) __attribute__((ifunc("choose")));
void *place_resolver = (void *)choose;

static int method(int) __asm__("_ZN5shape4areaEi");
static int method(int side)
{
    return side * side;
}
void *place_method = (void *)method;

// clang-format off
#define FUNCTION(name, code) \
    ".type " name ", @function\n" name ":\n" code "\n.size " name ", . - " name "\n"
#define PLACE(name) \
    ".pushsection .data\n.globl place_" name "\nplace_" name ": .quad 9f\n.popsection\n9:\n"

__asm__(".pushsection .text\n"
        FUNCTION("work", PLACE("work") "ret")
        FUNCTION("work.constprop.0", PLACE("clone") "ret")
        FUNCTION("work.cold", PLACE("cold") "ret")
        FUNCTION("outer",
                 "nop\na_label:\n" PLACE("label") "nop\n"
                 FUNCTION("nested", PLACE("nested") "ret")
                 PLACE("after_nested") "ret")
        PLACE("gap") "nop\nnop\n"
        "unsized:\nnop\n" PLACE("unsized") "ret\n"
        FUNCTION("caller", PLACE("call") "call getppid@PLT")
        ".popsection");
// clang-format on
