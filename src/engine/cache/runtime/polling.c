#include "engine/cache/runtime/polling.h"

#include <sched.h>
#include <unistd.h>

#include "target/procfs.h"
#include "util/clock.h"

// Where the thread and we keep each other from the CPU, spinning only wastes it. Answers earn
// credit, timeouts cost it, and with none left we make do with stops for a while.
enum { MOST_CREDIT = 256, TIMEOUT_COST = 16 };
#define CROWD_CHECK (2 * MILLISECOND)
#define REST (20 * MILLISECOND)

static int credit = MOST_CREDIT;
static uint64_t rest_until;

static bool has_cpu_to_spare(void)
{
    static long allowed, online;
    static uint64_t known_until;
    static bool has_one;
    uint64_t now = clock_now();
    cpu_set_t ours;

    if (!allowed) {
        online = sysconf(_SC_NPROCESSORS_ONLN);
        allowed = sched_getaffinity(0, sizeof ours, &ours) == 0 ? CPU_COUNT(&ours) : online;
    }
    if (allowed > 1 && now >= known_until) {
        // One crowded moment may be the kernel's own doing, so it takes two in a row.
        static bool was_crowded;
        bool is_crowded = procfs_runnable_threads() > online;

        has_one = !(is_crowded && was_crowded);
        was_crowded = is_crowded;
        known_until = now + CROWD_CHECK;
    }
    return has_one;
}

bool polling_pays(void)
{
    if (credit <= 0 && clock_now() >= rest_until)
        credit = 2 * TIMEOUT_COST;
    return credit > 0 && has_cpu_to_spare();
}

void polling_note_answer(void)
{
    credit += credit < MOST_CREDIT;
}

void polling_note_timeout(void)
{
    credit -= TIMEOUT_COST;
    if (credit <= 0)
        rest_until = clock_now() + REST;
}
