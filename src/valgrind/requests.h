// What each tool does with a client request.
#pragma once

#include "valgrind/guest.h"

// Before the request's instructions.
void requests_answer(struct guest_thread *thread, struct client_request *request);
// After them.
void requests_obey(struct guest_thread *thread, const struct mark *mark);
