// Each MPI rank marks one kernel of 1,000 times its rank + 1 elements. An element takes a multiply
// and an add, two reads of 8 bytes and a write.
// build: mpicc.mpich -O1
#include <stdio.h>
#include <stdlib.h>

#include <mpi.h>
#include <xtrace/marks.h>

enum { SHARE = 1000, MOST_RANKS = 4 };

static volatile double x[SHARE * MOST_RANKS], y[SHARE * MOST_RANKS];

int main(int argc, char **argv)
{
    // The kernel runs before MPI starts a thread of its own, which the marks would count too.
    const char *launchers_rank = getenv("PMI_RANK");
    int rank = launchers_rank ? (int)strtol(launchers_rank, NULL, 10) : 0;
    double sum = 0, total;

    int count = SHARE * (rank % MOST_RANKS + 1);
    double factor = rank + 3;
    for (int i = 0; i < count; i++)
        x[i] = y[i] = 1;

    // Keeps the factor in a register, so that the kernel reads nothing but the arrays.
    __asm__ volatile("" : "+x"(factor));
    XTRACE_START();
    for (int i = 0; i < count; i++)
        y[i] += factor * x[i];
    XTRACE_STOP();

    for (int i = 0; i < count; i++)
        sum += y[i];
    MPI_Init(&argc, &argv);
    MPI_Reduce(&sum, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("sum %.0f\n", total);
    return MPI_Finalize();
}
