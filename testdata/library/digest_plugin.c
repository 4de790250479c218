// build: gcc -O2 -shared -fPIC
// Prints the digest of a live run.
#include "digest.h"

static struct digest digest;

static void on_events(void *user, struct xtrace_sheet *sheet, const struct xtrace_thread *thread,
                      const struct xtrace_event *events, size_t count)
{
    (void)user;
    (void)sheet;
    digest_add(&digest, thread, events, count);
}

static void destroy(void *user)
{
    (void)user;
    digest_print(&digest);
}

const struct xtrace_counter xtrace_plugin = {
    XTRACE_COUNTER_VERSION, .name = "digest",    .summary = "of events",
    .wants = ALL_KINDS,     .events = on_events, .destroy = destroy,
};
