// A plain matrix multiply that accumulates into its result: 2 N^3 floating-point operations.
// It has no C library, so that nothing else runs.
// build: gcc -g -nostdlib -static -fno-stack-protector
enum { N = 8 };

double a[N][N], b[N][N], c[N][N];

void _start(void);

__attribute__((force_align_arg_pointer)) void _start(void)
{
    for (int i = 0; i < N; i++) {
        for (int k = 0; k < N; k++) {
            for (int j = 0; j < N; j++)
                c[i][j] += a[i][k] * b[k][j];
        }
    }
    __asm__ volatile("syscall" : : "a"(60), "D"(0) : "memory");
}
