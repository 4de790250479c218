// What a call of the poll, select or epoll_wait families is looking at.
#pragma once

#include <poll.h>

#include "engine/task/task.h"

typedef ARRAY(struct pollfd) poll_list;

bool polls_is_poll(long call_number);

// The descriptors of a thread that is in such a call, or at its entry. The caller finishes the
// list.
poll_list polls_list(const struct thread *thread);
