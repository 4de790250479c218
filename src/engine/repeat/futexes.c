#include "engine/repeat/futexes.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "engine/repeat/call_access.h"
#include "engine/repeat/repeat_state.h"

enum { LOCK_PI_2 = 13 }; // of Linux 5.14

static int operation_of(const struct thread *thread)
{
    return thread->call.number == SYS_futex ? (int)thread->call.arguments[1] & FUTEX_CMD_MASK : -1;
}

static uint32_t read_word(const struct thread *thread, uint64_t address)
{
    uint32_t word = 0;

    call_read(thread, address, &word, sizeof word);
    return word;
}

static void write_word(const struct thread *thread, uint64_t address, uint32_t word)
{
    call_write(thread, address, &word, sizeof word);
}

static void expect_sleep(struct thread *thread)
{
    const struct system_call *call = &thread->call;
    bool is_private = call->number == SYS_futex && call->arguments[1] & FUTEX_PRIVATE_FLAG;

    thread->repeat->wait.waker = WAKER_FUTEX;
    thread->repeat->wait.futex = is_private ? call->arguments[0] : 0;
}

static void replace_operation(struct thread *thread, int operation, uint32_t value)
{
    call_replace_argument(thread, 1, operation | (thread->call.arguments[1] & FUTEX_PRIVATE_FLAG));
    call_replace_argument(thread, 2, value);
}

// There are no priorities to inherit here, so such a mutex is made of plain waits and wakes. The
// owner always unlocks through us, and the waiters then try again.
static void enter_lock(struct thread *thread, bool may_wait)
{
    uint64_t address = thread->call.arguments[0];
    uint32_t word = read_word(thread, address), owner = word & FUTEX_TID_MASK;
    uint32_t id = ids_to_virtual(&repeat_of(thread)->ids, thread->tid);

    write_word(thread, address, word | FUTEX_WAITERS | (owner ? 0 : id));
    if (owner && owner != id && may_wait) {
        replace_operation(thread, FUTEX_WAIT, word | FUTEX_WAITERS);
        expect_sleep(thread);
    } else {
        replace_operation(thread, FUTEX_WAKE, 0);
        thread->repeat->wait.lock_result = !owner ? 0 : owner == id ? -EDEADLK : -EAGAIN;
    }
}

static void enter_unlock(struct thread *thread)
{
    uint64_t address = thread->call.arguments[0];
    pid_t owner = (pid_t)(read_word(thread, address) & FUTEX_TID_MASK);

    if (owner == ids_to_virtual(&repeat_of(thread)->ids, thread->tid))
        write_word(thread, address, 0);
    else
        thread->repeat->wait.lock_result = -EPERM;
    replace_operation(thread, FUTEX_WAKE, INT32_MAX);
}

void futexes_entered(struct thread *thread)
{
    int operation = operation_of(thread);

    thread->repeat->wait.is_quiet |= operation >= 0;
    if (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET ||
        thread->call.number == SYS_futex_waitv)
        expect_sleep(thread);
    else if (operation == FUTEX_LOCK_PI || operation == LOCK_PI_2 || operation == FUTEX_TRYLOCK_PI)
        enter_lock(thread, operation != FUTEX_TRYLOCK_PI);
    else if (operation == FUTEX_UNLOCK_PI)
        enter_unlock(thread);
    else if (operation == FUTEX_WAIT_REQUEUE_PI)
        repeat_note_unfixed(repeat_of(thread), "FUTEX_WAIT_REQUEUE_PI");
}

static void suspect_waiters(struct thread *waker, bool anywhere)
{
    ARRAY_FOR_EACH(thread, repeat_of(waker)->schedule.threads) {
        struct repeat_thread *own = (*thread)->repeat;

        if (own->wait.waker != WAKER_FUTEX)
            continue;
        if (anywhere) // it may have been moved to another address
            own->wait.futex = 0;
        own->turn.may_have_woken |= !own->wait.futex || own->wait.futex == waker->call.arguments[0];
    }
}

void futexes_returned(struct thread *thread)
{
    const struct wait *wait = &thread->repeat->wait;
    int operation = operation_of(thread);
    bool is_for_lock =
        operation == LOCK_PI_2 || (operation >= FUTEX_LOCK_PI && operation <= FUTEX_TRYLOCK_PI);

    if (operation < 0)
        return;
    if (call_result(thread) > 0)
        suspect_waiters(thread,
                        !is_for_lock && operation != FUTEX_WAKE && operation != FUTEX_WAKE_BITSET);

    if (is_for_lock && call_result(thread) >= 0 && wait->waker != WAKER_FUTEX) {
        call_set_result(thread, wait->lock_result);
    } else if (is_for_lock && (call_result(thread) == 0 || thread_restart_is_pending(thread))) {
        call_set_result(thread, -ERESTARTNOINTR);
        thread->must_pause = true; // where the kernel acts on that
    }
}

void futexes_hand_over_robust(struct thread *thread)
{
    uint32_t id = ids_to_virtual(&repeat_of(thread)->ids, thread->tid);
    struct robust_list_head head;
    uint64_t first;
    size_t size;

    if (syscall(SYS_get_robust_list, thread->tid, &first, &size) < 0 ||
        !call_read(thread, first, &head, sizeof head))
        return;

    // The lowest bit of a link marks a mutex with priority inheritance.
    uint64_t entry = (uintptr_t)head.list.next & ~(uint64_t)1;

    for (int left = ROBUST_LIST_LIMIT; entry && entry != first && left--;) {
        uint32_t word = read_word(thread, entry + head.futex_offset);

        if ((word & FUTEX_TID_MASK) == id)
            write_word(thread, entry + head.futex_offset, word - id + thread->tid);
        entry = memory_word(&thread->process->space->memory, entry) & ~(uint64_t)1;
    }
}
