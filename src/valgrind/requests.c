#include "valgrind/requests.h"

#include <string.h>

#include "valgrind/activations.h"
#include "valgrind/charging.h"
#include "valgrind/client_printf.h"
#include "valgrind/dump.h"

void requests_answer(struct guest_thread *thread, struct client_request *request)
{
    struct guest_process *process = thread->process;
    bool is_callgrind = process->guest->settings->tool == CALLGRIND;
    uint64_t code = request->words[0];

    thread->request_left = REQUEST_INSTRUCTIONS;

    if (code == REQUEST_RUNNING_ON_VALGRIND) {
        request->answer = 1;
    } else if (is_callgrind ? code >= REQUEST_DUMP && code <= REQUEST_STOP
                            : code == REQUEST_CACHEGRIND_START || code == REQUEST_CACHEGRIND_STOP) {
        request->answer = 0;
    } else if (code == REQUEST_PRINTF || code == REQUEST_PRINTF_BACKTRACE) {
        char *text = client_printf(request->memory, request->words[1], request->words[2]);

        log_client_text(&process->log, text);
        request->answer = strlen(text);
        free(text);
    } else if (is_callgrind && code >> 16 == REQUEST_DUMP >> 16) {
        log_line(&process->log, '=', "Warning: unknown callgrind client request code %lx", code);
    } else if (code >= REQUEST_FIRST_CALL && code <= REQUEST_LAST_CALL) {
        log_line(&process->log, '=',
                 "Warning: VALGRIND_NON_SIMD_CALL calls nothing, as without Valgrind");
    }
}

static void switch_cachegrind(struct guest_process *process, bool on)
{
    if (process->is_instrumented == on) {
        log_line(&process->log, '-', "warning: CACHEGRIND_%s_INSTRUMENTATION called,",
                 on ? "START" : "STOP");
        log_line(&process->log, '-', "         but instrumentation is already %s",
                 on ? "enabled" : "disabled");
    }
    process->is_instrumented = on;
}

static void switch_callgrind(struct guest_process *process)
{
    process->is_instrumented = !process->is_instrumented;
    ARRAY_FOR_EACH(slot, process->slots) {
        if (!slot->thread)
            continue;
        activations_unwind(slot->thread);
        slot->thread->open_count = 0;
        if (slot->thread->core)
            core_model_empty_caches(slot->thread->core, &process->guest->settings->models);
    }
}

static void obey_callgrind(struct guest_thread *thread, const struct mark *mark)
{
    struct guest_process *process = thread->process;
    struct open_block block;

    charging_take_block(thread, &block, true);
    if (mark->kind == MARK_DUMP) {
        char *trigger =
            xasprintf("Client Request%s%s", mark->text ? ": " : "", mark->text ? mark->text : "");

        dump_part(process, thread, trigger);
        free(trigger);
    } else if (mark->kind == MARK_ZERO) {
        dump_zero(thread);
    } else if (mark->kind == MARK_TOGGLE) {
        thread->is_collecting = !thread->is_collecting;
    } else if (process->is_instrumented != (mark->kind == MARK_START)) {
        switch_callgrind(process);
        return;
    }
    charging_put_block(thread, &block);
}

void requests_obey(struct guest_thread *thread, const struct mark *mark)
{
    bool is_cachegrinds = mark->kind == MARK_CACHEGRIND_START || mark->kind == MARK_CACHEGRIND_STOP;
    enum tool tool = thread->process->guest->settings->tool;

    if (is_cachegrinds && tool == CACHEGRIND)
        switch_cachegrind(thread->process, mark->kind == MARK_CACHEGRIND_START);
    else if (!is_cachegrinds && tool == CALLGRIND)
        obey_callgrind(thread, mark);
}
