// Says how many of a recording's conditional branches were taken.
#include <stdio.h>
#include <xtrace/reader.h>

int main(int argc, char **argv)
{
    const char *path = argc > 1 ? argv[1] : "/dev/stdin";
    struct xtrace_reader *reader = xtrace_reader_open(path, XTRACE_READ_INSTRUCTIONS);
    const struct xtrace_batch *batch;
    unsigned long branches = 0, taken = 0;

    while ((batch = xtrace_reader_next(reader))) {
        for (size_t i = 0; i < batch->count; i++) {
            const struct xtrace_event *event = &batch->events[i];

            branches += event->insn->op->conditional;
            taken += event->insn->op->conditional && event->taken;
        }
    }
    printf("%lu of %lu branches taken\n", taken, branches);

    const char *error = xtrace_reader_error(reader);
    int status = error != NULL;

    if (error)
        fprintf(stderr, "%s\n", error);
    xtrace_reader_close(reader);
    return status;
}
