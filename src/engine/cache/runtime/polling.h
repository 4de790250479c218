// Whether to poll for the threads' requests, which takes a CPU, or to let them stop.
#pragma once

#include <stdbool.h>

bool polling_pays(void);

void polling_note_answer(void);
// A thread gave up waiting, though it was told that we are polling.
void polling_note_timeout(void);
