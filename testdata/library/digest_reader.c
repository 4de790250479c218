// Reads the recordings that are named, all at once in a thread each. Then prints each one's digest
// and its error, if any. Every instruction is described, so that there is more for a close to free.
#include <pthread.h>
#include <stdlib.h>

#include "digest.h"

struct job {
    pthread_t thread;
    const char *path;
    struct xtrace_reader *reader;
    struct digest digest;
};

static void *read_all(void *user)
{
    struct job *job = user;
    const struct xtrace_batch *batch;
    const struct xtrace_insn *insn;

    job->reader = xtrace_reader_open(job->path, ALL_KINDS);
    while ((batch = xtrace_reader_next(job->reader)))
        digest_add(&job->digest, batch->thread, batch->events, batch->count);
    for (uint32_t i = 0; job->reader && (insn = xtrace_reader_insn(job->reader, i)); i++)
        xtrace_reader_describe(job->reader, insn);
    return NULL;
}

int main(int argc, char **argv)
{
    struct job *jobs = calloc(argc, sizeof *jobs);

    for (int i = 1; i < argc; i++) {
        jobs[i].path = argv[i];
        pthread_create(&jobs[i].thread, NULL, read_all, &jobs[i]);
    }
    for (int i = 1; i < argc; i++) {
        pthread_join(jobs[i].thread, NULL);
        digest_print(&jobs[i].digest);
        if (xtrace_reader_error(jobs[i].reader))
            printf("error: %s\n", xtrace_reader_error(jobs[i].reader));
        xtrace_reader_close(jobs[i].reader);
    }
    free(jobs);
    return 0;
}
