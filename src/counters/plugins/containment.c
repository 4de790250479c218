#include "counters/plugins/containment.h"

#include "tables/sheet.h"
#include "util/failure.h"

// The arguments of whichever callback is being made.
struct callback {
    struct containment *plugin;
    struct xtrace_sheet *sheet;
    const struct xtrace_tally *tally;
    const struct xtrace_thread *thread;
    const struct xtrace_event *events;
    size_t count;
};

static void contain(void (*make)(void *), struct callback callback)
{
    struct containment *plugin = callback.plugin;

    plugin->has_failed = plugin->has_failed || !failure_try(plugin->declared.name, make, &callback);
}

static void make_tally(void *user)
{
    const struct callback *callback = user;

    callback->plugin->declared.tally(callback->plugin->state, callback->sheet, callback->tally);
}

static void on_tally(void *plugin, struct xtrace_sheet *sheet, const struct xtrace_tally *tally)
{
    contain(make_tally, (struct callback){plugin, sheet, .tally = tally});
}

static void make_events(void *user)
{
    const struct callback *callback = user;

    callback->plugin->declared.events(callback->plugin->state, callback->sheet, callback->thread,
                                      callback->events, callback->count);
}

static void on_events(void *plugin, struct xtrace_sheet *sheet, const struct xtrace_thread *thread,
                      const struct xtrace_event *events, size_t count)
{
    contain(make_events, (struct callback){plugin, sheet, NULL, thread, events, count});
}

static void make_finish(void *user)
{
    const struct callback *callback = user;

    if (callback->plugin->declared.finish)
        callback->plugin->declared.finish(callback->plugin->state, callback->sheet);
    sheet_check(callback->sheet);
}

static void on_finish(void *plugin, struct xtrace_sheet *sheet)
{
    contain(make_finish, (struct callback){plugin, .sheet = sheet});
}

// The report is written by now, so there is nothing left to protect.
static void on_destroy(void *user)
{
    const struct containment *plugin = user;

    if (plugin->declared.destroy && !plugin->has_failed)
        plugin->declared.destroy(plugin->state);
}

void containment_init(struct containment *containment, struct xtrace_counter *counter)
{
    *containment = (struct containment){.declared = *counter};
    counter->create = NULL;
    counter->tally = counter->tally ? on_tally : NULL;
    counter->events = counter->events ? on_events : NULL;
    counter->finish = on_finish;
    counter->destroy = on_destroy;
}
