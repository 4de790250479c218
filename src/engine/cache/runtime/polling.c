#include "engine/cache/runtime/polling.h"

#include <sched.h>
#include <unistd.h>

#include "target/procfs.h"
#include "util/clock.h"

// Where the thread and we keep each other from the CPU, spinning only wastes it. After too many
// timeouts we make do with stops for a while.
enum { MOST_DEBT = 256, TIMEOUT_COST = 16 };
#define CROWD_CHECK (2 * MILLISECOND)
#define REST (20 * MILLISECOND)

static bool has_cpu_to_spare(struct polling *polling)
{
    uint64_t now = clock_now();
    cpu_set_t ours;

    if (!polling->allowed_cpus) {
        polling->online_cpus = sysconf(_SC_NPROCESSORS_ONLN);
        polling->allowed_cpus =
            sched_getaffinity(0, sizeof ours, &ours) == 0 ? CPU_COUNT(&ours) : polling->online_cpus;
    }
    if (polling->allowed_cpus > 1 && now >= polling->known_until) {
        // One crowded moment may be the kernel's own doing, so it takes two in a row.
        bool is_crowded = procfs_runnable_threads() > polling->online_cpus;

        polling->has_spare_cpu = !(is_crowded && polling->was_crowded);
        polling->was_crowded = is_crowded;
        polling->known_until = now + CROWD_CHECK;
    }
    return polling->has_spare_cpu;
}

bool polling_pays(struct polling *polling)
{
    if (polling->debt >= MOST_DEBT && clock_now() >= polling->rest_until)
        polling->debt = MOST_DEBT - 2 * TIMEOUT_COST;
    return !polling->is_barred && polling->debt < MOST_DEBT && has_cpu_to_spare(polling);
}

void polling_note_answer(struct polling *polling)
{
    polling->debt -= polling->debt > 0;
}

void polling_note_timeout(struct polling *polling)
{
    polling->debt += TIMEOUT_COST;
    if (polling->debt >= MOST_DEBT)
        polling->rest_until = clock_now() + REST;
}
