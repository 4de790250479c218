// Runs SQLite on a few statements. It is linked with the static library, which has its symbols.
// build: gcc -O2 -static
#include <pthread.h>
#include <sqlite3.h>
#include <stdlib.h>

static const char statements[] =
    "create table t(a, b);"
    "with recursive c(x) as (select 1 union all select x + 1 from c where x < 500)"
    "    insert into t select x, x * 7919 % 1000 from c;"
    "create index i on t(b);"
    "select count(*), sum(a) from t where b in (select b + 1 from t where a % 3 = 0);";

__attribute__((noipa)) void queries(void)
{
    sqlite3 *database;

    if (sqlite3_open(":memory:", &database) ||
        sqlite3_exec(database, statements, NULL, NULL, NULL) || sqlite3_close(database))
        exit(1);
}

// A new thread has a stack and a heap that do not depend on how the program was started.
static void *run(void *unused)
{
    void *volatile first = malloc(1);

    free(first);
    queries();
    return unused;
}

int main(void)
{
    pthread_t thread;

    clearenv();
    return pthread_create(&thread, NULL, run, NULL) || pthread_join(thread, NULL);
}
